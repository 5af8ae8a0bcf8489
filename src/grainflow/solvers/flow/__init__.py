"""Incompressible granular flow with a free surface, on a staggered grid over the grains alone.

Arrays are indexed [x, y]. The cell's side, gravity and the bulk density are all 1.
"""
