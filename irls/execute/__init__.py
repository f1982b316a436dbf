"""The interpreter. Start reading at `session`. `docs/architecture.md` describes the parts."""
