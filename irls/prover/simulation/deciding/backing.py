"""Shows that the target's accesses and pure calls are defined, since the source makes them too."""

from collections.abc import Iterator, Mapping
from math import gcd

from irls.ir.effects import Access
from irls.prover.comparing.annotations import objection
from irls.prover.simulation.deciding.reasoner import Reasoner, similar_facts
from irls.prover.simulation.values.addresses import Location, origin_of
from irls.prover.simulation.values.facts import Facts, innermost
from irls.prover.simulation.values.graph import By, Kind, Node
from irls.prover.simulation.values.memory import inside, is_before
from irls.prover.simulation.values.origins import Storage
from irls.semantics.alias_tags import Tags

_MOST_CANDIDATES = 4


class Backing:
    def __init__(self, reasoner: Reasoner, has_noalias: bool) -> None:
        """`has_noalias` says that a new read, even of valid memory, could break a `noalias`."""
        self.reasoner, self._has_noalias = reasoner, has_noalias
        self._graph, self._addresses = reasoner.graph, reasoner.memories.addresses

    def meets(self, demand: Node, facts: Facts) -> bool:
        if demand in facts or facts.are_contradictory:
            return True
        if demand.kind is Kind.SINGLE:
            return facts.is_single(demand.operands[0])
        if demand.kind is Kind.WHEN:
            return self.meets(demand.operands[1], facts.assuming(demand.operands[:1]))
        if demand.kind is Kind.ACCESS:
            is_met = self._is_accessible(demand, facts)
        elif demand.kind is Kind.MADE:
            is_met = any(self._is_made_by(e, demand, facts) for e in similar_facts(demand, facts))
        else:
            return self.reasoner.holds(demand, facts)
        if is_met or not (guard := self._deciding_guard(demand, facts)):
            return is_met
        cases = self.reasoner.cases(guard, facts)
        return all(self.meets(demand, e) or self.is_ruled_out(guard, e) for e in cases)

    def is_ruled_out(self, guard: Node, facts: Facts) -> bool:
        return self.reasoner.is_impossible(facts, guard)

    def _deciding_guard(self, demand: Node, facts: Facts) -> Node | None:
        """The latest join on whose ways in the source has done something of the kind."""
        conditional = (each for each in facts.known if each.kind is Kind.WHEN)
        guards = (e.operands[0] for e in conditional if self._may_back(innermost(e), demand))
        return max((e for e in guards if facts.truth(e) is None), key=hash, default=None)

    def _may_back(self, known: Node, demand: Node) -> bool:
        if known.kind is not demand.kind or demand.kind is Kind.MADE:
            return known.kind is demand.kind
        old, new = (self._addresses.of(each.operands[0]) for each in (known, demand))
        roots = {*self._addresses.roots(old)} & {*self._addresses.roots(new)}
        return bool(roots) and (old.offset == new.offset or new.root.kind is Kind.SELECT)

    def _is_made_by(self, known: Node, demand: Node, facts: Facts) -> bool:
        if known.data[0] != demand.data[0] or objection(known.data[1], demand.data[1]):
            return False
        *pairs, heaps = zip(known.operands, demand.operands, strict=True)
        is_then = facts.resolved(heaps[0]) is facts.resolved(heaps[1])
        return is_then and all(self.reasoner.refines(*each, facts) for each in pairs)

    def _is_accessible(self, demand: Node, facts: Facts) -> bool:
        pointer, wanted = facts.resolved(demand.operands[0]), demand.data
        at, known = self._location(demand, facts), [*self._timely(demand, facts)]
        near = {
            e: place for e in known if inside(at, place := self._location(e, facts)) is not None
        }
        is_aligned = wanted.alignment <= self._alignment(at, facts)
        if is_aligned and self._is_allowed(demand, near, facts):
            twins = (each.operands[0] for each, place in near.items() if place == at)
            is_refined = any(self.reasoner.refines(each, pointer, facts) for each in twins)
            return is_refined or self.reasoner.holds(self._graph.defined(pointer), facts)
        others = [
            each
            for each in known
            if each not in near and each.data.size == wanted.size
            if each.data.access or not wanted.access
            if is_aligned or wanted.alignment <= each.data.alignment
            if self._addresses.may_overlap(at, self._location(each, facts))
        ]
        others.sort(key=lambda each: (each.by is not By.SOURCE, -each.number))
        return any(
            self.reasoner.refines(e.operands[0], pointer, facts) and self._allows(e, demand, facts)
            for e in others[:_MOST_CANDIDATES]
        )

    def _location(self, fact: Node, facts: Facts) -> Location:
        return Location(self._addresses.given(fact.operands[0], facts), fact.data.size)

    def _timely(self, demand: Node, facts: Facts) -> Iterator[Node]:
        """The accesses since which nothing can have been freed, or for a write, locked."""
        is_write = demand.data.access is Access.WRITE
        now, moment = (
            facts.resolved(demand.operands[2]),
            2 if is_write or demand.data.promises else 1,
        )
        for each in (each for each in facts.known if each.kind is Kind.ACCESS):
            is_enough = not is_write or each.data.access is Access.WRITE
            if is_enough and facts.resolved(each.operands[moment]) is now:
                yield each

    def _allows(self, known: Node, demand: Node, facts: Facts) -> bool:
        """Whether the source's access makes each promise that the target's does."""
        old, new = known.data, demand.data
        if not old.tags.imply(new.tags) or not new.promises <= old.promises:
            return False
        # A promise is about the value, which a store does not share with the accesses around it.
        if new.promises and old.access is Access.WRITE:
            return False
        if not new.tags.type or new.access is Access.WRITE:
            return True
        # A store may give memory another type, so an earlier load says nothing of a later one.
        then, now = known.operands[3], demand.operands[3]
        if old.access is Access.READ and is_before(now, then):
            return True
        return old.access is Access.READ and self.reasoner.contents.agree(
            then, now, facts, self._location(demand, facts)
        )

    def _is_allowed(self, demand: Node, near: Mapping[Node, Location], facts: Facts) -> bool:
        """`near` has the source's accesses that cover the place."""
        at, wanted = self._location(demand, facts), demand.data
        is_harmless = not (self._has_noalias and wanted.access)
        usable = [each for each in near if is_harmless or each.data.access]
        if wanted.tags != Tags() or wanted.promises:
            return any(near[each] == at and self._allows(each, demand, facts) for each in usable)
        if usable or wanted.access is Access.WRITE:
            return bool(usable) or self._is_tiled(at, demand, facts)
        assert at.address
        origin, (_, terms, offset) = origin_of(at.address.root), at.address
        if not origin or terms or not 0 <= offset <= origin.size - wanted.size:
            return False
        return is_harmless or origin.storage is not Storage.GLOBAL

    def _is_tiled(self, at: Location, demand: Node, facts: Facts) -> bool:
        """Whether several writes of the source cover a place between them."""
        assert at.address
        places = (self._location(each, facts) for each in self._timely(demand, facts))
        starts = ((e.address and e.address.distance_from(at.address), e.size or 0) for e in places)
        covered = 0
        for start, size in sorted(
            (start, size) for start, size in starts if isinstance(start, int)
        ):
            covered = max(covered, start + size) if start <= covered else covered
        return covered >= (at.size or 0)

    def _alignment(self, at: Location, facts: Facts) -> int:
        """What follows from the object, and from each access at a known distance."""
        assert at.address
        origin = origin_of(at.address.root)
        found = [at.address.alignment(origin.alignment if origin else 1)]
        for each in (each for each in facts.known if each.kind is Kind.ACCESS):
            other = self._addresses.given(each.operands[0], facts)
            if (distance := at.address.distance_from(other)) is not None:
                found.append(gcd(each.data.alignment, distance))
        return max(found)
