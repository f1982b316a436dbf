"""What happens at a call: resolving the callee, passing arguments, and unwinding."""
