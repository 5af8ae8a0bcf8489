"""Observations, their boundaries and their scales."""
