"""The protocol's own requests, such as hover and completion."""
