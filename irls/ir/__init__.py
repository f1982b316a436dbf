"""Meaning: modules, functions, blocks, instructions and types."""
