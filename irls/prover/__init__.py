"""Proving that one function refines another. Only `solving` imports the solver, in a worker."""
