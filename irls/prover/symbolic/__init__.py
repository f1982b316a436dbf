"""Symbolic execution: runs one function on all inputs at once, and gives Z3 terms for the outcome.

Start at `execution.py`, which walks the blocks. A *guard* is a path condition: the condition under
which execution reaches some point. The other files are, from the bottom up:

- `state.py`: one function's guard, undefined behaviour and nondeterministic choices.
- `initial_state.py`: the arguments and the objects that source and target both start from.
- `memory.py`: the memory model. `placement.py` says where allocations may lie, and `escapes.py`
  which allocas a callee can see.
- `conversions.py`: the provenance of pointers that are made from integers.
- `accesses.py`: the checks on each access. `frame.py`: the parameters, and annotations on values.
- `calls.py`: calls to unknown code. `unknown_call.py` reads their attributes.
- `library.py`, `strings.py`, `bulk.py` and `masked.py`: models of intrinsics and of some of libc.
  `vectors.py` and `sve.py` have those for vectors.
  `declarations.py` has the attributes that are true of those functions.
- `instructions.py` and `moves.py`: constants, and instructions other than calls and terminators.
- `call_sites.py`: a call's attributes, and the choice among a rule, a model and unknown code.
- `denormals.py`: arithmetic that flushes. `exceptions.py`: landing pads and `resume`.
- `loops.py`: facts about loops and control flow, for `execution.py`.
"""
