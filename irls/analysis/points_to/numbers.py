"""What the shape of an integer's computation tells about the addresses in it."""

from collections.abc import Sequence

from irls.analysis.aliasing import object_of
from irls.analysis.points_to.links import pointer_slots
from irls.ir.function import Function
from irls.ir.instructions import (
    Add,
    And,
    Gep,
    Instruction,
    Load,
    LShr,
    Phi,
    PtrToAddr,
    PtrToInt,
    Select,
    SExt,
    SRem,
    Sub,
    URem,
    Xor,
    ZExt,
)
from irls.ir.layout import DataLayout
from irls.ir.types import I1, IntegerType
from irls.ir.values import Value

_DEPTH = 3


def ends_of_distance(value: Instruction) -> tuple[Value, Value] | None:
    """The two pointers, if it is one's address less the other's, give or take a constant."""
    match sorted(_terms(value, 1, _DEPTH), key=lambda term: term[0]):
        case [(-1, PtrToInt() | PtrToAddr() as start), (1, PtrToInt() | PtrToAddr() as end)]:
            return start.source, end.source
    return None


def _terms(value: Value, sign: int, depth: int) -> list[tuple[int, Value]]:
    match value:
        case Add() | Sub() if depth:
            other = sign if isinstance(value, Add) else -sign
            return _terms(value.lhs, sign, depth - 1) + _terms(value.rhs, other, depth - 1)
        case Xor() if depth and value.rhs.signed == -1:
            return _terms(value.lhs, -sign, depth - 1)
    return [] if value.signed is not None else [(sign, value)]


def are_in_one_object(one: Value, other: Value, function: Function) -> bool:
    """Whether both come from one pointer, through offsets, choices and local variables."""
    slots = pointer_slots(function)
    roots, seen, pending = 0, set(), [one, other]
    while pending and roots <= 1:
        inputs: Sequence[Value] = ()
        match origin := object_of(pending.pop(), function):
            case None:
                return False
            case Load(address=slot) if slot in slots:
                inputs = slots[slot]
            case Phi():
                inputs = origin.inputs
            case Select():
                inputs = origin.if_true, origin.if_false
        if origin not in seen:
            seen.add(origin)
            roots += not inputs
            pending += inputs
    return roots == 1


def few_offsets(gep: Gep, layout: DataLayout) -> list[int]:
    """Its distances from its base, if its one variable index is a choice between constants."""
    offset = gep.distance(layout)
    if not offset or len(offset.terms) != 1:
        return []
    (term,) = offset.terms
    return [offset.constant + term.stride * each for each in _choices(term.by, _DEPTH)]


def _choices(value: Value, depth: int) -> list[int]:
    """Empty if they are not known."""
    match value:
        case ZExt() if value.source.type == I1:
            return [0, 1]
        case Select() | Phi() if depth:
            inputs = value.inputs if isinstance(value, Phi) else (value.if_true, value.if_false)
            found = [_choices(each, depth - 1) for each in dict.fromkeys(inputs)]
            return sorted({each for some in found for each in some}) if all(found) else []
    return [] if value.signed is None else [value.signed]


def is_reduced(value: Value, word_bits: int) -> bool:
    """Whether it is too small to be a whole address, or is a hash that is cut to a table's size."""
    match value:
        case ZExt() | SExt():
            return is_reduced(value.source, word_bits)
        case And():
            return (value.rhs.unsigned or 0) >> word_bits // 2 == 0
        case LShr():
            return (value.rhs.unsigned or 0) >= word_bits // 2
        case URem() | SRem():
            return True
    is_narrow = isinstance(value.type, IntegerType) and value.type.bits < word_bits
    return is_narrow or value.signed is not None
