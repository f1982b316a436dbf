"""How the values of a running program are represented, and the operations of each type."""
