"""The rewriter: changes in terms of IR go in, text edits come out."""
