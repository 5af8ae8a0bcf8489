"""Figures, the page and the folder, from a result alone."""
