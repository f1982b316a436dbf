"""Questioning LLVM until each fault has a place, and finding what its answers refer to."""
