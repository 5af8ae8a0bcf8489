"""One class for each optimiser."""
