"""The value graph, in which values, memories and facts are nodes. Start at `graph.py`."""
