"""Checks that a change kept a module's behaviour, for `--validate` and the editors' previews.

`validator.py` first asks the prover about each changed function. If that settles nothing, `runs.py`
compares runs of `@main` before and after the change. `evidence.py` defines the result.
"""
