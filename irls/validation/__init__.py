"""`--validate`, and the verdict on a preview."""
