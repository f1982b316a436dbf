"""What the shape of an integer's computation tells about the addresses in it."""

from collections.abc import Sequence

from irls.analysis.aliasing import object_of
from irls.analysis.points_to.links import pointer_slots
from irls.ir.function import Function
from irls.ir.instructions import (
    Add,
    And,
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
from irls.ir.types import IntegerType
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
