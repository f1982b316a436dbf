"""Local rewrites of values and edges."""
