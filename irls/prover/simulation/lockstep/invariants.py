"""Finds what holds whenever the target is at the head of a loop, and the source at its anchor.

All guesses are assumed at first. Those that fail on entry, or after one round, are dropped until
the rest are inductive. So a bad guess costs time, and never makes a false proof.
"""

from collections.abc import Iterator, Sequence

from irls.analysis.loops import Loop
from irls.ir.instructions import CallBase, Store
from irls.prover.simulation.lockstep.entries import Entry
from irls.prover.simulation.lockstep.equations import Equations
from irls.prover.simulation.lockstep.guesses import (
    Held,
)
from irls.prover.simulation.lockstep.loop_facts import LoopFacts
from irls.prover.simulation.lockstep.loop_memory import LoopMemory
from irls.prover.simulation.threads.joint import Joint, Slot, Stuck, is_available
from irls.prover.simulation.threads.side import Side
from irls.prover.simulation.values.facts import Clock


class Invariant:
    def __init__(self, entry: Entry) -> None:
        self._entry, self._lessons = entry, entry.lessons
        for thread, loop in entry.loops:
            thread.values = {k: v for k, v in thread.values.items() if is_available(k, thread)}
            written = {*_written_in(loop, thread.side)}
            self._lessons.changing |= {
                Held(thread.side.by, e) for e in written & thread.values.keys()
            }
        self._equations, self._memory = Equations(entry), LoopMemory(entry)

    def head(self) -> Joint:
        """The state at the head, under the guesses that hold on entry and have not failed yet."""
        entry, lessons, equations = self._entry.joint, self._lessons, self._equations
        listed = (Held(e.side.by, slot) for e in (entry.source, entry.target) for slot in e.values)
        equations.slots = [each for each in listed if each in lessons.changing]
        equations.settle(entry)
        head = self._head = entry.copy()
        variable, moments = self._entry.variable, enumerate(entry.clock)
        head.clock = Clock(*(variable(n) if n in lessons.ticks else each for n, each in moments))
        head.laps = 0
        self._memory.set_at_head(head)
        values = equations.at_head(head)
        for held in equations.slots:
            thread = held.thread(head)
            thread.values[held.slot] = thread.side.marked(values.of(held))
        for thread in (head.source, head.target):
            thread.recompute([*thread.values])
        self._facts = LoopFacts(equations, head)
        head.assume(*self._facts.at_head())
        return head.copy()

    def survives(self, backs: Sequence[Joint]) -> bool:
        """Check the states that come back to the head. If a guess fails there, it is dropped."""
        news = [self._learn(back) | self._memory.learn(self._head, back) for back in backs]
        news += map(self._equations.settle, backs)
        if any(news) or not self._facts.survive(backs):
            return False
        return all(self._memory.survives(self._head, back) for back in backs)

    def _learn(self, back: Joint) -> bool:
        """Note what else a round changes. Return whether there is anything."""
        head, lessons = self._head, self._lessons
        before = len(lessons.changing), len(lessons.ticks)
        for old, new in ((head.source, back.source), (head.target, back.target)):
            for slot, value in old.values.items():
                if slot not in new.values:
                    raise Stuck(f"what {slot} is after a round")
                if new.values[slot] is not value and not old.side.is_repeatable(slot):
                    lessons.changing.add(Held(old.side.by, slot))
        lessons.ticks |= {n for n, each in enumerate(head.clock) if back.clock[n] is not each}
        return before != (len(lessons.changing), len(lessons.ticks))


def _written_in(loop: Loop, side: Side) -> Iterator[Slot]:
    """The slots that a round is likely to change. Others are noticed when they do."""
    for op in (each for block in loop.blocks for each in block.instructions):
        is_write = isinstance(op, Store | CallBase)
        for place in filter(None, map(side.places.get, op.operands if is_write else ())):
            yield from place.variable.cells
        if not side.is_repeatable(op):
            yield op
