"""Picks the values of `vscale` at which to compare two functions with scalable vectors.

A scalable vector is `vscale` *granules*, each as long as its type says. Most code treats every
granule alike and on its own. A counterexample to such code needs only a few granules, its
*witnesses*: the one that shows the difference, and the first if a constant index names it. Copies
of those make a counterexample at any `vscale` that has room for them. So a proof there holds for
all larger ones.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.analysis.effects import call_effects
from irls.analysis.loops import loop_forest
from irls.ir.constants import Constant, Undef
from irls.ir.effects import Access
from irls.ir.instructions import (
    Alloca,
    CallBase,
    ExtractElement,
    Freeze,
    Gep,
    InsertElement,
    Instruction,
    MemoryAccess,
    ShuffleVector,
    calls_intrinsic,
)
from irls.ir.types import ArrayType, FloatType, StructType, Type, VectorType, scalar
from irls.ir.values import Value
from irls.prover.pairs import Subject
from irls.prover.symbolic.library import vscale_range
from irls.prover.symbolic.masked import is_masked
from irls.prover.symbolic.sve import sve_model
from irls.prover.symbolic.vectors import rearrangement
from irls.semantics import meaning_of

_REVERSE = "vector.reverse", "experimental.vector.reverse"
#: How many values are tried for a counterexample, where they cannot give a proof.
_TRIES = 3


class Scales(NamedTuple):
    values: Sequence[int]
    #: Whether what holds at these holds at every `vscale` that the source allows.
    are_enough: bool


def scales_for(source: Subject, target: Subject) -> Scales | None:
    """None if neither function has a scalable vector."""
    if not any(each.function.spells("vscale") for each in (source, target)):
        return None
    old, new = sides = [_Granules(each) for each in (source, target)]
    if not any(each.has_any for each in sides):
        return None
    is_uniform = old.is_uniform and new.is_uniform and not old.shares_a_choice
    # Each call without side effects needs a witness that its arguments are not the source's.
    needed = 1 + len(old.pure_calls & new.pure_calls) + any(each.has_index for each in sides)
    if any(calls_intrinsic(op, *_REVERSE) for each in sides for op in each.ops):
        needed *= 2
    stated = vscale_range(source.module.expand(source.function.attributes))
    if is_uniform and not stated:
        return Scales(range(1, needed + 1), True)
    low, high = stated or (1, 0)
    allowed = [low << n for n in range(32) if not high or low << n <= high]
    if is_uniform:
        return Scales([e for e in allowed if e == low or e // 2 < needed], True)
    return Scales(allowed if high else allowed[:_TRIES], bool(high))


class _Granules:
    """How one function treats the granules of its vectors."""

    def __init__(self, subject: Subject) -> None:
        self._function, self._module = subject
        self.ops = [each for each in self._function.instructions if not each.is_debug]
        self._on_vectors = [op for op in self.ops if any(map(self._is_scalable, _types(op)))]
        self.has_any = bool(self._on_vectors) or any(
            map(self._is_vector, self._function.parameters)
        )
        self.pure_calls = Counter(
            op.callee_name
            for op in self._on_vectors
            if isinstance(op, CallBase) and _is_unknown(op)
            if Access.WRITE not in call_effects(op, self._module).overall
        )

    def _is_scalable(self, type_: Type) -> bool:
        match self._module.types.resolve(type_):
            case VectorType(scalable=scalable):
                return scalable
            case ArrayType(_, element):
                return self._is_scalable(element)
            case StructType(fields):
                return any(map(self._is_scalable, fields))
        return False

    def _is_vector(self, value: Value) -> bool:
        return self._is_scalable(value.type)

    @property
    def has_index(self) -> bool:
        return any(map(_names_a_lane, self._on_vectors))

    @property
    def is_uniform(self) -> bool:
        """Whether nothing depends on how many granules there are, or on which one a lane is in."""
        # A call that may match any of several would need a witness against each.
        has_loops = any(map(loop_forest(self._function).innermost, self._function.blocks))
        if any(not name or count > 1 or has_loops for name, count in self.pure_calls.items()):
            return False
        constants = (e for op in self.ops for e in op.operands if isinstance(e, Constant))
        return (
            not any(each.has_expression for each in constants)
            and not any(calls_intrinsic(op, "vscale") for op in self.ops)
            and all(map(self._keeps_to_granules, self._on_vectors))
        )

    def _keeps_to_granules(self, op: Instruction) -> bool:
        match op:
            case MemoryAccess() | Alloca():
                return False
            case Gep():
                return not self._is_scalable(op.source_type)
            case ExtractElement() | InsertElement():
                index, vector = op.operands[-1].unsigned, op.operands[0].type
                return (
                    index is not None and isinstance(vector, VectorType) and index < vector.length
                )
            case CallBase() if sve_model(op) or calls_intrinsic(op, *_REVERSE):
                return True
            case CallBase() if meaning := meaning_of(op):
                return not (meaning.is_across_lanes or meaning.gather or meaning.is_simplified)
            case CallBase():
                # Any lane of a vector of pointers may give the callee an object.
                passed = (e.type for e in op.operands if self._is_vector(e))
                is_plain = all(
                    isinstance(scalar(e), FloatType) or self._is_integer(e) for e in passed
                )
                return _is_unknown(op) and is_plain
        return not ((meaning := meaning_of(op)) and meaning.is_simplified)

    def _is_integer(self, type_: Type) -> bool:
        return self._module.types.integer_bits(type_) is not None

    @property
    def shares_a_choice(self) -> bool:
        """Whether one choice may bear on all granules. Each option could fail in another one."""
        for op in self._on_vectors:
            is_whole = isinstance(op, CallBase) and (_is_unknown(op) or sve_model(op))
            if self._is_vector(op) and not is_whole and not isinstance(op, InsertElement):
                operands = op.arguments if isinstance(op, CallBase) else op.operands
                if any(map(_may_be_undef, (e for e in operands if not self._is_vector(e)))):
                    return True
        spreads = len(self._function.blocks) > 1 or any(
            isinstance(op, ShuffleVector) and (op.operands[0].is_local) for op in self._on_vectors
        )
        return spreads and any(map(self._may_choose, self.ops))

    def _may_choose(self, op: Instruction) -> bool:
        """Whether it may give a scalar that rests on a lasting choice, such as a NaN's bits."""
        if isinstance(op, ExtractElement | ShuffleVector) and _names_a_lane(op):
            return any(isinstance(e, Freeze | CallBase) or _has_floats(e) for e in self.ops)
        if self._is_vector(op) or not op.name:
            return False
        return _has_floats(op) or isinstance(op, Freeze | CallBase | Alloca)


def _types(op: Instruction) -> Iterator[Type]:
    yield from (each.type for each in (op, *op.operands))
    if isinstance(op, Gep | Alloca):
        yield op.source_type if isinstance(op, Gep) else op.allocated_type


def _has_floats(value: Value) -> bool:
    return isinstance(scalar(value.type), FloatType)


def _is_unknown(op: CallBase) -> bool:
    return not (meaning_of(op) or sve_model(op) or rearrangement(op) or is_masked(op))


def _may_be_undef(value: Value) -> bool:
    return value.is_local or (isinstance(value, Constant) and Undef in map(type, value.walk()))


def _names_a_lane(op: Instruction) -> bool:
    """An `insertelement` at 0 that only feeds a splat does not, and nor does that splat."""
    if isinstance(op, InsertElement):
        only_splats = all(isinstance(use.user, ShuffleVector) for use in op.uses)
        return op.operands[-1].unsigned != 0 or not only_splats
    if isinstance(op, ShuffleVector):
        return not isinstance(op.operands[0], InsertElement | Constant)
    return isinstance(op, ExtractElement)
