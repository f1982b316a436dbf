"""Checks which kinds of access are made: through a parameter, or before a first write."""

from collections.abc import Callable

from irls.execute.faults import Remark
from irls.execute.memory.objects import Storage
from irls.execute.memory.tags import Tag, tags_of
from irls.execute.monitors.base import Event, Monitor, Poisoning
from irls.execute.monitors.log import AccessLog
from irls.ir.effects import Access
from irls.semantics.accesses import is_forbidden, reads_poison


class WriteOnly(Monitor):
    """Poisons each byte that a read which `applies` gets, unless the call has written it."""

    def __init__(self, applies: Callable[[Event], bool], reason: str, stated: Remark) -> None:
        self._applies, self._reason, self._stated = applies, reason, stated
        self._writes = AccessLog[None]()

    def see(self, event: Event) -> Poisoning | None:
        if event.access is Access.WRITE:
            self._writes.add(event, None)
            return None
        if not self._applies(event):
            return None
        is_written, offset = bytearray(event.size), event.pointer[1]
        for write, _ in self._writes.overlapping(event):
            start = max(write.pointer[1] - offset, 0)
            end = min(write.pointer[1] + write.size - offset, event.size)
            is_written[start:end] = b"\1" * (end - start)
        if 0 not in is_written:
            return None
        text = f"made here: this {event} before the call has written them, {self._reason}"
        positions = [n for n, each in enumerate(is_written) if not each]
        return Poisoning(positions, Remark(event.at, text, [self._stated]))


class Permissions(Monitor):
    """Checks the accesses through a parameter that is `readonly`, `writeonly` or `readnone`.

    `memory(...)` can say the same of all parameters, except that it exempts constants.
    """

    def __init__(
        self, tag: Tag, allowed: Access, name: str, attribute: str, stated: Remark
    ) -> None:
        self._tag, self._allowed, self._stated = tag, allowed, stated
        self._exempts_constants = attribute == "memory"
        self._reason = f"through {name}, " + (
            "against a `memory` attribute" if attribute == "memory" else f"which is `{attribute}`"
        )
        is_write_only = reads_poison(Access.READ, allowed)
        self._reads = WriteOnly(self._applies, self._reason, stated) if is_write_only else None

    def _applies(self, event: Event) -> bool:
        return self._tag in tags_of(event.pointer) and not (
            self._exempts_constants and event.pointer[0].site.storage is Storage.CONSTANT
        )

    def see(self, event: Event) -> Poisoning | None:
        if self._applies(event) and is_forbidden(event.access, self._allowed):
            raise event.fault(f" {self._reason}", self._stated)
        return self._reads.see(event) if self._reads else None

    def on_stop(self) -> None:
        # `_reads` refers back to this monitor, and a run collects no cycles.
        self._tag.is_live, self._reads = False, None
