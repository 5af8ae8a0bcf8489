"""What a fit found, in memory and on disk."""
