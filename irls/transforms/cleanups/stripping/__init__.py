"""What `strip-debug-info` and `strip-noise` share. Both only ever cut text."""
