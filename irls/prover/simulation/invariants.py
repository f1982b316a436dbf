"""Finds what holds whenever the target is at the head of a loop, and the source at its anchor.

All guesses are assumed at first. Those that fail on entry, or after one round, are dropped until
the rest are inductive. The invariant says: there are values for the *free* slots such that each
other slot is related to its `Equation`. The source's slot must be refined by the equation's value,
and the target's must refine it.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from irls.analysis.loops import Loop
from irls.ir.instructions import CallBase, Instruction, IntPredicate, Load, Store
from irls.ir.types import PTR, Type
from irls.ir.values import Value
from irls.prover.simulation.accesses import with_known_tags
from irls.prover.simulation.addresses import Address, Location, origin_of
from irls.prover.simulation.alignment import Anchor
from irls.prover.simulation.backing import Backing
from irls.prover.simulation.facts import Clock
from irls.prover.simulation.graph import By, Kind, Node
from irls.prover.simulation.guesses import (
    Based,
    Bound,
    Effort,
    Equation,
    Held,
    Multiple,
    Readable,
    bounds,
    early_values,
    equations,
    is_made_in,
    limits_of,
    multiples,
    sign,
)
from irls.prover.simulation.joint import Joint, Slot, Stuck, Thread, is_available
from irls.prover.simulation.memory import Clobber, clobber_of, inside, writes_between
from irls.prover.simulation.operations import literal
from irls.prover.simulation.requirements import (
    access_fact,
    accessed_by,
)
from irls.prover.simulation.side import Side
from irls.semantics.alias_tags import Tags


@dataclass
class Lessons:
    """What earlier rounds have shown about a loop. It is kept for the next entry into it."""

    changing: set[Held] = field(default_factory=set)
    failed: set[object] = field(default_factory=set)
    #: None if the loop has no stores and no events.
    clobber: Clobber | None = None
    #: Which parts of the `Clock` change.
    ticks: set[int] = field(default_factory=set)
    #: Where the target's memory is out of date, because it keeps the value in a register.
    holes: dict[Location, tuple[Type, Tags]] = field(default_factory=dict)


_Guess = Bound | Multiple | Based | Readable | Held


class _Unavailable(Exception):
    """An equation cannot be evaluated here, or depends on itself."""


class _Values:
    """Evaluates slots by their equations, on an edge or at the head."""

    def __init__(self, invariant: "Invariant", joint: Joint, free: Callable[[Held], Node]) -> None:
        self._invariant, self._joint, self._free = invariant, joint, free
        self._open: set[Held] = set()

    def of(self, held: Held) -> Node:
        invariant = self._invariant
        if held in self._open:
            raise _Unavailable
        self._open.add(held)
        try:
            if held in invariant.slots:
                equation = invariant.chosen.get(held)
                return self.by_equation(held, equation) if equation else self._free(held)
            return self._evaluated(held)
        finally:
            self._open.remove(held)

    def by_equation(self, held: Held, equation: Equation) -> Node:
        entry, operations = self._invariant.entry, self._joint.source.side.operations
        if not equation.other:
            return held.thread(entry).values[held.slot]
        value = self.of(equation.other)
        if equation.is_shifted:
            own, other = (each.thread(entry).values[each.slot] for each in (held, equation.other))
            shift = own if other.signed == 0 else operations.binary("sub", own, other)
            if shift.signed is None and self._invariant.effort is not Effort.BOUNDS:
                raise _Unavailable
            return operations.binary("add", value, shift)
        return operations.cast(equation.cast, value, held.type) if equation.cast else value

    def _evaluated(self, held: Held) -> Node:
        thread, op = held.thread(self._invariant.entry), held.slot
        side = thread.side
        assert isinstance(op, Value)
        if not op.is_local:
            return thread.value(op)
        if side.is_repeatable(op):
            assert isinstance(op, Instruction)
            how = side.computing(op)
            assert how
            return side.computed(op, [self.of(Held(held.by, op.operands[n])) for n in how.inputs])
        if op in thread.values:
            return thread.values[op]
        if isinstance(op, Load) and op.address not in side.places:
            return self.read(op, held.by)
        raise _Unavailable

    def read(self, op: Load, by: By) -> Node:
        """Load early from the source's memory, with the tags of an access that is known of."""
        memories, type_ = self._joint.source.side.memories, literal(op.type, op.types)
        at = memories.location(self.of(Held(by, op.address)), type_, Tags())
        known = with_known_tags(at, self._joint)
        is_own = accessed_by(Held(by, op).thread(self._joint).side, op).tags.imply(known.tags)
        return memories.load(self._joint.source.memory, known if is_own else at, type_)


class Invariant:
    def __init__(
        self,
        entry: Joint,
        loop: Loop,
        anchor: Anchor,
        lessons: Lessons,
        backing: Backing,
        effort: Effort,
    ) -> None:
        self.entry, self._loop, self._lessons = entry, loop, lessons
        self._backing, self._reasoner, self.effort = backing, backing.reasoner, effort
        self._graph, self._memories = self._reasoner.graph, self._reasoner.memories
        self._loops = (entry.source, anchor.loop), (entry.target, loop)
        for thread, own in self._loops:
            thread.values = {k: v for k, v in thread.values.items() if is_available(k, thread)}
            written = {*_written_in(own, thread.side)}
            lessons.changing |= {Held(thread.side.by, e) for e in thread.values if e in written}
        self._early = [each for thread, own in self._loops for each in early_values(thread, own)]
        self.slots: list[Held] = []
        self.chosen: dict[Held, Equation] = {}
        self._facts: list[_Guess] = []
        self._head = entry

    def head(self) -> Joint:
        """The state at the head, under the guesses that hold on entry and have not failed yet."""
        entry, lessons = self.entry, self._lessons
        listed = (Held(e.side.by, slot) for e in (entry.source, entry.target) for slot in e.values)
        self.slots = [each for each in listed if each in lessons.changing]
        self._settle(entry)
        head = self._head = entry.copy()
        moments = (
            self._variable(n) if n in lessons.ticks else e for n, e in enumerate(entry.clock)
        )
        head.clock, head.laps = Clock(*moments), 0
        self._set_memories(head)
        values = _Values(self, head, self._variable)
        for held in self.slots:
            held.thread(head).values[held.slot] = held.thread(head).side.marked(values.of(held))
        for thread in (head.source, head.target):
            thread.recompute([*thread.values])
        self._facts = [e for e in self._guessed_facts() if self._keeps(e, entry)]
        head.assume(*(self._fact(each, head, self._variable) for each in self._facts))
        return head.copy()

    def _variable(self, name: Held | int) -> Node:
        value = name.thread(self.entry).values[name.slot] if isinstance(name, Held) else None
        base = self._base(name) if isinstance(name, Held) else []
        type_ = value.type if value else None
        return self._graph.node(Kind.VARIABLE, type_, *base, data=(name, self._loop.header))

    def _base(self, held: Held) -> list[Node]:
        """The object that a pointer is guessed to stay in, if there is one."""
        if held.type != PTR or Based(held) in self._lessons.failed:
            return []
        roots = self._roots(held, self.entry)
        return [*roots] if len(roots) == 1 and origin_of(*roots) else []

    def _roots(self, held: Held, joint: Joint) -> set[Node]:
        addresses = self._memories.addresses
        return {*addresses.roots(addresses.of(held.thread(joint).values[held.slot]))}

    def _set_memories(self, head: Joint) -> None:
        if (clobber := self._lessons.clobber) is None:
            return
        entry, holes = self.entry, self._lessons.holes
        if not self._reasoner.contents.agree(entry.source.memory, entry.target.memory, entry.facts):
            holes |= {at: (type_, Tags()) for at, (type_, _) in holes.items()}
        if not self._has_memory(self.entry):
            raise Stuck(f"memory agrees on entry to {self._loop.header.name}")
        memory = self._graph.node(
            Kind.LOOP, None, self.entry.source.memory, data=(clobber, self._loop.header)
        )
        head.source.memory, head.target.memory = memory, self._with_holes(memory, head, "head")

    def _with_holes(self, memory: Node, joint: Joint, name: str) -> Node:
        for at, (type_, tags) in self._lessons.holes.items():
            unknown = self._graph.node(Kind.VARIABLE, type_, data=((name, at), self._loop.header))
            memory = self._memories.store(memory, at._replace(tags=tags), unknown)
        return memory

    def _has_memory(self, joint: Joint) -> bool:
        old, new = (self._with_holes(e.memory, joint, "edge") for e in (joint.source, joint.target))
        return self._reasoner.contents.agree(old, new, joint.facts)

    # Equations

    def _settle(self, joint: Joint) -> bool:
        """Give each slot its first equation that holds on an edge. Return whether any changed."""
        before, self.chosen = self.chosen, {}
        values = _Values(self, joint, lambda held: held.thread(joint).values[held.slot])
        for held in self.slots:
            self._choose(held, equations(held, self.slots, self.effort), values, joint)
        # A slot that has no counterpart may be what the other function computes in each round.
        related = {*self.chosen, *(each.other for each in self.chosen.values())}
        for held in (each for each in reversed(self.slots) if each not in related):
            early = (e for e in self._early if e.type == held.type and e.by is not held.by)
            self._choose(held, map(Equation, early), values, joint)
        # Such an equation may read a slot that has got an equation of its own since.
        checked = None
        while checked != self.chosen:
            checked = self.chosen.copy()
            for held in (each for each in checked if each not in related):
                self._choose(held, [checked[held]], values, joint)
        return self.chosen != before

    def _choose(
        self, held: Held, guesses: Iterable[Equation], values: _Values, joint: Joint
    ) -> None:
        failed, actual = self._lessons.failed, held.thread(joint).values[held.slot]
        actual = joint.facts.resolved(actual)
        found: dict[Equation, Node] = {}
        for equation in guesses:
            if (held, equation) not in failed:
                self.chosen[held] = equation
                try:
                    found[equation] = joint.facts.resolved(values.of(held))
                except _Unavailable:
                    failed.add((held, equation))
        self.chosen.pop(held, None)
        is_spelt = any(each is actual for each in found.values())
        for equation, value in found.items():
            pair = (actual, value) if held.by is By.SOURCE else (value, actual)
            is_worth_a_query = not is_spelt and self._is_promising(held, equation, actual, value)
            if value is actual or (is_worth_a_query and self._reasoner.refines(*pair, joint.facts)):
                self.chosen[held] = equation
                return
            failed.add((held, equation))

    def _is_promising(self, held: Held, equation: Equation, actual: Node, value: Node) -> bool:
        """Whether an equation that is not plainly true is worth a query."""
        if Kind.CONSTANT is actual.kind is value.kind and not (actual.is_poison or value.is_poison):
            return False
        if not equation.other or actual.kind is Kind.UNDEF:
            return False
        if equation.other in self.slots:
            return held.by is By.TARGET or self.effort is Effort.BOUNDS
        return actual.kind is value.kind or (
            Kind.LOAD in (actual.kind, value.kind) and isinstance(equation.other.slot, Load)
        )

    # Facts

    def _guessed_facts(self) -> Iterator[_Guess]:
        """A slot by itself stands for the guess that it has no `undef`."""
        free = [each for each in self.slots if each not in self.chosen]
        yield from free
        yield from (Based(each) for each in free if self._base(each))
        for equation in self.chosen.values():
            if (other := equation.other) and other.by is By.TARGET and isinstance(other.slot, Load):
                yield Readable(other.slot)
        counters = [
            e for e in self.slots if e in free or (e.by is By.TARGET and self.chosen[e].other)
        ]
        for held in counters if self.effort else ():
            yield from multiples(held, [])
            if held in free:
                yield from sign(held, self._graph)
            if self.effort is Effort.BOUNDS:
                limits = [*dict.fromkeys(limits_of(held, self._loops, self._fixed))]
                entry = held.thread(self.entry).values[held.slot]
                yield from dict.fromkeys(bounds(held, limits, entry if held in free else None))
                yield from multiples(held, [limit for limit, _ in limits])

    def _fixed(self, thread: Thread, operand: Value) -> Node | None:
        held = Held(thread.side.by, operand)
        if isinstance(operand, Load) and (place := thread.side.places.get(operand.address)):
            held = Held(thread.side.by, place.variable.overlapping(place.offset, 1)[0])
            value = held.thread(self._head).values.get(held.slot)
        else:
            try:
                value = _Values(self, self._head, self._variable).of(held)
            except _Unavailable:
                return None
        return None if not value or is_made_in(self._loop, value, {}) else value

    def _fact(self, guess: _Guess, joint: Joint, value: Callable[[Held], Node]) -> Node:
        """State a guess, given the values of the free slots."""
        graph = self._graph
        if isinstance(guess, Held):
            return graph.fact(Kind.SINGLE, value(guess))
        if isinstance(guess, Based):
            is_kept = self._roots(guess.held, joint) == {*self._base(guess.held)}
            return graph.true if is_kept else graph.false
        if isinstance(guess, Readable):
            pointer = _Values(self, joint, value).of(Held(By.TARGET, guess.load.address))
            accessed = accessed_by(joint.target.side, guess.load)
            return access_fact(joint, joint.target, pointer, accessed)
        operations, number = self._memories.operations, _Values(self, joint, value).of(guess.held)
        if isinstance(guess, Multiple):
            number = operations.binary("sub", guess.limit, number) if guess.limit else number
            rest = operations.binary("and", number, guess.factor - 1)
            holds = operations.compare(IntPredicate.EQ, rest, graph.integer(guess.held.type, 0))
        else:
            holds = operations.compare(guess.predicate, number, guess.limit)
        return holds if holds.signed is not None else graph.fact(Kind.UNLESS_POISON, holds)

    def _keeps(self, guess: _Guess, joint: Joint) -> bool:
        if guess not in self._lessons.failed:
            fact = self._fact(guess, joint, lambda held: held.thread(joint).values[held.slot])
            if fact is not self._graph.false and self._backing.meets(fact, joint.facts):
                return True
        self._lessons.failed.add(guess)
        return False

    # One round

    def survives(self, backs: Sequence[Joint]) -> bool:
        """Check the states that come back to the head. If a guess fails there, it is dropped."""
        changes = [self._learn_changes(each) for each in backs]
        if any(changes):
            self._settle_all(backs)
            return False
        if self._settle_all(backs):
            return False
        kept = [all([self._keeps(guess, each) for each in backs]) for guess in self._facts]  # noqa: C419
        return all(kept) and all(map(self._keeps_memory, backs))

    def _settle_all(self, backs: Sequence[Joint]) -> bool:
        return any([self._settle(each) for each in backs])  # noqa: C419

    def _learn_changes(self, back: Joint) -> bool:
        """Note what else a round changes. Return whether there is anything."""
        head, lessons = self._head, self._lessons
        before = len(lessons.changing), len(lessons.ticks), lessons.clobber
        for old, new in ((head.source, back.source), (head.target, back.target)):
            for slot, value in old.values.items():
                if slot not in new.values:
                    raise Stuck(f"what {slot} is after a round")
                if new.values[slot] is not value and not old.side.is_repeatable(slot):
                    lessons.changing.add(Held(old.side.by, slot))
        lessons.ticks |= {n for n, each in enumerate(head.clock) if back.clock[n] is not each}
        if (
            back.source.memory is not head.source.memory
            or back.target.memory is not head.target.memory
        ):
            clobber, known = lessons.clobber or Clobber(), dict[Node, bool]()
            for write in writes_between(head.source.memory, back.source.memory):
                own = clobber_of(write)
                locations = frozenset(
                    e for at in own.locations for e in self._in_any_round(at, known)
                )
                clobber = clobber.joined(own._replace(locations=locations))
            lessons.clobber = clobber
        return before != (len(lessons.changing), len(lessons.ticks), lessons.clobber)

    def _in_any_round(self, at: Location, known: dict[Node, bool]) -> Iterator[Location]:
        """Forget what changes from round to round about a place."""
        if not at.address or self._is_fixed(at.address, known):
            yield at
            return
        for root in self._memories.addresses.roots(at.address):
            yield Location(
                None if is_made_in(self._loop, root, known) else Address(root), None, at.tags
            )

    def _is_fixed(self, address: Address, known: dict[Node, bool]) -> bool:
        parts = address.root, *(index for index, _ in address.terms)
        return not any(is_made_in(self._loop, each, known) for each in parts)

    def _keeps_memory(self, back: Joint) -> bool:
        holes, head = self._lessons.holes, self._head.source.memory
        if self._lessons.clobber is None:
            return True
        old, new = (
            [each for each in writes_between(head, thread.memory) if each.kind is Kind.STORE]
            for thread in (back.source, back.target)
        )
        before = holes.copy()
        # A load may pass a hole only if it may pass each store that the hole stands for.
        for at, (type_, tags) in before.items():
            covered = (e.data for e in (*old, *new) if inside(e.data, at) is not None)
            if not all(each.tags.imply(tags) for each in covered):
                holes[at] = type_, Tags()
        if holes != before or self._has_memory(back):
            return holes == before
        kept = {each.data[:2] for each in new}
        for at, value in ((each.data, each.operands[1]) for each in old):
            if at[:2] not in kept and self._is_fixed(at.address, {}) and value.type:
                holes.setdefault(Location(*at[:2]), (value.type, at.tags.without_scopes()))
        if holes == before:
            raise Stuck(f"memory agrees after a round of {self._loop.header.name}")
        return False


def _written_in(loop: Loop, side: Side) -> Iterator[Slot]:
    """The slots that a round is likely to change. Others are noticed when they do."""
    for op in (each for block in loop.blocks for each in block.instructions):
        written = (
            op.address
            if isinstance(op, Store)
            else op.operands[1]
            if isinstance(op, CallBase) and op.arguments
            else None
        )
        if written and (place := side.places.get(written)):
            yield from place.variable.cells
        elif not side.is_repeatable(op):
            yield op
