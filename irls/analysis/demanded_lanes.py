"""Which lanes of each value can reach anything that a program observes.

A lane is an element of a vector, a scalar or vector inside an aggregate, or all of a scalar. A set
of lanes is a bit mask. A lane that is not demanded may hold anything, even poison.
"""

from irls.ir.constants import Composite, Poison, Undef
from irls.ir.function import Function, per_function
from irls.ir.instructions import (
    Binary,
    BitCast,
    Cast,
    Compare,
    Division,
    ExtractElement,
    ExtractValue,
    Gep,
    InsertElement,
    InsertValue,
    Instruction,
    Phi,
    Select,
    ShuffleVector,
    Unary,
)
from irls.ir.types import ArrayType, StructType, Type, TypeTable, VectorType
from irls.ir.values import Value

NO_LANE, ALL_LANES = 0, -1
#: A lane past this one counts as demanded, which keeps the masks small.
_MOST_LANES = 1 << 16

_LANE_BY_LANE = Binary, Unary, Compare, Cast, Select, Phi
_REARRANGING = InsertElement, ExtractElement, ShuffleVector, InsertValue, ExtractValue


def demanded_of_operand(user: Instruction, position: int) -> int:
    return _of_operand(user, position, _of_results(user.function)[user])


@per_function
def _of_results(function: Function) -> dict[Value, int]:
    demanded: dict[Value, int] = dict.fromkeys(function.instructions, NO_LANE)
    pending = list(function.instructions)
    while pending:
        user = pending.pop()
        for position, operand in enumerate(user.operands):
            if isinstance(operand, Instruction):
                lanes = demanded[operand] | _of_operand(user, position, demanded[user])
                if lanes != demanded[operand]:
                    demanded[operand] = lanes
                    pending.append(operand)
    return demanded


def _of_operand(user: Instruction, position: int, result: int) -> int:
    """The lanes of an operand that matter, given those of the result."""
    lanes = _passed_down(user, position, result)
    if not isinstance(user, InsertElement | InsertValue) or position != 0:
        return lanes
    # Once all lanes are overwritten, the bits beyond the last one must not count as a demand.
    types = user.function.types
    type_ = types.resolve(user.type)
    if isinstance(type_, VectorType) and type_.scalable:
        return lanes
    count = type_.length if isinstance(type_, VectorType) else _count(type_, types)
    return lanes & _mask(range(count)) if count <= _MOST_LANES else lanes


def _passed_down(user: Instruction, position: int, result: int) -> int:
    if isinstance(user, Division) or not isinstance(user, (Gep, *_LANE_BY_LANE, *_REARRANGING)):
        return ALL_LANES  # It has an effect, or poison may make it undefined.
    if result == NO_LANE:
        return NO_LANE
    types = user.function.types
    match user:
        case InsertElement() if position < 2:
            return _of_insertion(position, result, _lane(user.lane, user.type))
        case InsertValue():
            return _of_insertion(position, result, _field(user.type, user.indices, types))
        case ExtractElement() if position == 0:
            return _of_extraction(result, _lane(user.lane, user.vector.type))
        case ExtractValue():
            return _of_extraction(result, _field(user.aggregate.type, user.indices, types))
        case ShuffleVector() if position < 2:
            return _of_shuffle(user, position, result)
        case Select() if position > 0 and user.operands[0].unsigned is not None:
            is_chosen = (position == 1) == bool(user.operands[0].unsigned)
            return result if is_chosen else NO_LANE
        case Select() if position == 0 and not isinstance(user.operands[0].type, VectorType):
            return ALL_LANES
    return (
        result if isinstance(user, _LANE_BY_LANE) and not isinstance(user, BitCast) else ALL_LANES
    )


def _of_insertion(position: int, result: int, part: range | None) -> int:
    if part is None:
        return result if position == 0 else ALL_LANES
    if position == 0:
        return result & ~_mask(part)
    return ALL_LANES if result & _mask(part) else NO_LANE


def _of_extraction(result: int, part: range | None) -> int:
    if part is None:
        return ALL_LANES
    return _mask(part) if len(part) == 1 else (result << part.start) & _mask(part)


def _of_shuffle(shuffle: ShuffleVector, position: int, result: int) -> int:
    mask, source = shuffle.mask, shuffle.first.type
    if not (isinstance(source, VectorType) and isinstance(mask.type, VectorType)):
        return ALL_LANES
    if not isinstance(mask, Composite) or max(source.length, mask.type.length) > _MOST_LANES:
        return ALL_LANES
    if source.scalable:  # Such a mask can only repeat the first lane.
        return 1 if position == 0 else NO_LANE
    demanded = NO_LANE
    for lane in (each for each in range(mask.type.length) if result >> each & 1):
        index = mask.element(lane)
        if isinstance(index, Undef | Poison):
            continue
        if index.unsigned is None:
            return ALL_LANES
        if index.unsigned // source.length == position:
            demanded |= 1 << index.unsigned % source.length
    return demanded


def _mask(lanes: range) -> int:
    return (1 << lanes.stop) - (1 << lanes.start)


def _lane(index: Value, vector: Type) -> range | None:
    """None if the index is not a constant that is surely within the vector."""
    number = index.unsigned
    if number is None or not isinstance(vector, VectorType):
        return None
    return range(number, number + 1) if number < min(vector.length, _MOST_LANES) else None


def _field(aggregate: Type, indices: list[int], types: TypeTable) -> range | None:
    """The lanes of the field that the indices select."""
    start, type_ = 0, aggregate
    for index in indices:
        match types.resolve(type_):
            case StructType(fields):
                start += sum(_count(each, types) for each in fields[:index])
                type_ = fields[index]
            case ArrayType(_, element):
                start += index * _count(element, types)
                type_ = element
    stop = start + _count(type_, types)
    return range(start, stop) if stop <= _MOST_LANES else None


def _count(type_: Type, types: TypeTable) -> int:
    match types.resolve(type_):
        case StructType(fields):
            return sum(_count(each, types) for each in fields)
        case ArrayType(length, element):
            return length * _count(element, types)
    return 1
