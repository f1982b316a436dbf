"""Puts a claim to the solver, in ever larger queries."""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from irls.prover.proof import NotModelled, OutOfTime
from irls.prover.simulation.deciding.ledger import Ledger
from irls.prover.simulation.deciding.lowering import Lowering, is_satisfiable
from irls.prover.simulation.deciding.queries import REACHES, Query
from irls.prover.simulation.values.facts import Facts, is_freeze
from irls.prover.simulation.values.graph import By, Graph, Kind, Node
from irls.prover.smt.logic import Term, negated

#: The solver knows nothing of these but their type.
LEAVES = Kind.LOAD, Kind.CHOICE


class Claim(NamedTuple):
    formula: Callable[[Lowering], Term]
    #: The nodes that the query is built around.
    roots: Sequence[Node]
    #: The claim must hold whatever the target picks from the `undef` in this node.
    target: Node | None = None
    source: Node | None = None


class Solver:
    def __init__(
        self,
        graph: Graph,
        ledger: Ledger,
        lowering: Lowering,
        seconds_a_query: float,
        are_alike: Callable[[Node, Node, Facts], bool],
    ) -> None:
        """`are_alike` says whether one leaf is refined by another, and calls `note_twin` if so."""
        self._graph, self._ledger, self._lowering = graph, ledger, lowering
        self._seconds_a_query, self._are_alike = seconds_a_query, are_alike
        self._twins: dict[Node, dict[Node, Hashable]] = defaultdict(dict)
        #: The formulas are kept because Z3 reuses the id of one that nothing holds.
        self._answers: dict[frozenset[int], tuple[list[Term], bool | None]] = {}
        #: Whether some claim held for single values, and failed only because of `undef`.
        self.has_met_undef = False

    def note_twin(self, source: Node, target: Node, claim: Hashable) -> None:
        """The ledger has proved under that name that `target` refines `source`."""
        if source.kind is not Kind.UNDEF:
            self._twins[target].setdefault(source, claim)

    def proves(self, claim: Claim, facts: Facts) -> bool:
        def twin_of(target: Node) -> Node | None:
            twins = (
                self._twins.get(target, {})
                if target.by is not By.BOTH or target.kind in LEAVES
                else {}
            )
            return next(
                (e for e, name in twins.items() if self._ledger.recalled(name, facts) is not None),
                None,
            )

        for reach in REACHES:
            query = Query(claim.roots, facts, reach, twin_of)
            if self._pair_leaves(query, facts):
                query = Query(claim.roots, facts, reach, twin_of)
            query.close_freezes([*query.paired.values(), *filter(None, [claim.source])])
            is_refuted = self._is_refuted(claim, query)
            if is_refuted is None:
                return False
            if not is_refuted:
                return self._holds_with_undef(claim, query, facts)
        return False

    def _holds_with_undef(self, claim: Claim, query: Query, facts: Facts) -> bool:
        if not query.reads_each_once(claim.target, facts):
            self.has_met_undef = True
            return False
        ledger = self._ledger
        ledger.use(query.facts)
        for target, source in query.paired.items():
            ledger.use(ledger.recalled(self._twins[target][source], facts) or ())
        is_frozen = any(map(is_freeze, query.opened))
        if is_frozen or not query.reads_each_once(claim.target, Facts(self._graph)):
            ledger.use(facts.known)
        return True

    def _pair_leaves(self, query: Query, facts: Facts) -> bool:
        """Find loads and choices that are spelt differently in the two functions, but agree."""
        leaves = sorted(
            (e for e in query.nodes - query.opened.keys() if e.kind in LEAVES), key=hash
        )

        def has_twin(new: Node) -> bool:
            olds = (e for e in leaves if e.by & By.SOURCE and (e.by, new.by) != (By.BOTH, By.BOTH))
            alike = (e for e in olds if e is not new and (e.kind, e.type) == (new.kind, new.type))
            return any(self._are_alike(each, new, facts) for each in alike)

        return bool(
            [e for e in leaves if e.by & By.TARGET and e not in query.paired and has_twin(e)]
        )

    def _is_refuted(self, claim: Claim, query: Query) -> bool | None:
        """None if the solver cannot tell."""
        lowering = self._lowering
        try:
            formulas = [negated(claim.formula(lowering)), *map(lowering.truth, query.facts)]
            formulas += (lowering.refinement(old, new) for new, old in query.paired.items())
        except NotModelled:
            return None
        formulas += map(lowering.definition, query.opened)
        if (key := frozenset(each.get_id() for each in formulas)) not in self._answers:
            left = self._ledger.deadline - time.monotonic()
            seconds = min(left, self._seconds_a_query)
            answer = is_satisfiable(formulas, seconds) if left > 0 else None
            if answer is None and seconds == left:
                raise OutOfTime
            self._answers[key] = formulas, answer
        return self._answers[key][1]
