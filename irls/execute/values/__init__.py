"""The values of a running program, and what each type does with them."""
