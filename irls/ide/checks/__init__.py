"""The CHECK lines of a lit test, as part of the language. Nothing here runs a RUN line."""
