"""What each instruction, intrinsic and annotation means.

Each meaning is written once, as a rule over the abstract values of `domain`. The interpreter and
the prover both evaluate these rules. `rules` explains how to write one.
"""

from irls.semantics import (
    atomics,
    bit_intrinsics,
    float_intrinsics,
    floats,
    integers,
    pointers,
    reductions,
    x86,
)
from irls.semantics.rules import meaning_of

# Importing a module of rules registers them.
__all__ = [
    "atomics",
    "bit_intrinsics",
    "float_intrinsics",
    "floats",
    "integers",
    "meaning_of",
    "pointers",
    "reductions",
    "x86",
]
