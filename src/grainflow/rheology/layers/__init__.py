"""Steady layers. Statics gives their stress, so a classical solve replaces steps 1 and 2."""
