"""The runtime's helpers for complex arithmetic, and the common functions of `complex.h`."""

import cmath
import math
from collections.abc import Callable
from functools import cache

from irls.execute.faults import cannot_run
from irls.execute.machine import Machine
from irls.execute.models import TypedValue, model
from irls.execute.values.datum import Datum, require_noundef
from irls.execute.values.float_formats import Float, Format, format_of
from irls.ir.types import FloatType

_WIDTHS = "sdxt"
_UNARY = "csqrt cexp clog csin ccos ctan csinh ccosh ctanh cabs carg conj"
_ARITY = dict.fromkeys(_UNARY.split(), 1) | {"cpow": 2}


def _parts(*passed: TypedValue) -> list[Float]:
    """Flatten the arguments.

    An ABI passes a complex number as two scalars, a vector or an array.
    """
    require_noundef(tuple(each.value for each in passed), "an argument")
    return [x for _, value in passed for x in (value if isinstance(value, tuple) else [value])]


@model(*(f"__mul{width}c3" for width in _WIDTHS))
def multiply(machine: Machine, *passed: TypedValue) -> Datum:
    """Compiled code calls this when the plain formula gives two NaNs, to recover an infinity."""
    (a, b, c, d), op = _parts(*passed), _operations(passed[0])
    scale = 1.0
    if math.isinf(a) or math.isinf(b) or math.isinf(c) or math.isinf(d):
        scale, (a, b), (c, d) = math.inf, _direction(a, b), _direction(c, d)
    parts = op("sub")(op("mul")(a, c), op("mul")(b, d)), op("add")(op("mul")(a, d), op("mul")(b, c))
    return tuple(op("mul")(each, scale) for each in parts)


@model(*(f"__div{width}c3" for width in _WIDTHS))
def divide(machine: Machine, *passed: TypedValue) -> Datum:
    """Divide by Smith's method, as libgcc does.

    For `float`, libgcc computes in `double` instead.
    """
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


def _operations(passed: TypedValue) -> Callable[[str], Callable[..., Float]]:
    assert isinstance(passed.type, FloatType)
    return format_of(passed.type).operation


def _direction(real: Float, imaginary: Float) -> tuple[Float, Float]:
    is_far = math.isinf(real) or math.isinf(imaginary)
    x, y = (math.copysign(math.isinf(v), v) if is_far or v != v else v for v in (real, imaginary))
    return x, y


@cache
def _function(name: str, format_: Format) -> Callable[..., complex | float]:
    from irls.execute.values import libm

    match name:
        case "cabs":
            return lambda z: format_.operation("hypot")(z.real, z.imag)
        case "carg":
            return lambda z: format_.operation("atan2")(z.imag, z.real)
        case "conj":
            return complex.conjugate
    in_libm = libm.on_complex(name, _ARITY[name], is_double=format_.type.name == "double")
    return in_libm or (pow if name == "cpow" else getattr(cmath, name.removeprefix("c")))


def _define(name: str, suffix: str, format_: Format) -> None:
    @model(name + suffix)
    def function(machine: Machine, *passed: TypedValue) -> Datum:
        parts = _parts(*passed)
        if len(parts) != 2 * _ARITY[name] or not all(isinstance(x, float) for x in parts):
            raise cannot_run(f"{name}{suffix} with its complex numbers passed in this way")
        try:
            result = _function(name, format_)(*map(complex, parts[::2], parts[1::2]))
        except (ArithmeticError, ValueError):
            raise cannot_run(f"{name}{suffix} where it has no finite result") from None
        if isinstance(result, complex):
            return format_.rounded(result.real), format_.rounded(result.imag)
        return format_.rounded(result)


for _name in _ARITY:
    _define(_name, "", format_of(FloatType("double")))
    _define(_name, "f", format_of(FloatType("float")))
