"""Guesses where the source should be whenever the target is at the head of a loop.

That place is the source's *anchor*. It is the header of the corresponding loop or, if the target's
loop is rotated, the block after the header's test. A bad guess costs a proof and nothing else.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from irls.analysis.loops import Loop
from irls.ir.function import Block
from irls.ir.instructions import Add, Br, Call, Load, Phi, Store
from irls.ir.values import Value
from irls.prover.simulation.threads.side import Side


class Anchor(NamedTuple):
    block: Block
    #: The source's loop.
    loop: Loop
    #: How often it goes round for each round of the target's, which may be unrolled.
    rounds: int = 1


def counterpart(
    new: Loop, block: Block, source: Side, target: Side, taken: Collection[Anchor]
) -> Loop | None:
    """The source's loop for one of the target's. It need not be around `block` yet."""
    free = [e for e in source.loops.loops if not any(each.loop.header in e for each in taken)]
    if len(source.loops.loops) == len(target.loops.loops):
        return next((each for each in free if block in each), None)

    def distance(old: Loop) -> tuple[int, ...]:
        is_behind = block not in old and source.order[old.header] < source.order[block]
        one, other = _opcodes(old), _opcodes(new)
        one = Counter({kind: count * _rounds(old, new) for kind, count in one.items()})
        unlike = ((one - other) + (other - one)).total()
        nesting = abs(len(old.children) - len(new.children))
        return is_behind, unlike, nesting, block not in old, source.order[old.header]

    return min(free, key=distance, default=None)


def _opcodes(loop: Loop) -> Counter[type]:
    ops = (op for block in loop.blocks for op in block.instructions if not op.is_debug)
    return Counter(type(op) for op in ops if not isinstance(op, Br | Phi))


def anchor_in(old: Loop, new: Loop, source: Side, target: Side, may_be_rotated: bool) -> Anchor:
    while _nesting(old, source) > _nesting(new, target):
        old = next(_inner(old, source))
    if may_be_rotated and _tests_last(new, target) and not _tests_last(old, source):
        test = [*_straight(old.header, source)][-1]
        successors = source.cfg.successors[test]
        inside = {each for each in successors if each in old}
        if len(inside) == 1 and len({*successors}) > 1:
            return Anchor(inside.pop(), old)
    return Anchor(old.header, old, _rounds(old, new))


def _rounds(old: Loop, new: Loop) -> int:
    """An unrolled loop repeats each access and call, and takes steps that many times as long."""
    one, other = (sum(_opcodes(loop)[each] for each in (Load, Store, Call)) for loop in (old, new))
    steps = [{abs(e.signed or 0) for e in _steps(loop)} - {0} for loop in (old, new)]
    if old.children or new.children:
        return 1
    if one:
        return other // one if other % one == 0 and other else 1
    return max(steps[1], default=1) // max(steps[0], default=1) or 1


def _steps(loop: Loop) -> Iterator[Value]:
    for phi in loop.header.phis:
        yield from (e.rhs for e in phi.inputs if isinstance(e, Add) and e.lhs is phi)


def is_split(outer: Anchor, new: Loop, source: Side, target: Side) -> bool:
    """Whether the target has two nested loops for the one of `outer`."""
    is_first = new.parent and new in _inner(new.parent, target)
    return (
        bool(is_first)
        and outer.block is outer.loop.header
        and not _nesting(outer.loop, source)
        and len(outer.loop.latches) > 1
    )


def starts_with_loop(loop: Loop, side: Side) -> bool:
    return bool(_nesting(loop, side))


def _straight(block: Block, side: Side) -> Iterator[Block]:
    """The blocks that follow without a choice."""
    seen = set()
    while block not in seen:
        seen.add(block)
        yield block
        if len(successors := side.cfg.successors[block]) != 1:
            return
        block = successors[0]


def _inner(loop: Loop, side: Side) -> Iterator[Loop]:
    """The loops that start as soon as this one does."""
    headed = map(side.loops.headed_by, _straight(loop.header, side))
    return (each for each in headed if each and each is not loop and each.header in loop)


def _nesting(loop: Loop, side: Side) -> int:
    return len([*_inner(loop, side)])


def _tests_last(loop: Loop, side: Side) -> bool:
    """Whether a round ends with a branch that may leave the loop."""

    def ends_in_test(block: Block) -> bool:
        if any(each not in loop for each in side.cfg.successors[block]):
            return True
        before = side.cfg.predecessors[block]
        is_empty = all(each.is_debug for each in block.instructions[:-1])
        return (
            is_empty and block is not loop.header and len(before) == 1 and ends_in_test(before[0])
        )

    return any(map(ends_in_test, loop.latches))
