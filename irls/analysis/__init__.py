"""Facts about IR. An analysis reads the IR and never changes it."""
