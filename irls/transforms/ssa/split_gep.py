"""Move the constants out of a GEP's indices, so that neighbouring addresses share a base.

`gep %a, (%i + 5)` becomes `gep %a, %i` and a GEP by the constant in bytes. Constants are found
through `add`, `sub` and `or disjoint`. Under a `sext`, the implicit one of a narrow index included,
the operation needs `nsw`; under a `zext`, `nuw`. The rest of the index is rebuilt at the pointer's
index width without wrap flags, and neither new GEP is `inbounds`, since the base alone may lie
outside the object. The old index stays if something else uses it.

Without a data layout, each constant is added by a GEP over the type that its index steps through.
Vector GEPs and scalable strides are refused.

Before:

    target datalayout = "e-i64:64"

    define float @fifth_next(ptr %a, i32 %i) {
      %next = add nsw i32 %i, 5
      %p = getelementptr inbounds float, ptr %a, i32 %next
      %x = load float, ptr %p
      ret float %x
    }

After:

    target datalayout = "e-i64:64"

    define float @fifth_next(ptr %a, i32 %i) {
      %i.wide = sext i32 %i to i64
      %p.base = getelementptr float, ptr %a, i64 %i.wide
      %p = getelementptr i8, ptr %p.base, i64 20
      %x = load float, ptr %p
      ret float %x
    }
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from irls.analysis.refusal import Refusal, refusal_of, refuse, require, sized, uphold
from irls.ir.constants import Integer
from irls.ir.instructions import Add, Gep, Instruction, Or, SExt, Sub, Trunc, ZExt
from irls.ir.module import Module
from irls.ir.types import I8, IntegerType, PointerType, Type, TypeTable, VectorType, signed
from irls.ir.values import Value
from irls.rewrite.builder import Builder
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.transforms.base import Candidate, Query, Transformation

#: How a value gets to the index's width. None if it has that.
Extension = type[SExt] | type[ZExt] | None

_TRACED = (Add, Sub, Or, SExt, ZExt)
# Sums can share their parts, so a few lines can stand for a huge tree.
_MAX_STEPS = 48


class Leaf(NamedTuple):
    value: Value
    is_negative: bool
    extension: Extension


class Sum(NamedTuple):
    constant: int
    leaves: Sequence[Leaf]


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions(mentioning="getelementptr"):
        for gep in query.instructions(function):
            if not isinstance(gep, Gep) or not query.is_in_focus(gep.place):
                continue
            indices = (each for each in gep.indices if each.is_local)
            if any(_Tracer(is_strict=False).trace(each, None).constant for each in indices):
                title = f"Move the constant offset out of {gep}"
                yield Candidate(gep.place, title, partial(_plan, gep, query.module))


def _plan(gep: Gep, module: Module) -> "SplitGep":
    layout, types = module.layout, module.types
    is_vector = any(isinstance(types.resolve(each.type), VectorType) for each in gep.operands)
    if is_vector or not isinstance(gep.type, PointerType):
        refuse(gep, "it computes a vector of pointers")
    bits = layout.index_bits(gep.type)
    tracer = _Tracer(is_strict=True)
    sums, offsets = {}, []
    for number, step in enumerate(gep.steps):
        with sized(gep.use(1 + number)):
            stride = layout.size(unit := step.unit(layout))
        if step.by.is_local:
            total = tracer.trace(step.by, SExt if _bits(step.by, types) < bits else None)
            if total.constant:
                sums[number] = total.leaves
                offsets.append((unit, total.constant, stride))
    if not sums:
        uphold(tracer.obstacle)
        refuse(gep, "the constants in its indices cancel out")
    if not module.layout.is_known:
        hops = [(unit, signed(constant, bits)) for unit, constant, _ in offsets]
    else:
        hops = [(I8, signed(sum(constant * stride for _, constant, stride in offsets), bits))]
    return SplitGep(gep, IntegerType(bits), sums, [hop for hop in hops if hop[1]])


def _bits(value: Value, types: TypeTable) -> int:
    return types.integer_bits(value.type) or 64


class _Tracer:
    """Writes an index as a sum. Unless it is strict, it takes every wrap flag for granted."""

    def __init__(self, is_strict: bool) -> None:
        self._is_strict = is_strict
        self._steps = _MAX_STEPS
        #: The first thing that kept a constant in.
        self.obstacle: Refusal | None = None

    def trace(self, value: Value, extension: Extension, is_negative: bool = False) -> Sum:
        if (number := value.unsigned if extension is ZExt else value.signed) is not None:
            return Sum(-number if is_negative else number, [])
        self._steps -= 1
        if isinstance(value, Instruction) and self._steps > 0:
            parts = self._parts(value, extension, is_negative)
            if constant := sum(part.constant for part in parts):
                obstacle = refusal_of(_require_sum, value, extension) if self._is_strict else None
                if obstacle is None:
                    return Sum(constant, [leaf for part in parts for leaf in part.leaves])
                self.obstacle = self.obstacle or obstacle
        return Sum(0, [Leaf(value, is_negative, extension)])

    def _parts(self, value: Instruction, extension: Extension, is_negative: bool) -> list[Sum]:
        match value:
            case SExt() | ZExt():  # A `zext` clears the sign, so a `sext` of it is a `zext` too.
                return [self.trace(value.source, type(value), is_negative)]
            case Add() | Sub() | Or():
                left = self.trace(value.lhs, extension, is_negative)
                return [
                    left,
                    self.trace(value.rhs, extension, is_negative != isinstance(value, Sub)),
                ]
        return []


def _require_sum(value: Instruction, extension: Extension) -> None:
    """Whether extending it is the same as extending its parts."""
    match value:
        case Or():
            require(value.disjoint, value, f"the or {value} is not disjoint, so it is no sum")
        case SExt() if extension is ZExt:
            reason = f"the sext {value} is then zero-extended, which does not distribute over a sum"
            refuse(value, reason)
        case Add() | Sub() if extension is SExt:
            require(value.nsw, value, f"{value} is sign-extended and lacks nsw, so it may wrap")
        case Add() | Sub() if extension is ZExt:
            require(value.nuw, value, f"{value} is zero-extended and lacks nuw, so it may wrap")


@dataclass(frozen=True)
class SplitGep:
    gep: Gep
    index_type: IntegerType
    #: What is left of each index that loses a constant, by its number.
    sums: Mapping[int, Sequence[Leaf]]
    #: The constants, each with the type that it counts.
    offsets: Sequence[tuple[Type, int]]

    def apply(self, rewriter: Rewriter) -> None:
        gep, build = self.gep, rewriter.before(self.gep)
        source, base, indices = gep.source_type, gep.base, list(gep.indices)
        for number, leaves in self.sums.items():
            indices[number] = self._rebuild(leaves, build.named(indices[number], ".rest"))
        for unit, count in self.offsets:
            base = build.named(gep, ".base").gep(source, base, indices)
            source, indices = unit, [Integer(self.index_type, count)]
        build.draft.instead_of(gep, keep_metadata=True).gep(source, base, indices)
        self._erase_unused(rewriter)

    def _rebuild(self, leaves: Sequence[Leaf], build: Builder) -> Value:
        total: Value | None = None
        zero, wanted = Integer(self.index_type, 0), self.index_type.bits
        for value, is_negative, extension in leaves:
            if (bits := _bits(value, self.gep.types)) != wanted:
                cast = extension if extension and bits < wanted else Trunc
                value = build.named(value, ".wide").cast(cast, value, self.index_type)
            if total or is_negative:
                value = build.binary(Sub if is_negative else Add, total or zero, value)
            total = value
        return total or zero

    def _erase_unused(self, rewriter: Rewriter) -> None:
        """Erase the parts of the old indices whose last use has gone, here or at another site."""
        gained = _uses_gained(rewriter)
        gained.update(leaf.value for leaves in self.sums.values() for leaf in leaves)
        lost = [self.gep.indices[number] for number in self.sums]
        while lost:
            if isinstance(value := lost.pop(), _TRACED):
                gained[value] -= 1
                if len(value.uses) + gained[value] == 0:
                    rewriter.erase(value)
                    lost += value.operands


@per_rewrite
def _uses_gained(_: Rewriter) -> Counter[Value]:
    return Counter()


TRANSFORMATION = Transformation("split-gep", __doc__, find, is_local=True)
