"""Diagnostics: our own checks, and LLVM's verdict mapped back to the text."""
