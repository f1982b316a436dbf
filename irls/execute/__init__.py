"""The interpreter. `session` is its front door, and `docs/architecture.md` has its map."""
