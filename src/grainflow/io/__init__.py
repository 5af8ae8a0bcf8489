"""Reading files, and resolving their units once."""
