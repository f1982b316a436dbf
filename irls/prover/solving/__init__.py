"""Decides whether a target refines a source. This package runs in the prover's worker.

`host.py` receives the requests. For one pair of functions, `check.py` drives the rest:

- `refinement.py` executes both functions, and lists the ways in which refinement can fail.
  `memories.py` compares memory, `new_accesses.py` adds races, and `unchecked.py` adds the
  annotations that have no model.
- `search.py` looks for an input on which it does fail, whatever the source chooses.
  `nans.py` guesses the source's NaNs for it.
- `scales.py` picks the values of `vscale` to check.
- `refutation.py` decides whether that input shows a real difference.
- `counterexample.py` turns the solver's model into values and a sentence for the user.
- `vacuity.py` detects a proof that holds only because the source is undefined.

For an edited function, `changes.py` first checks the small pairs that `regions` cuts out of it.
"""
