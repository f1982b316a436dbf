"""The places where a function waits for the other: a join, a branch, an event or its end."""

from enum import Enum, auto

from irls.ir.function import Block
from irls.ir.instructions import (
    Br,
    Switch,
    Unreachable,
)
from irls.prover.simulation.threads.joint import ARRIVED, Joint, Stuck, Thread
from irls.prover.simulation.values.graph import Kind, Node

#: How often the source may go round while the target does not, as when a loop is unrolled.
MOST_LAPS = 300


class Stop(Enum):
    JOIN = auto()
    BRANCH = auto()
    #: Also a `ret`.
    EVENT = auto()
    UNREACHABLE = auto()


def stop_of(thread: Thread) -> Stop:
    if thread.has_arrived:
        return Stop.JOIN
    if isinstance(thread.op, Br | Switch):
        return Stop.BRANCH
    return Stop.UNREACHABLE if isinstance(thread.op, Unreachable) else Stop.EVENT


def edges_of(thread: Thread) -> dict[Block, Node]:
    """The guard of each way out of a branch."""
    op, graph = thread.op, thread.side.graph
    assert isinstance(op, Br | Switch)
    if not op.condition:
        return {op.successors[0]: graph.true}
    value = thread.value(op.condition)
    if isinstance(op, Br):
        if op.if_true is op.if_false:
            return {op.if_true: graph.true}
        return {op.if_true: value, op.if_false: graph.negated(value)}

    def among(numbers: frozenset[int]) -> Node:
        if value.signed is not None or not numbers:
            return graph.true if numbers and value.data.unsigned in numbers else graph.false
        return thread.side.marked(graph.fact(Kind.AMONG, value, data=numbers))

    cases = [(each.unsigned or 0, block) for each, block in op.cases if block is not op.default]
    edges = {block: among(frozenset(n for n, b in cases if b is block)) for _, block in cases}
    return edges | {op.default: graph.negated(among(frozenset(n for n, _ in cases)))}


def condition_of(thread: Thread) -> Node:
    """The fact that a branch needs in order to be defined."""
    op, graph = thread.op, thread.side.graph
    return graph.defined(thread.value(op.operands[0])) if op.operands else graph.true


def go(joint: Joint, thread: Thread, block: Block) -> None:
    """Follow an edge."""
    loop = thread.side.loops.headed_by(block)
    if thread.side.is_source and loop and thread.block in loop:
        joint.laps += 1
        if joint.laps > MOST_LAPS:
            raise Stuck(f"the loop at {block.name} ends")
        # If the target must not go round for ever, then neither may the source.
        if joint.target.side.must_progress(joint.target.block) > thread.side.must_progress(block):
            raise Stuck(f"the loop at {block.name} makes progress")
    origin = thread.block.name
    passed = [(each, each.inputs[each.labels.index(origin)]) for each in block.phis]
    thread.values.update([(phi, thread.value(value)) for phi, value in passed])
    thread.block, thread.index = block, ARRIVED
