"""Constants that every layer may need."""

GRAVITY = 9.81
"""In m/s², for data in physical units."""
