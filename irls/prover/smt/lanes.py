"""Symbolic values. A value of any type is a flat tuple of *lanes*, one for each scalar in it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import z3

from irls.ir.layout import DataLayout
from irls.ir.types import (
    PTR,
    ArrayType,
    FloatType,
    IntegerType,
    PointerType,
    SimpleType,
    StructType,
    Type,
    VectorType,
)
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.logic import FALSE, TRUE, Term, any_of, constant, equal, ite, negated
from irls.prover.symbolic.state import SELECTOR_BITS, State

#: A pointer's provenance is its block number, with a tag above it for the parameter that the
#: pointer is based on. The top bit marks a byte of a number. `symbolic/memory.py` has a drawing.
BLOCK_BITS, TAG_BITS = 12, 6
PROVENANCE_BITS = BLOCK_BITS + TAG_BITS + 1
NO_PROVENANCE = constant(0, PROVENANCE_BITS)
_MAX_LANES = 256

Scalar = IntegerType | FloatType | PointerType


class Lane(NamedTuple):
    bits: Term
    poison: Term = FALSE
    #: For a pointer, its provenance. For a float, its value as a Z3 float if that is already known,
    #: which saves converting from the bits.
    extra: Term | None = None
    #: The `undef` variables that occur in the lane. Each use replaces them by fresh ones.
    undefs: tuple[Term, ...] = ()

    @property
    def block(self) -> Term:
        return logic.part(self.extra, 0, BLOCK_BITS)

    @property
    def tag(self) -> Term:
        return logic.part(self.extra, BLOCK_BITS, TAG_BITS)

    @property
    def is_number(self) -> Term:
        """Whether a byte was stored as part of a number, and not of a pointer."""
        return logic.is_set(self.extra, PROVENANCE_BITS - 1)


Lanes = tuple[Lane, ...]


class ScalarSlot(NamedTuple):
    """The type and position of one scalar within a value."""

    type: Scalar
    #: The offset from the start of the value, in bits.
    offset: int
    width: int


class ProofLayout(DataLayout):
    """A module's layout for one proof, in which all addresses are as wide as a `pointer`."""

    def __init__(self, stated: DataLayout, vscale: int | None, pointer: PointerType) -> None:
        super().__init__(stated.description, stated.types, vscale)
        self.pointer = pointer


def address_width(layout: DataLayout) -> int:
    return layout.bits(layout.pointer if isinstance(layout, ProofLayout) else PTR)


def scalars_of(type_: Type, layout: DataLayout) -> list[ScalarSlot]:
    found: list[ScalarSlot] = []
    for each in _scalars(type_, layout, 0):
        found.append(each)
        if len(found) > _MAX_LANES:
            raise NotModelled(f"a value as large as {type_}")
    return found


def _scalars(type_: Type, layout: DataLayout, offset: int) -> Iterator[ScalarSlot]:
    match resolved := layout.types.resolve(type_):
        case PointerType() if not (
            layout.bits(resolved) == layout.index_bits(resolved) == address_width(layout)
        ):
            raise NotModelled("pointers of several widths")
        case IntegerType() | FloatType() | PointerType():
            yield ScalarSlot(resolved, offset, layout.bits(resolved))
        case VectorType(_, element) if layout.vscale or not resolved.scalable:
            for index in range(layout.length(resolved)):
                yield from _scalars(element, layout, offset + index * layout.bits(element))
        case ArrayType(length, element):
            for index in range(length if layout.size(element) else 0):
                yield from _scalars(element, layout, offset + 8 * index * layout.size(element))
        case StructType(fields):
            for field, start in zip(fields, layout.field_offsets(resolved), strict=True):
                yield from _scalars(field, layout, offset + 8 * start)
        case SimpleType("void" | "metadata"):
            return
        case _:
            raise NotModelled(f"the type {type_}")


def plain(
    scalar: ScalarSlot, bits: Term, poison: Term = FALSE, undefs: tuple[Term, ...] = ()
) -> Lane:
    """Make a lane from bits alone. If it is a pointer, it has no provenance."""
    return Lane(
        bits, poison, NO_PROVENANCE if isinstance(scalar.type, PointerType) else None, undefs
    )


def poisoned(scalar: ScalarSlot) -> Lane:
    return plain(scalar, constant(0, scalar.width), TRUE)


def undef(scalar: ScalarSlot, state: State) -> Lane:
    bits = state.choose("undef", scalar.width)
    return plain(scalar, bits, undefs=(bits,))


def of_number(odd_width: int = 0) -> Term:
    """What a byte of a number has in place of provenance.

    A type such as `i17` may be loaded only if it was stored as that, so its width is kept too.
    """
    return constant(1 << PROVENANCE_BITS - 1 | odd_width % (1 << BLOCK_BITS), PROVENANCE_BITS)


def undefs_of(lanes: Sequence[Lane]) -> tuple[Term, ...]:
    return tuple({id(each): each for lane in lanes for each in lane.undefs}.values())


def reread(value: Sequence[Lane], state: State) -> Lanes:
    """Return the value for another use, with a fresh choice for each `undef` in it."""
    if not any(each.undefs for each in value):
        return tuple(value)
    value = [*map(_pruned, value)]
    fresh = {id(each): state.choose_again(each) for each in undefs_of(value)}
    return tuple(with_choices(lane, [(e, fresh[id(e)]) for e in lane.undefs]) for lane in value)


def _pruned(lane: Lane) -> Lane:
    """Drop the choices that simplify away, so that their number does not keep growing."""
    if len(lane.undefs) <= 4:
        return lane
    bits, poison = z3.simplify(lane.bits), logic.simplified(lane.poison)
    terms = (each for each in (bits, poison, lane.extra) if each is not None)
    names = {name for term in terms for name in logic.choices_in(term)}
    return Lane(bits, poison, lane.extra, tuple(e for e in lane.undefs if e.decl().name() in names))


def with_choices(lane: Lane, pairs: Sequence[tuple[Term, Term]]) -> Lane:
    """Replace some of the lane's `undef` choices by others."""
    if not pairs:
        return lane

    def renewed(term: Term) -> Term:
        return (
            term if term is None or term is TRUE or term is FALSE else z3.substitute(term, *pairs)
        )

    new = {id(old): each for old, each in pairs}
    undefs = tuple(new.get(id(each), each) for each in lane.undefs)
    return Lane(renewed(lane.bits), renewed(lane.poison), renewed(lane.extra), undefs)


def is_undef_or_poison(lane: Lane, state: State) -> Term:
    """Whether the lane is poison, or two uses of it can give different values."""
    (again,) = reread((lane,), state)
    ways = [lane.poison, negated(equal(lane.bits, again.bits))]
    # The search would have to find two uses that differ in the source. These two usually do.
    if state.is_source and (selectors := [e for e in lane.undefs if state.choices[id(e)].input]):
        one, other = (
            z3.substitute(lane.bits, *((e, constant(n, SELECTOR_BITS)) for e in selectors))
            for n in (0, 1)
        )
        ways.append(negated(equal(one, other)))
    return any_of(ways)


def selected(condition: Term, if_true: Lane, if_false: Lane) -> Lane:
    if condition is FALSE or condition is TRUE or if_true is if_false:
        return if_false if condition is FALSE else if_true
    extras = if_true.extra, if_false.extra
    if any(isinstance(each, z3.FPRef) for each in extras):
        sort = next(each.sort() for each in extras if each is not None)
        one, other = (
            z3.fpBVToFP(e.bits, sort) if e.extra is None else e.extra for e in (if_true, if_false)
        )
        extras = one, other
    return Lane(
        ite(condition, if_true.bits, if_false.bits),
        ite(condition, if_true.poison, if_false.poison),
        ite(condition, *extras),
        undefs_of([if_true, if_false]),
    )


def merged(alternatives: Sequence[tuple[Term, Lanes]]) -> Lanes:
    """Select the first value whose condition holds, or the last if none does."""
    *others, (_, result) = alternatives
    for condition, value in reversed(others):
        if value is not result:
            result = tuple(selected(condition, *pair) for pair in zip(value, result, strict=True))
    return result


def refines(source: Lane, target: Lane, null_is_valid: bool) -> Term:
    """Whether `target` may replace `source`: the source is poison, or both have the same value.

    Pointers must also have the same provenance, unless the source has none. With `null_is_valid`,
    null has that of an object.
    """
    is_kept = TRUE
    if isinstance(source.extra, z3.BitVecRef):
        has_none = source.block == 0
        if null_is_valid:
            has_none = logic.both(has_none, logic.either(source.is_number, target.block == 0))
        is_kept = logic.either(equal(source.extra, target.extra), has_none)
    return logic.either(source.poison, logic.both(has_bits_of(source, target), is_kept))


def is_same(one: Lane, other: Lane) -> bool:
    """Whether two lanes are one value, as far as simplifying shows."""
    pairs = [(one.bits, other.bits), (one.poison, other.poison)]
    if isinstance(one.extra, z3.BitVecRef):
        pairs.append((one.extra, other.extra))
    return all(logic.simplified(equal(*each)) is TRUE for each in pairs)


def has_bits_of(source: Lane, target: Lane) -> Term:
    return logic.both(negated(target.poison), equal(source.bits, target.bits))
