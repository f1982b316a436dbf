"""Relates the slots that a loop changes: each has an `Equation`, or else is *free*.

The invariant says that the free slots have values such that each other slot is related to its
equation. The equation's value must refine a slot of the source, and be refined by the target's.
"""

from collections.abc import Callable, Iterable

from irls.ir.instructions import Instruction, Load
from irls.ir.values import Value
from irls.prover.simulation.lockstep.entries import Entry
from irls.prover.simulation.lockstep.guesses import (
    Effort,
    Equation,
    Held,
    early_values,
    plain_equations,
)
from irls.prover.simulation.threads.accesses import with_known_tags
from irls.prover.simulation.threads.joint import Joint
from irls.prover.simulation.threads.requirements import (
    accessed_by,
)
from irls.prover.simulation.values.graph import By, Kind, Node
from irls.prover.simulation.values.operations import literal
from irls.semantics.alias_tags import Tags


class Unavailable(Exception):
    """An equation cannot be evaluated here, or depends on itself."""


class Values:
    """Evaluates slots by their equations, on an edge or at the head."""

    def __init__(self, equations: "Equations", joint: Joint, free: Callable[[Held], Node]) -> None:
        self._equations, self._joint, self._free = equations, joint, free
        self._entry = equations.entry
        self._open: set[Held] = set()

    def of(self, held: Held) -> Node:
        equations = self._equations
        if held in self._open:
            raise Unavailable
        self._open.add(held)
        try:
            if held in equations.slots:
                equation = equations.chosen.get(held)
                return self._by_equation(held, equation) if equation else self._free(held)
            return self._evaluated(held)
        finally:
            self._open.remove(held)

    def _by_equation(self, held: Held, equation: Equation) -> Node:
        entry, operations = self._entry.joint, self._joint.source.side.operations
        if not equation.other:
            return held.value(entry)
        value = self.of(equation.other)
        if equation.is_shifted:
            own, other = (each.value(entry) for each in (held, equation.other))
            shift = own if other.signed == 0 else operations.binary("sub", own, other)
            if shift.signed is None and self._entry.effort is not Effort.BOUNDS:
                raise Unavailable
            return operations.binary("add", value, shift)
        return operations.cast(equation.cast, value, held.type) if equation.cast else value

    def _evaluated(self, held: Held) -> Node:
        thread, op = held.thread(self._entry.joint), held.slot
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
            return self._read(op, held.by)
        raise Unavailable

    def _read(self, op: Load, by: By) -> Node:
        """Load early from the source's memory, with the tags of an access that is known of."""
        memories, type_ = self._joint.source.side.memories, literal(op.type, op.types)
        at = memories.location(self.of(Held(by, op.address)), type_, Tags())
        known = with_known_tags(at, self._joint)
        is_own = accessed_by(Held(by, op).thread(self._joint).side, op).tags.imply(known.tags)
        return memories.load(self._joint.source.memory, known if is_own else at, type_)


class Equations:
    def __init__(self, entry: Entry) -> None:
        self.entry, self._reasoner = entry, entry.backing.reasoner
        self._early = [each for thread, loop in entry.loops for each in early_values(thread, loop)]
        self.slots: list[Held] = []
        self.chosen: dict[Held, Equation] = {}

    def at_head(self, head: Joint) -> Values:
        return Values(self, head, self.entry.free_value)

    def on_edge(self, joint: Joint) -> Values:
        """There, each free slot has the value that it comes to the head with."""
        return Values(self, joint, lambda held: held.value(joint))

    def settle(self, joint: Joint) -> bool:
        """Give each slot its first equation that holds on an edge. Return whether any changed."""
        before, self.chosen = self.chosen, {}
        values = self.on_edge(joint)
        for held in self.slots:
            self._choose(held, plain_equations(held, self.slots, self.entry.effort), values, joint)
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
        self, held: Held, guesses: Iterable[Equation], values: Values, joint: Joint
    ) -> None:
        failed, actual = self.entry.lessons.failed, held.value(joint)
        actual = joint.facts.resolved(actual)
        found: dict[Equation, Node] = {}
        for equation in guesses:
            if (held, equation) not in failed:
                self.chosen[held] = equation
                try:
                    found[equation] = joint.facts.resolved(values.of(held))
                except Unavailable:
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
            return held.by is By.TARGET or self.entry.effort is Effort.BOUNDS
        return actual.kind is value.kind or (
            Kind.LOAD in (actual.kind, value.kind) and isinstance(equation.other.slot, Load)
        )
