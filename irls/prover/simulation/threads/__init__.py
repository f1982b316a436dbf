"""Executes one function on the value graph, from stop to stop. Start at `stepping.py`."""
