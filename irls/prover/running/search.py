"""Tries one input after another, until a difference passes its audit or the time is up."""

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial
from random import Random

from irls.execute.faults import Fault
from irls.execute.written_call import read_constant
from irls.ir.constants import Float, Integer
from irls.ir.function import Function
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.types import PTR
from irls.prover.comparing.globals import named_by
from irls.prover.comparing.interfaces import why_incomparable
from irls.prover.pairs import Subject
from irls.prover.promises.pointers import keeps_to_captures
from irls.prover.proof import Limits, Proof
from irls.prover.running.audit import Auditor
from irls.prover.running.callees import ALLOCATORS
from irls.prover.running.coverage import Covered
from irls.prover.running.drawing import Vocabulary
from irls.prover.running.planner import Planner, steps_for
from irls.prover.running.report import refutation
from irls.prover.running.shrinking import shrunk
from irls.prover.running.trial import Trial, try_world
from irls.prover.running.variables import Directory
from irls.prover.running.world import Decision, Plan, Universe, World, key_of

#: The steps for a target that seems not to end.
_RUNAWAY = 100_000
#: The search ends after this many runs in a row that reach nothing new.
_PATIENCE = 4000
_MOST_CALLEES = 30
#: The time for shrinking a counterexample, and how far an audit may run past the deadline.
_SHRINKING_SECONDS, _AUDIT_SECONDS = 0.15, 1


def compare_runs(source: Subject, target: Subject, limits: Limits, deadline: float) -> Proof | int:
    """Return a refutation, or else the number of inputs on which the two functions agreed.

    No input holds undef or poison. The inputs are the same each time, as far as the search gets.
    """
    return Runs(source, target).until(deadline)


class Runs:
    """Like `compare_runs`, but each call of `until` goes on where the last one stopped."""

    def __init__(self, source: Subject, target: Subject) -> None:
        self._subjects, self._search = (source, target), cache(partial(_Search, source, target))

    def until(self, deadline: float) -> Proof | int:
        source, target = self._subjects
        if why_incomparable(source, target) or source.module.layout.bits(PTR) < 32:
            return 0
        # A run does not show whether an address has leaked.
        if not all(keeps_to_captures(each, source.module) for each in source.function.parameters):
            return 0
        try:
            return self._search().run(deadline)
        except (Fault, UnsizedError):
            return 0

    def replayable(self, proof: Proof, deadline: float) -> Proof:
        """Swap a counterexample that cannot be run for one that can, if the search finds one.

        The numbers among its arguments are tried first, since the solver finds what runs do not.
        """
        if not proof.counterexample or proof.counterexample.is_replayed:
            return proof
        with suppress(Fault, UnsizedError):
            self._search().suggest(proof.counterexample.arguments.values())
        found = self.until(deadline)
        return found if isinstance(found, Proof) else proof


class _Search:
    def __init__(self, source: Subject, target: Subject) -> None:
        self._subjects, self._deadline, self._random = (source, target), 0.0, Random(0)
        reached = [list(_reached(*each)) for each in self._subjects]
        room = max(
            (e.attributes.integer("dereferenceable") or 0 for e in source.function.parameters),
            default=0,
        )
        self._directory = Directory(source.module, target.module)
        self._source, self._target = (Covered(each, self._directory) for each in self._subjects)
        vocabulary = Vocabulary([*reached[0], *reached[1]])
        self._universe = Universe(vocabulary, room + 512, self._source.shapes)
        self._may_fail = len({*map(_allocations, reached)}) == 1
        self._auditor: Auditor | None = None
        self._planner = Planner(self._source, self._target, self._random)
        self._suggested: dict[Hashable, Decision] = {}
        self._agreed = set[int]()
        self._dismissed = Counter[str]()

    def suggest(self, arguments: Iterable[str]) -> None:
        source = self._source
        for index, text in enumerate(arguments):
            constant = read_constant(text, source.module)
            if isinstance(constant, Integer | Float):
                shape = source.shapes.scalar(constant.type)
                bits = shape.encode(source.globals.value(constant, None))
                self._suggested[key_of((index, 0), shape)] = Decision(shape, bits)

    def run(self, deadline: float) -> Proof | int:
        self._deadline, agreed, idle, plans = (
            deadline,
            self._agreed,
            0,
            self._planner.plans(deadline),
        )
        while time.monotonic() < self._deadline and idle < _PATIENCE:
            plan = next(plans)
            if self._suggested and self._random.random() < 0.5:
                plan = plan._replace(decisions={**plan.decisions, **self._suggested})
            world, steps = (World(self._universe, plan), steps_for(plan))
            self._target.forget()
            self._universe.deadline = self._deadline
            trial = try_world(self._source, self._target, world, steps)
            idle = 0 if self._planner.learn(world, trial) else idle + 1
            if trial.difference or trial.is_endless:
                if proof := self._examine(world, trial, steps):
                    return proof
            elif trial.counts:
                agreed.add(hash((world.last_call, *(e.value for e in world.decisions.values()))))
            if not world.decisions and (trial.is_whole or idle > 6):
                break
        return len(agreed)

    def _examine(self, world: World, trial: Trial, steps: int) -> Proof | None:
        description = trial.difference.description if trial.difference else ""
        kind = "".join(each for each in description if not each.isdigit())
        # An audit is slow, and one that has failed is apt to fail again.
        if self._random.random() * self._dismissed[kind] ** 2 > 4:
            return None
        if self._auditor is None:
            self._auditor = Auditor(*self._subjects, self._source, self._universe)
        self._universe.deadline = self._deadline + _AUDIT_SECONDS
        auditor, plan = self._auditor, world.plan
        if trial.last_call is not None:
            plan = plan._replace(last_call=trial.last_call)

        for each, limit in self._candidates(plan, trial, steps):
            if finding := auditor.confirm(each, limit, self._may_fail):
                return refutation(finding)
        self._dismissed[kind] += 1
        return None

    def _candidates(self, plan: Plan, trial: Trial, steps: int) -> Iterator[tuple[Plan, int]]:
        """What to audit, each with its limit on steps."""
        if trial.difference and not self._dismissed:
            until = min(self._deadline, time.monotonic() + _SHRINKING_SECONDS)
            yield shrunk(plan, partial(self._differs, steps), until), steps
        yield plan, steps
        # A loop that misses its end may yet run off its object.
        if trial.is_endless and steps < _RUNAWAY and self._differs(_RUNAWAY, plan):
            yield plan, _RUNAWAY

    def _differs(self, steps: int, plan: Plan) -> Plan | None:
        world = World(self._universe, plan)
        found = try_world(self._source, self._target, world, steps).difference
        return world.plan if found else None


def _reached(function: Function, module: Module) -> Iterator[tuple[Function, Module]]:
    """The function and the nearest of the definitions that it names."""
    found = [function]
    for each in found:
        yield each, module
        for named in map(module.function, named_by(each)):
            if named and named.is_definition and named not in found and len(found) < _MOST_CALLEES:
                found.append(named)


def _allocations(functions: list[tuple[Function, Module]]) -> int:
    calls = (op for function, _ in functions for op in function.calls)
    return sum((op.callee_name or "@")[1:] in ALLOCATORS for op in calls)
