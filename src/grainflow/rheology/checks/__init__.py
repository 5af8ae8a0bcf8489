"""Step 4: tests of whether a friction law, with the inputs as given, explains the data at all.

A remedy names a cause only where the data point to it. Otherwise it says what was seen.
"""
