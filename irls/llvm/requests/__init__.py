"""What the embedded LLVM can be asked. Each `serve` runs in the worker, and all else outside it.

Both processes import these modules, so they import nothing heavy.
"""
