"""Decides whether a target's node refines a source's, or a fact holds: by shape, or by the solver."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from irls.ir.types import PTR
from irls.prover.proof import NotModelled, OutOfTime
from irls.prover.simulation.addresses import Location
from irls.prover.simulation.facts import Facts, is_freeze
from irls.prover.simulation.graph import By, Kind, Node
from irls.prover.simulation.lowering import Lowering, is_satisfiable
from irls.prover.simulation.memory import Memories, inside
from irls.prover.simulation.operations import is_commutative
from irls.prover.simulation.queries import REACHES, Query, Reach
from irls.prover.smt.logic import TRUE, Term, negated

_MOST_SPLITS = 100
_OPAQUE = Kind.LOAD, Kind.CHOICE
_WITHOUT_PROVENANCE = Kind.CONSTANT, Kind.UNDEF
_MOVING = {Kind.SELECT, Kind.APPLY, Kind.CHOICE}
_Claim = tuple[object, ...]


class Reasoner:
    def __init__(self, memories: Memories, lowering: Lowering, seconds_a_query: float) -> None:
        self.memories, self.graph = memories, memories.graph
        self._lowering, self._seconds_a_query, self.deadline = lowering, seconds_a_query, 0.0
        #: For each claim, the sets of facts that it was proved from, and those that were too few.
        self._proofs: dict[_Claim, list[frozenset[Node]]] = defaultdict(list)
        self._failures: dict[_Claim, list[frozenset[Node]]] = defaultdict(list)
        #: The facts that the proofs in progress have used, innermost last.
        self._used: list[set[Node]] = [set()]
        self._refined: dict[Node, list[Node]] = defaultdict(list)
        self._answers: dict[frozenset[int], tuple[list[Term], bool | None]] = {}
        #: The choices of the source, each with the target's that it has been taken to agree with.
        self.partners: dict[Node, Node] = {}
        #: Whether some claim held for single values, and failed only because of `undef`.
        self.has_met_undef = False
        self._splits = 0

    def _decide(self, claim: _Claim, facts: Facts, prove: Callable[[], bool]) -> bool:
        if facts.are_contradictory:
            self._used[-1].add(self.graph.false)
            return True
        if (used := self._recalled(claim, facts)) is not None:
            self._used[-1] |= used
            return True
        if any(facts.known <= each for each in self._failures[claim]):
            return False
        if time.monotonic() > self.deadline:
            raise OutOfTime
        # Until it is proved it counts as failed, so that no proof rests on itself.
        self._failures[claim].append(facts.known)
        if len(self._used) == 1:
            self._splits = 0
        self._used.append(set())
        try:
            is_proved = prove()
        finally:
            needed = self._used.pop()
            self._failures[claim].remove(facts.known)
        if not is_proved:
            self._failures[claim].append(facts.known)
        else:
            # A proof by cases has used the facts of each case, which follow from the ones given.
            self._proofs[claim].append(frozenset(needed) if needed <= facts.known else facts.known)
            self._used[-1] |= self._proofs[claim][-1]
        return is_proved

    def _recalled(self, claim: _Claim, facts: Facts) -> frozenset[Node] | None:
        return next((each for each in self._proofs.get(claim, ()) if each <= facts.known), None)

    def _resolved(self, node: Node, facts: Facts) -> Node:
        if (value := facts.resolved(node)) is not node:
            self._used[-1] |= facts.known
        return value

    def cases(self, condition: Node, facts: Facts) -> list[Facts]:
        """The facts if the condition is true, and if it is false."""
        self._used[-1] |= {self.graph.defined(condition)} & facts.known
        return [facts.assuming([each]) for each in (condition, self.graph.negated(condition))]

    # Values

    def refines(self, source: Node, target: Node, facts: Facts) -> bool:
        if source is target or source.is_poison:
            return True
        if source.type != target.type:
            return False
        if not source.type:
            return self.has_memory(source, target, facts)
        is_proved = self._decide(
            (source, target), facts, lambda: self._refines(source, target, facts)
        )
        if is_proved and source not in self._refined[target]:
            self._refined[target].append(source)
        return is_proved

    def _refines(self, source: Node, target: Node, facts: Facts) -> bool:
        old, new = self._resolved(source, facts), self._resolved(target, facts)
        if old is not source or new is not target:
            return self.refines(old, new, facts)
        if source.kind is Kind.UNDEF and source.data is None:
            return self._solve([target], target, facts, lambda: self._is_not_poison(target))
        if source.type == PTR and not self._may_be_one_pointer(source, target, facts):
            return False
        if self._by_shape(source, target, facts):
            return True
        if self._solve(
            [source, target],
            target,
            facts,
            lambda: self._lowering.refinement(source, target),
            source,
        ):
            return True
        for each in (source, target):
            if each.kind is Kind.SELECT and facts.is_branched_on(each.operands[0]):
                return all(
                    self.refines(source, target, e) for e in self.cases(each.operands[0], facts)
                )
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
            return old.kind is new.kind and self._leaves_alike(old, new, facts)

        return any(may_refine(a, b) for a in addresses.roots(one) for b in addresses.roots(other))

    def _leaves_alike(self, source: Node, target: Node, facts: Facts) -> bool:
        claim = source, target, "by shape"
        if not self._decide(claim, facts, lambda: self._by_shape(source, target, facts)):
            return False
        if source not in self._refined[target]:
            self._refined[target].append(source)
            self._proofs[source, target] += self._proofs[claim]
        return True

    def _is_not_poison(self, value: Node) -> Term:
        return self._lowering.truth(self.graph.fact(Kind.DEFINED, value))

    def _by_shape(self, source: Node, target: Node, facts: Facts) -> bool:
        """Whether both are one operation, whose operands refine."""
        old, new, kind = source.operands, target.operands, source.kind
        if kind is Kind.ANNOTATED and target.kind is not kind:
            return self.refines(old[0], target, facts)
        if kind is not target.kind or len(old) != len(new) or not old:
            return False
        if kind is Kind.SELECT and old[0] is new[0] and facts.is_branched_on(old[0]):
            arms = zip(old[1:], new[1:], self.cases(old[0], facts), strict=True)
            return all(self.refines(*each) for each in arms)
        if kind is Kind.LOAD:
            return self._loads_alike(source, target, facts)
        if not _is_weaker(source, target):
            return False
        template = source.data[0] if kind is Kind.CHOICE else source.data
        if hasattr(template, "opcode") and is_commutative(template) and _is_crossed(old, new):
            new = new[::-1]
        # Operands that the solver could hardly equate are left to a query on the whole.
        if any(
            a is not b and Kind.CONSTANT is a.kind is b.kind for a, b in zip(old, new, strict=True)
        ):
            return False
        if not all(self.refines(a, b, facts) for a, b in zip(old, new, strict=True)):
            return False
        return kind is not Kind.CHOICE or self.partners.setdefault(source, target) is target

    # Facts

    def holds(self, fact: Node, facts: Facts) -> bool:
        """`fact` is a condition, or is `DEFINED`, `UNLESS_POISON` or `SAFE`."""
        if fact in facts:
            self._used[-1].add(fact)
            return True
        return self._decide((fact,), facts, lambda: self._holds(fact, facts))

    def _holds(self, fact: Node, facts: Facts) -> bool:
        subject = fact.operands[0] if fact.operands else fact
        if fact.kind is Kind.DEFINED or (fact.kind is Kind.SAFE):
            if fact.kind is Kind.DEFINED and facts.is_single(subject):
                self._used[-1] |= facts.known
                return self._solve([fact], None, facts, lambda: self._lowering.truth(fact))
            if any(self._is_implied_by(each, fact, facts) for each in self.alike(fact, facts)):
                return True
            if fact.kind is Kind.DEFINED:
                return self._is_defined_by_parts(subject, facts)
        elif (truth := facts.truth(fact)) is not None:
            self._used[-1] |= facts.known
            return truth or self.is_impossible(facts)
        return self._solve([fact], fact, facts, lambda: self._lowering.truth(fact))

    def _is_defined_by_parts(self, value: Node, facts: Facts) -> bool:
        defined = self.graph.defined
        if value.kind is Kind.SELECT and self.holds(defined(value.operands[0]), facts):
            arms = zip(value.operands[1:], self.cases(value.operands[0], facts), strict=True)
            return all(self.holds(defined(arm), each) for arm, each in arms)
        if value.kind in (Kind.APPLY, Kind.OFFSET, Kind.ANNOTATED):
            parts = [*map(defined, value.operands)]
            if all(self.holds(each, facts) for each in parts):
                return self.holds(defined(value), facts.assuming(parts))
        return False

    def _is_implied_by(self, known: Node, fact: Node, facts: Facts) -> bool:
        self._used[-1].add(known)
        pairs = zip(known.operands, fact.operands, strict=True)
        return known.data == fact.data and all(self.refines(*each, facts) for each in pairs)

    @staticmethod
    def alike(fact: Node, facts: Facts, most: int = 4) -> list[Node]:
        """The latest facts of that kind and type, about what the target does not compute."""
        type_ = fact.operands[0].type
        found = [
            each
            for each in facts.known
            if each.kind is fact.kind and each.operands[0].type == type_
            if len(each.operands) == len(fact.operands)
            if any(e.by is By.SOURCE for e in each.operands) or fact.kind is not Kind.DEFINED
        ]
        return sorted(found, key=lambda each: -each.number)[:most]

    def is_impossible(self, facts: Facts, *suspects: Node) -> bool:
        """Whether no run has these facts. The contradiction is looked for around `suspects`."""
        roots = suspects or [e for e in facts.known if e.kind is not Kind.WHEN]
        return self._decide(
            (None, *suspects), facts, lambda: self._solve(roots, None, facts, lambda: negated(TRUE))
        )

    # The solver

    def _solve(
        self,
        roots: Sequence[Node],
        target: Node | None,
        facts: Facts,
        claim: Callable[[], Term],
        source: Node | None = None,
    ) -> bool:
        """`target` is what must hold for every pick of `undef`, if there may be any."""
        has_paired = False
        for reach in REACHES:
            query = self._query(roots, facts, reach)
            if not has_paired and self._pair_leaves(query, facts):
                query, has_paired = self._query(roots, facts, reach), True
            query.close_freezes([*query.paired.values(), *filter(None, [source])])
            try:
                is_refuted = self._is_satisfiable(query, negated(claim()))
            except NotModelled:
                return False
            if is_refuted is None:
                return False
            if not is_refuted:
                if not query.reads_each_once(target, facts):
                    self.has_met_undef = True
                    return False
                self._note_use(query, target, facts)
                return True
        return False

    def _note_use(self, query: Query, target: Node | None, facts: Facts) -> None:
        self._used[-1].update(query.facts)
        for new, old in query.paired.items():
            self._used[-1] |= self._recalled((old, new), facts) or frozenset()
        if any(map(is_freeze, query.opened)) or not query.reads_each_once(
            target, Facts(self.graph)
        ):
            self._used[-1].update(e for e in facts.known if e.kind in (Kind.DEFINED, Kind.SINGLE))

    def _query(self, roots: Sequence[Node], facts: Facts, reach: Reach) -> Query:
        def twin_of(target: Node) -> Node | None:
            known = (e for e in self._refined.get(target, ()) if e.kind is not Kind.UNDEF)
            usable = (e for e in known if target.by is not By.BOTH or target.kind in _OPAQUE)
            return next((e for e in usable if self._recalled((e, target), facts) is not None), None)

        return Query(roots, facts, reach, twin_of)

    def _pair_leaves(self, query: Query, facts: Facts) -> bool:
        """Find loads and choices that are spelt differently in the two functions, but agree."""
        leaves = [e for e in query.nodes if e.kind in _OPAQUE and e not in query.opened]
        is_found = False
        for new in (e for e in leaves if e.by & By.TARGET and e not in query.paired):
            for old in leaves:
                is_apart = old.by & By.SOURCE and (old.by, new.by) != (By.BOTH, By.BOTH)
                if old is not new and is_apart and (old.kind, old.type) == (new.kind, new.type):
                    if self._leaves_alike(old, new, facts):
                        is_found = True
                        break
        return is_found

    def _is_satisfiable(self, query: Query, goal: Term) -> bool | None:
        lowering = self._lowering
        formulas = [
            goal,
            *map(lowering.definition, query.opened),
            *map(lowering.truth, query.facts),
        ]
        formulas += (lowering.refinement(source, target) for target, source in query.paired.items())
        if (key := frozenset(each.get_id() for each in formulas)) not in self._answers:
            left = self.deadline - time.monotonic()
            answer = (
                is_satisfiable(formulas, min(left, self._seconds_a_query)) if left > 0 else None
            )
            if answer is None and left < self._seconds_a_query:
                raise OutOfTime
            self._answers[key] = formulas, answer
        return self._answers[key][1]

    # Memory

    def _loads_alike(self, source: Node, target: Node, facts: Facts) -> bool:
        (old, one), (new, other) = source.operands, target.operands
        assert source.type
        at = Location(
            self.memories.addresses.of(one), self.memories.operations.layout.store_size(source.type)
        )
        return self._is_one_address(one, other, facts) and self.has_memory(old, new, facts, at)

    def _is_one_address(self, one: Node, other: Node, facts: Facts) -> bool:
        """Both are addresses that are accessed, so they have no `undef`."""
        if one is other:
            return True
        addresses = self.memories.addresses
        a, b = addresses.of(one), addresses.of(other)
        if a.distance_from(b) is not None or not addresses.may_overlap(
            Location(a, 1), Location(b, 1)
        ):
            return False
        facts = facts.assuming(self.graph.fact(Kind.SINGLE, each) for each in (one, other))
        return self.refines(one, other, facts)

    def has_memory(
        self, source: Node, target: Node, facts: Facts, at: Location | None = None
    ) -> bool:
        """Whether the target's memory refines the source's: everywhere, or only `at` one place."""
        if source is target:
            return True
        return self._decide(
            (source, target, at), facts, lambda: self._has_memory(source, target, facts, at)
        )

    def _has_memory(self, source: Node, target: Node, facts: Facts, at: Location | None) -> bool:
        old, new = self._resolved(source, facts), self._resolved(target, facts)
        if at:
            old, new = (self.memories.last_write(each, [at])[0] for each in (old, new))
        if old is not source or new is not target:
            return self.has_memory(old, new, facts, at)
        if Kind.STORE is source.kind is target.kind and self._stores_alike(source, target, facts):
            is_covered = at and inside(at, source.data) is not None
            if is_covered or self.has_memory(source.operands[0], target.operands[0], facts, at):
                return True
        stores, bases = zip(*map(_recent_stores, (source, target)), strict=True)
        bases = tuple(self._resolved(each, facts) for each in bases)
        joins = [each for each in bases if each.kind is Kind.SELECT]
        if bases[0] is not bases[1] and joins:
            self._splits += 1
            if self._splits > _MOST_SPLITS:
                return False
            guard = max(joins, key=hash).operands[0]
            flat = self._flattened
            return all(
                self.has_memory(flat(source, e), flat(target, e), e, at)
                for e in self.cases(guard, facts)
            )
        old, new = self._flattened(source, facts), self._flattened(target, facts)
        if old is not source or new is not target:
            return self.has_memory(old, new, facts, at)
        return bases[0] is bases[1] and not at and self._end_alike(source, target, stores, facts)

    def _flattened(self, memory: Node, facts: Facts) -> Node:
        """Make the recent stores again, on the way into the join that is known to be taken."""
        stores, base = _recent_stores(memory)
        if (taken := self._resolved(base, facts)) is base:
            return memory
        for each in reversed(stores):
            taken = self.memories.store(taken, each.data, each.operands[1])
        return self._flattened(taken, facts)

    def _stores_alike(self, source: Node, target: Node, facts: Facts) -> bool:
        old, new, pointer = source.data, target.data, self.memories.addresses.pointer
        if old.size != new.size or not self._is_one_address(
            pointer(old.address), pointer(new.address), facts
        ):
            return False
        return self._has_bytes(source.operands[1], target.operands[1], facts)

    def _has_bytes(self, source: Node, target: Node, facts: Facts) -> bool:
        assert source.type
        converted = self.memories.operations.reinterpreted(target, 0, source.type)
        return bool(converted and self.refines(source, converted, facts))

    def _end_alike(
        self, source: Node, target: Node, stores: Sequence[list[Node]], facts: Facts
    ) -> bool:
        """Compare two runs of stores on one memory, in which some are dead or in another order."""
        shared = {*stores[0]} & {*stores[1]}
        for store in (each for listed in stores for each in listed if each not in shared):
            at = store.data
            old, new = (self.memories.last_write(each, [at])[0] for each in (source, target))
            if old.kind is Kind.STORE and old.data[:2] == at[:2]:
                value = old.operands[1]
                assert value.type
                if new.kind is Kind.STORE and new.data[:2] == at[:2]:
                    is_alike = self._has_bytes(value, new.operands[1], facts)
                else:  # The source stores what was there. Loading it can only add poison.
                    is_alike = self.refines(
                        value, self.memories.load(target, at, value.type), facts
                    )
            else:
                is_alike = self.has_memory(old, new, facts, at)
            if not is_alike:
                return False
        return True


def _recent_stores(memory: Node) -> tuple[list[Node], Node]:
    """The stores since the last call, loop or join, newest first, and the memory before them."""
    stores = []
    while memory.kind is Kind.STORE:
        stores.append(memory)
        memory = memory.operands[0]
    return stores, memory


def _is_weaker(source: Node, target: Node) -> bool:
    """Whether the target's operation is the source's, but for flags or annotations that it drops."""
    old, new = source.data, target.data
    match source.kind:
        case Kind.APPLY:
            return bool(old.implies(new))
        case Kind.OFFSET:
            return bool(old[0] == new[0] and new[1] <= old[1])
        case Kind.ANNOTATED:
            return bool(new <= old)
        case Kind.CHOICE:
            return bool(old[0] == new[0])
    return source.kind in (Kind.SELECT, Kind.NOT, Kind.AMONG) and old == new


def _is_crossed(old: Sequence[Node], new: Sequence[Node]) -> bool:
    """Whether the operands of a commutative operation look more alike the other way round."""

    def likeness(pairs: Iterator[tuple[Node, Node]]) -> int:
        return sum(4 * (a is b) + (a.kind is b.kind) + (a.data == b.data) for a, b in pairs)

    return likeness(zip(old, new[::-1], strict=True)) > likeness(zip(old, new, strict=True))
