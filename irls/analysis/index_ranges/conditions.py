"""What the outcome of a test says about the integers that it compares."""

from collections.abc import Iterator
from functools import reduce

from irls.analysis.index_ranges.zones import ZERO, Zone, is_integer
from irls.ir.constants import Integer
from irls.ir.function import Block
from irls.ir.instructions import And, Br, ICmp, IntPredicate, Or, Phi, Select, Switch, Xor
from irls.ir.values import Value

_MAX_DEPTH = 6

#: The values that one comparison or `switch` looks at.
Compared = tuple[Value, ...]


def _connective(condition: Value) -> tuple[bool, Value, Value] | None:
    """The outcome that both parts must share with it: true for an `and`, false for an `or`."""
    match condition:
        case And(lhs=a, rhs=b) | Select(condition=a, if_true=b, if_false=Integer(unsigned=0)):
            return True, a, b
        case (
            Or(lhs=a, rhs=b, disjoint=False)
            | Select(condition=a, if_true=Integer(unsigned=1), if_false=b)
        ):
            return False, a, b
    return None


def _negated(condition: Value) -> Value | None:
    return condition.lhs if isinstance(condition, Xor) and condition.rhs.unsigned == 1 else None


def comparisons(condition: Value, depth: int = _MAX_DEPTH) -> Iterator[Compared]:
    if isinstance(condition, ICmp) and is_integer(condition.lhs):
        yield condition.lhs, condition.rhs
    elif depth and (opposite := _negated(condition)):
        yield from comparisons(opposite, depth - 1)
    elif depth and (parts := _connective(condition)):
        yield from comparisons(parts[1], depth - 1)
        yield from comparisons(parts[2], depth - 1)


def assuming(zone: Zone, condition: Value, holds: bool, depth: int = _MAX_DEPTH) -> Zone:
    if isinstance(condition, ICmp) and is_integer(condition.lhs):
        predicate = condition.predicate if holds else condition.predicate.negated
        return _comparing(zone, condition.lhs, predicate, condition.rhs)
    if depth and (opposite := _negated(condition)):
        return assuming(zone, opposite, not holds, depth - 1)
    if depth and (parts := _connective(condition)):
        shared, first, second = parts
        after_first = assuming(zone, first, holds, depth - 1)
        if holds == shared:
            return assuming(after_first, second, holds, depth - 1)
        return after_first.joined(assuming(zone, second, holds, depth - 1))
    return _where(zone, (condition, ZERO, -1) if holds else (ZERO, condition, 0))


def _comparing(zone: Zone, a: Value, predicate: IntPredicate, b: Value) -> Zone:
    match predicate:
        case IntPredicate.EQ:
            return _where(zone, (a, b, 0), (b, a, 0))
        case IntPredicate.NE:
            return _where(zone, (a, b, -1)).joined(_where(zone, (b, a, -1)))
        case IntPredicate.SGT | IntPredicate.SGE | IntPredicate.UGT | IntPredicate.UGE:
            return _comparing(zone, b, predicate.swapped, a)
    ordered = (a, b, -1 if predicate in (IntPredicate.SLT, IntPredicate.ULT) else 0)
    if not predicate.is_unsigned:
        return _where(zone, ordered)
    # Without a sign, the negative numbers come after the others.
    a_is_low, b_is_high = (ZERO, a, 0), (b, ZERO, -1)
    cases = ((a_is_low, ordered), (b_is_high, ordered), (a_is_low, b_is_high))
    return reduce(Zone.joined, (_where(zone, *case) for case in cases))


def _where(zone: Zone, *orders: tuple[Value, Value, int]) -> Zone:
    zone = zone.copy()
    for a, b, most in orders:
        zone.order(a, b, most)
    return zone


def tested_in(block: Block) -> list[Compared]:
    """What its terminator looks at."""
    match block.terminator:
        case Br(condition=Value() as condition):
            return list(comparisons(condition))
        case Switch(condition=condition) as switch if is_integer(condition):
            return [tuple(switch.operands)]
    return []


def on_edge(zone: Zone, source: Block, target: Block) -> Zone:
    match source.terminator:
        case Br(condition=Value() as condition) as branch if branch.if_true is not branch.if_false:
            return assuming(zone, condition, target is branch.if_true)
        case Switch(condition=condition) as switch if is_integer(condition):
            return _switching(zone, switch, target)
    return zone


def _switching(zone: Zone, switch: Switch, target: Block) -> Zone:
    low, high = zone.bounds(switch.condition)
    cases = {case.signed: block for case, block in switch.cases if case.signed is not None}
    if target is switch.default:
        while cases.get(low, target) is not target:
            low += 1
        while cases.get(high, target) is not target:
            high -= 1
    else:
        taken = [case for case, block in cases.items() if block is target and low <= case <= high]
        low, high = min(taken, default=1), max(taken, default=0)
    return _where(zone, (switch.condition, ZERO, high), (ZERO, switch.condition, -low))


def deciding_phi(block: Block) -> Phi | None:
    """A phi on which its own block branches, as clang writes the `&&` in a loop's condition."""
    match block.terminator:
        case Br(condition=Phi() as phi) as branch if phi.block is block:
            return phi if branch.if_true is not branch.if_false else None
    return None
