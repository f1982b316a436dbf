"""Emits the check of `returned`, which claims that a call's result is one of its arguments."""

from functools import partial

from irls.analysis.refusal import Placed
from irls.execute.faults import Code, Fault, Remark
from irls.execute.memory.objects import address_of
from irls.execute.translation.source import Source
from irls.execute.values.datum import Datum, undef_or_poison_parts
from irls.execute.values.shapes import Composite, PointerShape, Scalar, Shape, Shapes
from irls.ir.values import Value


def check_returned(
    source: Source, result: Value, argument: Value, what: str, at: Placed | None
) -> None:
    """`what` names the argument in messages, and `at` is where the attribute is written."""
    if result != argument:
        shapes = source.shapes
        check = partial(_check, shapes, shapes[result.type], shapes[argument.type], what, at)
        one, other = source.code(result), source.code(argument)
        call = f"{source.name(check)}({one}, {other})"
        # Python warns of `is` with a literal.
        is_literal = result.signed is not None or argument.signed is not None
        source.add(call if is_literal else f"if {one} is not {other}: {call}")


def _check(
    shapes: Shapes,
    shape: Shape,
    argument_shape: Shape,
    what: str,
    at: Placed | None,
    result: Datum,
    argument: Datum,
) -> None:
    # Undef and poison may be any value, and so may be equal to the other.
    if next(undef_or_poison_parts((result, argument)), None) is not None:
        return
    expected = shapes.reinterpret(argument, argument_shape, shape)
    if _bits(shape, result) != _bits(shape, expected):
        message = (
            f"the result is {shape.show(result)}, but {what} is `returned`,"
            f" and is {argument_shape.show(argument)}"
        )
        raise Fault(Code.BROKEN_PROMISE, message, [Remark(at, "promised here")])


def _bits(shape: Shape, value: Datum) -> object:
    if isinstance(shape, Composite):
        return [*map(_bits, shape.parts, value)]
    if isinstance(shape, PointerShape):
        return address_of(value)  # `encode` would expose the object.
    return shape.encode(value) if isinstance(shape, Scalar) else None
