"""The facts that are guessed to hold of a loop's slots, such as bounds on a counter."""

from collections.abc import Iterator, Sequence

from irls.ir.instructions import IntPredicate, Load
from irls.ir.values import Value
from irls.prover.simulation.lockstep.equations import Equations, Unavailable, Values
from irls.prover.simulation.lockstep.guesses import (
    Based,
    Bound,
    Effort,
    Held,
    Multiple,
    Readable,
    bounds,
    is_made_in,
    limits_of,
    multiples,
    sign,
)
from irls.prover.simulation.threads.joint import Joint, Thread
from irls.prover.simulation.threads.requirements import (
    access_fact,
    accessed_by,
)
from irls.prover.simulation.values.graph import By, Kind, Node

_Guess = Bound | Multiple | Based | Readable | Held


class LoopFacts:
    """Those that hold on entry, under the equations as they are."""

    def __init__(self, equations: Equations, head: Joint) -> None:
        self._equations, self._entry, self._head = equations, equations.entry, head
        reasoner = self._entry.backing.reasoner
        self._graph, self._memories = reasoner.graph, reasoner.memories
        self._guesses = [e for e in self._guessed_facts() if self._keeps(e, self._entry.joint)]

    def at_head(self) -> list[Node]:
        values = self._equations.at_head(self._head)
        return [self._fact(each, self._head, values) for each in self._guesses]

    def survive(self, backs: Sequence[Joint]) -> bool:
        """All are checked, so that one round is enough to drop those that fail."""
        return not [e for e in self._guesses if not all(self._keeps(e, back) for back in backs)]

    def _guessed_facts(self) -> Iterator[_Guess]:
        """A slot by itself stands for the guess that it has no `undef`."""
        free = [each for each in self._equations.slots if each not in self._equations.chosen]
        yield from free
        yield from (Based(each) for each in free if self._entry.base(each))
        for equation in self._equations.chosen.values():
            if (other := equation.other) and other.by is By.TARGET and isinstance(other.slot, Load):
                yield Readable(other.slot)
        counters = [
            e
            for e in self._equations.slots
            if e in free or (e.by is By.TARGET and self._equations.chosen[e].other)
        ]
        for held in counters if self._entry.effort else ():
            yield from multiples(held, [])
            if held in free:
                yield from sign(held, self._graph)
            if self._entry.effort is Effort.BOUNDS:
                limits = [*dict.fromkeys(limits_of(held, self._entry.loops, self._fixed))]
                entry = held.value(self._entry.joint)
                yield from dict.fromkeys(bounds(held, limits, entry if held in free else None))
                yield from multiples(held, [limit for limit, _ in limits])

    def _fixed(self, thread: Thread, operand: Value) -> Node | None:
        held = Held(thread.side.by, operand)
        if isinstance(operand, Load) and (place := thread.side.places.get(operand.address)):
            held = Held(thread.side.by, place.variable.overlapping(place.offset, 1)[0])
            value = held.thread(self._head).values.get(held.slot)
        else:
            try:
                value = self._equations.at_head(self._head).of(held)
            except Unavailable:
                return None
        return None if not value or is_made_in(self._entry.loop, value, {}) else value

    def _fact(self, guess: _Guess, joint: Joint, values: Values) -> Node:
        """State a guess on an edge, or at the head."""
        graph = self._graph
        if isinstance(guess, Held):
            return graph.fact(Kind.SINGLE, values.of(guess))
        if isinstance(guess, Based):
            is_kept = self._entry.roots(guess.held, joint) == self._entry.base(guess.held)
            return graph.true if is_kept else graph.false
        if isinstance(guess, Readable):
            pointer = values.of(Held(By.TARGET, guess.load.address))
            accessed = accessed_by(joint.target.side, guess.load)
            return access_fact(joint, joint.target, pointer, accessed)
        operations, number = self._memories.operations, values.of(guess.held)
        if isinstance(guess, Multiple):
            number = operations.binary("sub", guess.limit, number) if guess.limit else number
            rest = operations.binary("and", number, guess.factor - 1)
            holds = operations.compare(IntPredicate.EQ, rest, graph.integer(guess.held.type, 0))
        else:
            holds = operations.compare(guess.predicate, number, guess.limit)
        return holds if holds.signed is not None else graph.fact(Kind.UNLESS_POISON, holds)

    def _keeps(self, guess: _Guess, joint: Joint) -> bool:
        if guess not in self._entry.lessons.failed:
            fact = self._fact(guess, joint, self._equations.on_edge(joint))
            if fact is not self._graph.false and self._entry.backing.meets(fact, joint.facts):
                return True
        self._entry.lessons.failed.add(guess)
        return False
