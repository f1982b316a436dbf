"""`math.h`. Each function serves `float`, `double` and `long double`, by the type of its call."""

import math
from collections.abc import Callable

from irls.execute import formats
from irls.execute.faults import Code, Fault
from irls.execute.formats import Float, Format
from irls.execute.library.state import EDOM, ERANGE, set_errno
from irls.execute.machine import Machine
from irls.execute.models import M, Passed, model
from irls.execute.objects import Pointer
from irls.execute.shapes import FloatShape
from irls.execute.values import require_definite
from irls.ir.types import I32

_UNARY = """sqrt cbrt exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh
    tanh asinh acosh atanh erf erfc tgamma lgamma j0 j1 y0 y1 floor ceil trunc round rint fabs"""
_BINARY = "pow atan2 hypot fmod remainder copysign"
_ARITY = dict.fromkeys(_UNARY.split(), 1) | dict.fromkeys(_BINARY.split(), 2) | {"fma": 3}


def _in_all_widths(*names: str) -> Callable[[M], M]:
    return model(*(name + suffix for name in names for suffix in ("", "f", "l")))


def _format(machine: Machine, *operands: Passed) -> Format:
    shape = machine.shapes[operands[0].type]
    if not isinstance(shape, FloatShape) or any(each.type != shape.type for each in operands):
        raise Fault(Code.BAD_CALL, "this function takes floating-point arguments of one type")
    require_definite(tuple(each.value for each in operands), "an argument")
    return shape.format


def _define(name: str, operation: str) -> None:
    @_in_all_widths(name)
    def compute(machine: Machine, first: Passed, *others: Passed) -> float:
        if 1 + len(others) != _ARITY[operation]:
            raise Fault(Code.BAD_CALL, f"{name} takes {_ARITY[operation]} arguments")
        values = [each.value for each in (first, *others)]
        result: float = _format(machine, first, *others).operation(operation)(*values)
        if result != result and all(each == each for each in values):
            set_errno(machine, EDOM)
        elif formats.is_infinite(result) and not any(map(formats.is_infinite, values)):
            set_errno(machine, ERANGE)
        return result


for _name in _ARITY:
    _define(_name, _name)
_define("nearbyint", "rint")
_define("roundeven", "rint")


@_in_all_widths("lrint", "llrint")
def lrint(machine: Machine, x: Passed) -> int:
    return formats.whole(_format(machine, x).operation("rint")(x.value))


@_in_all_widths("lround", "llround")
def lround(machine: Machine, x: Passed) -> int:
    return formats.whole(_format(machine, x).operation("round")(x.value))


@_in_all_widths("fmin")
def fmin(machine: Machine, a: float, b: float) -> float:
    return b if a != a or b < a else a


@_in_all_widths("fmax")
def fmax(machine: Machine, a: float, b: float) -> float:
    return b if a != a or b > a else a


@_in_all_widths("fdim")
def fdim(machine: Machine, a: Passed, b: Passed) -> Float:
    format_ = _format(machine, a, b)
    return 0.0 if a.value <= b.value else format_.operation("sub")(a.value, b.value)


@_in_all_widths("ldexp", "scalbn", "scalbln")
def ldexp(machine: Machine, x: Passed, power: int) -> Float:
    return _format(machine, x).operation("ldexp")(x.value, power)


@_in_all_widths("frexp")
def frexp(machine: Machine, x: Passed, exponent: Pointer) -> Float:
    format_, power = _format(machine, x), formats.exponent(x.value)
    machine.store(I32, exponent, power)
    return format_.operation("ldexp")(x.value, -power)


@_in_all_widths("modf")
def modf(machine: Machine, x: Passed, whole: Pointer) -> Float:
    format_ = _format(machine, x)
    machine.store(x.type, whole, format_.operation("trunc")(x.value))
    return format_.operation("fraction")(x.value)


@_in_all_widths("sincos")
def sincos(machine: Machine, x: Passed, sine: Pointer, cosine: Pointer) -> None:
    for name, result in (("sin", sine), ("cos", cosine)):
        machine.store(x.type, result, _format(machine, x).operation(name)(x.value))


@_in_all_widths("ilogb")
def ilogb(machine: Machine, x: float) -> int:
    if x == 0 or x != x or formats.is_infinite(x):
        return 2**31 - formats.is_infinite(x)
    return formats.exponent(x) - 1


@_in_all_widths("logb")
def logb(machine: Machine, x: float) -> float:
    if x != x or formats.is_infinite(x):
        return abs(x)
    return float(formats.exponent(x) - 1) if x else -math.inf


@_in_all_widths("nextafter")
def nextafter(machine: Machine, x: Passed, towards: float) -> Float:
    format_, value = _format(machine, x), x.value
    if value != value or towards != towards or value == towards:
        return value if value != value else format_.rounded(towards)
    if value == 0:
        return format_.operation("copysign")(format_.decode(1), towards)
    return format_.neighbour(value, 1 if (value < towards) == (value > 0) else -1)


@_in_all_widths("nan")
def nan(machine: Machine, _: Pointer) -> float:
    return math.nan


@_in_all_widths("isnan", "__isnan")
def isnan(machine: Machine, x: float) -> int:
    return x != x


@_in_all_widths("isinf", "__isinf")
def isinf(machine: Machine, x: float) -> int:
    return (x == math.inf) - (x == -math.inf)


@_in_all_widths("finite", "__finite")
def finite(machine: Machine, x: float) -> int:
    return x == x and not formats.is_infinite(x)
