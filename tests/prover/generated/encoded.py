"""Asks the prover's encoding whether a function of `functions.py` is defined on an input.

If it wrongly says no, any target is proved on that input, and no comparison of runs need show it.
"""

import time
from functools import cache

import z3

from irls.ir.module import Module
from irls.prover.pairs import Subject
from irls.prover.smt.lanes import BLOCK_BITS
from irls.prover.solving.refinement import Refinement
from irls.prover.symbolic import memory
from irls.prover.symbolic.state import State
from tests.prover.generated.functions import SIZE
from tests.prover.generated.inputs import NULL, POISON

#: It names `@g`, which then has a block even if the source does not name it.
_TARGET = "define i8 @other(ptr, ptr, i8, i8) {\n%g = freeze ptr @g\nret i8 0\n}"
#: No global has these numbers.
_BUFFERS = 100, 101


class Encoded:
    def __init__(self, text, limits):
        module = Module.of(text + _TARGET)
        subjects = [Subject(each, module) for each in module.definitions]
        deadline = time.monotonic() + limits.seconds
        refinement = Refinement(*subjects, limits.unroll, (), False, deadline)
        self._initial = initial = refinement.initial
        (own,) = (number for number, each in initial.symbols.items() if each.name == "@g")
        self._blocks = *_BUFFERS, own
        self._solver = z3.Solver()
        self._solver.set(timeout=int(1000 * limits.seconds))
        self._solver.add(refinement.premises, refinement.placement, refinement.is_defined)
        for index, number in enumerate(self._blocks, 1):
            block = z3.BitVecVal(number, BLOCK_BITS)
            base, size = initial.extent(block)
            is_unusable = z3.Or(initial.has("freed", block), initial.has("constant", block))
            self._solver.add(base == _address(16 * index), size == SIZE, z3.Not(is_unusable))

    def rules_out(self, given):
        """Whether it is undefined, whatever its callees do and whatever it chooses."""
        lanes = [each.lane for (each,) in self._initial.inputs]
        facts = []
        for lane, code in zip(lanes[:2], given.pointers, strict=True):
            block = 0 if code == NULL else self._blocks[code // 16 - 1]
            facts += z3.Not(lane.poison), lane.bits == _address(code), lane.block == block
        for lane, number in zip(lanes[2:], given.numbers, strict=True):
            facts += (
                [lane.poison] if number is POISON else [z3.Not(lane.poison), lane.bits == number]
            )
        for index, (block, data) in enumerate(zip(self._blocks, given.memory, strict=True), 1):
            facts += (_holds(block, 16 * index + at, byte) for at, byte in enumerate(data))
        return self._solver.check(*facts) == z3.unsat


def _address(code):
    return 0x1000 * (code // 16) + code % 16


@cache
def _holds(block, code, byte):
    """`symbolic/memory.py` shows how a byte is packed."""
    keys = z3.BitVecVal(block, BLOCK_BITS), z3.BitVecVal(_address(code), 64)
    return State.apply("initial", keys, memory._BYTE_BITS) == (1 << 8 if byte is POISON else byte)
