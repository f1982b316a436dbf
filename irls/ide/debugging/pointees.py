"""What a pointer points to. Its type does not say, but its object or its uses may."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.execute.machine import Machine
from irls.execute.objects import Allocation, Pointer, Storage, located
from irls.ir.function import Parameter
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Gep,
    Instruction,
    Load,
    MemoryAccess,
    Phi,
    Select,
    Store,
    Use,
)
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.symbol import Variable
from irls.ir.types import I8, PTR, ArrayType, StructType, Type
from irls.ir.values import Value
from irls.support.caches import kept

#: How many copies of a pointer are searched for a telling use.
_MOST_COPIES = 200


class Pointee(NamedTuple):
    type: Type
    #: How many of them lie there in a row.
    length: int = 1


class Clue(NamedTuple):
    """Where a pointer was found: it is this value, or it is kept in this `alloca`."""

    value: Value
    is_slot: bool = False


def pointee(machine: Machine, pointer: Pointer, clue: Clue | None) -> Pointee:
    home, offset = located(pointer)
    layout, room = machine.layout, home.size - offset
    if clue and isinstance(gep := clue.value, Gep) and not clue.is_slot and len(gep.indices) > 1:
        return Pointee(gep.steps[-1].selected)
    declared = _declared(home)
    typed = declared if declared and not _is_bytes(declared, layout) else None
    used = _used_as(machine, clue) if clue else None
    if typed and not offset:
        array = layout.types.resolve(typed)
        is_element = isinstance(array, ArrayType) and used == array.element
        return _row(used if used and is_element else typed, room, layout)
    # What the code that allocated the object takes it for.
    maker = home.site.at
    whole = typed or (_used_as(machine, Clue(maker)) if isinstance(maker, Instruction) else None)
    if whole and (within := offset % max(layout.size(whole), 1)):
        inner = _part_at(whole, within, layout)
        return Pointee(used) if used and used != inner.type else inner
    if whole and used and _tells_more(whole, used, layout):
        used = whole
    if maker is None and room > 0 and home.slots and isinstance(home.slots[0], tuple):
        return _row(PTR, room, layout)  # The library's own, such as `argv`.
    return _row(used or whole or (None if offset else declared) or I8, room, layout)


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


def _is_bytes(type_: Type, layout: DataLayout) -> bool:
    """Optimizers and rustc give this type to objects that hold anything."""
    resolved = layout.types.resolve(type_)
    return isinstance(resolved, ArrayType) and resolved.element == I8


def _part_at(type_: Type, offset: int, layout: DataLayout) -> Pointee:
    """The largest part that starts there, with the elements that follow it."""
    if not offset:
        return Pointee(type_)
    match layout.types.resolve(type_):
        case ArrayType(length, element) if size := layout.size(element):
            index, within = divmod(offset, size)
            return _part_at(element, within, layout) if within else Pointee(element, length - index)
        case StructType(fields):
            for start, field in zip(layout.field_offsets(type_), fields, strict=True):
                if start <= offset < start + layout.size(field):
                    return _part_at(field, offset - start, layout)
    return Pointee(I8)


@kept
def _used_as(machine: Machine, clue: Clue) -> Type | None:
    """A struct that a GEP names, else one made up from the accesses at fixed offsets."""
    layout = machine.layout
    stepped: list[Type] = []
    accessed: dict[int, Type] = {}
    try:
        for use in _uses_of_copies(machine, clue):
            user = use.user
            if isinstance(user, MemoryAccess) and use.is_address:
                accessed.setdefault(0, user.accessed_type)
            elif isinstance(user, Gep) and use.position == 0:
                distance, found = user.distance(layout), _accessed_types(user)
                if user.source_type != I8 and not _is_bytes(user.source_type, layout):
                    stepped.append(user.source_type)
                elif distance and found and (distance.terms or distance.constant >= 0):
                    accessed.setdefault(0 if distance.terms else distance.constant, found[0])
        if not (stepped or accessed) and isinstance(gep := clue.value, Gep):
            return None if gep.source_type == I8 else gep.source_type
        if stepped:
            return max(stepped, key=layout.size)
        return _record(accessed, layout) if accessed else None
    except UnsizedError:
        return None


def _accessed_types(pointer: Instruction) -> list[Type]:
    users = (use.user for use in pointer.uses if use.is_address)
    return [each.accessed_type for each in users if isinstance(each, MemoryAccess)]


def _record(accessed: dict[int, Type], layout: DataLayout) -> Type:
    offsets = tuple(sorted(accessed))
    types = tuple(accessed[each] for each in offsets)
    if len(set(types)) == 1 and not any(each % max(layout.size(types[0]), 1) for each in offsets):
        return types[0]
    if layout.field_offsets(StructType(types)) == offsets:
        return StructType(types)
    fields, end = list[Type](), 0
    for offset, type_ in zip(offsets, types, strict=True):
        if offset >= end:
            fields += [ArrayType(offset - end, I8), type_] if offset > end else [type_]
            end = offset + layout.size(type_)
    return StructType(tuple(fields), packed=True)


def _uses_of_copies(machine: Machine, clue: Clue) -> Iterator[Use]:
    """The nearest first. Unoptimized code passes each pointer through an `alloca`."""
    copies = list(_loads_of(clue.value)) if clue.is_slot else [clue.value]
    if isinstance(clue.value, Load) and not clue.is_slot:
        copies += _loads_of(clue.value.address)
    seen = set(copies)
    for each in copies:
        for use in each.uses if isinstance(each, Instruction | Parameter) else ():
            yield use
            for further in _copies_by(use, machine):
                if further not in seen and len(seen) < _MOST_COPIES:
                    seen.add(further)
                    copies.append(further)


def _copies_by(use: Use, machine: Machine) -> Iterable[Value]:
    match use.user:
        case Phi() | Select():
            return [use.user]
        case Store() as store if not use.is_address:
            return _loads_of(store.address)
        case CallBase() as call if not use.is_callee:
            callee = machine.module.callee(call)
            return callee.parameters[use.position - 1 : use.position] if callee else ()
    return ()


def _loads_of(slot: Value) -> Iterable[Value]:
    uses = slot.uses if isinstance(slot, Alloca) else ()
    return [use.user for use in uses if isinstance(use.user, Load) and use.user.type == PTR]
