"""The type that the code takes a pointer's target for, judging by how it uses the pointer."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.debugger.engine.layouts import is_bytes, type_with
from irls.execute.machine import Machine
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
from irls.ir.layout import UnsizedError
from irls.ir.module import Module, per_module
from irls.ir.references import entities_with, uses_by_global
from irls.ir.types import I8, PTR, NamedType, Type
from irls.ir.values import Value
from irls.support.caches import kept

#: How many copies of a pointer are searched for a use that shows a type.
_MOST_COPIES = 200


class Clue(NamedTuple):
    """Where a pointer was found: it is this value, or it is kept at this address."""

    value: Value
    is_slot: bool = False


class Field(NamedTuple):
    struct: NamedType
    number: int


@kept
def used_as(machine: Machine, clue: Clue) -> Type | None:
    """A struct that a GEP names, else one made up from the accesses at fixed offsets."""
    layout = machine.layout
    stepped: list[Type] = []
    accessed: dict[int, Type] = {}
    try:
        for use in _uses_of_copies(machine.module, clue):
            user = use.user
            if isinstance(user, MemoryAccess) and use.is_address:
                accessed.setdefault(0, user.accessed_type)
            elif isinstance(user, Gep) and use.position == 0:
                distance, found = user.distance(layout), _accessed_types(user)
                if user.source_type != I8 and not is_bytes(user.source_type, layout):
                    stepped.append(user.source_type)
                elif distance and found and (distance.terms or distance.constant >= 0):
                    accessed.setdefault(0 if distance.terms else distance.constant, found[0])
        if not (stepped or accessed or clue.is_slot) and isinstance(gep := clue.value, Gep):
            return None if gep.source_type == I8 else gep.source_type
        if stepped:
            return max(stepped, key=layout.size)
        return type_with(accessed, layout) if accessed else None
    except UnsizedError:
        return None


@per_module
def addresses_of(module: Module, field: Field) -> list[Gep]:
    """Each GEP of the module that selects this field, of whichever object."""
    functions = filter(None, map(module.function_of, entities_with(module, field.struct.name)))
    instructions = (each for function in functions for each in function.instructions)
    return [each for each in instructions if isinstance(each, Gep) and _field_of(each) == field]


def _field_of(gep: Gep) -> Field | None:
    last = gep.steps[-1] if gep.steps else None
    if last and last.is_field and isinstance(last.container, NamedType):
        return Field(last.container, last.by.unsigned or 0)
    return None


def _accessed_types(pointer: Instruction) -> list[Type]:
    users = (use.user for use in pointer.uses if use.is_address)
    return [each.accessed_type for each in users if isinstance(each, MemoryAccess)]


def _uses_of_copies(module: Module, clue: Clue) -> Iterator[Use]:
    """The nearest first. Unoptimized code passes each pointer through an `alloca`."""
    copies = _loads_of(clue.value, module) if clue.is_slot else [clue.value]
    if isinstance(clue.value, Load) and not clue.is_slot:
        copies += _loads_of(clue.value.address, module)
    seen = set(copies)
    for each in copies:
        for use in each.uses if isinstance(each, Instruction | Parameter) else ():
            yield use
            for further in _copies_by(use, module):
                if further not in seen and len(seen) < _MOST_COPIES:
                    seen.add(further)
                    copies.append(further)


def _copies_by(use: Use, module: Module) -> Iterable[Value]:
    match use.user:
        case Phi() | Select():
            return [use.user]
        case Store() as store if not use.is_address:
            return _loads_of(store.address, module)
        case CallBase() as call if not use.is_callee:
            callee = module.callee(call)
            return callee.parameters[use.position - 1 : use.position] if callee else ()
    return ()


def _loads_of(slot: Value, module: Module) -> list[Value]:
    """The pointers that are loaded from a local variable, a global one, or a struct's field."""
    uses: Iterable[Use] = ()
    if isinstance(slot, Alloca):
        uses = slot.uses
    elif isinstance(slot, Gep) and (field := _field_of(slot)):
        uses = (use for address in addresses_of(module, field) for use in address.uses)
    elif variable := module.variable(slot.name):
        functions = filter(None, map(module.function_of, module.mentions(variable.name)))
        found = filter(None, (uses_by_global(each).get(variable.name) for each in functions))
        uses = (use for each in found for use in each.operands)
    return [use.user for use in uses if isinstance(use.user, Load) and use.user.type == PTR]
