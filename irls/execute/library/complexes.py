"""What compilers call for complex arithmetic, and the common functions of `complex.h`."""

import cmath
import math
from collections.abc import Callable

from irls.execute.faults import cannot_run
from irls.execute.formats import Float, format_of
from irls.execute.machine import Machine
from irls.execute.models import Passed, model
from irls.execute.values import Datum, require_definite
from irls.ir.types import FloatType

_WIDTHS = "sdxt"


def _parts(*passed: Passed) -> list[Float]:
    """A complex number comes as two scalars, or as one vector or array."""
    require_definite(tuple(each.value for each in passed), "an argument")
    return [x for _, value in passed for x in (value if isinstance(value, tuple) else [value])]


@model(*(f"__mul{width}c3" for width in _WIDTHS))
def multiply(machine: Machine, *passed: Passed) -> Datum:
    """It is called once the plain formula has given two NaNs, to recover an infinity."""
    (a, b, c, d), op = _parts(*passed), _operations(passed[0])
    scale = 1.0
    if math.isinf(a) or math.isinf(b) or math.isinf(c) or math.isinf(d):
        scale, (a, b), (c, d) = math.inf, _direction(a, b), _direction(c, d)
    parts = op("sub")(op("mul")(a, c), op("mul")(b, d)), op("add")(op("mul")(a, d), op("mul")(b, c))
    return tuple(op("mul")(each, scale) for each in parts)


@model(*(f"__div{width}c3" for width in _WIDTHS))
def divide(machine: Machine, *passed: Passed) -> Datum:
    """Smith's method, as libgcc has it. For `float` that works in doubles instead."""
    (a, b, c, d), op = _parts(*passed), _operations(passed[0])
    add, sub, mul, div = map(op, ("add", "sub", "mul", "div"))
    if c == d == 0:
        return mul(math.copysign(math.inf, c), a), mul(math.copysign(math.inf, c), b)
    if str(passed[0].type) == "float":
        size = c * c + d * d
        return div(a * c + b * d, size), div(b * c - a * d, size)
    if op("fabs")(c) < op("fabs")(d):
        ratio = div(c, d)
        size = add(mul(c, ratio), d)
        return div(add(mul(a, ratio), b), size), div(sub(mul(b, ratio), a), size)
    ratio = div(d, c)
    size = add(mul(d, ratio), c)
    return div(add(mul(b, ratio), a), size), div(sub(b, mul(a, ratio)), size)


def _operations(passed: Passed) -> Callable[[str], Callable[..., Float]]:
    assert isinstance(passed.type, FloatType)
    return format_of(passed.type).operation


def _direction(real: Float, imaginary: Float) -> tuple[Float, Float]:
    is_far = math.isinf(real) or math.isinf(imaginary)
    x, y = (math.copysign(math.isinf(v), v) if is_far or v != v else v for v in (real, imaginary))
    return x, y


def _define(name: str, compute: Callable[..., complex | float]) -> None:
    for suffix, type_ in (("", "double"), ("f", "float")):
        _define_one(name + suffix, compute, format_of(FloatType(type_)).rounded)


def _define_one(
    name: str, compute: Callable[..., complex | float], rounded: Callable[[float], float]
) -> None:
    @model(name)
    def function(machine: Machine, *passed: Passed) -> Datum:
        parts = _parts(*passed)
        try:
            result = compute(*map(complex, parts[::2], parts[1::2]))
        except (ArithmeticError, ValueError):
            raise cannot_run(f"{name} where it has no finite result") from None
        if isinstance(result, complex):
            return rounded(result.real), rounded(result.imag)
        return rounded(result)


for _name in ("sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"):
    _define(f"c{_name}", getattr(cmath, _name))
_define("cabs", abs)
_define("carg", cmath.phase)
_define("cpow", pow)
_define("conj", complex.conjugate)
