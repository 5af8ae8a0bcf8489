"""The forward problem: the flow that a known law gives."""
