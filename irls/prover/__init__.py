"""Proving that one function refines another. The solver is loaded only in a worker."""
