"""Checks that a change kept a module's behaviour, for `--validate` and the editors.

The prover is asked first. If that settles nothing, `runs.py` compares runs of `@main` before and
after the change. `evidence.py` defines the result.

`validator.py` does this for a transformation, and `pipeline.py` for LLVM's passes. There `steps.py`
makes a small pair of modules for each step of each function, and `standings.py` adds them up.
"""
