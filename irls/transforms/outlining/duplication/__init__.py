"""What `duplicate-loop-checks` and `duplicate-block-checks` know about run-time checks."""
