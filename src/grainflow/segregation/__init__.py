"""How a mixture of two sizes separates."""
