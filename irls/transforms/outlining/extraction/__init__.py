"""What `extract-loop` and `extract-region` share: the rules, and the rewrite."""
