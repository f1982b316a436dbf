"""Remembers which claims have been decided, and from which facts.

The same claim comes up on many paths, and in each round of the search for an invariant.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from irls.prover.proof import OutOfTime
from irls.prover.simulation.values.facts import Facts
from irls.prover.simulation.values.graph import Node


class Ledger:
    def __init__(self) -> None:
        self.deadline = 0.0
        #: For each claim, the sets of facts that it was proved from, and those that were too few.
        self._proofs: dict[Hashable, list[frozenset[Node]]] = defaultdict(list)
        self._failures: dict[Hashable, list[frozenset[Node]]] = defaultdict(list)
        #: The facts that each proof in progress has used, innermost last.
        self._used: list[set[Node]] = [set()]

    @property
    def is_idle(self) -> bool:
        return len(self._used) == 1

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def use(self, facts: Iterable[Node]) -> None:
        """A proof must say so whenever it relies on a fact, other than through `decide`."""
        self._used[-1].update(facts)

    def resolved(self, node: Node, facts: Facts) -> Node:
        if (value := facts.resolved(node)) is not node:
            self.use(facts.known)
        return value

    def recalled(self, claim: Hashable, facts: Facts) -> frozenset[Node] | None:
        """The facts that an earlier proof needed, if there is one that applies."""
        return next((each for each in self._proofs.get(claim, ()) if each <= facts.known), None)

    def decide(self, claim: Hashable, facts: Facts, prove: Callable[[], bool]) -> bool:
        used = facts.known if facts.are_contradictory else self.recalled(claim, facts)
        if used is None:
            used = self._attempt(claim, facts, prove)
        self.use(used or ())
        return used is not None

    def _attempt(
        self, claim: Hashable, facts: Facts, prove: Callable[[], bool]
    ) -> frozenset[Node] | None:
        failures = self._failures[claim]
        if any(facts.known <= each for each in failures):
            return None
        self.check_time()
        # Until it is proved it counts as failed, so that no proof rests on itself.
        failures.append(facts.known)
        self._used.append(set())
        try:
            is_proved = prove()
        finally:
            used = self._used.pop()
            failures.remove(facts.known)
        if not is_proved:
            failures.append(facts.known)
            return None
        # A proof by cases has used facts that only follow from the ones given.
        self._proofs[claim].append(frozenset(used) if used <= facts.known else facts.known)
        return self._proofs[claim][-1]
