"""Rewrites a source into one that it is certain to be refined by, and that is nearer the target.

A proof for the rewritten source is a proof for the original. A counterexample is not.
"""
