"""Optimisers over named vectors of residuals."""
