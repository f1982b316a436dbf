"""The Debug Adapter Protocol. `irls.ide.debugging` does the work."""
