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

from irls.ir.function import Instruction
from irls.ir.gep import signed, steps, unit
from irls.ir.layout import UnsizedError, layout_of
from irls.ir.module import Module
from irls.ir.operation import Operand
from irls.ir.types import I8, IntegerType, PointerType, Type, TypeTable, VectorType, scalar
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import Edit
from irls.transforms.base import Candidate, Query, Refusal, Transformation
from irls.transforms.memory.splitting.addresses import emit

_EXTENSIONS = {"sext": "nsw", "zext": "nuw"}
_SUMS = ("add", "sub", "or")
# Sums can share their parts, so a few lines can stand for a huge tree.
_MAX_STEPS = 48


class Leaf(NamedTuple):
    operand: Operand
    is_negative: bool
    #: How it gets to the index's width: `sext`, `zext`, or None if it has that.
    extension: str | None


class Sum(NamedTuple):
    constant: int
    leaves: Sequence[Leaf]


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions("getelementptr"):
        for gep in (each for block in query.blocks(function) for each in block.instructions):
            if gep.opcode != "getelementptr" or not query.is_in_focus(gep.place):
                continue
            indices = (each for each in gep.operands[1:] if each.is_local)
            if any(_Tracer(gep, is_strict=False).trace(each, None).constant for each in indices):
                title = f"Move the constant offset out of {gep.name}"
                yield Candidate(gep.place, title, partial(_plan, gep, query.module))


def _plan(gep: Instruction, module: Module) -> "SplitGep":
    layout, pointer = layout_of(module), gep.type
    is_vector = any(isinstance(module.types.resolve(o.type), VectorType) for o in gep.operands)
    if is_vector or not isinstance(pointer, PointerType):
        raise Refusal("it computes a vector of pointers", gep.place)
    bits = layout.index_bits(pointer)
    tracer = _Tracer(gep, is_strict=True)
    sums, offsets = {}, []
    for position, step in enumerate(steps(gep.op, module.types), 1):
        index = step.operand
        try:
            type_ = unit(step, module.types, layout)
            stride = layout.size(type_)
        except UnsizedError as error:
            raise Refusal(str(error), gep.at(index.span)) from None
        if index.is_local:
            total = tracer.trace(index, "sext" if _bits(index, module.types) < bits else None)
            if total.constant:
                sums[position] = total.leaves
                offsets.append((type_, total.constant, stride))
    if not sums:
        raise tracer.obstacle or Refusal("the constants in its indices cancel out", gep.place)
    if module.data_layout is None:
        hops = [(type_, signed(constant, bits)) for type_, constant, _ in offsets]
    else:
        hops = [(I8, signed(sum(constant * stride for _, constant, stride in offsets), bits))]
    return SplitGep(gep, IntegerType(bits), sums, hops)


def _bits(operand: Operand, types: TypeTable) -> int:
    type_ = scalar(types.resolve(operand.type))
    return type_.bits if isinstance(type_, IntegerType) else 64


class _Tracer:
    """Writes an index as a sum. Unless it is strict, it takes every wrap flag for granted."""

    def __init__(self, gep: Instruction, is_strict: bool) -> None:
        self._function = gep.function
        self._is_strict = is_strict
        self._steps = _MAX_STEPS
        #: The first thing that kept a constant in.
        self.obstacle: Refusal | None = None

    def trace(self, operand: Operand, extension: str | None, is_negative: bool = False) -> Sum:
        if (value := operand.integer) is not None:
            bits = _bits(operand, self._function.types)
            value = value % (1 << bits) if extension == "zext" else signed(value, bits)
            return Sum(-value if is_negative else value, [])
        definition = self._function.instruction(operand)
        self._steps -= 1
        if definition and self._steps > 0:
            parts = self._parts(definition, extension, is_negative)
            if constant := sum(part.constant for part in parts):
                obstacle = _why_opaque(definition, extension) if self._is_strict else None
                if obstacle is None:
                    return Sum(constant, [leaf for part in parts for leaf in part.leaves])
                self.obstacle = self.obstacle or Refusal(obstacle, definition.place)
        return Sum(0, [Leaf(operand, is_negative, extension)])

    def _parts(
        self, definition: Instruction, extension: str | None, is_negative: bool
    ) -> list[Sum]:
        opcode, operands = definition.opcode, definition.operands
        if opcode in _EXTENSIONS:  # A `zext` clears the sign, so a `sext` of it is a `zext` too.
            return [self.trace(operands[0], opcode, is_negative)]
        if opcode not in _SUMS:
            return []
        signs = is_negative, is_negative != (opcode == "sub")
        return [self.trace(o, extension, sign) for o, sign in zip(operands, signs, strict=True)]


def _why_opaque(definition: Instruction, extension: str | None) -> str | None:
    opcode, flags, name = definition.opcode, definition.op.flags, definition.name
    if opcode == "or":
        return None if "disjoint" in flags else f"the or {name} is not disjoint, so it is no sum"
    if opcode == "sext" and extension == "zext":
        return f"the sext {name} is then zero-extended, which does not distribute over a sum"
    if opcode in _SUMS and extension and _EXTENSIONS[extension] not in flags:
        kind = "sign" if extension == "sext" else "zero"
        return f"{name} is {kind}-extended and lacks {_EXTENSIONS[extension]}, so it may wrap"
    return None


@dataclass(frozen=True)
class SplitGep:
    gep: Instruction
    index_type: IntegerType
    #: What is left of each index that loses a constant, by the position of its operand.
    sums: Mapping[int, Sequence[Leaf]]
    #: The constants, each with the type that it counts.
    offsets: Sequence[tuple[Type, int]]

    def apply(self, rewriter: Rewriter) -> None:
        gep, op = self.gep, self.gep.op
        draft = rewriter.edit(gep.function)
        line = draft.line(gep)
        operands = [operand.typed_text for operand in op.operands]
        for position, leaves in self.sums.items():
            name = op.operands[position].name
            operands[position] = f"{self.index_type} {self._rebuild(leaves, name, draft)}"
        text = f"getelementptr {op.stated_type}, {', '.join(operands)}"
        for type_, constant in self.offsets:
            if constant:
                base = emit(draft, line, draft.fresh(gep.name, ".base"), text)
                text = f"getelementptr {type_}, {gep.type} {base}, {self.index_type} {constant}"
        line.edit([Edit(*line.statement.span(line.op.node), text)])
        self._erase_unused(draft, rewriter)

    def _rebuild(self, leaves: Sequence[Leaf], name: str | None, draft: FunctionDraft) -> str:
        line, total = draft.line(self.gep), None
        for operand, is_negative, extension in leaves:
            value = operand.text
            if (bits := _bits(operand, draft.function.types)) != self.index_type.bits:
                cast = "trunc" if bits > self.index_type.bits else extension
                fitted = draft.fresh(operand.name if operand.is_local else None, ".wide")
                value = emit(
                    draft, line, fitted, f"{cast} {operand.typed_text} to {self.index_type}"
                )
            if total or is_negative:
                text = f"{'sub' if is_negative else 'add'} {self.index_type} {total or 0}, {value}"
                value = emit(draft, line, draft.fresh(name, ".rest"), text)
            total = value
        return total or "0"

    def _erase_unused(self, draft: FunctionDraft, rewriter: Rewriter) -> None:
        """Erase the parts of the old indices whose last use has gone, here or at another site."""
        function = self.gep.function
        gained = rewriter.shared.setdefault(function, Counter())
        assert isinstance(gained, Counter)
        gained.update(leaf.operand.name for leaves in self.sums.values() for leaf in leaves)
        lost = [self.gep.operands[position] for position in self.sums]
        while lost:
            definition = function.instruction(lost.pop())
            if definition and definition.opcode in (*_SUMS, *_EXTENSIONS):
                gained[definition.name] -= 1
                if len(function.uses(definition)) + gained[definition.name] == 0:
                    draft.line(definition).erase()
                    lost += definition.operands


TRANSFORMATION = Transformation("split-gep", __doc__, find)
