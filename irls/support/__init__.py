"""What any layer may need: cancellation, caches, tuning and outside processes."""
