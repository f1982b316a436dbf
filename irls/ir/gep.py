"""What a `getelementptr` selects, and how far that is from its base."""

from typing import NamedTuple

from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.operation import Operand, Operation
from irls.ir.types import (
    I8,
    ArrayType,
    IntegerType,
    PointerType,
    StructType,
    Type,
    TypeTable,
    VectorType,
    scalar,
)


class Step(NamedTuple):
    operand: Operand
    #: What the index picks from. None for the first, which steps over whole objects.
    container: Type | None
    selected: Type
    is_field: bool


class Offset(NamedTuple):
    """In bytes: a constant, plus each variable index times its stride."""

    constant: int
    scaled: list[tuple[Operand, int]]


def steps(gep: Operation, types: TypeTable) -> list[Step]:
    """One for each index, as far as the indices fit the types."""
    found: list[Step] = []
    for index in gep.operands[1:]:
        container = found[-1].selected if found else None
        selected = types.element(container, index.integer) if container else gep.stated_type
        if selected is None:
            break
        is_field = container is not None and isinstance(types.resolve(container), StructType)
        found.append(Step(index, container, selected, is_field))
    return found


def unit(step: Step, types: TypeTable, layout: DataLayout) -> Type:
    """A type whose size is the step's stride. Unlike an array, a vector pads no element."""
    if step.container and isinstance(types.resolve(step.container), VectorType):
        size = layout.store_size(step.selected)
        if size != layout.size(step.selected):
            return ArrayType(size, I8)
    return step.selected


def offset(gep: Operation, types: TypeTable, layout: DataLayout) -> Offset | None:
    """None if the GEP is ill-typed or steps over a type without a fixed size."""
    path, pointer = steps(gep, types), scalar(gep.operands[0].type)
    if len(path) != len(gep.operands) - 1 or not isinstance(pointer, PointerType):
        return None
    constant, scaled = 0, []
    try:
        for step in path:
            index, container, _, is_field = step
            value, width = index.integer, scalar(types.resolve(index.type))
            if value is None or not isinstance(width, IntegerType):
                scaled.append((index, layout.size(unit(step, types, layout))))
            elif container and is_field:
                constant += layout.field_offsets(container)[value]
            elif value:
                constant += signed(value, width.bits) * layout.size(unit(step, types, layout))
    except UnsizedError:
        return None
    return Offset(signed(constant, layout.index_bits(pointer)), scaled)


def signed(value: int, bits: int) -> int:
    """The value that the low bits stand for in two's complement."""
    half = 1 << max(bits - 1, 0)
    return (value + half) % (2 * half) - half
