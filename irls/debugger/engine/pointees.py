"""What a pointer points to. Its type does not say, but its object, its uses or the contents may."""

from typing import NamedTuple

from irls.debugger.engine.layouts import is_bytes, part_at
from irls.debugger.engine.pointer_uses import Clue, used_as
from irls.debugger.engine.stored_types import StoredTypes
from irls.execute.machine import Machine
from irls.execute.memory.objects import Allocation, Pointer, Storage, located
from irls.ir.function import Parameter
from irls.ir.instructions import Alloca, Gep, Instruction
from irls.ir.layout import DataLayout
from irls.ir.symbol import Variable
from irls.ir.types import I8, PTR, ArrayType, StructType, Type


class Pointee(NamedTuple):
    type: Type
    #: How many of them lie there in a row.
    length: int = 1
    #: Nothing in the program states this type for this memory.
    is_guess: bool = False


def pointee(machine: Machine, pointer: Pointer, clue: Clue | None) -> Pointee:
    if clue and isinstance(gep := clue.value, Gep) and not clue.is_slot and len(gep.indices) > 1:
        return Pointee(gep.steps[-1].selected)
    home, offset = located(pointer)
    layout, room = machine.layout, home.size - offset
    declared, used = _declared(home), used_as(machine, clue) if clue else None
    if declared and not is_bytes(declared, layout):
        return _in_typed_object(declared, offset, room, used, layout)
    if home.site.at is None and room > 0 and home.slots and isinstance(home.slots[0], tuple):
        return _row(PTR, room, layout)  # The library's own, such as `argv`.

    stored = StoredTypes(machine, home, offset)
    guesses = [
        each for each in _guesses(machine, home, offset, used) if stored.fit(each.type, each.length)
    ]
    found = guesses[0] if guesses else _row(stored.element_type() or I8, room, layout)
    if found.type == I8 and (declared or home.site.at is None):
        return _row(declared if declared and not offset and not used else I8, room, layout)
    return found._replace(is_guess=True)


def _in_typed_object(
    declared: Type, offset: int, room: int, used: Type | None, layout: DataLayout
) -> Pointee:
    if not offset:
        array = layout.types.resolve(declared)
        is_element = isinstance(array, ArrayType) and used == array.element
        return _row(used if used and is_element else declared, room, layout)
    within = offset % max(layout.size(declared), 1)
    part = Pointee(*part_at(declared, within, layout)) if within else _row(declared, room, layout)
    return Pointee(used, is_guess=True) if used and used != part.type else part


def _guesses(machine: Machine, home: Allocation, offset: int, used: Type | None) -> list[Pointee]:
    """The likeliest first. They come from the uses of this pointer, and of the object's first."""
    layout, room, maker = machine.layout, home.size - offset, home.site.at
    whole = used_as(machine, Clue(maker)) if isinstance(maker, Instruction) else None
    if whole and (within := offset % max(layout.size(whole), 1)):
        part = Pointee(*part_at(whole, within, layout))
        return [Pointee(used), part] if used and used != part.type else [part]
    types = (whole, used) if whole and used and _tells_more(whole, used, layout) else (used, whole)
    return [_row(each, room, layout) for each in types if each]


def _tells_more(one: Type, other: Type, layout: DataLayout) -> bool:
    """Optimized code names no struct, so a function that uses one field shows only that."""
    is_struct = isinstance(layout.types.resolve(one), StructType)
    return is_struct and layout.size(one) > layout.size(other)


def _row(type_: Type, room: int, layout: DataLayout) -> Pointee:
    size = layout.size(type_)
    return Pointee(type_, max(room // size, 1) if size else 1)


def _declared(home: Allocation) -> Type | None:
    match home.site.at:
        case Alloca() as alloca:
            return alloca.allocated_type
        case Parameter() as parameter:
            return parameter.attributes["byval"].type
        case Variable() as variable if home.site.storage is not Storage.EXTERNAL:
            return variable.stated_type
    return None
