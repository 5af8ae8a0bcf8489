"""Step 3: every source of error, as a change in the residuals."""
