"""From velocities to the rheology and the pressure."""
