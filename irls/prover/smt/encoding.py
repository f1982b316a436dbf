"""Converts values to and from bytes, and reinterprets them as other types."""

from collections.abc import Sequence

from irls.ir.layout import DataLayout
from irls.ir.types import ArrayType, PointerType, StructType, Type
from irls.prover.comparing.annotations import Unchecked
from irls.prover.smt import logic
from irls.prover.smt.lanes import (
    BLOCK_BITS,
    NO_PROVENANCE,
    PROVENANCE_BITS,
    Lane,
    Lanes,
    of_number,
    scalars_of,
    undefs_of,
)
from irls.prover.smt.logic import FALSE, all_of, any_of, equal, ite, joined, negated, part
from irls.prover.symbolic.memory import Byte, Memory


def regrouped(lanes: Sequence[Lane], width: int, big_endian: bool) -> list[Lane]:
    """Split the same bits into numbers of another width. Poison spreads to all that it overlaps."""
    order = -1 if big_endian else 1
    ordered, old = lanes[::order], lanes[0].bits.size()
    whole = joined(each.bits for each in ordered)
    made = []
    for start in range(0, old * len(lanes), width):
        overlapped = ordered[start // old : (start + width - 1) // old + 1]
        poison = any_of(each.poison for each in overlapped)
        made.append(Lane(part(whole, start, width), poison, None, undefs_of(overlapped)))
    return made[::order]


def as_type(lanes: Sequence[Lane], type_: Type, layout: DataLayout) -> Lanes:
    """Reinterpret lanes as a scalar or vector type of the same total width, as `bitcast` does."""
    first = scalars_of(type_, layout)[0]
    if isinstance(first.type, PointerType):
        return tuple(lanes)
    return tuple(regrouped(lanes, first.width, layout.big_endian))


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
    layout, rest = memory.layout, list(value)
    data: list[Byte | None] = [None] * layout.store_size(type_)
    for offset, piece in _pieces(type_, layout):
        scalars = scalars_of(piece, layout)
        lanes, rest = rest[: len(scalars)], rest[len(scalars) :]
        size = layout.store_size(piece)
        if isinstance(scalars[0].type, PointerType):
            provenances = [each.extra for each in lanes for _ in range(size // len(lanes))]
            memory.stored_pointers += ((memory.state.guard, each) for each in lanes)
        else:
            provenances = [of_number(_odd_width(piece, layout))] * size
        if spare := -layout.bits(piece) % 8:
            memory.state.approximate(f"the spare bits of a stored {piece}")
            bits = regrouped(lanes, 1, layout.big_endian)
            filling = [
                Lane(b := memory.state.choose("blank", 1), undefs=(b,)) for _ in range(spare)
            ]
            lanes = [*filling, *bits] if layout.big_endian else [*bits, *filling]
        pairs = zip(regrouped(lanes, 8, layout.big_endian), provenances, strict=True)
        data[offset : offset + size] = [byte._replace(extra=each) for byte, each in pairs]
    return [each or memory.uninitialized() for each in data]


def _odd_width(piece: Type, layout: DataLayout) -> int:
    return layout.bits(piece) if layout.bits(piece) % 8 else 0


def from_bytes(data: Sequence[Byte], type_: Type, address: Lane, memory: Memory) -> Lanes:
    """Decode the bytes that a load has read at `address`."""
    layout, value = memory.layout, list[Lane]()
    for offset, piece in _pieces(type_, layout):
        lanes, scalars = data[offset : offset + layout.store_size(piece)], scalars_of(piece, layout)
        if isinstance(space := scalars[0].type, PointerType):
            size = len(lanes) // len(scalars)
            value += (
                _pointer(lanes[n : n + size], space, memory) for n in range(0, len(lanes), size)
            )
            continue
        if spare := -layout.bits(piece) % 8:
            _claim_same_type(lanes, piece, address._replace(bits=address.bits + offset), memory)
            bits = regrouped(lanes, 1, layout.big_endian)
            lanes = bits[spare:] if layout.big_endian else bits[:-spare]
        value += as_type(lanes, piece, layout)
    return tuple(value)


def _pointer(data: Sequence[Byte], type_: PointerType, memory: Memory) -> Lane:
    """Bytes that are not those of one pointer are converted as by `inttoptr`, as in a C union."""
    (lane,) = regrouped(data, 8 * len(data), memory.layout.big_endian)
    first = data[0].extra
    is_one = all_of(equal(first, each.extra) for each in data[1:])
    is_whole = logic.both(is_one, negated(data[0].is_number))
    # The caller's bytes may have any provenance already, so a guess would add nothing to them.
    high = BLOCK_BITS - 1, PROVENANCE_BITS - BLOCK_BITS + 1
    is_mixed = logic.truth(logic.simplified(is_one) is FALSE)
    has_own = logic.either(is_mixed, *(part(each.extra, *high) != 0 for each in data))
    is_guessed = logic.simplified(logic.both(negated(is_whole), has_own, negated(lane.poison)))
    provenance = ite(logic.simplified(is_whole), first, NO_PROVENANCE)
    is_number = logic.simplified(any_of(each.is_number for each in data))
    if is_number is logic.TRUE:
        provenance = memory.conversions.guess(lane.bits, type_)
    elif is_guessed is not FALSE:
        provenance = ite(
            is_guessed, memory.conversions.guess_if(is_guessed, lane.bits, type_), provenance
        )
    return lane._replace(extra=provenance)


def _claim_same_type(data: Sequence[Byte], type_: Type, address: Lane, memory: Memory) -> None:
    """A load of a type such as `i1` is undefined unless a store of that type wrote the bytes."""
    state, own = memory.state, of_number(_odd_width(type_, memory.layout))
    with state.where(logic.simplified(any_of(each.extra != own for each in data))):
        claimed = {Unchecked(f"that what it loads was stored as {type_}")}
        state.claim("a load", [address.block, address.bits, *(e.extra for e in data)], claimed)
