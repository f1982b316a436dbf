"""Translates an IR function to a Python function. Each SSA value becomes a local variable."""
