"""Follows a pointer through GEPs to the accesses that it feeds, and builds their new addresses."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from irls.analysis.index_ranges import Fact, Question, Range, Ranges
from irls.analysis.refusal import refuse, sized
from irls.ir.constants import Integer
from irls.ir.instructions import (
    AtomicRMW,
    BitCast,
    CallBase,
    CmpXchg,
    Gep,
    ICmp,
    Instruction,
    MemoryAccess,
    Ret,
    Store,
    Term,
    Use,
)
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.ir.types import I8, I32, I64, ArrayType, PointerType, StructType, Type, TypeTable, signed
from irls.ir.values import Value
from irls.rewrite.rewriter import Rewriter

_MEMORY_INTRINSIC = re.compile(r"mem(?:set|cpy|move)(?:\.inline)?\.p[0-9]")


class Address(NamedTuple):
    """A distance in bytes from the pointer at which the search began."""

    constant: int = 0
    terms: tuple[Term, ...] = ()
    #: What is there, for as long as each GEP has only picked from the type that the last one gave.
    pointee: Type | None = None
    geps: tuple[Gep, ...] = ()

    def after(self, step: Instruction, layout: DataLayout) -> "Address | None":
        """The result of an operation on this address. None if it is more than an offset."""
        if not isinstance(step.type, PointerType):
            return None
        if isinstance(step, BitCast):
            return self
        if not isinstance(step, Gep) or (distance := step.distance(layout)) is None:
            return None
        pointee = self.pointee
        if path := step.steps:
            is_typed = path[0].by.signed == 0 and starts_with(pointee, step.source_type, step.types)
            pointee = path[-1].selected if is_typed else None
        constant = signed(self.constant + distance.constant, layout.index_bits(step.type))
        return Address(constant, (*self.terms, *distance.terms), pointee, (*self.geps, step))


def starts_with(outer: Type | None, inner: Type | None, types: TypeTable) -> bool:
    """Whether `inner` is `outer` or its first element, at any depth."""
    while outer and inner and not types.same(outer, inner):
        is_empty = isinstance(array := types.resolve(outer), ArrayType) and not array.length
        outer = None if is_empty else types.element(outer, 0)
    return bool(outer and inner)


class Access(NamedTuple):
    """A load, a store, an atomic operation, or a memory intrinsic of constant length."""

    #: Of its pointer.
    use: Use
    address: Address
    size: int
    alignment: int
    #: None for an intrinsic.
    type: Type | None

    def spread(self, terms: Iterable[Term], ranges: Ranges) -> Range:
        """The bytes that some of its terms may add up to."""
        parts = (ranges.at(self.use.user, by).times(stride) for by, _, stride in terms)
        return reduce(Range.plus, parts, Range(0, 0))

    def extent(self, terms: Iterable[Term], ranges: Ranges) -> Range:
        """The first and the last byte that it may touch, counting only some of its terms."""
        start = self.address.constant
        return self.spread(terms, ranges).plus(Range(start, start + max(self.size, 1) - 1))

    def require_alignment(self, guaranteed: int) -> None:
        user = self.use.user
        is_atomic = isinstance(user, MemoryAccess) and user.ordering
        if is_atomic and guaranteed < min(self.alignment, self.size):
            refuse(self.use, f"{user.description} would be a misaligned atomic")

    def redirect(self, pointer: Value, guaranteed: int, rewriter: Rewriter) -> None:
        """Give it another pointer, of which no more than this alignment is known."""
        line = rewriter.line(self.use.user)
        line.set_operand(self.use.position, pointer)
        if guaranteed < self.alignment:
            line.set_alignment(self.use.position, guaranteed)


def index_ranges(
    accesses: Iterable[Access],
    module: Module,
    wanted: Callable[[Term], object] = bool,
    facts: Iterable[Fact] = (),
) -> Ranges:
    """Of the variable indices of some accesses."""
    terms = ((each.use.user, term) for each in accesses for term in each.address.terms)
    return Ranges((Question(user, term.by) for user, term in terms if wanted(term)), module, facts)


@dataclass
class Trace:
    """All that is done with the pointers into one object."""

    #: How a refusal names such a pointer.
    subject: str
    layout: DataLayout
    #: The instructions that only compute addresses.
    steps: list[Instruction] = field(default_factory=list)

    def follow(self, use: Use, address: Address) -> list[Access]:
        """Take in a use of a pointer, and all that follows from it. Refuses any other use."""
        accesses = []
        pending = [(use, address)]
        while pending:
            use, address = pending.pop()
            if use.position == 0 and (result := address.after(use.user, self.layout)):
                self.steps.append(use.user)
                pending += [(each, result) for each in reversed(use.user.uses)]
            else:
                accesses.append(self._access(use, address))
        return accesses

    def _access(self, use: Use, address: Address) -> Access:
        user = use.user
        if isinstance(user, MemoryAccess) and use.is_address:
            type_ = user.accessed_type
            with sized(use):
                size, natural = self.layout.store_size(type_), self.layout.alignment(type_)
            natural = size if isinstance(user, CmpXchg | AtomicRMW) else natural
            return Access(use, address, size, user.alignment or natural, type_)
        if (
            isinstance(user, CallBase)
            and _MEMORY_INTRINSIC.match(user.intrinsic)
            and use.position in (1, 2)
        ):
            if (length := user.arguments[2].signed) is None or length < 0:
                refuse(use, f"{user.description} has no constant length")
            size = max(length, use.attributes.integer("dereferenceable") or 0)
            return Access(use, address, size, use.attributes.integer("align") or 1, None)
        refuse(use, f"{self.subject} {_describe_use(user)}")


def _describe_use(user: Instruction) -> str:
    match user:
        case ICmp():
            return f"is compared by {user.description}"
        case Store() | CmpXchg() | AtomicRMW():
            return "is stored in memory"
        case CallBase():
            return f"is passed to {user.description}"
        case Ret():
            return "is returned"
    return f"flows into {user.description}"


def common_alignment(alignment: int, *offsets: int) -> int:
    """What is left of an alignment after any multiples of these offsets are added."""
    return min(each & -each for each in (alignment, *offsets) if each)


class Hop(NamedTuple):
    """One new GEP, without its pointer."""

    source: Type
    indices: tuple[Value, ...]


def hops_within(type_: Type, distance: int, terms: Iterable[Term], layout: DataLayout) -> list[Hop]:
    """The way from the start of an object to an address in it."""
    constant = [_constant_hop(type_, distance, layout)] if distance else []
    return [*constant, *(Hop(term.unit, (term.by,)) for term in terms)]


def _constant_hop(source: Type, distance: int, layout: DataLayout) -> Hop:
    """By field and element where the distance is that of one, and else in bytes."""
    indices, rest, type_ = [Integer(I64, 0)], distance, source
    while 0 < rest < layout.size(type_):
        match layout.types.resolve(type_):
            case StructType(fields):
                offsets = layout.field_offsets(type_)
                index = bisect_right(offsets, rest) - 1
                indices.append(Integer(I32, index))
                rest, type_ = rest - offsets[index], fields[index]
            case ArrayType(_, element):
                index, rest = divmod(rest, layout.size(element))
                indices.append(Integer(I64, index))
                type_ = element
            case _:
                break
    return Hop(I8, (Integer(I64, distance),)) if rest else Hop(source, tuple(indices))


def build_address(
    access: Access, base: Value, hops: Sequence[Hop], suffix: str, rewriter: Rewriter
) -> Value:
    """Compute an access's new pointer where its old one was computed."""
    old = access.use.value
    build = rewriter.before(old if isinstance(old, Instruction) else access.use.user)
    for source, indices in hops:
        # The access is within the object. An address on the way to it need not be.
        base = build.named(old, suffix).gep(source, base, indices, inbounds=len(hops) == 1)
    return base
