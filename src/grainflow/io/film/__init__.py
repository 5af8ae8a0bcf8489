"""Films: from pictures to a mask of the grains, and to their velocities."""
