"""Classical solvers, in double precision."""
