"""What `split-global` and `split-heap` share."""
