"""What is left to show once the exploration is over.

It is put off, since each guess that fails makes the goals of a whole loop moot.
"""

from typing import NamedTuple

from irls.ir.instructions import Instruction
from irls.prover.simulation.deciding.backing import Backing
from irls.prover.simulation.lockstep.foresight import is_foreseen
from irls.prover.simulation.lockstep.matching import Match
from irls.prover.simulation.threads.joint import Joint, Stuck
from irls.prover.simulation.values.facts import Facts
from irls.prover.simulation.values.graph import Node


class Demand(NamedTuple):
    """A fact that the target needs, with the state in which it first does."""

    fact: Node
    at: Instruction | None
    joint: Joint


class Goals:
    def __init__(self, backing: Backing) -> None:
        self._backing, self.reasoner = backing, backing.reasoner
        self.listed: list[Match | Demand] = []

    def settle(self, joint: Joint) -> None:
        """Turn the target's demands into goals. From here on they may be assumed."""
        demands, joint.demands = [e for e in joint.demands if e[0] not in joint.facts], ()
        if demands:
            snapshot = joint.copy()
            self.listed += (Demand(fact, at, snapshot) for fact, at in demands)
            joint.assume(*(fact for fact, _ in demands))

    def prove(self) -> None:
        """Raises `Stuck` if it cannot."""
        for goal in self.listed:
            if isinstance(goal, Match):
                if not self.reasoner.refines(goal.source, goal.target, goal.facts):
                    self.give_up(goal.subject, goal.facts)
            elif not self._is_met(goal):
                where = goal.at.description if goal.at else "the entry"
                self.give_up(f"{where} is defined", goal.joint.facts)

    def _is_met(self, demand: Demand) -> bool:
        fact, _, joint = demand
        return self._backing.meets(fact, joint.facts) or is_foreseen(
            fact, joint.copy(), self._backing
        )

    def give_up(self, subject: str, facts: Facts) -> None:
        """Unless no run comes here."""
        if not self.reasoner.is_impossible(facts):
            raise Stuck(subject)
