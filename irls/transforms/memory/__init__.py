"""Transformations of how data lies in memory."""
