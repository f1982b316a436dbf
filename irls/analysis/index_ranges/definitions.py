"""What its definition says about an integer.

Where a result is poison, it is given one fixed value instead: an `nsw` operation saturates, a
broken `range` gives a number in that range, and other flags are ignored. That changes no branch
and no other value, and it keeps a result that is never used from saying anything false about its
operands. So a `freeze`, which picks a value of its own, is unknown.
"""

from collections.abc import Iterator, Sequence

from irls.analysis.index_ranges.conditions import assuming, comparisons
from irls.analysis.index_ranges.numbers import Range, Stride, range_of, stride_of
from irls.analysis.index_ranges.zones import Zone, bits_of, is_integer
from irls.ir.constants import Integer
from irls.ir.function import Parameter
from irls.ir.instructions import (
    Add,
    And,
    Call,
    CallBase,
    IntegerBinary,
    Load,
    Or,
    Select,
    SExt,
    Sub,
    Trunc,
    Wrapping,
    ZExt,
)
from irls.ir.module import Module, per_module
from irls.ir.types import signed
from irls.ir.values import Value

_EXTREMES = ("umin.", "umax.", "smin.", "smax.")
_NOTHING = Range(0, 0)


def inputs_of(value: Value) -> Sequence[Value]:
    """The integers of which it is a function that we understand."""
    match value:
        case IntegerBinary() | SExt() | ZExt() | Trunc():
            inputs = value.operands
        case Select(condition=condition, if_true=one, if_false=other):
            inputs = [one, other, *(each for pair in comparisons(condition) for each in pair)]
        case Call() if value.intrinsic.startswith(_EXTREMES):
            inputs = value.arguments
        case _:
            return ()
    return inputs if is_integer(value) and all(map(is_integer, inputs)) else ()


def learn_definition(zone: Zone, value: Value, module: Module) -> None:
    """It holds wherever the value is available, and may say more once its inputs are narrower."""
    match value if inputs_of(value) else None:
        case SExt(source=source):
            zone.align(value, zone.stride(source))
            zone.confine(value, _NOTHING, source)
        case ZExt(source=source, nneg=True):
            _saturating(zone, value, source, _NOTHING, Range(0, 1 << bits_of(source)))
            if zone.bounds(source).low >= 0:
                zone.align(value, zone.stride(source))
        case ZExt(source=source) | Trunc(source=source) as cast:
            bits = min(bits_of(value), bits_of(source))
            if isinstance(cast, ZExt):
                zone.confine(value, zone.bounds(source).unsigned(bits))
            _wrapping(zone, value, source, 0, bits)
            is_same = zone.difference(value, source) == _NOTHING
            zone.align(value, zone.stride(source) if is_same else zone.stride(source).wrapped(bits))
        case IntegerBinary() as operation:
            _learn_binary(zone, operation)
        case Select() as select:
            arms = [
                (assuming(zone, select.condition, holds), arm)
                for holds, arm in ((True, select.if_true), (False, select.if_false))
            ]
            _one_of(zone, select, arms)
        case Call() as call:
            _learn_extreme(zone, call)
        case _ if promised := _promised(module, value):
            zone.confine(value, promised)


def _learn_binary(zone: Zone, operation: IntegerBinary) -> None:
    lhs, rhs, bits = operation.lhs, operation.rhs, bits_of(operation)
    a, b, whole = zone.bounds(lhs), zone.bounds(rhs), Range.whole(bits)
    saturates = isinstance(operation, Wrapping) and operation.nsw
    exact = range_of(operation, a, b, bits)
    stride = stride_of(operation, zone.stride(lhs), zone.stride(rhs), bits)
    #: Each operand from which the result is some distance away.
    distances: list[tuple[Value, Range]] = []
    match operation:
        case Add():
            distances = [(lhs, b), (rhs, a)]
        case Sub():
            exact, distances = zone.difference(lhs, rhs), [(lhs, b.times(-1))]
        case Or() if a.low >= 0 and b.low >= 0:
            distances = [(lhs, b if _are_disjoint(zone.stride(lhs), b) else Range(0, b.high))]
        case And() if a.low >= 0:
            zone.order(operation, lhs)

    fits = exact is not None and whole.contains(exact)
    if fits or not saturates:
        zone.align(operation, stride if fits else stride.wrapped(bits))
    if exact and (fits or saturates):
        zone.confine(operation, exact.clamped(whole))
    for base, distance in distances:
        if fits:
            zone.confine(operation, distance, base)
        elif saturates:
            _saturating(zone, operation, base, distance, whole)
        elif distance.low == distance.high:
            _wrapping(zone, operation, base, distance.low, bits)


def _are_disjoint(a: Stride, b: Range) -> bool:
    """Whether the first has only zeros where the second may have a one."""
    return (a.step | a.start) % (1 << b.high.bit_length()) == 0


def _saturating(zone: Zone, value: Value, base: Value, distance: Range, limits: Range) -> None:
    """The value is `base + distance`, or else the limit that this would pass."""
    exact = zone.bounds(base).plus(distance)
    zone.confine(value, exact.clamped(limits))
    known = zone.bounds(value)
    if exact.high <= limits.high or known.high < limits.high:
        zone.order(base, value, -distance.low)
    else:
        zone.order(base, value, max(-distance.low, 0))
    if exact.low >= limits.low or known.low > limits.low:
        zone.order(value, base, distance.high)


def _wrapping(zone: Zone, value: Value, base: Value, distance: int, bits: int) -> None:
    """The value has the same low bits as `base + distance`."""
    low, high = zone.difference(value, base)
    size = 1 << bits
    zone.confine(value, Range(low + (distance - low) % size, high - (high - distance) % size), base)


def _one_of(zone: Zone, value: Value, choices: Sequence[tuple[Zone, Value]]) -> None:
    """Each choice comes with what holds when it is taken."""
    ends = [end for where, each in choices if not where.is_empty for end in where.bounds(each)]
    if ends:
        zone.confine(value, Range.around(*ends))


def _learn_extreme(zone: Zone, call: Call) -> None:
    arguments = call.arguments
    bounds = [zone.bounds(each) for each in arguments]
    is_least = call.intrinsic[1:].startswith("min")
    _one_of(zone, call, [(zone, each) for each in arguments])
    if call.intrinsic.startswith("s") or all(each.low >= 0 for each in bounds):
        pick = min if is_least else max
        zone.confine(call, Range(*map(pick, zip(*bounds, strict=True))))
        for each in arguments:
            zone.order(*((call, each) if is_least else (each, call)))
    elif is_least:
        for each, (low, high) in zip(arguments, bounds, strict=True):
            if low >= 0:
                zone.confine(call, Range(0, high))
                zone.order(call, each)


@per_module
def _promised(module: Module, value: Value) -> Range | None:
    """By `range` attributes and `!range` metadata."""
    if not (promises := list(_promises(value, module))):
        return None
    both = Range(max(each.low for each in promises), min(each.high for each in promises))
    return both if both.low <= both.high else None


def _promises(value: Value, module: Module) -> Iterator[Range]:
    lists = [value.attributes] if isinstance(value, Parameter) else []
    if isinstance(value, CallBase):
        lists.append(value.result_attributes)
        if (callee := module.callee(value)) and callee.function_type == value.function_type:
            lists.append(callee.attributes)
    yield from (_between(*each.range, bits_of(value)) for each in lists if each.range)
    if isinstance(value, Load | CallBase) and (
        node := module.node(value.attachments.get("!range"))
    ):
        ends = [each.signed for each in node.elements if isinstance(each, Integer)]
        if ends and len(ends) == len(node.elements) and len(ends) % 2 == 0:
            pairs = zip(ends[::2], ends[1::2], strict=True)
            yield Range.around(*(end for each in pairs for end in _between(*each, bits_of(value))))


def _between(first: int, stop: int, bits: int) -> Range:
    low, high = signed(first, bits), signed(stop - 1, bits)
    return Range(low, high) if low <= high else Range.whole(bits)
