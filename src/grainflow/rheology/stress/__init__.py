"""Step 2: the stress in each frame, and the law that it implies."""
