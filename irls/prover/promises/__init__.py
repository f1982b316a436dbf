"""Checks the attributes of a function's header against its body, as LLVM does when it infers them.

Each check trusts the attributes of the function's calls. A proof shows that the source's calls
have those too.
"""
