"""Asking LLVM, and finding what its answers refer to."""
