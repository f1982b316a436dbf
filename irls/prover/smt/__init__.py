"""IR's values and rules as terms of the solver."""
