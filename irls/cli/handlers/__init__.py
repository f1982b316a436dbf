"""A module for each command, whose `run` the table in `commands.py` names."""
