"""The files that a command is given: finding, reading and writing them, and their settings."""
