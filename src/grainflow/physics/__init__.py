"""Laws and balances on local values, for NumPy and JAX arrays alike."""
