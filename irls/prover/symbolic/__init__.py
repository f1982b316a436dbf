"""Symbolic execution: a run of one function on all inputs at once."""
