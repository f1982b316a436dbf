"""Checks a function's `memory(...)` attribute, and a parameter's `readonly` or `readnone`."""

from collections.abc import Sequence

from irls.analysis.aliasing import object_of
from irls.analysis.effects import call_effects
from irls.execute.calls.signature import Callee
from irls.execute.faults import Code, Fault, Remark
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.access_faults import VERBS
from irls.execute.memory.objects import Allocation, Storage
from irls.execute.monitors.base import Effect, Event, Monitor
from irls.execute.monitors.budget import Account
from irls.execute.monitors.permissions import WriteOnly
from irls.execute.monitors.uses import INERT, Pointers
from irls.execute.values.datum import Datum
from irls.ir.constants import Global, Null
from irls.ir.effects import Access, Effects
from irls.ir.function import Function, Parameter
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Instruction,
    Load,
    MemoryAccess,
    calls_intrinsic,
)
from irls.ir.module import Module
from irls.ir.values import Value
from irls.semantics.accesses import allowed_through, is_forbidden, reads_poison

_FORBIDDEN = ", which a `memory` attribute forbids"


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


def needs_guard(function: Function, module: Module, pointers: Pointers) -> bool:
    """Whether the function's `memory(...)` must be checked while it runs.

    An attribute that LLVM inferred can nearly always be confirmed from the code, at no cost to the
    run.
    """
    effects = module.expand(function.attributes).memory

    def allowed(root: Value | None) -> Access:
        if isinstance(root, Parameter):
            return effects.arguments
        variable = module.variable(root.name) if isinstance(root, Global) else None
        is_exempt = isinstance(root, Alloca | Null) or (variable and variable.is_constant)
        # An allocator's result is allocated during the call.
        is_new = isinstance(root, CallBase) and "noalias" in root.result_attributes
        return Access.ANY if is_exempt or is_new else effects.other

    def is_within(op: Instruction) -> bool:
        is_call = isinstance(op, CallBase) and not calls_intrinsic(op, *INERT)
        if is_call and call_effects(op, module).inaccessible not in effects.inaccessible:  # type: ignore[arg-type]
            return False
        return all(access in allowed(root) for root, access in pointers.accesses(op))

    return effects != Effects() and not all(map(is_within, function.instructions))


class _LibraryEffects(Monitor):
    """Checks only what the library does to the heap and the streams.

    It serves for a call of a model, whose other accesses need not be those of the real function.
    """

    def __init__(self, effects: Effects, stated: Remark) -> None:
        self._effects, self._stated = effects, stated

    def see(self, event: Event) -> None:
        if event.frees and Access.WRITE not in self._effects.arguments | self._effects.other:
            raise event.fault(_FORBIDDEN, self._stated, *event.pointer[0].history)

    def see_effect(self, effect: Effect) -> None:
        # A program can name a stream, so it may count as ordinary memory too.
        stream = Access.NONE if effect is Effect.ALLOCATION else self._effects.other
        if is_forbidden(Access.WRITE, self._effects.inaccessible | stream):
            raise Fault(Code.BROKEN_PROMISE, f"this {effect.value}{_FORBIDDEN}", [self._stated])


class _AllEffects(_LibraryEffects):
    """Checks each access during a call.

    Any object that an argument points into counts as argument memory, whichever pointer accesses
    it. Objects that are allocated during the call are exempt.
    """

    def __init__(
        self, machine: Machine, effects: Effects, stated: Remark, arguments: Sequence[Datum]
    ) -> None:
        super().__init__(effects, stated)
        self.outer, self._own_start = machine.monitors.effects, machine.memory.next_address
        self._given = {each[0].provenance for each in arguments if _is_pointer(each)}
        # What has passed. Without this, each access would be checked again for every caller.
        self._cleared = set[object]()

    def allowed(self, target: Allocation) -> Access:
        if target.base >= self._own_start or target.site.storage is Storage.CONSTANT:
            return Access.ANY
        effects = self._effects
        allowed = effects.other | (effects.arguments if target in self._given else Access.NONE)
        # The library's own state, such as a stream, is not the program's memory.
        return allowed | (effects.inaccessible if target.site.at is None else Access.NONE)

    def see(self, event: Event) -> None:
        target, access = event.pointer[0], event.access
        if target.base >= self._own_start or (target, access) in self._cleared:
            return
        if is_forbidden(access, self.allowed(target)):
            verb = "frees" if event.frees else VERBS[access]
            message = f"this {verb} {target.site}{_FORBIDDEN}"
            raise Fault(Code.BROKEN_PROMISE, message, [self._stated, *target.history])
        if self.outer:
            self.outer.see(event)
        self._cleared.add((target, access))

    def see_effect(self, effect: Effect) -> None:
        if effect not in self._cleared:
            super().see_effect(effect)
            if self.outer:
                self.outer.see_effect(effect)
            self._cleared.add(effect)


def guarded(machine: Machine, callee: Callee, effects: Effects, stated: Remark) -> Callee:
    """Wrap `callee` so that each access during the call is checked against `effects`."""
    monitors, account = machine.monitors, Account(machine.monitors.budget)
    has_write_only = any(
        reads_poison(Access.READ, each)
        for each in (effects.other, effects.other | effects.arguments)
    )

    def entry(*arguments: Datum) -> Datum:
        monitors.set_effects(monitor := _AllEffects(machine, effects, stated, arguments))
        try:
            if not (has_write_only and account.is_due_now):
                return callee(*arguments)
            reads = WriteOnly(
                lambda event: reads_poison(event.access, monitor.allowed(event.pointer[0])),
                "where a `memory` attribute allows only writes",
                stated,
            )
            monitors.start(reads, account)
            return monitors.during([reads], callee, arguments)
        finally:
            monitors.set_effects(monitor.outer)

    return entry


def with_effects(machine: Machine, call: CallBase, account: Account, model: Callee) -> Callee:
    """Wrap the model that a call with a `memory` attribute goes to."""
    monitor = _LibraryEffects(*_stated(machine, call))

    def monitored(*arguments: Datum) -> Datum:
        machine.monitors.start(monitor, account)
        return machine.monitors.during([monitor], model, arguments)

    return monitored


@per_machine
def _stated(machine: Machine, call: CallBase) -> tuple[Effects, Remark]:
    module = machine.module
    is_own = module.expand(call.attributes).memory != Effects()
    at = call if is_own else module.callee(call)
    return call_effects(call, module), Remark(at, "promised here")


def _is_pointer(value: Datum) -> bool:
    return isinstance(value, tuple) and len(value) == 2 and type(value[0]) is Allocation
