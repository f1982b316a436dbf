"""The format of LLVM's UpdateTestChecks scripts (UTC), written without those scripts.

The aim is to match them byte for byte, oddities included, so that a contributor who later runs the
real script gets no diff. `writer.py` is the place to start.
"""
