"""The CHECK lines in a test: where they are, and how new ones take their place."""
