"""A monitor sees each access during one call, in order to check one annotation.

While any monitor is active, every access takes the slow path. So the translator starts one only if
it cannot confirm the annotation from the code. A monitor may be stopped at any time: that can hide
a violation, but never invents one.
"""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import Any, NamedTuple

from irls.execute.faults import Code, Fault, Remark
from irls.execute.memory.access_faults import VERBS
from irls.execute.memory.address_space import Memory
from irls.execute.memory.objects import Pointer, describe, in_bytes
from irls.execute.monitors.budget import Account, Budget
from irls.execute.values.datum import Datum
from irls.ir.effects import Access
from irls.ir.instructions import Instruction

#: In a deep recursion the oldest monitors are stopped, so that an access takes bounded time.
_MOST_ACTIVE = 32
#: The units of the budget that starting a monitor costs, and showing it an access.
_START_COST, _ACCESS_COST = 8, 4


class Event(NamedTuple):
    """An access that is valid as far as its object is concerned."""

    pointer: Pointer
    size: int
    access: Access
    at: Instruction | None
    #: Whether it frees the object, which counts as a write.
    frees: bool = False

    def __str__(self) -> str:
        where = describe(self.pointer)
        if self.frees:
            return f"frees {where}"
        return f"{VERBS[self.access]} {in_bytes(self.size)} at {where}"

    def fault(self, reason: str, *remarks: Remark) -> Fault:
        """`reason` completes a sentence such as "this writes 4 bytes at %x"."""
        return Fault(Code.BROKEN_PROMISE, f"this {self}{reason}", remarks)


class Effect(Enum):
    """What the library does to state of its own. The value completes "this ..."."""

    ALLOCATION = "allocates memory"
    INPUT = "reads input"
    OUTPUT = "writes output"


class Poisoning(NamedTuple):
    """The bytes of a read that are poison, counted from its start."""

    positions: Sequence[int]
    origin: Remark


class Monitor:
    is_active = False
    #: What pays for it. Without an account, it is never stopped early.
    account: Account | None = None

    def see(self, event: Event) -> Poisoning | None:
        """Raise a `Fault` if the access breaks the annotation."""

    def see_effect(self, effect: Effect) -> None:
        """Raise a `Fault` if the effect breaks the annotation."""

    def on_return(self, result: Datum) -> Datum:
        """Called when the call returns normally. Gives the result that the caller gets."""
        return result

    def on_stop(self) -> None:
        return


class Monitors:
    """The active monitors of a run."""

    def __init__(
        self,
        memory: Memory,
        namespace: dict[str, Any],
        library_call: Callable[[], Instruction | None],
        is_unlimited: bool,
    ) -> None:
        self._memory, self._namespace, self._library_call = memory, namespace, library_call
        self.budget = Budget(namespace, is_unlimited)
        #: Oldest first. It is replaced and never changed, so a loop over it may stop monitors.
        self._active: tuple[Monitor, ...] = ()
        #: The monitor of the innermost `memory(...)`, which stands for those around it too.
        self.effects: Monitor | None = None

    def start(self, monitor: Monitor, account: Account) -> None:
        if len(self._active) >= _MOST_ACTIVE:
            self.stop(self._active[0])
        monitor.is_active, monitor.account = True, account
        self._active += (monitor,)
        self._set_guard()
        if not account.spend(_START_COST):
            self.stop(monitor)

    def linger(self, monitor: Monitor, account: Account) -> None:
        """Start a monitor that outlives its call. It is the first to make way for another."""
        if len(self._active) < _MOST_ACTIVE:
            self.start(monitor, account)
            self._active = tuple(sorted(self._active, key=lambda each: each is not monitor))
        else:
            monitor.on_stop()

    def stop(self, monitor: Monitor) -> None:
        if monitor.is_active:
            monitor.is_active = False
            self._active = tuple([each for each in self._active if each is not monitor])
            self._set_guard()
            monitor.on_stop()

    def reset(self) -> None:
        """Stop those that have outlived their calls, so that the machine can run again."""
        self.stop_all(self._active)
        self.set_effects(None)

    def set_effects(self, monitor: Monitor | None) -> None:
        self.effects = monitor
        self._set_guard()

    def _set_guard(self) -> None:
        guard = self._guard if self._active or self.effects else None
        self._memory.guard = self._namespace["guard"] = guard

    def _guard(
        self, pointer: Pointer, size: int, access: Access, at: Instruction | None
    ) -> Pointer:
        if self._memory.exposes:  # Otherwise it is a debugger that reads.
            for poisoning in self._show(Event(pointer, size, access, at or self._library_call())):
                pointer = self._memory.poisoned(pointer, size, *poisoning)
        return pointer

    def _show(self, event: Event) -> list[Poisoning]:
        if self.effects:
            self.effects.see(event)
        poisonings = []
        for monitor in self._active:
            if poisoning := monitor.see(event):
                poisonings.append(poisoning)
            if monitor.account and not monitor.account.spend(_ACCESS_COST):
                self.stop(monitor)
        return poisonings

    def see_free(self, pointer: Pointer) -> None:
        self._show(Event(pointer, pointer[0].size, Access.WRITE, self._library_call(), frees=True))

    def see_effect(self, effect: Effect) -> None:
        if self.effects:
            self.effects.see_effect(effect)
        for monitor in self._active:
            monitor.see_effect(effect)

    def finish(self, monitors: Sequence[Monitor], result: Datum) -> Datum:
        """Tell the monitors of a call that it returns."""
        for monitor in monitors:
            if monitor.is_active:
                result = monitor.on_return(result)
        return result

    def stop_all(self, monitors: Sequence[Monitor]) -> None:
        for monitor in monitors:
            self.stop(monitor)

    def during(
        self, monitors: Sequence[Monitor], callee: Callable[..., Datum], arguments: Sequence[Datum]
    ) -> Datum:
        """Make a call, and stop the monitors when it ends."""
        try:
            return self.finish(monitors, callee(*arguments))
        finally:
            self.stop_all(monitors)
