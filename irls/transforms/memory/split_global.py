"""Split an internal struct or array global into one global for each field.

Every use must be the address of a load, store, atomic operation, `memset` or `memcpy` that stays
within one piece, however the field is spelt: as the bare global, by a struct GEP or by a byte
offset. An array of more than 16 elements keeps only those that are used.

A variable index needs a proof, because `inbounds` only keeps it within the whole global. Its bounds
come from arithmetic, branches, `switch`, `range` attributes and metadata, and the counters of
loops, as in `j < i`. Values are followed through the allocas of unoptimized code, but not into
other functions.

Pieces keep the TLS mode, address space and constness, and get the alignment that their offset
guaranteed. A global is refused if it has a section, a comdat or `externally_initialized`, if its
address escapes or is compared, or if an initializer, an alias, `@llvm.used` or assembly code names
it. Without a data layout, fields must be picked by type and not in bytes, and each index must stay
within its own array.

Before:

    target datalayout = "e-i64:64"

    @stats = internal global { i32, i64 } { i32 1, i64 2 }, align 8

    define i64 @record() {
      store i32 0, ptr @stats
      %total = load i64, ptr getelementptr inbounds (i8, ptr @stats, i64 8)
      ret i64 %total
    }

After:

    target datalayout = "e-i64:64"

    @stats.0 = internal global i32 1, align 8
    @stats.1 = internal global i64 2, align 8

    define i64 @record() {
      store i32 0, ptr @stats.0
      %total = load i64, ptr @stats.1
      ret i64 %total
    }
"""

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from irls.analysis.index_ranges import Ranges
from irls.analysis.refusal import refuse, require, sized
from irls.ir.constants import Composite, Global, Poison, Undef, element_of
from irls.ir.instructions import Instruction, Item, Use
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import ArrayType, StructType, Type
from irls.ir.values import Value
from irls.rewrite.builder import constant_gep
from irls.rewrite.fragments import add_fragment
from irls.rewrite.rewriter import Rewriter
from irls.rewrite.variables import Successor, replace_variable
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.memory.splitting import variables
from irls.transforms.memory.splitting.addresses import (
    Access,
    Address,
    Hop,
    Trace,
    build_address,
    common_alignment,
    hops_within,
    index_ranges,
)
from irls.transforms.memory.splitting.portability import likely_distances, require_picked_by_type
from irls.transforms.memory.splitting.threads import piece_behind, through_lookups

_WHOLLY_KEPT_LENGTH = 16


class Piece(NamedTuple):
    number: int
    type: Type
    start: int
    size: int


class Reach(NamedTuple):
    access: Access
    piece: Piece
    #: The constant or the thread's lookup from which its pointer comes.
    root: Value

    def hops(self, layout: DataLayout) -> list[Hop]:
        """The way from the start of the piece."""
        address, piece = self.access.address, self.piece
        return hops_within(piece.type, address.constant - piece.start, address.terms, layout)


def find(query: Query) -> Iterator[Candidate]:
    for variable in variables.variables_in(query):
        type_ = variable.stated_type and query.module.types.resolve(variable.stated_type)
        if isinstance(type_, StructType | ArrayType):
            part = "field" if isinstance(type_, StructType) else "element"
            title = f"Split {variable.name} into one global for each {part}"
            yield Candidate(variable.place, title, partial(_plan, variable, type_, query))


def _plan(variable: Variable, type_: StructType | ArrayType, query: Query) -> "SplitGlobal":
    module, name, layout = query.module, variable.name, query.module.layout
    variables.require_private(variable, query)
    with sized(variable.name_place):
        require(layout.size(type_), variable.name_place, f"{name} is empty")
    if not isinstance(variable.initializer, Composite | Undef | Poison):
        refuse(variable.initializer_place, f"the initializer of {name} does not list its fields")

    uses = variables.uses_of(variable, query)
    lookups = through_lookups(variable, uses.operands)
    trace = Trace(f"the address of {name}", layout, lookups.instructions)
    found = [(each, use.value) for use in lookups.uses for each in _accesses(use, variable, trace)]
    ranges = index_ranges((access for access, _ in found), module)
    reaches = [
        Reach(access, _piece_of(access, type_, variable, ranges, module), root)
        for access, root in found
    ]
    if isinstance(type_, ArrayType) and type_.length > _WHOLLY_KEPT_LENGTH:
        numbers = sorted({reach.piece.number for reach in reaches}) or [0]
    else:
        numbers = list(range(type_.length if isinstance(type_, ArrayType) else len(type_.fields)))
    pieces = [_piece(type_, number, layout) for number in numbers]
    alignments = _alignments(variable, pieces, reaches, module)
    for reach in reaches:
        reach.access.require_alignment(_guaranteed(reach, alignments[reach.piece], module))
    return SplitGlobal(variable, alignments, reaches, trace.steps, uses.debug)


def _accesses(use: Use, variable: Variable, trace: Trace) -> list[Access]:
    if (address := _constant_address(use.value, variable, trace.layout)) is None:
        refuse(
            use, f"the address of {variable.name} is used in a constant, other than as an offset"
        )
    return trace.follow(use, address)


def _constant_address(value: Value, variable: Variable, layout: DataLayout) -> Address | None:
    if value.name == variable.name or value.is_local:  # A local one is a thread's lookup.
        return Address(pointee=variable.stated_type)
    if (step := value.operation) is None:
        return None
    base = _constant_address(step.operands[0], variable, layout)
    address = base and base.after(step, layout)
    return address if address and not address.terms else None


def _piece(type_: StructType | ArrayType, number: int, layout: DataLayout) -> Piece:
    if isinstance(type_, ArrayType):
        size = layout.size(type_.element)
        return Piece(number, type_.element, number * size, size)
    field = type_.fields[number]
    return Piece(number, field, layout.field_offsets(type_)[number], layout.size(field))


def _piece_of(
    access: Access,
    type_: StructType | ArrayType,
    variable: Variable,
    ranges: Ranges,
    module: Module,
) -> Piece:
    layout, name, address = module.layout, variable.name, access.address
    what = access.use.user.description
    if not layout.is_known:
        require_picked_by_type(access, name, ranges, module)
    first, last = access.extent(address.terms, ranges)
    if first >= 0 and last < layout.size(type_):
        if isinstance(type_, ArrayType):
            piece = _piece(type_, first // layout.size(type_.element), layout)
        else:
            piece = _piece(type_, bisect_right(layout.field_offsets(type_), first) - 1, layout)
        if last < piece.start + piece.size:
            reason = f"the file has no data layout, so a piece of {name} needs a constant index"
            require(layout.is_known or address.constant >= piece.start, access.use, reason)
            return piece
    for index, _, _ in address.terms:
        refuse(
            access.use, f"nothing proves that the index {index} stays within one piece of {name}"
        )
    refuse(
        access.use, f"{what} touches bytes {first} to {last} of {name}, which no one piece holds"
    )


def _alignments(
    variable: Variable, pieces: Sequence[Piece], reaches: Sequence[Reach], module: Module
) -> dict[Piece, int | None]:
    layout = module.layout
    assert variable.stated_type
    if module.layout.is_known:
        whole = variable.attributes.integer("align") or layout.alignment(variable.stated_type)
        return {piece: common_alignment(whole, piece.start) for piece in pieces}
    # The offsets are not known, so each piece gets what its accesses claim.
    claims = dict.fromkeys(pieces, 1)
    for access, piece, _ in reaches:
        claims[piece] = max(claims[piece], access.alignment)
    least = {p: min(each.alignment(p.type) for each in module.likely_layouts) for p in pieces}
    return {piece: claim if claim > least[piece] else None for piece, claim in claims.items()}


def _guaranteed(reach: Reach, of_piece: int | None, module: Module) -> int:
    """The most alignment that an access may go on claiming."""
    alignment = of_piece or reach.access.alignment
    if module.layout.is_known or not (hops := reach.hops(module.layout)):
        return alignment
    # The piece may be more aligned than the field was, which moves whatever lies inside it.
    return common_alignment(alignment, reach.access.size, *likely_distances(hops, module))


@dataclass(frozen=True)
class SplitGlobal:
    variable: Variable
    #: The pieces, each with the alignment to write.
    pieces: Mapping[Piece, int | None]
    reaches: Sequence[Reach]
    obsolete: Sequence[Instruction]
    debug_uses: Sequence[Item]

    def apply(self, rewriter: Rewriter) -> None:
        variable = self.variable
        named = variables.name_pieces(variable, [each.number for each in self.pieces], rewriter)
        successors = [self._successor(each, named[each.number], rewriter) for each in self.pieces]
        replace_variable(variable, successors, rewriter)
        variables.forget_in_debug_info(variable, self.debug_uses, rewriter)
        pointers: dict[object, Value] = {}
        for reach in self.reaches:
            access, piece, _ = reach
            if (key := (access.use.user.function, access.use.value, piece)) not in pointers:
                pointers[key] = _pointer(reach, named[piece.number], rewriter)
            aligned = _guaranteed(reach, self.pieces[piece], rewriter.module)
            access.redirect(pointers[key], aligned, rewriter)
        rewriter.erase(*self.obsolete)

    def _successor(self, piece: Piece, named: Global, rewriter: Rewriter) -> Successor:
        variable, described = self.variable, None
        value = variable.initializer and element_of(variable.initializer, piece.number, piece.type)
        assert value
        if rewriter.module.layout.is_known:
            described = add_fragment(variable, piece.start, piece.size, rewriter)
        return Successor(named.name, value, self.pieces[piece], described)


def _pointer(reach: Reach, base: Value, rewriter: Rewriter) -> Value:
    (access, piece, root), layout = reach, rewriter.module.layout
    hops, base = reach.hops(layout), piece_behind(root, base, piece.number, rewriter)
    if hops and not access.address.terms and not base.is_local:
        return constant_gep(hops[0].source, base, hops[0].indices, layout.types)
    return build_address(access, base, hops, f".{piece.number}", rewriter)


TRANSFORMATION = Transformation("split-global", __doc__, find)
