"""Memory at the head of a loop. Both functions have the same, but for *holes*.

A hole is a place that the target keeps in a register while the loop runs, so that its memory is out
of date there.
"""

from collections.abc import Iterator

from irls.prover.simulation.lockstep.entries import Entry
from irls.prover.simulation.lockstep.guesses import (
    is_made_in,
)
from irls.prover.simulation.threads.joint import Joint, Stuck
from irls.prover.simulation.values.addresses import Address, Location
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.memory import Clobber, clobber_of, writes_between
from irls.semantics.alias_tags import Tags


class LoopMemory:
    def __init__(self, entry: Entry) -> None:
        self._entry, self._reasoner = entry, entry.backing.reasoner
        self._graph, self._memories = self._reasoner.graph, self._reasoner.memories

    def set_at_head(self, head: Joint) -> None:
        if (clobber := self._entry.lessons.clobber) is None:
            return
        entry, holes = self._entry.joint, self._entry.lessons.holes
        if not self._reasoner.contents.agree(entry.source.memory, entry.target.memory, entry.facts):
            holes |= {at: (type_, Tags()) for at, (type_, _) in holes.items()}
        if not self._has_memory(self._entry.joint):
            raise Stuck(f"memory agrees on entry to {self._entry.loop.header.name}")
        memory = self._graph.node(
            Kind.LOOP,
            None,
            self._entry.joint.source.memory,
            data=(clobber, self._entry.loop.header),
        )
        head.source.memory, head.target.memory = memory, self._with_holes(memory, "head")

    def _with_holes(self, memory: Node, name: str) -> Node:
        for at, (type_, tags) in self._entry.lessons.holes.items():
            unknown = self._entry.variable((name, at), type_)
            memory = self._memories.store(memory, at._replace(tags=tags), unknown)
        return memory

    def _has_memory(self, joint: Joint) -> bool:
        old, new = (self._with_holes(e.memory, "edge") for e in (joint.source, joint.target))
        return self._reasoner.contents.agree(old, new, joint.facts)

    def learn(self, head: Joint, back: Joint) -> bool:
        """Note what else a round may write. Return whether there is anything."""
        lessons, known = self._entry.lessons, dict[Node, bool]()
        if (back.source.memory, back.target.memory) == (head.source.memory, head.target.memory):
            return False
        before, clobber = lessons.clobber, lessons.clobber or Clobber()
        for own in map(clobber_of, writes_between(head.source.memory, back.source.memory)):
            places = frozenset(e for at in own.locations for e in self._in_any_round(at, known))
            clobber = clobber.joined(own._replace(locations=places))
        lessons.clobber = clobber
        return clobber != before

    def _in_any_round(self, at: Location, known: dict[Node, bool]) -> Iterator[Location]:
        """Forget what changes from round to round about a place."""
        if not at.address or self._is_fixed(at.address, known):
            yield at
            return
        for root in self._memories.addresses.roots(at.address):
            yield Location(
                None if is_made_in(self._entry.loop, root, known) else Address(root), None, at.tags
            )

    def _is_fixed(self, address: Address, known: dict[Node, bool]) -> bool:
        parts = address.root, *(index for index, _ in address.terms)
        return not any(is_made_in(self._entry.loop, each, known) for each in parts)

    def survives(self, head: Joint, back: Joint) -> bool:
        holes, start = self._entry.lessons.holes, head.source.memory
        if self._entry.lessons.clobber is None:
            return True
        old, new = (
            [each for each in writes_between(start, thread.memory) if each.kind is Kind.STORE]
            for thread in (back.source, back.target)
        )
        before = holes.copy()
        # A load may pass a hole only if it may pass each store that the hole stands for.
        for at, (type_, tags) in before.items():
            covered = (e.data for e in (*old, *new) if _surely_overlap(e.data, at))
            if not all(each.tags.imply(tags) for each in covered):
                holes[at] = type_, Tags()
        if holes != before or self._has_memory(back):
            return holes == before
        kept = {each.data[:2] for each in new}
        for at, value in ((each.data, each.operands[1]) for each in old):
            if at[:2] not in kept and self._is_fixed(at.address, {}) and value.type:
                holes.setdefault(Location(*at[:2]), (value.type, at.tags.without_scopes()))
        if holes == before:
            raise Stuck(f"memory agrees after a round of {self._entry.loop.header.name}")
        return False


def _surely_overlap(one: Location, other: Location) -> bool:
    distance = one.address and other.address and one.address.distance_from(other.address)
    return isinstance(distance, int) and -(one.size or 0) < distance < (other.size or 0)
