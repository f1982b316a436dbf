"""`math.h`. Each function serves `float`, `double` and `long double`, by the type of its call."""

import math
from collections.abc import Callable, Sequence
from typing import cast

from irls.execute.faults import Code, Fault
from irls.execute.library.arguments import DOUBLE, result_width
from irls.execute.library.errors import Errno, set_errno
from irls.execute.library.strtod import result_format, with_payload
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import M, TypedValue, model
from irls.execute.values import float_formats
from irls.execute.values.datum import require_noundef
from irls.execute.values.float_formats import Float, Format
from irls.execute.values.shapes import FloatShape
from irls.ir.types import I32

_UNARY = """sqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh
    tanh asinh acosh atanh erf erfc tgamma lgamma j0 j1 y0 y1 floor ceil trunc round rint fabs"""
_BINARY = "pow atan2 hypot fmod remainder copysign"
_ARITY = dict.fromkeys(_UNARY.split(), 1) | dict.fromkeys(_BINARY.split(), 2) | {"fma": 3}
_EXPONENTIALS = {"exp", "exp2", "exp10", "pow"}
#: For finite operands that are not zero, these give zero only when they underflow.
_NEVER_ZERO = _EXPONENTIALS | {"erfc", "tgamma", "atan2", "j1", "y1", "ldexp"}
_LEAST_FLOAT = 2.0**-149


def _in_all_widths(*names: str) -> Callable[[M], M]:
    return model(*(name + suffix for name in names for suffix in ("", "f", "l")))


def _format(machine: Machine, *operands: TypedValue) -> Format:
    shape = machine.shapes[operands[0].type]
    if not isinstance(shape, FloatShape) or any(each.type != shape.type for each in operands):
        raise Fault(Code.BAD_CALL, "this function takes floating-point arguments of one type")
    require_noundef(tuple(each.value for each in operands), "an argument")
    return shape.format


def _compute(machine: Machine, format_: Format, operation: str, *operands: Float) -> Float:
    """Compute the result, and set `errno` as glibc does."""
    result = format_.operation(operation)(*operands)
    if _LEAST_FLOAT < abs(result) < math.inf:
        return result
    if result != result:
        if all(each == each for each in operands):
            set_errno(machine, Errno.EDOM)
    elif float_formats.is_infinite(result):
        if all(map(float_formats.is_finite, operands)):
            set_errno(machine, Errno.ERANGE)
    elif _underflows(format_, operation, result, operands):
        set_errno(machine, Errno.ERANGE)
    return result


def _underflows(format_: Format, operation: str, result: Float, operands: Sequence[Float]) -> bool:
    if operation not in _NEVER_ZERO:
        return False
    if operation in _EXPONENTIALS and format_.type.name == "float" and abs(result) == _LEAST_FLOAT:
        # These also complain of a result that was rounded up to the least `float`.
        return bool(
            abs(float_formats.format_of(DOUBLE).operation(operation)(*operands)) < _LEAST_FLOAT
        )
    return bool(result == 0 and operands[0] != 0) and all(map(float_formats.is_finite, operands))


def _define(name: str, operation: str) -> None:
    @_in_all_widths(name)
    def compute(machine: Machine, first: TypedValue, *others: TypedValue) -> float:
        if 1 + len(others) != _ARITY[operation]:
            raise Fault(Code.BAD_CALL, f"{name} takes {_ARITY[operation]} arguments")
        format_, values = _format(machine, first, *others), [x.value for x in (first, *others)]
        if operation == "fma":  # It never sets `errno`.
            return cast(float, format_.operation(operation)(*values))
        return cast(float, _compute(machine, format_, operation, *values))


for _name in _ARITY:
    _define(_name, _name)
_define("nearbyint", "rint")
_define("roundeven", "rint")


def _as_long(machine: Machine, number: Float) -> int:
    """Convert to the call's integer type. Out of range, the result is its minimum, as on x86."""
    least = -1 << result_width(machine) - 1
    return float_formats.truncated(number) if least <= number < -least else least


@_in_all_widths("lrint", "llrint")
def lrint(machine: Machine, x: TypedValue) -> int:
    return _as_long(machine, _format(machine, x).operation("rint")(x.value))


@_in_all_widths("lround", "llround")
def lround(machine: Machine, x: TypedValue) -> int:
    return _as_long(machine, _format(machine, x).operation("round")(x.value))


@_in_all_widths("fmin")
def fmin(machine: Machine, a: float, b: float) -> float:
    return a if b != b or a < b else b


@_in_all_widths("fmax")
def fmax(machine: Machine, a: float, b: float) -> float:
    return a if b != b or a > b else b


@_in_all_widths("fdim")
def fdim(machine: Machine, a: TypedValue, b: TypedValue) -> Float:
    format_ = _format(machine, a, b)
    return 0.0 if a.value <= b.value else _compute(machine, format_, "sub", a.value, b.value)


@_in_all_widths("ldexp", "scalbn", "scalbln")
def ldexp(machine: Machine, x: TypedValue, power: int) -> Float:
    return _compute(machine, _format(machine, x), "ldexp", x.value, power)


@_in_all_widths("frexp")
def frexp(machine: Machine, x: TypedValue, exponent: Pointer) -> Float:
    format_, power = _format(machine, x), float_formats.exponent(x.value)
    machine.store(I32, exponent, power)
    return format_.operation("ldexp")(x.value, -power)


@_in_all_widths("modf")
def modf(machine: Machine, x: TypedValue, whole: Pointer) -> Float:
    format_ = _format(machine, x)
    machine.store(x.type, whole, format_.operation("trunc")(x.value))
    return format_.operation("fraction")(x.value)


@_in_all_widths("sincos")
def sincos(machine: Machine, x: TypedValue, sine: Pointer, cosine: Pointer) -> None:
    for name, result in (("sin", sine), ("cos", cosine)):
        machine.store(x.type, result, _compute(machine, _format(machine, x), name, x.value))


@_in_all_widths("ilogb")
def ilogb(machine: Machine, x: float) -> int:
    if x == 0 or x != x or float_formats.is_infinite(x):
        set_errno(machine, Errno.EDOM)
        return 2**31 - 1 if float_formats.is_infinite(x) else -(2**31)
    return float_formats.exponent(x) - 1


@_in_all_widths("logb")
def logb(machine: Machine, x: float) -> float:
    if x != x or float_formats.is_infinite(x):
        return abs(x)
    return float(float_formats.exponent(x) - 1) if x else -math.inf


@_in_all_widths("nextafter", "nexttoward")
def nextafter(machine: Machine, x: TypedValue, towards: float) -> Float:
    format_, value = _format(machine, x), x.value
    if value != value or towards != towards or value == towards:
        return value if value != value else format_.rounded(towards)
    if value == 0:
        return format_.operation("copysign")(format_.decode(1), towards)
    result = format_.neighbour(value, 1 if (value < towards) == (value > 0) else -1)
    if result == 0 or float_formats.is_infinite(result) or format_.is_subnormal(result):
        set_errno(machine, Errno.ERANGE)
    return result


@_in_all_widths("nan")
def nan(machine: Machine, payload: Pointer) -> Float:
    return with_payload(machine, math.nan, machine.memory.string(payload), result_format(machine))


@_in_all_widths("isnan", "__isnan")
def isnan(machine: Machine, x: float) -> int:
    return x != x


@_in_all_widths("isinf", "__isinf")
def isinf(machine: Machine, x: float) -> int:
    return (x == math.inf) - (x == -math.inf)


@_in_all_widths("finite", "__finite")
def finite(machine: Machine, x: float) -> int:
    return float_formats.is_finite(x)
