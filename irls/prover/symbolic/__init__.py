"""Symbolic execution: runs one function on all inputs at once, and gives Z3 terms for the outcome.

Start at `execution.py`, which walks the blocks. A *guard* is a path condition: the condition under
which execution reaches some point. The other files are, from the bottom up:

- `initial_state.py`: the arguments and the objects that source and target both start from.
- `state.py`: one function's guard, undefined behaviour and nondeterministic choices.
- `memory.py`: the memory model. `escapes.py` says which allocas a callee can see.
- `frame.py`: the checks on each access, and the function's own attributes.
- `calls.py`: calls to unknown code.
- `library.py` and `strings.py`: models of the memory intrinsics and of some of libc.
- `instructions.py`: constants, and the instructions other than calls and terminators.

`annotations.py` says which attributes and metadata are modelled, and which are only compared.
"""
