"""The inside of the prover's worker. `check` is its front door."""
