"""Case files and stored results."""
