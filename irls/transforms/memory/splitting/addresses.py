"""Follows a pointer through GEPs to the accesses that it feeds, and builds their new addresses."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from irls.analysis.index_ranges import Range, range_at
from irls.ir.function import Instruction
from irls.ir.gep import offset, signed, steps, unit
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.operation import Operand, Operation
from irls.ir.types import I8, ArrayType, PointerType, StructType, Type, TypeTable
from irls.rewrite.draft import FunctionDraft, Line
from irls.syntax.outline import Place
from irls.syntax.text import Edit
from irls.transforms.base import Refusal

_MEMORY_INTRINSIC = re.compile(r"@llvm\.mem(?:set|cpy|move)(?:\.inline)?\.p[0-9]")


class Term(NamedTuple):
    """A variable index, with what it steps over."""

    operand: Operand
    element: Type
    stride: int


class Address(NamedTuple):
    """A distance in bytes from the pointer at which the search began."""

    constant: int = 0
    terms: tuple[Term, ...] = ()
    #: What is there, for as long as each GEP has only picked from the type that the last one gave.
    pointee: Type | None = None

    def after(self, op: Operation, types: TypeTable, layout: DataLayout) -> "Address | None":
        """The result of an operation on this address. None if it is more than an offset."""
        if op.opcode == "bitcast" and isinstance(op.type, PointerType):
            return self
        if op.opcode != "getelementptr" or not isinstance(op.type, PointerType):
            return None
        if (distance := offset(op, types, layout)) is None:
            return None
        path = steps(op, types)
        strides = dict(distance.scaled)
        terms = [
            Term(s.operand, unit(s, types, layout), strides[s.operand])
            for s in path
            if s.operand in strides
        ]
        pointee = self.pointee
        if path:
            is_typed = path[0].operand.integer == 0 and starts_with(pointee, op.stated_type, types)
            pointee = path[-1].selected if is_typed else None
        constant = signed(self.constant + distance.constant, layout.index_bits(op.type))
        return Address(constant, (*self.terms, *terms), pointee)


def starts_with(outer: Type | None, inner: Type | None, types: TypeTable) -> bool:
    """Whether `inner` is `outer` or its first element, at any depth."""
    while outer and inner and not types.same(outer, inner):
        outer = types.element(outer, 0)
    return bool(outer and inner)


class Access(NamedTuple):
    """A load, a store, an atomic operation, or a memory intrinsic of constant length."""

    instruction: Instruction
    #: Which operand is the pointer.
    position: int
    address: Address
    size: int
    alignment: int
    #: None for an intrinsic.
    type: Type | None

    @property
    def operand(self) -> Operand:
        return self.instruction.operands[self.position]

    @property
    def place(self) -> Place:
        return self.instruction.at(self.operand.span)

    def extent(self, terms: Iterable[Term]) -> Range:
        """The first and the last byte that it may touch, counting only some of its terms."""
        low = high = self.address.constant
        for operand, _, stride in terms:
            bounds = range_at(operand, self.instruction)
            low, high = low + stride * bounds.low, high + stride * bounds.high
        return Range(low, high + max(self.size, 1) - 1)

    def require_alignment(self, guaranteed: int) -> None:
        op = self.instruction.op
        is_atomic = "atomic" in op.flags or op.opcode in ("cmpxchg", "atomicrmw")
        if is_atomic and guaranteed < min(self.alignment, self.size):
            raise Refusal(
                f"{self.instruction.description} would be a misaligned atomic", self.place
            )

    def redirect(self, line: Line, pointer: str, guaranteed: int) -> None:
        """Give it another pointer, of which no more than this alignment is known."""
        line.set_operand(line.op.operands[self.position], pointer)
        if guaranteed >= self.alignment:
            return
        op = line.op
        stated = op.operands[self.position].attributes.get("align") if op.is_call else None
        if node := stated.node if stated else op.node.child("align"):
            line.edit([Edit(*line.statement.span(node), f"align {guaranteed}")])
        else:
            end = line.statement.span(op.node).end
            line.edit([Edit(end, end, f", align {guaranteed}")])


@dataclass
class Trace:
    """All that is done with the pointers into one object."""

    #: How a refusal names such a pointer.
    subject: str
    layout: DataLayout
    accesses: list[Access] = field(default_factory=list)
    #: The instructions that only compute addresses.
    steps: list[Instruction] = field(default_factory=list)

    def follow(self, user: Instruction, position: int, address: Address) -> list[Access]:
        """Take in a use of a pointer, and all that follows from it. Refuses any other use."""
        known = len(self.accesses)
        pending = [(user, position, address)]
        while pending:
            user, position, address = pending.pop()
            function = user.function
            if position == 0 and (result := address.after(user.op, function.types, self.layout)):
                self.steps.append(user)
                uses = reversed(function.uses(user))
                pending += [(u.user, u.user.operands.index(u.operand), result) for u in uses]
            else:
                self.accesses.append(self._access(user, position, address))
        return self.accesses[known:]

    def _access(self, user: Instruction, position: int, address: Address) -> Access:
        op, operand = user.op, user.operands[position]
        place = user.at(operand.span)
        if operand is op.address and op.opcode != "va_arg":
            type_ = op.stated_type or op.operands[0 if op.opcode == "store" else 1].type
            try:
                size, natural = self.layout.store_size(type_), self.layout.alignment(type_)
            except UnsizedError as error:
                raise Refusal(str(error), place) from None
            natural = size if op.opcode in ("cmpxchg", "atomicrmw") else natural
            return Access(user, position, address, size, op.alignment or natural, type_)
        if _MEMORY_INTRINSIC.match(op.callee_name or "") and position in (1, 2):
            if (length := op.arguments[2].integer) is None or length < 0:
                raise Refusal(f"{user.description} has no constant length", place)
            claims = {name: each.integer or 0 for name, each in operand.attributes.items()}
            size = max(length, claims.get("dereferenceable", 0))
            return Access(user, position, address, size, claims.get("align", 1), None)
        raise Refusal(f"{self.subject} {describe_use(user)}", place)


def describe_use(user: Instruction) -> str:
    if user.opcode == "icmp":
        return f"is compared by {user.description}"
    if user.opcode in ("store", "cmpxchg", "atomicrmw"):
        return "is stored in memory"
    if user.op.is_call:
        return f"is passed to {user.description}"
    if user.opcode == "ret":
        return "is returned"
    return f"flows into {user.description}"


def common_alignment(alignment: int, *offsets: int) -> int:
    """What is left of an alignment after any multiples of these offsets are added."""
    return min(each & -each for each in (alignment, *offsets) if each)


class Hop(NamedTuple):
    """One new GEP, without its pointer."""

    source: Type
    indices: Sequence[str]

    def operands(self, pointer: str) -> str:
        return ", ".join([str(self.source), pointer, *self.indices])


def hops_within(
    type_: Type, distance: int, terms: Iterable[Term], types: TypeTable, layout: DataLayout
) -> list[Hop]:
    """The way from the start of an object to an address in it."""
    constant = [_constant_hop(type_, distance, types, layout)] if distance else []
    return [*constant, *(Hop(term.element, [term.operand.typed_text]) for term in terms)]


def _constant_hop(source: Type, distance: int, types: TypeTable, layout: DataLayout) -> Hop:
    """By field and element where the distance is that of one, and else in bytes."""
    indices, rest, type_ = ["i64 0"], distance, source
    while 0 < rest < layout.size(type_):
        match types.resolve(type_):
            case StructType(fields):
                offsets = layout.field_offsets(type_)
                index = bisect_right(offsets, rest) - 1
                indices.append(f"i32 {index}")
                rest, type_ = rest - offsets[index], fields[index]
            case ArrayType(_, element):
                index, rest = divmod(rest, layout.size(element))
                indices.append(f"i64 {index}")
                type_ = element
            case _:
                break
    return Hop(I8, [f"i64 {distance}"]) if rest else Hop(source, indices)


def emit(draft: FunctionDraft, anchor: Line, name: str | None, text: str) -> str:
    """Add an instruction before a line, with that line's debug location."""
    assert anchor.block
    line = anchor.block.insert_before(anchor, f"{name} = {text}" if name else text)
    if location := anchor.op.attachments.get("!dbg"):
        line.attach("!dbg", location.value)
    return name or ""


def emit_address(
    draft: FunctionDraft, access: Access, base: str, hops: Sequence[Hop], suffix: str
) -> str:
    """Compute an access's new pointer where its old one was computed."""
    old = access.instruction.function.instruction(access.operand)
    anchor = draft.line(old or access.instruction)
    # The access is within the object. An address on the way to it need not be.
    flag = "inbounds " if len(hops) == 1 else ""
    for hop in hops:
        operands = hop.operands(f"{access.operand.type} {base}")
        name = draft.fresh(old.name if old else None, suffix)
        base = emit(draft, anchor, name, f"getelementptr {flag}{operands}")
    return base
