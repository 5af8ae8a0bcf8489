"""Step 1: a physics-informed network for the velocities."""
