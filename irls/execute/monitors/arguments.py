"""The annotations on a pointer argument that need monitors, and the starting of those."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from irls.analysis.refusal import Placed
from irls.execute.calls.signature import Callee
from irls.execute.faults import Remark
from irls.execute.machine import Machine
from irls.execute.memory.objects import Storage
from irls.execute.memory.tags import Tag, with_tags
from irls.execute.monitors.base import Monitor
from irls.execute.monitors.budget import Account
from irls.execute.monitors.captures import Capturing
from irls.execute.monitors.noalias import NoAlias
from irls.execute.monitors.permissions import Permissions
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.attributes import Attributes
from irls.ir.effects import Access, Effects
from irls.semantics.accesses import allowed_through
from irls.semantics.calls import Captures

_PERMISSIONS = "readnone", "readonly", "writeonly"


class Claims(NamedTuple):
    """What is claimed of one pointer argument."""

    position: int
    #: Names the argument in messages.
    name: str
    at: Placed
    is_noalias: bool
    allowed: Access
    #: The attribute that sets `allowed`.
    attribute: str
    captures: Captures

    @classmethod
    def of(
        cls, position: int, name: str, at: Placed, attributes: Attributes, effects: Effects
    ) -> "Claims":
        allowed = allowed_through(attributes)
        attribute = next((each for each in _PERMISSIONS if each in attributes), "memory")
        # The check of `memory(...)` goes by objects, so it allows an argument all that it allows
        # other memory.
        if attribute == "memory" and effects.other not in effects.arguments:
            allowed = effects.arguments
        is_noalias = "noalias" in attributes
        return cls(position, name, at, is_noalias, allowed, attribute, Captures.of(attributes))

    def beyond(self, accesses: Access, captures: Captures) -> "Claims":
        """Drop the claims that hold for a callee which does no more than this."""
        holds = all(done in allowed for done, allowed in zip(captures, self.captures, strict=True))
        return self._replace(
            is_noalias=self.is_noalias and bool(accesses),
            allowed=Access.ANY if accesses in self.allowed else self.allowed,
            captures=Captures() if holds else self.captures,
        )

    def __bool__(self) -> bool:
        return self.is_noalias or self.allowed is not Access.ANY or self.captures != Captures()


def start_monitors(
    machine: Machine, claims: Sequence[Claims], account: Account, *arguments: Datum
) -> list[Datum]:
    """Return the list of monitors, followed by the arguments with their tags."""
    monitors, tagged = list[Monitor](), list(arguments)
    for each in claims:
        pointer = tagged[each.position]
        if type(pointer) is not UndefOrPoison and pointer[0].site.storage is not Storage.NONE:
            for tag, monitor in _monitors(machine, each, pointer):
                tagged[each.position] = with_tags(tagged[each.position], tag)
                monitors.append(monitor)
    for monitor in monitors:
        machine.monitors.start(monitor, account)
    if not monitors:
        account.spend(2)
    return [monitors, *tagged]


def _monitors(machine: Machine, claims: Claims, pointer: Datum) -> Iterator[tuple[Tag, Monitor]]:
    """Each monitor has a tag of its own, since each may be stopped without the others."""
    name, stated = claims.name, Remark(claims.at, "promised here")
    if claims.is_noalias:
        yield (tag := Tag()), NoAlias(tag, pointer[0].provenance, name, stated)
    if claims.allowed is not Access.ANY:
        yield (tag := Tag()), Permissions(tag, claims.allowed, name, claims.attribute, stated)
    if claims.captures != Captures():
        yield (tag := Tag()), Capturing(machine, tag, claims.captures, name, stated)


def with_claims(
    machine: Machine, claims: Sequence[Claims], account: Account, callee: Callee
) -> Callee:
    return partial(_monitored, machine, claims, account, callee)


def _monitored(
    machine: Machine, claims: Sequence[Claims], account: Account, callee: Callee, *arguments: Datum
) -> Datum:
    monitors, *tagged = start_monitors(machine, claims, account, *arguments)
    return machine.monitors.during(monitors, callee, tagged)
