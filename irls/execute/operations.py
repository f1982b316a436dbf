"""Builds a Python function for any instruction without side effects. This is the slow path."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import repeat

from irls.analysis.refusal import Placed
from irls.execute.concrete import Concrete
from irls.execute.faults import Remark, cannot_run
from irls.execute.values.datum import Datum, UndefOrPoison, most_undefined, poison
from irls.execute.values.known_bits import KnownBits, as_known_bits, either
from irls.execute.values.shapes import Composite, IntegerShape, Shape, Shapes, Vector
from irls.ir.instructions import (
    BitCast,
    ExtractElement,
    ExtractValue,
    Freeze,
    InsertElement,
    InsertValue,
    Instruction,
    Select,
    ShuffleVector,
)
from irls.semantics import meaning_of
from irls.semantics.rules import Meaning

Operation = Callable[..., Datum]


def operation(op: Instruction, concrete: Concrete, at: Placed | None) -> Operation:
    """Return a function from the operands' values to the result.

    `at` is the place for remarks. For a constant expression, that is the place that uses it.
    """
    shapes = concrete.shapes
    if meaning := meaning_of(op):
        return over_lanes(concrete.evaluator(meaning, at), meaning, shapes)
    shape = shapes[op.type]
    match op:
        case Select() if isinstance(shape, Vector):
            on_lane = partial(_select, shape.lane)
            return _lifted(on_lane, [shapes[each.type] for each in op.operands], shape)
        case Select():
            return partial(_select, shape)
        case Freeze():
            return shape.frozen
        case BitCast():
            return partial(shapes.reinterpret, old=shapes[op.source.type], new=shape)
        case ExtractValue():
            return partial(_extract, op.indices)
        case InsertValue():
            return partial(_insert, op.indices)
        case ExtractElement() | InsertElement():
            return partial(_at_lane, shape, shapes.scalar(op.lane.type).width, at)
        case ShuffleVector():
            hole = poison(Remark(at, "made here: the mask has no lane for it"))
            return partial(_shuffle, hole)
    raise cannot_run(op.description)


def over_lanes(on_lane: Operation, meaning: Meaning, shapes: Shapes) -> Operation:
    """Extend a function on one lane to whole vectors, if the instruction has any."""
    operands = [shapes[each.type] for each in meaning.operands]
    if meaning.gather:
        lanes = [*map(meaning.gather, range(len(shapes[meaning.type].zero)))]
        return partial(_gathering, on_lane, lanes, [isinstance(each, Vector) for each in operands])
    if meaning.is_across_lanes or not any(isinstance(each, Vector) for each in operands):
        return on_lane
    return _lifted(on_lane, operands, shapes[meaning.type])


def _gathering(
    on_lane: Operation,
    lanes: Sequence[Sequence[tuple[int, int]]],
    are_vectors: list[bool],
    *values: Datum,
) -> Datum:
    picked = ([values[n][k] if are_vectors[n] else values[n] for n, k in lane] for lane in lanes)
    return tuple(on_lane(*each) for each in picked)


def _lifted(on_lane: Operation, operands: Sequence[Shape], result: Shape) -> Operation:
    """Apply `on_lane` to each lane. A scalar operand is repeated for every lane."""
    are_vectors = [isinstance(each, Vector) for each in operands]

    def on_vectors(*values: Datum) -> Datum:
        return tuple(map(on_lane, *values))

    def on_mixed(*values: Datum) -> Datum:
        pairs = zip(values, are_vectors, strict=True)
        lanes = on_vectors(*(value if is_vector else repeat(value) for value, is_vector in pairs))
        return lanes if isinstance(result, Vector) else tuple(zip(*lanes, strict=True))

    return on_vectors if all(are_vectors) and isinstance(result, Vector) else on_mixed


def _select(shape: Shape, condition: Datum, if_true: Datum, if_false: Datum) -> Datum:
    """If the condition is uninitialized, the result keeps the bits on which both arms agree."""
    if type(condition) is not UndefOrPoison:
        return if_true if condition else if_false
    if condition.is_poison:
        return shape.filled(condition)
    if isinstance(shape, Composite):
        return tuple(map(_select, shape.parts, repeat(condition), if_true, if_false))
    if if_true is if_false:
        return if_true
    undefined = most_undefined([if_true, if_false])
    if not isinstance(shape, IntegerShape) or (undefined is not None and undefined.is_poison):
        return condition.all_unknown
    arms = (
        KnownBits(v.known, v.unknown) if type(v) is UndefOrPoison else v
        for v in (if_true, if_false)
    )
    agreed = as_known_bits(either(*arms))
    return shape.from_bits(UndefOrPoison(condition.origin, agreed.known, agreed.unknown))


def _extract(indices: Sequence[int], aggregate: Datum) -> Datum:
    for index in indices:
        aggregate = aggregate[index]
    return aggregate


def _insert(indices: Sequence[int], aggregate: Datum, element: Datum) -> Datum:
    index, *deeper = indices
    part = _insert(deeper, aggregate[index], element) if deeper else element
    return (*aggregate[:index], part, *aggregate[index + 1 :])


def _at_lane(result: Shape, width: int, at: Placed | None, vector: Datum, *rest: Datum) -> Datum:
    """`extractelement`, or `insertelement` if `rest` has an element before the index."""
    *element, lane = rest
    if type(lane) is UndefOrPoison:
        return result.filled(lane.all_unknown)
    if (lane := lane % (1 << width)) >= len(vector):
        text = f"made here: a vector of {len(vector)} has no lane {lane}"
        return result.filled(poison(Remark(at, text)))
    return _insert([lane], vector, *element) if element else vector[lane]


def _shuffle(hole: UndefOrPoison, first: Datum, second: Datum, mask: Datum) -> Datum:
    both = first + second
    return tuple([hole if type(lane) is UndefOrPoison else both[lane] for lane in mask])
