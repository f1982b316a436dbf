"""Checks `captures(...)` on a parameter.

When the call returns, its result and the memory that it wrote are searched for the pointer. Keeping
an address that may not be kept is a violation at once. Keeping only the provenance is one when the
pointer is later used for an access.
"""

from collections.abc import Iterator

from irls.execute.faults import Code, Fault, Remark
from irls.execute.machine import Machine
from irls.execute.memory.objects import BYTE, REST, Allocation
from irls.execute.memory.packed import is_packed
from irls.execute.memory.tags import Tag, tags_of, without_tag
from irls.execute.monitors.base import Event, Monitor
from irls.execute.values.datum import Datum
from irls.ir.effects import Access
from irls.semantics.calls import Captured, Captures

_NEEDED = {Access.READ: Captured.READING, Access.WRITE: Captured.WRITING}


class Capturing(Monitor):
    def __init__(
        self, machine: Machine, tag: Tag, allowed: Captures, name: str, stated: Remark
    ) -> None:
        self._machine, self._tag, self._allowed = machine, tag, allowed
        self._name, self._stated = name, stated
        self._own_start = machine.memory.next_address
        #: The latest write to each range of each object.
        self._writes: dict[Allocation, dict[tuple[int, int], Event]] = {}
        self._is_handed_on = False

    def see(self, event: Event) -> None:
        if event.access is Access.WRITE and event.size >= self._machine.word and not event.frees:
            target, offset = event.pointer
            writes = self._writes.setdefault(target, {})
            writes.pop((offset, event.size), None)
            writes[offset, event.size] = event

    def on_return(self, result: Datum) -> Datum:
        in_result, elsewhere = self._allowed
        # For each copy that outlives the call: what it may capture, and the write that left it.
        kept: list[tuple[Captured, Event | None]] = []
        for value, write in self._outliving(result):
            if self._tag in tags_of(value):
                kept.append((elsewhere if write else in_result, write))
            elif type(value) is int and value in self._tag.exposed:
                # A look at the address counts as a capture elsewhere, wherever the integer goes.
                self._require_address(elsewhere, write, "the address of")
        for allowed, write in kept:
            self._require_address(allowed, write, "a pointer that is based on")
        if Captured.PROVENANCE in in_result:
            result = without_tag(result, self._tag)
        if limited := [each for each in kept if Captured.PROVENANCE not in each[0]]:
            # The copies share one tag, so each gets the most that any of them may do.
            allowed, write = max(limited, key=lambda each: (each[0] & Captured.PROVENANCE).value)
            remarks = [*_left_by(write), self._stated]
            self._is_handed_on = True
            assert self.account
            self._machine.monitors.linger(
                _Kept(self._tag, allowed, self._name, remarks), self.account
            )
        return result

    def _require_address(self, allowed: Captured, write: Event | None, what: str) -> None:
        if Captured.OTHER_BITS not in allowed:
            how = "leaves {} in memory" if write else "returns {}"
            message = f"this {how.format(f'{what} {self._name}')}, which its `captures` forbids"
            raise Fault(Code.BROKEN_PROMISE, message, [*_left_by(write), self._stated])

    def _outliving(self, result: Datum) -> Iterator[tuple[Datum, Event | None]]:
        """Yield the scalars that the call leaves to its caller, each with the write that left it.

        An object that the call has allocated counts only if something that counts points to it.
        """
        pending: list[tuple[Datum, Event | None]] = [(each, None) for each in _scalars(result)]
        for target in [each for each in self._writes if each.base < self._own_start]:
            pending += self._written_cells(target)
        while pending:
            value, write = pending.pop()
            yield value, write
            if isinstance(value, tuple):
                pending += self._written_cells(value[0].provenance)

    def _written_cells(self, target: Allocation) -> Iterator[tuple[Datum, Event]]:
        writes, kinds = self._writes.pop(target, {}), target.kinds
        if not (target.end or is_packed(target)):
            for (start, size), write in writes.items():
                for offset in range(start + -(target.base + start) % 4, start + size, 4):
                    if kinds[offset] not in (BYTE, REST):
                        yield target.slots[offset], write

    def on_stop(self) -> None:
        if not self._is_handed_on:
            self._tag.is_live = False


class _Kept(Monitor):
    """Watches the uses of a pointer that has outlived a call without all of its provenance."""

    def __init__(self, tag: Tag, allowed: Captured, name: str, remarks: list[Remark]) -> None:
        self._tag, self._allowed, self._name, self._remarks = tag, allowed, name, remarks

    def see(self, event: Event) -> None:
        if self._tag in tags_of(event.pointer) and _NEEDED[event.access] not in self._allowed:
            reason = f" through a pointer that a call kept of {self._name}, against its `captures`"
            raise event.fault(reason, *self._remarks)

    def on_stop(self) -> None:
        self._tag.is_live = False


def _left_by(write: Event | None) -> list[Remark]:
    return [Remark(write.at, "it was stored here")] if write else []


def _scalars(value: Datum) -> Iterator[Datum]:
    if isinstance(value, tuple) and not (value and type(value[0]) is Allocation):
        for part in value:
            yield from _scalars(part)
    else:
        yield value
