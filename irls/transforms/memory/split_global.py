"""Split an internal struct or array global into one global for each field.

Every use must be the address of a load, store, atomic operation, `memset` or `memcpy` that stays
within one piece, however the field is spelt: as the bare global, by a struct GEP or by a byte
offset. A variable index must be bounded by its definition, by a branch or by a loop's counter,
because `inbounds` only keeps it within the whole global. An array of more than 16 elements keeps
only those that are used.

Pieces keep the TLS mode, address space and constness, and get the alignment that their offset
guaranteed. Refused are a global with a section, a comdat or `externally_initialized`, one whose
address escapes or is compared, and one that an initializer, an alias or `@llvm.used` names. Without
a data layout, fields must be picked by type and not in bytes.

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

from irls.ir.function import Instruction, Item
from irls.ir.gep import signed
from irls.ir.layout import DataLayout, UnsizedError, layout_of
from irls.ir.module import Module
from irls.ir.operation import Operand
from irls.ir.symbol import Variable
from irls.ir.types import I8, ArrayType, StructType, Type
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import unescape
from irls.transforms.base import Candidate, Query, Refusal, Transformation
from irls.transforms.memory.splitting import variables
from irls.transforms.memory.splitting.addresses import (
    Access,
    Address,
    Trace,
    common_alignment,
    emit,
    emit_address,
    hops_within,
    starts_with,
)
from irls.transforms.memory.splitting.debug_info import fragment

_WHOLLY_KEPT_LENGTH = 16


class Piece(NamedTuple):
    number: int
    type: Type
    start: int
    size: int


class Reach(NamedTuple):
    access: Access
    piece: Piece
    #: The call of `@llvm.threadlocal.address` from which its pointer comes.
    root: Instruction | None


def find(query: Query) -> Iterator[Candidate]:
    for variable in variables.variables_in(query):
        type_ = variable.stated_type and query.module.types.resolve(variable.stated_type)
        if isinstance(type_, StructType | ArrayType):
            part = "field" if isinstance(type_, StructType) else "element"
            title = f"Split {variable.name} into one global for each {part}"
            yield Candidate(variable.place, title, partial(_plan, variable, type_, query))


def _plan(variable: Variable, type_: StructType | ArrayType, query: Query) -> "SplitGlobal":
    module, name = query.module, variable.name
    layout = layout_of(module)
    variables.require_private(variable, query)
    try:
        if not layout.size(type_):
            raise Refusal(f"{name} is empty", variable.name_place)
    except UnsizedError as error:
        raise Refusal(str(error), variable.name_place) from None
    initializer = variable.initializer
    assert initializer
    if initializer.kind not in ("aggregate", "string", "constant"):
        reason = f"the initializer of {name} does not list its fields"
        raise Refusal(reason, variable.at(initializer.span))

    uses = variables.uses_of(variable, query)
    trace = Trace(f"the address of {name}", layout)
    reaches = [
        Reach(access, _piece_of(access, type_, variable, module), root)
        for user, position in uses.operands
        for access, root in _accesses(user, position, variable, trace)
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


def _accesses(
    user: Instruction, position: int, variable: Variable, trace: Trace
) -> Iterator[tuple[Access, Instruction | None]]:
    operand = user.operands[position]
    address = _constant_address(operand, variable, trace.layout)
    if address is None:
        reason = f"the address of {variable.name} is used in a constant, other than as an offset"
        raise Refusal(reason, user.at(operand.span))
    if (user.op.callee_name or "").startswith("@llvm.threadlocal.address") and operand.name:
        trace.steps.append(user)
        for next_user, used in user.function.uses(user):
            for access in trace.follow(next_user, next_user.operands.index(used), address):
                yield access, user
    else:
        yield from ((access, None) for access in trace.follow(user, position, address))


def _constant_address(operand: Operand, variable: Variable, layout: DataLayout) -> Address | None:
    if operand.name == variable.name:
        return Address(pointee=variable.stated_type)
    if (op := operand.expression) is None:
        return None
    base = _constant_address(op.operands[0], variable, layout)
    address = base and base.after(op, variable.types, layout)
    return address if address and not address.terms else None


def _piece(type_: StructType | ArrayType, number: int, layout: DataLayout) -> Piece:
    if isinstance(type_, ArrayType):
        size = layout.size(type_.element)
        return Piece(number, type_.element, number * size, size)
    field = type_.fields[number]
    return Piece(number, field, layout.field_offsets(type_)[number], layout.size(field))


def _piece_of(
    access: Access, type_: StructType | ArrayType, variable: Variable, module: Module
) -> Piece:
    layout, name, address = layout_of(module), variable.name, access.address
    what = access.instruction.description
    if module.data_layout is None and not starts_with(address.pointee, access.type, module.types):
        reason = f"the file has no data layout to tell which field of {name} {what} touches"
        raise Refusal(reason, access.place)
    first, last = access.extent(address.terms)
    if first >= 0 and last < layout.size(type_):
        if isinstance(type_, ArrayType):
            piece = _piece(type_, first // layout.size(type_.element), layout)
        else:
            piece = _piece(type_, bisect_right(layout.field_offsets(type_), first) - 1, layout)
        if last < piece.start + piece.size:
            return piece
    if address.terms:
        index = address.terms[0].operand.text
        reason = f"nothing proves that the index {index} stays within one piece of {name}"
    else:
        reason = f"{what} touches bytes {first} to {last} of {name}, which no one piece holds"
    raise Refusal(reason, access.place)


def _alignments(
    variable: Variable, pieces: Sequence[Piece], reaches: Sequence[Reach], module: Module
) -> dict[Piece, int | None]:
    layout, stated = layout_of(module), variable.attributes.get("align")
    assert variable.stated_type
    if module.data_layout is not None:
        whole = (stated and stated.integer) or layout.alignment(variable.stated_type)
        return {piece: common_alignment(whole, piece.start) for piece in pieces}
    # The offsets are not known, so each piece gets what its accesses claim.
    claims = dict.fromkeys(pieces, 1)
    for access, piece, _ in reaches:
        claims[piece] = max(claims[piece], access.alignment)
    return {p: claim if claim > layout.alignment(p.type) else None for p, claim in claims.items()}


def _guaranteed(reach: Reach, of_piece: int | None, module: Module) -> int:
    """The most alignment that an access may go on claiming."""
    access, piece, _ = reach
    alignment = of_piece or access.alignment
    distance, terms = access.address.constant - piece.start, access.address.terms
    if module.data_layout is not None or not (distance or terms):
        return alignment
    # The piece may be more aligned than the field was, which moves whatever lies inside it.
    return common_alignment(alignment, access.size, distance, *(term.stride for term in terms))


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
        names = variables.name_pieces(variable, [each.number for each in self.pieces], rewriter)
        variables.replace_definition(variable, list(self._definitions(names, rewriter)), rewriter)
        variables.forget_in_debug_info(variable, self.debug_uses, rewriter)
        pointers: dict[object, str] = {}
        for reach in self.reaches:
            access, piece, _ = reach
            function = access.instruction.function
            key = function, access.operand.key, piece
            if key not in pointers:
                pointers[key] = self._pointer(reach, names[piece.number], rewriter)
            aligned = _guaranteed(reach, self.pieces[piece], rewriter.module)
            line = rewriter.edit(function).line(access.instruction)
            access.redirect(line, pointers[key], aligned)
        for instruction in self.obsolete:
            rewriter.edit(instruction.function).line(instruction).erase()

    def _definitions(self, names: Mapping[int, str], rewriter: Rewriter) -> Iterator[str]:
        variable, module = self.variable, rewriter.module
        values = _initial_values(variable)
        for piece, alignment in self.pieces.items():
            value = values[piece.number] if isinstance(values, list) else values
            node = module.data_layout and fragment(variable, piece.start, piece.size, module)
            debug = rewriter.add_metadata(node) if node else None
            name = names[piece.number]
            yield variables.define_piece(variable, name, piece.type, value, alignment, debug)

    def _pointer(self, reach: Reach, base: str, rewriter: Rewriter) -> str:
        (access, piece, root), module = reach, rewriter.module
        draft, suffix = rewriter.edit(access.instruction.function), f".{piece.number}"
        pointer, (constant, terms, _) = access.operand.type, access.address
        hops = hops_within(
            piece.type, constant - piece.start, terms, module.types, layout_of(module)
        )
        if root:
            key = root, piece
            if key not in rewriter.shared:
                call = f"call {pointer} {root.op.callee_name}({pointer} {base})"
                name = draft.fresh(root.name, suffix)
                rewriter.shared[key] = emit(draft, draft.line(root), name, call)
            base = str(rewriter.shared[key])
        elif hops and not terms:
            return f"getelementptr inbounds ({hops[0].operands(f'{pointer} {base}')})"
        return emit_address(draft, access, base, hops, suffix)


def _initial_values(variable: Variable) -> list[str] | str:
    """One for each field, or one such as `zeroinitializer` for all."""
    initializer = variable.initializer
    assert initializer
    if initializer.kind == "string":
        return [str(signed(byte, I8.bits)) for byte in unescape(initializer.text[2:-1])]
    return [element.text for element in initializer.elements] or initializer.text


TRANSFORMATION = Transformation("split-global", __doc__, find)
