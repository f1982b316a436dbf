"""Checks a function's `memory(...)` against its instructions."""

from collections.abc import Iterator

from irls.analysis.effects import call_effects
from irls.ir.attributes import Attributes
from irls.ir.constants import Global, Null, Poison, Undef
from irls.ir.effects import Access, named_accesses
from irls.ir.function import Function, Parameter
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Dereference,
    Fence,
    Instruction,
    Load,
    MemoryAccess,
    Pad,
    Resume,
    Store,
    calls_intrinsic,
)
from irls.ir.module import Module
from irls.ir.values import Value
from irls.prover.promises.pointers import has_pointers, is_allocation, is_volatile_call, roots_of
from irls.semantics.accesses import allowed_through

#: The name of the place that stands for all those without a name.
_OTHER = ""
#: The places that any instruction can reach. Only intrinsics reach the others.
_ORDINARY = _OTHER, "argmem", "errnomem", "inaccessiblemem"


class _Places:
    """What some attributes allow in each place, with `errnomem` and its kin told apart."""

    def __init__(self, attributes: Attributes) -> None:
        coarse, stated = attributes.memory, attributes.get("memory")
        finer = named_accesses(stated.words) if stated else {_OTHER: Access.ANY}
        self.named = {name: access & coarse.other for name, access in finer.items()}
        self.named |= {"argmem": coarse.arguments, "inaccessiblemem": coarse.inaccessible}

    def __getitem__(self, name: str) -> Access:
        return self.named.get(name, self.named[_OTHER])


def keeps_to_memory(function: Function, module: Module) -> bool:
    places = _Places(module.expand(function.attributes))
    is_limited = {*places.named.values()} != {Access.ANY}
    return not is_limited or all(_keeps_to(each, places, module) for each in function.instructions)


def _keeps_to(op: Instruction, places: _Places, module: Module) -> bool:
    is_volatile = is_volatile_call(op) or (isinstance(op, MemoryAccess) and op.is_volatile)
    if is_volatile and places["inaccessiblemem"] != Access.ANY:
        return False
    if isinstance(op, CallBase):
        is_inert = op.is_debug or calls_intrinsic(op, "assume", "experimental.noalias.")
        return is_inert or all(made in allowed for made, allowed in _of_call(op, places, module))
    if isinstance(op, Load | Store) and not op.ordering:
        access = Access.READ if isinstance(op, Load) else Access.WRITE
        return (Access.ANY if is_volatile else access) in _allowed_at(op.address, places, module)
    is_limited = any(places[each] != Access.ANY for each in _ORDINARY)
    return not (is_limited and isinstance(op, Dereference | Fence | Pad | Resume))


def _of_call(call: CallBase, places: _Places, module: Module) -> Iterator[tuple[Access, Access]]:
    """Each kind of access that a call may make, with what the function allows there."""
    declared = _Places(Attributes() if call.bundles else module.callee_attributes(call))
    own = _Places(module.expand(call.attributes))
    for name in {*places.named, *declared.named, *own.named} - {"argmem"}:
        yield own[name] & declared[name], places[name]
    # A pointer that has been captured may be based on an argument.
    yield own[_OTHER] & declared[_OTHER], places["argmem"]
    for n, argument in enumerate(call.arguments):
        if has_pointers(argument.type, call.types):
            stated = module.argument_attributes(call, n)
            made = call_effects(call, module).arguments & allowed_through(stated)
            yield Access.READ if "byval" in stated else made, _allowed_at(argument, places, module)


def _allowed_at(pointer: Value, places: _Places, module: Module) -> Access:
    allowed = Access.ANY
    for root in roots_of(pointer):
        variable = module.variable(root.name) if isinstance(root, Global) else None
        if isinstance(root, Parameter):
            allowed &= places["argmem"]
        elif variable and not variable.is_alias:
            free = Access.READ if variable.is_constant else Access.NONE
            allowed &= places[_OTHER] & places["errnomem"] | free
        elif is_allocation(root, module):
            allowed &= places[_OTHER]
        elif not isinstance(root, Alloca | Null | Undef | Poison):
            allowed &= places[_OTHER] & places["argmem"] & places["errnomem"]
    return allowed
