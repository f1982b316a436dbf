"""What happens at a call: finding the callee, passing arguments, and leaving it."""
