"""Runs random programs before and after random chains of transformations. See docs/testing.md."""
