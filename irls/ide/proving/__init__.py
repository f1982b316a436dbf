"""The prover in an editor: what is known of each pair, how it shows, and what would cure it."""
