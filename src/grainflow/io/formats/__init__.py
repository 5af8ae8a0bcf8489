"""One module for each format, with `NAME`, `recognises(path, head)` and `read(path)`."""
