"""Checks a function's `memory(...)` attribute, and a parameter's `readonly` or `readnone`."""

from collections.abc import Callable

from irls.analysis.aliasing import object_of
from irls.analysis.effects import call_effects, memory_access
from irls.execute.faults import Code, Fault, Remark
from irls.execute.machine import Machine
from irls.execute.memory.access_faults import VERBS
from irls.execute.memory.objects import Allocation, Storage
from irls.execute.values.datum import Datum
from irls.ir.effects import Access, Effects
from irls.ir.function import Function, Parameter
from irls.ir.instructions import Alloca, CallBase, Instruction, Load, MemoryAccess, Store
from irls.ir.module import Module
from irls.ir.types import PointerType
from irls.ir.values import Value
from irls.semantics.accesses import allowed_through, is_forbidden


def access_against_parameter(access: MemoryAccess) -> Fault | None:
    """Return the fault for an access that its parameter's attributes forbid.

    Only an address that is visibly derived from the parameter counts, because the same memory may
    legally be accessed through another pointer.
    """
    origin = object_of(access.address, access.function)
    kind = Access.READ if isinstance(access, Load) else Access.WRITE
    if not isinstance(origin, Parameter) or "byval" in origin.attributes:
        return None
    if not is_forbidden(kind, allowed_through(origin.attributes)):
        return None
    name = "readnone" if "readnone" in origin.attributes else "readonly"
    message = f"this {VERBS[kind]} through {origin.name}, which is `{name}`"
    return Fault(Code.BROKEN_PROMISE, message, [Remark(origin, "promised here")])


def needs_guard(function: Function, module: Module) -> bool:
    """Whether the function's `memory(...)` must be checked while it runs.

    An attribute that LLVM inferred can nearly always be confirmed from the code, at no cost to the
    run.
    """
    effects = module.expand(function.attributes).memory
    return effects != Effects() and not all(
        _provably_within(effects, each, module) for each in function.instructions
    )


def _provably_within(effects: Effects, instruction: Instruction, module: Module) -> bool:
    def allows(pointer: Value, access: Access) -> bool:
        origin = object_of(pointer, instruction.function)
        allowed = effects.arguments if isinstance(origin, Parameter) else effects.other
        return isinstance(origin, Alloca) or access in allowed

    if isinstance(instruction, Load | Store):
        kind = Access.READ if isinstance(instruction, Load) else Access.WRITE
        return allows(instruction.address, kind)
    if not isinstance(instruction, CallBase):
        return not memory_access(instruction, module)
    called = call_effects(instruction, module)
    pointers = (each for each in instruction.arguments if isinstance(each.type, PointerType))
    is_within = called.other in effects.other and called.inaccessible in effects.inaccessible
    return is_within and all(allows(each, called.arguments) for each in pointers)


def guarded(
    machine: Machine, callee: Callable[..., Datum], effects: Effects, stated_at: Remark
) -> Callable[..., Datum]:
    """Wrap `callee` so that each access during the call is checked against `effects`.

    Any object that an argument points into counts as argument memory, whichever pointer accesses
    it. Objects that are allocated during the call are exempt.
    """
    memory = machine.memory

    def entry(*arguments: Datum) -> Datum:
        outer, own_start = memory.guard, memory.next_address
        given = {
            each[0].provenance for each in arguments if type(each) is tuple and _is_pointer(each)
        }
        # Accesses that have passed. Without this, each would be checked again by every caller's
        # guard.
        cleared = set[tuple[Allocation, Access]]()

        def guard(target: Allocation, access: Access) -> None:
            if target.base >= own_start or (target, access) in cleared:
                return
            allowed = effects.other | (effects.arguments if target in given else Access.NONE)
            # The library's own state, such as a stream, is not the program's memory.
            allowed |= effects.inaccessible if target.site.at is None else Access.NONE
            if access not in allowed and target.site.storage is not Storage.CONSTANT:
                message = f"this {VERBS[access]} {target.site}, which a `memory` attribute forbids"
                raise Fault(Code.BROKEN_PROMISE, message, [stated_at, *target.history])
            if outer:
                outer(target, access)
            cleared.add((target, access))

        machine.set_guard(guard)
        try:
            return callee(*arguments)
        finally:
            machine.set_guard(outer)

    return entry


def _is_pointer(value: tuple[Datum, ...]) -> bool:
    return len(value) == 2 and type(value[0]) is Allocation
