"""A language server and command line for LLVM IR."""

__version__ = "0.1.0"
