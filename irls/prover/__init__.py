"""Proves that a target function refines a source function, or finds a counterexample.

Callers pick functions with `pairs.py`, give them to the `Prover` of `prover.py`, and get the
results defined in `proof.py`. Z3 is loaded only in a worker process, so that a query which overruns
can be killed. In the worker, `ladder.py` decides a pair, and each folder does one part of the job:

- `simulation` proves a pair with loop invariants. `promises` and `preparing` help it.
- `running` refutes a pair by runs on generated inputs.
- `solving` states bounded refinement as a formula, and searches for a counterexample.
- `symbolic` executes each function on symbolic inputs, with a model of memory and calls.
- `smt` represents IR values as Z3 terms, and evaluates the rules of `irls.semantics` on them.
- `regions` reduces a small change in a large function to a few small pairs of functions.

Three steps need no solver. `comparing` checks by content whatever has no model, `replay.py`
confirms a counterexample in the interpreter, and `callees.py` joins the verdicts of a whole module.
"""
