"""Finds accesses that overlap although their `!tbaa` or their alias scopes say that none do."""

from collections.abc import Iterator

from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.machine import Machine, per_machine
from irls.execute.monitors.base import Event, Monitor
from irls.execute.monitors.log import AccessLog
from irls.ir.constants import Integer
from irls.ir.effects import Access
from irls.ir.function import Parameter
from irls.ir.instructions import Instruction
from irls.ir.metadata import MetadataNode
from irls.semantics.accesses import Scopes, allowed_through
from irls.semantics.alias_tags import Tags, TypeTag, read_type_tag

_KINDS = frozenset({"!tbaa", "!tbaa.struct", "!alias.scope", "!noalias"})


class Overlaps(Monitor):
    """It takes a claim to hold for the whole run, so it may object to a run that is defined."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._log = machine, AccessLog[Tags]()

    def see(self, event: Event) -> None:
        if isinstance(copied := event.pointer[0].site.at, Parameter):
            # The interpreter lets a function do anything with its copy of a `byval` argument.
            effects = self._machine.module.expand(copied.function.attributes).memory
            if event.access not in allowed_through(copied.attributes) & effects.arguments:
                raise Fault(Code.BROKEN_PROMISE, f"this {event}, against an attribute")
        if event.at is None or event.frees or _KINDS.isdisjoint(event.at.attachments):
            return
        target, start = event.pointer
        for offset, size, tags in _claims(self._machine, event.at):
            part = event._replace(pointer=(target, start + offset), size=size or event.size)
            for earlier, other in self._log.overlapping(part):
                if Access.WRITE in (earlier.access, part.access) and self._exclude(
                    earlier, other, part, tags
                ):
                    raise Fault(Code.BROKEN_PROMISE, f"this {event}, against its metadata")
            self._log.add(part, tags, tags)

    def _exclude(self, one: Event, its: Tags, other: Event, tags: Tags) -> bool:
        assert one.at
        assert other.at
        return _exclude(self._machine, one.at, other.at, its, tags)


@per_machine
def _exclude(machine: Machine, one: Instruction, other: Instruction, its: Tags, tags: Tags) -> bool:
    first, second = (Scopes.of(each, machine.module) for each in (one, other))
    return its.exclude(tags) or next(first.separating(second), None) is not None


@per_machine
def _claims(machine: Machine, op: Instruction) -> list[tuple[int, int, Tags]]:
    """The ranges of an access, each with its type. A size of 0 stands for all of it."""
    tag, fields = (machine.module.node(op.attachments.get(e)) for e in ("!tbaa", "!tbaa.struct"))
    whole = Tags(_tag(machine, tag) if tag else None)
    return [(0, 0, whole), *(_fields(machine, fields) if fields else ())]


def _fields(machine: Machine, node: MetadataNode) -> Iterator[tuple[int, int, Tags]]:
    listed = node.elements
    for offset, size, tag in zip(listed[::3], listed[1::3], listed[2::3], strict=False):
        if (
            isinstance(offset, Integer)
            and isinstance(size, Integer)
            and isinstance(tag, MetadataNode)
        ):
            yield offset.unsigned, size.unsigned, Tags(_tag(machine, tag))


def _tag(machine: Machine, node: MetadataNode) -> TypeTag:
    if (tag := read_type_tag(node, machine.module)) is None:
        raise cannot_run("code with this form of `!tbaa`")
    return tag
