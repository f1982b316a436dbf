"""Keeps the two functions in step, through branches, events and loops. Start at `product.py`."""
