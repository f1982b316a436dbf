"""Picks the next input, preferring mutations of those that have reached something rare."""

import time
from collections import Counter
from collections.abc import Hashable, Iterator, Set
from random import Random

from irls.prover.running.coverage import Covered, Feature
from irls.prover.running.drawing import any_style
from irls.prover.running.mutation import Parent, lengthened, mutated
from irls.prover.running.trial import Trial
from irls.prover.running.world import Plan, World

_STEPS, _STEPS_PER_ROUND = 4000, 150
#: A long run that takes a loop further than before is tried again with the next of these.
_ROUNDS = {24: 140, 140: 1100}
#: The rounds that a loop with a fixed count may get.
_ALLOWANCE = 1200
#: The share of all work that long runs may take.
_LONG_SHARE = 0.3
#: The steps that setting up a run is worth, making up a value, and an unknown call.
_OVERHEAD, _STEPS_PER_VALUE, _STEPS_PER_CALL = 250, 25, 50
#: Roughly, with the audit of a difference.
_STEPS_PER_SECOND = 300_000


def steps_for(plan: Plan) -> int:
    return _STEPS + _STEPS_PER_ROUND * plan.most_rounds


class Planner:
    def __init__(self, source: Covered, target: Covered, random: Random) -> None:
        self._source, self._target, self._random = source, target, random
        self._deadline = 0.0
        #: For each feature, the quickest input that has it, and how many runs had it.
        self._best: dict[Feature, Parent] = {}
        self._seen = Counter[Feature]()
        self._features: list[Feature] = []
        #: For long runs and for others, in steps.
        self._work = Counter[bool]()
        #: How often an outcome in a loop has been tried with some number of rounds.
        self._tries = Counter[tuple[Hashable, int]]()
        #: The outcomes that the source has had in a whole run.
        self._completed = set[Hashable]()
        self._latest = Trial(False)

    def plans(self, deadline: float) -> Iterator[Plan]:
        """Each must be run, and learnt from, before the next is asked for."""
        random, self._deadline = self._random, deadline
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

    def learn(self, world: World, trial: Trial) -> bool:
        """Keep the input for each feature that it is the best for. Return whether any is new."""
        source, target, known = self._source, self._target, len(self._best)
        steps = source.steps_taken + _STEPS_PER_VALUE * len(world.decisions)
        steps += _STEPS_PER_CALL * source.outside.count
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
