"""Going from one place to another, and renaming."""
