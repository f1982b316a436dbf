"""Explores the product of the two functions, path by path, and merges paths where they meet.

Each function runs on to its next stop. At an event both must be at the same one. At a branch the
state is split, and a branch of the other function that is thereby decided is taken too. So the two
need not have the same blocks. A loop of the target is explored one round at a time, under an
invariant. Both functions move in each round, so one runs for ever only if the other does.
"""

import heapq
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.analysis.loops import Loop
from irls.ir.function import Block
from irls.ir.instructions import Ret
from irls.prover.simulation.deciding.backing import Backing
from irls.prover.simulation.deciding.reasoner import Reasoner
from irls.prover.simulation.lockstep.alignment import (
    Anchor,
    anchor_in,
    counterpart,
    is_split,
    starts_with_loop,
)
from irls.prover.simulation.lockstep.branching import branch_source, branch_target, decided_way
from irls.prover.simulation.lockstep.entries import Entry, Lessons
from irls.prover.simulation.lockstep.goals import Goals
from irls.prover.simulation.lockstep.guesses import Effort
from irls.prover.simulation.lockstep.invariants import Invariant
from irls.prover.simulation.lockstep.matching import after_event, matches, outputs, start
from irls.prover.simulation.threads.joint import Joint, Stuck, Thread, merged
from irls.prover.simulation.threads.side import Side
from irls.prover.simulation.threads.stepping import finish_block
from irls.prover.simulation.threads.stops import (
    MOST_LAPS,
    Stop,
    condition_of,
    edges_of,
    go,
    stop_of,
)
from irls.prover.simulation.values.facts import Facts


class Tactic(NamedTuple):
    effort: Effort = Effort.EQUATIONS
    may_be_rotated: bool = True


class _Region(NamedTuple):
    """The ways out of one round of a loop."""

    exits: list[Joint]
    backs: list[Joint]


class Product:
    def __init__(self, source: Side, target: Side, reasoner: Reasoner, tactic: Tactic) -> None:
        self._source, self._target, self._reasoner, self._tactic = source, target, reasoner, tactic
        self._graph = reasoner.graph
        has_noalias = any("noalias" in each.attributes for each in target.function.parameters)
        self._backing = Backing(reasoner, has_noalias)
        self._goals = Goals(self._backing)
        self._anchors: list[Anchor] = []
        self._lessons: dict[tuple[Block, Block], Lessons] = {}
        #: The facts at each event, and at each return of more than poison.
        self.outcomes: list[Facts] = []
        self.has_rotation = False

    def prove(self) -> None:
        """Raises `Stuck` if it cannot."""
        self._explore([start(self._source, self._target)], None)
        self._goals.prove()

    # Regions

    def _explore(self, joints: Sequence[Joint], loop: Loop | None) -> _Region:
        """Follow states until the target returns, leaves `loop`, or comes back to its header."""
        region, waiting = _Region([], []), dict[tuple[int, ...], list[Joint]]()
        queue: list[tuple[int, ...]] = []

        def route(joint: Joint) -> None:
            self._advance(joint)
            if joint.facts.are_contradictory or stop_of(joint.source) is Stop.UNREACHABLE:
                return
            self._goals.settle(joint)
            if loop and joint.target.block not in loop:
                region.exits.append(joint)
            elif loop and joint.target.block is loop.header and joint.target.has_arrived:
                region.backs.append(joint)
            else:
                if joint.position not in waiting:
                    heapq.heappush(queue, joint.position)
                waiting.setdefault(joint.position, []).append(joint)

        for each in joints:
            route(each)
        while queue:
            self._reasoner.ledger.check_time()
            for each in self._step(self._merged(waiting.pop(heapq.heappop(queue)))):
                route(each)
        return region

    def _merged(self, arms: Sequence[Joint]) -> Joint:
        for each in arms:
            self._unify_memories(each)
        return merged(arms)

    def _unify_memories(self, joint: Joint) -> None:
        """Weaken the target's memory to the source's, so that later loads are one node again."""
        old, new = joint.source.memory, joint.target.memory
        if old.kind is new.kind and self._reasoner.contents.agree(old, new, joint.facts):
            joint.target.memory = old

    def _advance(self, joint: Joint) -> None:
        """Run both functions to their next stops. The source waits if the target enters a loop."""
        self._run(joint, joint.target)
        if not self._loop_at(joint.target):
            self._run(joint, joint.source)

    def _run(self, joint: Joint, thread: Thread) -> None:
        while not (thread.has_arrived and self._is_stop(thread)):
            self._enter(joint, thread)
            if stop_of(thread) is not Stop.BRANCH:
                return
            ways = [b for b, e in edges_of(thread).items() if joint.facts.truth(e) is not False]
            if len(ways) != 1:
                return
            joint.require(thread, condition_of(thread))
            go(joint, thread, ways[0])

    def _is_stop(self, thread: Thread) -> bool:
        is_anchor = thread.side.is_source and any(thread.block is e.block for e in self._anchors)
        return is_anchor or thread.block in thread.side.joins

    def _enter(self, joint: Joint, thread: Thread) -> None:
        if thread.side.is_source and thread.has_arrived:
            joint.idle = frozenset()
        finish_block(joint, thread)

    def _loop_at(self, thread: Thread) -> Loop | None:
        return thread.side.loops.headed_by(thread.block) if thread.has_arrived else None

    # Steps

    def _step(self, joint: Joint) -> Iterator[Joint]:
        source, target = joint.source, joint.target
        if loop := self._loop_at(target):
            yield from self._through_loop(joint, loop)
            return
        old, new = stop_of(source), stop_of(target)
        if new is Stop.JOIN:
            self._enter(joint, target)
            if old is Stop.JOIN and not self._is_at_head(joint):
                self._enter(joint, source)
            yield joint
        elif old is Stop.JOIN and not (new is Stop.BRANCH and self._should_wait(joint)):
            self._enter(joint, source)
            yield joint
        elif old is Stop.BRANCH:
            yield from branch_source(joint, self._reasoner)
        elif new is Stop.BRANCH:
            yield from branch_target(joint, self._goals)
        elif new is Stop.UNREACHABLE:
            joint.require(target, self._graph.false)
            self._goals.settle(joint)
        else:
            yield from self._event(joint)

    def _event(self, joint: Joint) -> Iterator[Joint]:
        try:
            found = matches(joint)
        except Stuck as stuck:
            self._goals.give_up(str(stuck), joint.facts)
            return
        self._goals.listed += (each for each in found if each.source is not each.target)
        self._goals.settle(joint)
        results = outputs(joint, joint.source) if isinstance(joint.source.op, Ret) else []
        self.outcomes.append(joint.facts.assuming(map(self._graph.defined, results)))
        yield from after_event(joint, [joint.source, joint.target], self._goals.settle)

    def _is_at_head(self, joint: Joint) -> bool:
        """Whether the source is where a round of the target may be about to start."""
        source, anchors = joint.source, self._anchors
        is_there = self._loop_at(source) or any(source.block is each.block for each in anchors)
        return bool(is_there) and not (anchors and _is_behind(joint, anchors[-1]))

    def _should_wait(self, joint: Joint) -> bool:
        return self._is_at_head(joint) and not self._tests_next(joint)

    def _tests_next(self, joint: Joint) -> bool:
        """Whether the source's next branch is on what the target is about to test."""
        ahead = joint.copy()
        self._enter(ahead, ahead.source)
        self._run(ahead, ahead.source)
        if stop_of(ahead.source) is not Stop.BRANCH:
            return stop_of(ahead.source) is Stop.JOIN
        ways = edges_of(ahead.source).values()
        if {*ways} != {*edges_of(joint.target).values()} and decided_way(joint, self._reasoner):
            return False
        taken = {decided_way(ahead.branched(each), self._reasoner, each) for each in ways}
        return None not in taken and len(taken) > 1

    # Loops

    def _through_loop(self, joint: Joint, loop: Loop) -> Iterator[Joint]:
        """Bring the source to its anchor, and yield the states that leave the loop."""
        source, anchors = joint.source, self._anchors
        if anchors and joint.idle and is_split(anchors[-1], loop, self._source, self._target):
            anchor = anchors[-1]
        elif old := counterpart(loop, source.block, self._source, self._target, anchors):
            anchor = anchor_in(old, loop, self._source, self._target, self._tactic.may_be_rotated)
            self.has_rotation |= anchor.block is not anchor.loop.header
        else:
            anchor = None
        if not anchor or not (source.has_arrived and source.block is anchor.block):
            yield from self._source_alone(joint, loop)
            return
        self._unify_memories(joint)
        lessons = self._lessons.setdefault((loop.header, anchor.block), Lessons())
        invariant = Invariant(
            Entry(joint, loop, anchor, lessons, self._backing, self._tactic.effort)
        )
        marks = len(self._goals.listed), len(self.outcomes)
        anchors.append(anchor)
        while True:
            del self._goals.listed[marks[0] :], self.outcomes[marks[1] :]
            head = invariant.head()
            head.idle |= {loop.header}
            self._enter(head, head.target)
            if not starts_with_loop(loop, self._target):
                self._enter(head, head.source)
            region = self._explore([head], loop)
            if invariant.survives(self._at_anchor(region.backs, loop, anchor)):
                break
        anchors.pop()
        yield from region.exits

    def _at_anchor(self, backs: Sequence[Joint], loop: Loop, anchor: Anchor) -> list[Joint]:
        """Let the source catch up, while the target waits at the header."""
        found, pending = [], [*backs]
        for joint in pending:
            source = joint.source
            is_there = source.has_arrived and source.block is anchor.block
            if is_there and loop.header not in joint.idle and not _is_behind(joint, anchor):
                found.append(joint)
            elif len(pending) > MOST_LAPS:
                raise Stuck(f"the source keeps up with the loop at {loop.header.name}")
            else:
                pending += self._source_alone(joint, loop)
        return found

    def _source_alone(self, joint: Joint, loop: Loop) -> Iterator[Joint]:
        """Take the source to the start of its next block."""
        self._enter(joint, joint.source)
        if (stop := stop_of(joint.source)) is Stop.BRANCH:
            yield from (
                e for e in branch_source(joint, self._reasoner) if not e.facts.are_contradictory
            )
        elif stop is Stop.EVENT:
            self._goals.give_up(f"the loop at {loop.header.name} has a counterpart", joint.facts)


def _is_behind(joint: Joint, anchor: Anchor) -> bool:
    return anchor.rounds > 1 and joint.laps < anchor.rounds
