"""Transformations that move code into a new function."""
