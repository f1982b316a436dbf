"""The state of the two functions together, and how the states of several paths are merged."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace

from irls.ir.constants import Constant
from irls.ir.function import Block
from irls.ir.instructions import Instruction
from irls.ir.values import Value
from irls.prover.simulation.threads.side import Side
from irls.prover.simulation.threads.variables import Cell
from irls.prover.simulation.values.facts import Clock, Facts
from irls.prover.simulation.values.graph import Node

#: What a thread keeps a value for.
Slot = Value | Cell
#: The index of a thread that has come to a block and set its phis, but not yet entered it.
ARRIVED = -1


class Stuck(Exception):
    """The simulation cannot go on. The message says what it could not show."""


@dataclass
class Thread:
    """Where one function is, and what it holds."""

    side: Side
    block: Block
    index: int
    values: dict[Slot, Node]
    memory: Node
    #: The choices that it has made, by their operation and inputs.
    choices: dict[Hashable, tuple[Node, ...]]

    def copy(self) -> "Thread":
        return replace(self, values=self.values.copy(), choices=self.choices.copy())

    @property
    def op(self) -> Instruction:
        return self.block.instructions[self.index]

    @property
    def has_arrived(self) -> bool:
        return self.index == ARRIVED

    def value(self, operand: Value) -> Node:
        if isinstance(operand, Constant):
            return self.side.constant(operand)
        if operand not in self.values:
            raise Stuck(f"what {operand} is")
        return self.values[operand]

    def recompute(self, slots: Iterable[Slot]) -> None:
        """Work out again those of the slots that are repeatable, operands first.

        In SSA form, an instruction's operands still have the values that it was given.
        """
        side, values = self.side, self.values
        ops = [each for each in slots if isinstance(each, Instruction) and side.is_repeatable(each)]
        for op in sorted(ops, key=lambda each: (side.order[each.block], each.index)):
            how = side.computing(op)
            assert how
            inputs = [op.operands[n] for n in how.inputs]
            if all(each in values or not each.is_local for each in inputs):
                values[op] = side.marked(side.computed(op, [*map(self.value, inputs)]))
            else:
                values.pop(op, None)


@dataclass
class Joint:
    source: Thread
    target: Thread
    facts: Facts
    #: The guards that tell this path from every other.
    path: frozenset[Node]
    clock: Clock
    #: The facts without which the target is undefined, and that are still to be shown.
    demands: tuple[tuple[Node, Instruction | None], ...] = ()
    #: The back edges that the source has taken since the target took one.
    laps: int = 0
    #: The loops of the target at whose head the source still is.
    idle: frozenset[Block] = frozenset()

    def copy(self) -> "Joint":
        return replace(self, source=self.source.copy(), target=self.target.copy())

    def assume(self, *facts: Node) -> None:
        self.facts = self.facts.assuming(facts)

    def require(self, thread: Thread, *facts: Node) -> None:
        """Say that the thread's function is undefined unless these hold."""
        if thread.side.is_source:
            self.assume(*facts)
        else:
            at = None if thread.has_arrived else thread.op
            self.demands += tuple((each, at) for each in facts if each not in self.facts)

    def branched(self, guard: Node, *facts: Node) -> "Joint":
        other = self.copy()
        other.path |= {guard}
        other.assume(guard, *facts)
        return other

    @property
    def position(self) -> tuple[int, int, int, int]:
        """Of two states, the one with the lower position may still catch up with the other."""
        source, target = self.source, self.target
        blocks = target.side.order[target.block], source.side.order[source.block]
        return blocks[0], target.index, blocks[1], source.index


def merged(arms: Sequence[Joint]) -> Joint:
    """Join states that are at one position, and have no demands left."""
    if len(arms) == 1:
        return arms[0]
    graph = arms[0].source.side.graph
    common = frozenset.intersection(*(each.path for each in arms))
    guards = [graph.all_of(each.path - common) for each in arms]
    moments = zip(*(each.clock for each in arms), strict=True)
    return Joint(
        _merged_thread(guards, [each.source for each in arms]),
        _merged_thread(guards, [each.target for each in arms]),
        Facts.merged(guards, [each.facts for each in arms]),
        common | {graph.any_of(guards)},
        Clock(*(graph.merged(guards, each) for each in moments)),
        laps=max(each.laps for each in arms),
        idle=frozenset().union(*(each.idle for each in arms)),
    )


def _merged_thread(guards: Sequence[Node], arms: Sequence[Thread]) -> Thread:
    first, side = arms[0], arms[0].side
    values, stale = dict[Slot, Node](), list[Slot]()
    for slot, value in first.values.items():
        each_arm = [node for each in arms if (node := each.values.get(slot))]
        if len(each_arm) < len(arms) or not is_available(slot, first):
            continue
        if side.is_repeatable(slot) and any(each is not value for each in each_arm):
            stale.append(slot)
        else:
            values[slot] = side.marked(side.graph.merged(guards, each_arm))
    choices: dict[Hashable, tuple[Node, ...]] = {}
    for key, made in (each for arm in arms for each in arm.choices.items()):
        choices[key] = (*dict.fromkeys([*choices.get(key, ()), *made]),)
    memory = side.graph.merged(guards, [each.memory for each in arms])
    thread = Thread(side, first.block, first.index, values, memory, choices)
    thread.recompute(stale)
    return thread


def is_available(slot: Slot, thread: Thread) -> bool:
    """Whether its definition dominates the thread's position. If not, nothing can use it."""
    if not isinstance(slot, Instruction):
        return True
    if slot.block is thread.block:
        return slot.index < thread.index or slot in slot.block.phis
    return thread.side.dominators.dominates(slot.block, thread.block)
