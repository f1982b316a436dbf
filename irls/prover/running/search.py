"""Tries one input after another, preferring mutations of those that have reached something rare."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator, Set
from functools import cache, partial
from random import Random

from irls.execute.faults import Fault
from irls.ir.function import Function
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.types import PTR
from irls.prover.comparing.globals import named_by
from irls.prover.comparing.interfaces import why_incomparable
from irls.prover.pairs import Subject
from irls.prover.proof import Limits, Proof
from irls.prover.running.audit import Auditor
from irls.prover.running.callees import ALLOCATORS
from irls.prover.running.coverage import Covered, Feature
from irls.prover.running.drawing import Vocabulary, any_style
from irls.prover.running.mutation import Parent, lengthened, mutated
from irls.prover.running.report import refutation
from irls.prover.running.shrinking import shrunk
from irls.prover.running.trial import Trial, try_world
from irls.prover.running.variables import Directory
from irls.prover.running.world import Plan, Universe, World

_STEPS, _STEPS_PER_ROUND = 4000, 150
#: A long run that takes a loop further than before is tried again with the next of these.
_ROUNDS = {24: 140, 140: 1100}
#: The rounds that a loop with a fixed count may get, and the steps for a target that does not end.
_ALLOWANCE, _RUNAWAY = 1200, 100_000
#: The share of all work that the search for such runs may take.
_LONG_SHARE = 0.3
#: The steps that setting up a run is worth, and making up a value.
_OVERHEAD, _STEPS_PER_VALUE = 250, 25
#: Roughly, with the audit of a difference.
_STEPS_PER_SECOND = 300_000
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
        try:
            return self._search().run(deadline)
        except (Fault, UnsizedError):
            return 0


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
        #: For each feature, the quickest input that has it, and how many runs had it.
        self._best: dict[Feature, Parent] = {}
        self._seen = Counter[Feature]()
        self._features: list[Feature] = []
        self._agreed = set[int]()
        self._dismissed = Counter[str]()
        #: For long runs and for others, in steps.
        self._work = Counter[bool]()
        #: How often an outcome in a loop has been tried with some number of rounds.
        self._tries = Counter[tuple[Hashable, int]]()
        #: The outcomes that the source has had in a whole run.
        self._completed = set[Hashable]()
        self._latest = Trial(False)

    def run(self, deadline: float) -> Proof | int:
        self._deadline, agreed, idle, plans = deadline, self._agreed, 0, self._plans()
        while time.monotonic() < self._deadline and idle < _PATIENCE:
            plan = next(plans)
            world, steps = (
                World(self._universe, plan),
                _STEPS + _STEPS_PER_ROUND * plan.most_rounds,
            )
            self._target.forget()
            self._universe.deadline = self._deadline
            trial = try_world(self._source, self._target, world, steps)
            idle = 0 if self._learn(world, trial) else idle + 1
            if trial.difference or trial.is_endless:
                if proof := self._examine(world, trial, steps):
                    return proof
            elif trial.counts:
                agreed.add(hash((world.last_call, *(e.value for e in world.decisions.values()))))
            if not world.decisions and (trial.is_whole or idle > 6):
                break
        return len(agreed)

    def _plans(self) -> Iterator[Plan]:
        """Each is run before the next is asked for."""
        random = self._random
        while True:
            is_long = self._work[True] < _LONG_SHARE * (self._work.total() - 30 * _OVERHEAD)
            parent = self._parent(is_long) if self._features and random.random() < 0.9 else None
            if parent and (not is_long or (parent.world.style.rounds and random.random() < 0.3)):
                yield (plan := mutated(parent, random))
            elif is_long:
                yield from self._ever_longer(parent, random.getrandbits(32))
                continue
            else:
                yield (plan := Plan({}, any_style(random), random.getrandbits(32)))
            # A loop with a fixed count may have run out of steps, or off the end of its object.
            looping = {each for each, count in self._source.counts.items() if count > 50}
            is_stuck = self._work.total() > 4 * _STEPS and not looping <= self._completed
            if is_stuck and self._is_due(looping, _ALLOWANCE, 5 * _STEPS):
                yield plan._replace(allowance=_ALLOWANCE)

    def _ever_longer(self, parent: Parent | None, seed: int) -> Iterator[Plan]:
        rounds = min(_ROUNDS)
        yield lengthened(parent, rounds, seed)
        while (more := _ROUNDS.get(rounds)) and self._latest.counts:
            steps = self._source.steps_taken * more // rounds
            looping = {e for e, count in self._target.counts.items() if count > rounds // 5 + 2}
            if not self._is_due(looping, more, steps):
                return
            yield lengthened(parent, rounds := more, seed)

    def _is_due(self, looping: Set[Hashable], rounds: int, steps: int) -> bool:
        """Whether to spend `steps` on more rounds for these outcomes."""
        if not looping or time.monotonic() + steps / _STEPS_PER_SECOND > self._deadline:
            return False
        tries = min(self._tries[each, rounds] for each in looping)
        if self._random.random() * tries ** (4 if rounds == _ALLOWANCE else 2) > 1:
            return False
        self._tries.update((each, rounds) for each in looping)
        return True

    def _parent(self, is_long: bool) -> Parent | None:
        """The input with the rarest of a few features. For a long run, it should have a loop."""
        features = self._random.choices(self._features, k=6)
        if is_long:
            features = [e for e in features if self._best[e].world.style.rounds <= min(_ROUNDS)]
            features = sorted(features, key=lambda each: -min(each.bucket, 3))[:2]
        else:
            features = [e for e in features if not self._best[e].world.style.rounds][:3]
        return self._best[min(features, key=self._seen.__getitem__)] if features else None

    def _learn(self, world: World, trial: Trial) -> bool:
        """Keep the input for each feature that it is the best for. Return whether any is new."""
        source, target, known = self._source, self._target, len(self._best)
        steps = source.steps_taken + _STEPS_PER_VALUE * (
            len(world.decisions) + 2 * source.outside.count
        )
        self._latest = trial
        self._completed.update(source.counts if trial.is_whole else ())
        self._work[world.plan.most_rounds > 0] += steps + _OVERHEAD
        features = [*source.features(trial.is_whole), *target.features(trial.is_whole)]
        self._seen.update(features)
        parent = None
        for each in features:
            best = self._best.get(each)
            # Now and then an equal one takes over, so that the other values drift.
            if not best or steps < best.steps * (1.3 if self._random.random() < 0.02 else 0.7):
                compared = () if parent else (*source.compared, *target.compared)
                parent = parent or Parent(
                    world, compared, source.texts + target.texts, steps, trial.is_whole
                )
                self._features += [] if best else [each]
                self._best[each] = parent
        return len(self._best) > known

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
