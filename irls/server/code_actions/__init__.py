"""Code actions. `offers.py` gathers those of the other modules."""
