"""Stopping a running program, and looking at it. `irls.debugger` speaks the protocol."""
