"""The requests that irls adds to the protocol, whose names start with `irls/`."""
