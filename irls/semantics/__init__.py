"""What each instruction, intrinsic and promise means, stated once over the values of `domain`."""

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
