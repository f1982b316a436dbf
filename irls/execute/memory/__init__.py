"""A running program's objects, and the checks on each access to them."""
