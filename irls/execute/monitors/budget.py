"""Limits the time that monitors take to a small share of the run.

An access takes many times longer while it is monitored. A short run is monitored in full. In a long
one, the places that need a monitor take turns, and each has a first turn at once. A run with a
watcher is slow anyway, and has no limit.
"""

import math
from typing import Any

#: A unit of work is about a microsecond. This many can be spent before any has been earned.
_SAVINGS = 30_000
#: The program earns one unit with this many steps.
_STEPS_PER_UNIT = 400
#: The units that a place may spend in one turn, once the savings are gone.
_TURN = 200


class Budget:
    def __init__(self, namespace: dict[str, Any], is_unlimited: bool) -> None:
        self.namespace, self.is_unlimited = namespace, is_unlimited
        #: The value of the countdown `steps` at which all work so far will have been earned.
        self.earned_at: int = namespace["steps"] + _SAVINGS * _STEPS_PER_UNIT


class Account:
    """The share of one place in the program. After `most` units in all, it gets no more turns."""

    def __init__(self, budget: Budget, most: float = math.inf) -> None:
        self._budget, self._left, self._most = budget, _TURN, most
        self._name = f"due{len(budget.namespace)}"
        budget.namespace[self._name] = math.inf
        #: Code for the condition that it is this place's turn.
        self.is_due = f"steps <= {self._name}"

    @property
    def is_due_now(self) -> bool:
        namespace = self._budget.namespace
        return bool(namespace["steps"] <= namespace[self._name])

    def spend(self, units: int) -> bool:
        """Return whether the turn goes on."""
        budget = self._budget
        if budget.is_unlimited:
            return True
        steps = budget.namespace["steps"]
        earned_at = min(budget.earned_at, steps + _SAVINGS * _STEPS_PER_UNIT)
        budget.earned_at = earned_at = earned_at - units * _STEPS_PER_UNIT
        self._most -= units
        if self._most < 0:
            budget.namespace[self._name] = -math.inf
        elif earned_at < steps:
            self._left -= units
            if self._left <= 0:
                self._left, budget.namespace[self._name] = _TURN, earned_at
                return False
        return True
