"""Splits a state at a branch of either function."""

from collections.abc import Callable, Iterator

from irls.ir.function import Block
from irls.prover.simulation.deciding.reasoner import Reasoner
from irls.prover.simulation.lockstep.goals import Goals
from irls.prover.simulation.threads.joint import Joint, Stuck
from irls.prover.simulation.threads.stops import (
    Stop,
    condition_of,
    edges_of,
    go,
    stop_of,
)
from irls.prover.simulation.values.graph import Kind, Node

#: How often the source may go round alone, if it may also leave its loop each time.
_MOST_OPEN_LAPS = 9


def branch_source(joint: Joint, reasoner: Reasoner) -> Iterator[Joint]:
    """Split the state. On each way, the target takes its own branch too if that is then decided."""
    source, target = joint.source, joint.target
    joint.assume(condition_of(source))
    edges = edges_of(source)
    is_branching = stop_of(target) is Stop.BRANCH
    is_alike = is_branching and {*edges.values()} == {*edges_of(target).values()}
    ways = {
        b: (e, joint.branched(e)) for b, e in edges.items() if joint.facts.truth(e) is not False
    }
    taken = {
        b: decided_way(way, reasoner, guard) if is_branching else None
        for b, (guard, way) in ways.items()
    }
    if not is_alike and (None in taken.values() or len({*taken.values()}) < len(taken)):
        ways = {b: e for b, e in ways.items() if not reasoner.is_impossible(e[1].facts, e[0])}
        if len(ways) > 1 and joint.laps > _MOST_OPEN_LAPS:
            raise Stuck(f"the loop around {source.block.name} ends")
    for block, (_, way) in ways.items():
        if len(ways) == 1:
            way.path = joint.path
        if decided := taken[block]:
            way.assume(edges_of(target)[decided])
            way.require(way.target, condition_of(target))
            go(way, way.target, decided)
        go(way, way.source, block)
        yield way


def decided_way(joint: Joint, reasoner: Reasoner, hint: Node | None = None) -> Block | None:
    """The way that the target's branch is certain to take. `hint` has just become known."""
    facts = joint.facts
    edges = {b: e for b, e in edges_of(joint.target).items() if facts.truth(e) is not False}
    if len(edges) == 1:
        return next(iter(edges))
    tests: list[Callable[[Node], bool]] = [
        lambda guard: bool(facts.truth(guard)),
        lambda guard: bool(
            hint and _is_alike(hint, guard) and reasoner.refines(hint, guard, facts)
        ),
        lambda guard: reasoner.holds(guard, facts),
    ]
    return next((b for test in tests for b, guard in edges.items() if test(guard)), None)


def branch_target(joint: Joint, goals: Goals) -> Iterator[Joint]:
    target = joint.target
    edges, decided = edges_of(target), decided_way(joint, goals.reasoner)
    if decided:
        joint.assume(edges[decided])
    joint.require(target, condition_of(target))
    goals.settle(joint)
    for block, guard in edges.items():
        if block is decided or not (decided or joint.facts.truth(guard) is False):
            way = joint if decided else joint.branched(guard)
            go(way, way.target, block)
            yield way


def _is_alike(one: Node, other: Node) -> bool:
    while one.kind is Kind.NOT and other.kind is Kind.NOT:
        one, other = one.operands[0], other.operands[0]
    if one.kind is Kind.APPLY is other.kind:
        return bool(one.data.text == other.data.text)
    return one.kind is other.kind and (one.kind is not Kind.AMONG or one.data == other.data)
