"""Decides whether a node of the target refines one of the source, or whether a fact holds.

It compares shapes first, and so comes to the solver with the smallest parts that differ.
"""

from collections.abc import Iterable, Sequence

from irls.ir.types import PTR
from irls.prover.simulation.deciding.contents import Contents
from irls.prover.simulation.deciding.ledger import Ledger
from irls.prover.simulation.deciding.lowering import Lowering
from irls.prover.simulation.deciding.solver import Claim, Solver
from irls.prover.simulation.values.addresses import Location
from irls.prover.simulation.values.facts import Facts
from irls.prover.simulation.values.graph import By, Kind, Node
from irls.prover.simulation.values.memory import Memories
from irls.prover.simulation.values.operations import Template, is_commutative
from irls.prover.smt.logic import FALSE

_WITHOUT_PROVENANCE = Kind.CONSTANT, Kind.UNDEF
_MOVING = frozenset([Kind.SELECT, Kind.APPLY, Kind.CHOICE])
_MOST_CANDIDATES = 4


class Reasoner:
    def __init__(self, memories: Memories, lowering: Lowering, seconds_a_query: float) -> None:
        self.memories, self.graph, self.ledger = memories, memories.graph, Ledger()
        self.solver = Solver(self.graph, self.ledger, lowering, seconds_a_query, self._are_alike)
        self.contents = Contents(self)
        #: The choices of the source, each with the target's that it has been taken to agree with.
        self.partners: dict[Node, Node] = {}

    def cases(self, condition: Node, facts: Facts) -> list[Facts]:
        self.ledger.use({self.graph.defined(condition)} & facts.known)
        return facts.cases(condition)

    # Values

    def refines(self, source: Node, target: Node, facts: Facts) -> bool:
        if source is target or source.is_poison:
            return True
        if source.type != target.type:
            return False
        if not source.type:
            return self.contents.agree(source, target, facts)
        claim = source, target
        if is_proved := self.ledger.decide(claim, facts, lambda: self._refines(*claim, facts)):
            self.solver.note_twin(source, target, claim)
        return is_proved

    def _refines(self, source: Node, target: Node, facts: Facts) -> bool:
        old, new = (self.ledger.resolved(each, facts) for each in (source, target))
        if old is not source or new is not target:
            return self.refines(old, new, facts)
        if source.kind is Kind.UNDEF and source.data is None:
            defined = self.graph.fact(Kind.DEFINED, target)
            return self.solver.proves(Claim(lambda e: e.truth(defined), [target], target), facts)
        if source.type == PTR and not self._may_be_one_pointer(source, target, facts):
            return False
        claim = Claim(lambda e: e.refinement(source, target), [source, target], target, source)
        if self._by_shape(source, target, facts) or self.solver.proves(claim, facts):
            return True
        for each in (source, target):
            if each.kind is Kind.SELECT and facts.is_branched_on(condition := each.operands[0]):
                return all(self.refines(source, target, e) for e in self.cases(condition, facts))
        return False

    def _may_be_one_pointer(self, source: Node, target: Node, facts: Facts) -> bool:
        """A pointer keeps its provenance, which rules out most pairs without a query."""
        addresses = self.memories.addresses
        one, other = (addresses.given(each, facts) for each in (source, target))
        if one.root is other.root:
            return addresses.may_overlap(Location(one, 1), Location(other, 1))

        def may_refine(old: Node, new: Node) -> bool:
            if old is new or old.kind in _WITHOUT_PROVENANCE or {old.kind, new.kind} & _MOVING:
                return True
            return old.kind is new.kind and self._are_alike(old, new, facts)

        return any(may_refine(a, b) for a in addresses.roots(one) for b in addresses.roots(other))

    def _are_alike(self, source: Node, target: Node, facts: Facts) -> bool:
        claim = source, target, "by shape"
        if is_proved := self.ledger.decide(
            claim, facts, lambda: self._by_shape(source, target, facts)
        ):
            self.solver.note_twin(source, target, claim)
        return is_proved

    def _by_shape(self, source: Node, target: Node, facts: Facts) -> bool:
        """Whether both are one operation, whose operands refine."""
        old, new, kind = source.operands, target.operands, source.kind
        if kind is Kind.ANNOTATED and target.kind is not kind:
            return self.refines(old[0], target, facts)
        if kind is not target.kind or len(old) != len(new):
            return False
        if kind is Kind.SELECT and old[0] is new[0] and facts.is_branched_on(old[0]):
            arms = zip(old[1:], new[1:], self.cases(old[0], facts), strict=True)
            return all(self.refines(*each) for each in arms)
        if kind is Kind.LOAD:
            return self.contents.load_alike(source, target, facts)
        if not _is_weaker(source, target):
            return False
        # The test of a `switch` hides poison, and so does not get better with its operand.
        if kind is Kind.AMONG and not self.holds(self.graph.defined(old[0]), facts):
            return False
        template = source.data[0] if kind is Kind.CHOICE else source.data
        if isinstance(template, Template) and is_commutative(template):
            new = max(new, new[::-1], key=lambda each: _likeness(old, each))
        pairs = [(a, b) for a, b in zip(old, new, strict=True) if a is not b]
        if any(Kind.CONSTANT is a.kind is b.kind for a, b in pairs):
            return False
        if not all(self.refines(*each, facts) for each in pairs):
            return False
        return kind is not Kind.CHOICE or self.partners.setdefault(source, target) is target

    # Facts

    def holds(self, fact: Node, facts: Facts) -> bool:
        """`fact` is a condition, or is `DEFINED`, `UNLESS_POISON` or `SAFE`."""
        if fact in facts:
            self.ledger.use([fact])
            return True
        return self.ledger.decide(fact, facts, lambda: self._holds(fact, facts))

    def _holds(self, fact: Node, facts: Facts) -> bool:
        claim = Claim(lambda each: each.truth(fact), [fact], fact)
        if fact.kind is Kind.DEFINED and facts.is_single(fact.operands[0]):
            self.ledger.use(facts.known)
            return self.solver.proves(claim._replace(target=None), facts)
        if fact.kind in (Kind.DEFINED, Kind.SAFE):
            if any(self._implies(each, fact, facts) for each in similar_facts(fact, facts)):
                return True
            if fact.kind is Kind.DEFINED:
                return self._is_defined_by_parts(fact.operands[0], facts)
        elif (truth := facts.truth(fact)) is not None:
            self.ledger.use(facts.known)
            return truth or self.is_impossible(facts)
        return self.solver.proves(claim, facts)

    def _implies(self, known: Node, fact: Node, facts: Facts) -> bool:
        self.ledger.use([known])
        pairs = zip(known.operands, fact.operands, strict=True)
        return known.data == fact.data and all(self.refines(*each, facts) for each in pairs)

    def _is_defined_by_parts(self, value: Node, facts: Facts) -> bool:
        defined = self.graph.defined
        if value.kind is Kind.SELECT and self.holds(defined(value.operands[0]), facts):
            arms = zip(value.operands[1:], self.cases(value.operands[0], facts), strict=True)
            return all(self.holds(defined(arm), each) for arm, each in arms)
        parts = [*map(defined, value.operands)]
        is_computed = value.kind in (Kind.APPLY, Kind.OFFSET, Kind.ANNOTATED)
        if not is_computed or not all(self.holds(each, facts) for each in parts):
            return False
        return self.holds(defined(value), facts.assuming(parts))

    def is_impossible(self, facts: Facts, *suspects: Node) -> bool:
        """Whether no run has these facts. The contradiction is looked for around `suspects`."""
        roots = suspects or [each for each in facts.known if each.kind is not Kind.WHEN]
        claim = Claim(lambda _: FALSE, roots)
        return self.ledger.decide(
            (None, *suspects), facts, lambda: self.solver.proves(claim, facts)
        )


def similar_facts(fact: Node, facts: Facts) -> Iterable[Node]:
    """The latest facts of its kind and type. The target's own values are of no help."""

    def is_similar(other: Node) -> bool:
        if other.kind is not fact.kind or len(other.operands) != len(fact.operands):
            return False
        subject = other.operands[0]
        is_apart = subject.by is By.SOURCE or fact.kind is not Kind.DEFINED
        return is_apart and subject.type == fact.operands[0].type

    return sorted(filter(is_similar, facts.known), key=hash, reverse=True)[:_MOST_CANDIDATES]


def _is_weaker(source: Node, target: Node) -> bool:
    """Whether the target has the source's operation, but for flags or annotations that it drops."""
    old, new = source.data, target.data
    match source.kind:
        case Kind.APPLY:
            return bool(old.implies(new))
        case Kind.OFFSET:
            return bool(old[0] == new[0] and new[1] <= old[1])
        case Kind.ANNOTATED:
            return bool(new <= old)
        case Kind.CHOICE:  # One choice cannot agree with those of several rounds.
            return old[0] == new[0] and (not new[2] or bool(old[2] and old[2].header in new[2]))
    return source.kind in (Kind.SELECT, Kind.NOT, Kind.AMONG) and old == new


def _likeness(old: Sequence[Node], new: Sequence[Node]) -> int:
    pairs = zip(old, new, strict=True)
    return sum(4 * (a is b) + (a.kind is b.kind) + (a.data == b.data) for a, b in pairs)
