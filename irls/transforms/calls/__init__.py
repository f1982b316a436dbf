"""Transformations of calls and their callees."""
