"""Converts values to and from bytes, and reinterprets them as other types."""

from collections.abc import Sequence

import z3

from irls.ir.layout import DataLayout
from irls.ir.types import ArrayType, PointerType, StructType, Type
from irls.prover.smt import logic
from irls.prover.smt.lanes import NO_PROVENANCE, Lane, Lanes, scalars_of, undefs_of
from irls.prover.smt.logic import any_of, equal, ite, joined, part
from irls.prover.symbolic.memory import Byte, Memory


def regrouped(lanes: Sequence[Lane], width: int, big_endian: bool) -> list[Lane]:
    """Split the same bits into lanes of another width. Poison spreads to each lane it overlaps."""
    order = -1 if big_endian else 1
    ordered, old = lanes[::order], lanes[0].bits.size()
    whole = joined(each.bits for each in ordered)
    made = []
    for start in range(0, old * len(lanes), width):
        overlapped = ordered[start // old : (start + width - 1) // old + 1]
        provenances = [NO_PROVENANCE if _is_number(each) else each.extra for each in overlapped]
        is_one = logic.all_of(equal(provenances[0], each) for each in provenances[1:])
        poison = any_of(each.poison for each in overlapped)
        provenance = ite(is_one, provenances[0], NO_PROVENANCE)
        made.append(Lane(part(whole, start, width), poison, provenance, undefs_of(overlapped)))
    return made[::order]


def _is_number(lane: Lane) -> bool:
    return not isinstance(lane.extra, z3.BitVecRef)


def as_type(lanes: Sequence[Lane], type_: Type, layout: DataLayout) -> Lanes:
    """Reinterpret lanes as a scalar or vector type of the same total width, as `bitcast` does."""
    scalar = scalars_of(type_, layout)[0]
    made = regrouped(lanes, scalar.width, layout.big_endian)
    return tuple(
        each if isinstance(scalar.type, PointerType) else each._replace(extra=None) for each in made
    )


def _pieces(type_: Type, layout: DataLayout, offset: int = 0) -> list[tuple[int, Type]]:
    """The scalars and vectors in a type, each with its offset."""
    match resolved := layout.types.resolve(type_):
        case ArrayType(length, element):
            parts = [(index * layout.size(element), element) for index in range(length)]
        case StructType(fields):
            parts = list(zip(layout.field_offsets(resolved), fields, strict=True))
        case _:
            return [(offset, resolved)]
    return [each for start, inner in parts for each in _pieces(inner, layout, offset + start)]


def to_bytes(value: Lanes, type_: Type, memory: Memory) -> list[Byte]:
    """Encode a value for a store. Padding is `undef`, as are the spare bits of an `i17`."""
    layout, rest = memory.initial.layout, list(value)
    data: list[Byte | None] = [None] * layout.store_size(type_)
    for offset, piece in _pieces(type_, layout):
        count = len(scalars_of(piece, layout))
        lanes, rest = rest[:count], rest[count:]
        if spare := -layout.bits(piece) % 8:
            memory.state.approximate(f"the spare bits of a stored {piece}")
            bits = regrouped(lanes, 1, layout.big_endian)
            filling = [
                Lane(b := memory.state.choose("blank", 1), undefs=(b,)) for _ in range(spare)
            ]
            lanes = [*filling, *bits] if layout.big_endian else [*bits, *filling]
        data[offset : offset + layout.store_size(piece)] = regrouped(lanes, 8, layout.big_endian)
    return [each or memory.uninitialized() for each in data]


def from_bytes(data: Sequence[Byte], type_: Type, layout: DataLayout) -> Lanes:
    value: list[Lane] = []
    for offset, piece in _pieces(type_, layout):
        lanes = data[offset : offset + layout.store_size(piece)]
        if spare := -layout.bits(piece) % 8:
            bits = regrouped(lanes, 1, layout.big_endian)
            lanes = bits[spare:] if layout.big_endian else bits[:-spare]
        value += as_type(lanes, piece, layout)
    return tuple(value)
