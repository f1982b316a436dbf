"""Whole-file clean-ups. Their subject is the text, so they work on tokens."""
