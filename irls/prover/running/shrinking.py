"""Makes a counterexample easier to read."""

import time
from collections.abc import Callable

from irls.execute.values.shapes import IntegerShape
from irls.prover.running.world import Aim, Decision, Plan

_MOST_VALUES = 40


def shrunk(plan: Plan, differs: Callable[[Plan], Plan | None], deadline: float) -> Plan:
    """Try smaller numbers. `differs` gives the plan of the world if the two sides differ in it."""
    for key in list(plan.decisions)[:_MOST_VALUES]:
        while (decision := plan.decisions.get(key)) and time.monotonic() < deadline:
            plans = (
                plan._replace(decisions={**plan.decisions, key: decision._replace(value=each)})
                for each in _simpler(decision)
            )
            if (better := next(filter(None, map(differs, plans)), None)) is None:
                break
            plan = better
    return plan


def _simpler(decision: Decision) -> list[int | Aim]:
    shape, value = decision
    if isinstance(value, Aim):
        return [value._replace(offset=0)] if value.offset else []
    if not (shape is None or type(shape) is IntegerShape):
        return []
    return [*sorted({e for e in (0, 1, value % 256, value // 2, value * 7 // 8) if e < value})]
