"""Our own format of checks, for tests that no script of LLVM's has written.

It is LLVM's style, with anchors wherever a pattern would otherwise match a longer line.
"""
