"""Asking LLVM about a text: its worker process, the requests that it serves, and the verifiers."""
