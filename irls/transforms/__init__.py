"""The transformations, one module each, and their registry."""
