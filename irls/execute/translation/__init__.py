"""From a function to a Python function. Each SSA value becomes a local variable."""
