"""Text: positions and edits, the outline of a file, and statements with their spans."""
