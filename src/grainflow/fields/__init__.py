"""Networks with derivatives."""
