"""Shows that the target's accesses and pure calls are defined, because the source makes them too."""

from collections.abc import Iterator

from irls.ir.effects import Access
from irls.prover.comparing.annotations import objection
from irls.prover.simulation.addresses import Location, origin_of
from irls.prover.simulation.facts import Accessed, Facts
from irls.prover.simulation.graph import By, Kind, Node
from irls.prover.simulation.memory import inside
from irls.prover.simulation.origins import Storage
from irls.prover.simulation.reasoner import Reasoner
from irls.semantics.alias_tags import Tags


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
            is_met = any(
                self._is_made_by(e, demand, facts) for e in self.reasoner.alike(demand, facts)
            )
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
        found = []
        for fact in facts.known:
            inner = fact
            while inner.kind is Kind.WHEN:
                inner = inner.operands[1]
            is_alike = inner.kind is demand.kind
            if inner is not fact and is_alike and facts.truth(fact.operands[0]) is None:
                if demand.kind is Kind.MADE or self._may_be_one(inner, demand):
                    found.append(fact.operands[0])
        return max(found, key=hash, default=None)

    def _may_be_one(self, known: Node, demand: Node) -> bool:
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
        at = Location(self._addresses.of(pointer), wanted.size)
        known = [*self._timely(demand, facts)]
        near = [each for each in known if inside(at, self._location(each)) is not None]
        if self._is_valid(at, wanted, near):
            if any(
                self.reasoner.refines(e.operands[0], pointer, facts)
                for e in near
                if self._location(e) == at
            ):
                return True
            return self.reasoner.holds(self._graph.defined(pointer), facts)
        others = (e for e in known if e not in near and e.data.size == wanted.size)
        others = (
            e
            for e in others
            if _allows(e.data, wanted) and self._addresses.may_overlap(at, self._location(e))
        )
        ranked = sorted(others, key=lambda each: (each.by is not By.SOURCE, -each.number))
        return any(
            self._is_aligned(at, wanted, each.data.alignment)
            and self.reasoner.refines(each.operands[0], pointer, facts)
            for each in ranked[:4]
        )

    def _location(self, fact: Node) -> Location:
        return Location(self._addresses.of(fact.operands[0]), fact.data.size)

    def _timely(self, demand: Node, facts: Facts) -> Iterator[Node]:
        """The accesses since which nothing can have been freed, or for a write, locked."""
        is_write = demand.data.access is Access.WRITE
        now = facts.resolved(demand.operands[2])
        for each in facts.known:
            if each.kind is Kind.ACCESS and (not is_write or each.data.access is Access.WRITE):
                if (
                    facts.resolved(each.operands[2 if is_write or demand.data.promises else 1])
                    is now
                ):
                    yield each

    def _is_valid(self, at: Location, wanted: Accessed, near: list[Node]) -> bool:
        assert at.address
        alignment = 1
        for each in near:
            distance = inside(at, self._location(each)) or 0
            alignment = max(alignment, min(each.data.alignment, distance & -distance or 1 << 32))
        if not self._is_aligned(at, wanted, alignment):
            return False
        for each in near:
            if self._location(each) == at and _allows(each.data, wanted):
                if each.data.access or not (self._has_noalias and wanted.access):
                    return True
        if wanted.tags != Tags() or wanted.promises or wanted.access is Access.WRITE:
            return False
        is_harmless = not (self._has_noalias and wanted.access)
        if any(is_harmless or each.data.access for each in near):
            return True
        origin = origin_of(at.address.root)
        if (
            not origin
            or at.address.terms
            or not 0 <= at.address.offset <= origin.size - wanted.size
        ):
            return False
        return is_harmless or origin.storage is not Storage.GLOBAL

    @staticmethod
    def _is_aligned(at: Location, wanted: Accessed, known: int) -> bool:
        assert at.address
        origin = origin_of(at.address.root)
        return wanted.alignment <= max(
            known, at.address.alignment(origin.alignment if origin else 1)
        )


def _allows(known: Accessed, wanted: Accessed) -> bool:
    return known.tags.imply(wanted.tags) and wanted.promises <= known.promises
