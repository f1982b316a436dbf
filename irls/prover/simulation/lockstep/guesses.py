"""Candidates for a loop invariant: what each changing value equals, and which facts hold of it."""

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from irls.analysis.loops import Loop
from irls.ir.constants import Null
from irls.ir.instructions import Add, Cast, ICmp, IntPredicate, Load, Phi, Sub
from irls.ir.types import I1, PTR, IntegerType, Type
from irls.ir.values import Value
from irls.prover.simulation.threads.joint import Joint, Slot, Thread
from irls.prover.simulation.values.graph import By, Graph, Kind, Node


class Effort(IntEnum):
    """What is guessed. Each fact about a number costs queries, and most steps need none."""

    EQUATIONS = 0
    SIGNS = 1
    BOUNDS = 2


class Held(NamedTuple):
    """A slot of one of the two threads."""

    by: By
    slot: Slot

    def thread(self, joint: Joint) -> Thread:
        return joint.source if self.by is By.SOURCE else joint.target

    def value(self, joint: Joint) -> Node:
        return self.thread(joint).values[self.slot]

    @property
    def type(self) -> Type:
        return self.slot.type


class Equation(NamedTuple):
    """The guess that a slot has the value of `other`, or the value that it had on entry.

    `other` may be an instruction of the loop that has not run yet, and is then evaluated early.
    """

    other: Held | None = None
    cast: str = ""
    #: Whether the two differ by as much as they did on entry.
    is_shifted: bool = False


class Bound(NamedTuple):
    """The guess that a slot is poison, or else compares like this with a value that is fixed."""

    held: Held
    predicate: IntPredicate
    limit: Node


class Multiple(NamedTuple):
    """The guess that a counter is poison or a multiple of a power of two, as after unrolling."""

    held: Held
    factor: int
    #: If there is one, the guess is about the distance to it.
    limit: Node | None


class Readable(NamedTuple):
    """The guess that a load in the target's header is backed already, as when two were merged."""

    load: Load


class Based(NamedTuple):
    """The guess that a pointer stays in the object that it points into on entry."""

    held: Held


def plain_equations(held: Held, slots: Sequence[Held], effort: Effort) -> Iterator[Equation]:
    """`slots` starts with the source's. No slot is guessed to depend on one that depends on it."""
    yield Equation()
    is_target = held.by is By.TARGET
    old = [each for each in slots if each.by is By.SOURCE]
    before = old if is_target else old[: old.index(held)]
    yield from (Equation(each) for each in before if each.type == held.type)
    if (is_target or effort is Effort.BOUNDS) and isinstance(held.type, IntegerType):
        for each in (e for e in old if isinstance(e.type, IntegerType) and e.type != I1):
            assert isinstance(each.type, IntegerType)
            if each.type.bits < held.type.bits:
                yield from (Equation(each, cast) for cast in ("sext", "zext"))
            elif each.type.bits > held.type.bits and is_target:
                yield Equation(each, "trunc")
    if is_target and isinstance(held.type, IntegerType) and held.type != I1:
        yield from (Equation(each, is_shifted=True) for each in before if each.type == held.type)


def sign(held: Held, graph: Graph) -> Iterator[Bound]:
    if held.type == PTR:
        yield Bound(held, IntPredicate.NE, graph.constant(Null()))
    elif _is_counter(held):
        yield Bound(held, IntPredicate.SGE, graph.integer(held.type, 0))


def limits_of(
    held: Held, loops: Sequence[tuple[Thread, Loop]], fixed: Callable[[Thread, Value], Node | None]
) -> Iterator[tuple[Node, IntPredicate]]:
    """What a counter is tested against, and how. `fixed` evaluates what the loop leaves alone."""
    for thread, loop in loops if _is_counter(held) else ():
        for op in (e for block in loop.blocks for e in block.instructions if isinstance(e, ICmp)):
            for moving, other in (op.operands, op.operands[::-1]):
                limit = fixed(thread, other) if _follows(moving, held.slot) else None
                if limit and isinstance(limit.type, IntegerType):
                    is_wider = limit.type.bits > thread.side.layout.bits(held.type)
                    cast = "trunc" if is_wider else "zext" if op.predicate.is_unsigned else "sext"
                    yield thread.side.operations.cast(cast, limit, held.type), op.predicate


def bounds(
    held: Held, limits: Sequence[tuple[Node, IntPredicate]], entry: Node | None
) -> Iterator[Bound]:
    if entry and _is_counter(held):
        for each in ("sge", "sle", "ule", *(["uge"] if entry.signed != 0 else [])):
            yield Bound(held, IntPredicate(each), entry)
    for limit, tested in limits:
        signs = "su" if tested.is_equality else tested[0]
        for each in (f"{sign}{order}" for sign in signs for order in ("lt", "le", "gt", "ge")):
            yield Bound(held, IntPredicate(each), limit)
        if tested.is_equality:
            yield Bound(held, IntPredicate.NE, limit)


def _is_counter(held: Held) -> bool:
    return isinstance(held.type, IntegerType) and held.type != I1


def _follows(value: Value, slot: Slot) -> bool:
    """Whether a value is the slot's, give or take a step and a cast."""
    if value is slot or (
        isinstance(slot, Phi) and any(value is e and e.is_local for e in slot.inputs)
    ):
        return True
    if isinstance(value, Load):
        return value.address is getattr(slot, "alloca", None)
    return isinstance(value, Add | Sub | Cast) and _follows(value.operands[0], slot)


def early_values(thread: Thread, loop: Loop) -> Iterator[Held]:
    """The instructions of a loop that could be evaluated at its head."""
    side = thread.side
    for op in (each for block in loop.blocks for each in block.instructions):
        is_read = isinstance(op, Load) and not (
            op.is_volatile or op.ordering or op.address in side.places
        )
        if is_read or (not op.is_debug and op.name and side.is_repeatable(op)):
            yield Held(side.by, op)


def is_made_in(loop: Loop, node: Node, known: dict[Node, bool]) -> bool:
    """Whether a node may stand for another value in each round of the target's loop."""
    if node not in known:
        own = node.kind in (Kind.VARIABLE, Kind.LOOP) and node.data[1] in loop
        known[node] = (
            own
            or node.kind is Kind.CHOICE
            or any(is_made_in(loop, e, known) for e in node.operands)
        )
    return known[node]


def multiples(held: Held, limits: Sequence[Node]) -> Iterator[Multiple]:
    for each in held.slot.inputs if isinstance(held.slot, Phi) and _is_counter(held) else ():
        step = each.rhs.unsigned if isinstance(each, Add) and each.lhs is held.slot else None
        if step and step % 2 == 0:
            yield from (Multiple(held, step & -step, limit) for limit in (*limits,) or (None,))
