"""Decides claims about nodes, with as little of the solver as it can. Start at `reasoner.py`."""
