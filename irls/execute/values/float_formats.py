"""Floating-point formats.

Python's doubles do the arithmetic that they can do exactly, and MPFR the rest. Functions such as
`sin` are the host's, where it has them for the format.

A value is a `float`, except that a finite one of a wider format may be MPFR's. A NaN is always a
`float`, which keeps the high bits of its payload.
"""

import math
import operator
import struct
from array import array
from collections.abc import Callable
from functools import cache
from typing import Any

from irls.execute.faults import cannot_run
from irls.ir.types import FloatType
from irls.support.caches import cached_property

Float = Any
#: The NaN of an invalid operation. It is computed, so that it has the sign that the host gives it.
INVALID = math.inf - math.inf
_HUGE = 1 << 16384
_DOUBLE, _BITS = struct.Struct("d"), struct.Struct("Q")
_IN_PYTHON: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "trunc": lambda x: math.modf(x)[1],
    "floor": lambda x: math.copysign(math.floor(x), x),
    "ceil": lambda x: math.copysign(math.ceil(x), x),
    "fraction": lambda x: math.modf(x)[0],
}
#: The functions of Python's `math`. Those also in `_IN_LIBM` are used only if libm is missing.
_IN_MATH = """sqrt fmod remainder ldexp pow exp exp2 expm1 log log2 log10 log1p cbrt sin cos tan
    asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf erfc"""
_IN_PYTHON |= {name: getattr(math, name) for name in _IN_MATH.split()}
#: The functions to ask of the host's libm, with the number of their operands.
_ROUNDED_BY_LIBM = """exp exp2 exp10 expm1 log log2 log10 log1p cbrt sin cos tan asin acos atan sinh
    cosh tanh asinh acosh atanh erf erfc tgamma lgamma j0 j1 y0 y1"""
_IN_LIBM = dict.fromkeys(_ROUNDED_BY_LIBM.split(), 1) | {"pow": 2, "atan2": 2, "hypot": 2}
_IN_MPFR = {name: f"rint_{name}" for name in ("floor", "ceil", "trunc", "round")}
_IN_MPFR |= {"tgamma": "gamma", "fraction": "frac"}
_single = array("f", [0.0])


def to_single(number: float) -> float:
    _single[0] = number
    return _single[0]


def truncated(number: Float) -> int:
    """Round towards zero. A NaN gives zero, and an infinity a number that fits no integer type."""
    if number != number or is_infinite(number):
        return 0 if number != number else _HUGE if number > 0 else -_HUGE
    above, below = map(int, number.as_integer_ratio())
    return above // below if above >= 0 else -(-above // below)


def exponent(number: Float) -> int:
    """The exponent that `frexp` returns."""
    if number != number or is_infinite(number) or number == 0:
        return 0
    above, below = map(int, number.as_integer_ratio())
    return above.bit_length() - below.bit_length() + 1


def is_infinite(number: Float) -> bool:
    return number in (math.inf, -math.inf)


def is_finite(number: Float) -> bool:
    return bool(number == number) and not is_infinite(number)


def is_negative(number: Float) -> bool:
    return math.copysign(1, number) < 0 if isinstance(number, float) else bool(number < 0)


class Format:
    def __init__(self, type_: FloatType) -> None:
        if type_.name == "ppc_fp128":
            raise cannot_run("code with the type ppc_fp128")
        self.type = type_
        self.precision = type_.precision
        self.is_wide = type_.bits > 64
        self._top_exponent = (1 << type_.exponent_bits) - 1
        self._bias = self._top_exponent >> 1
        self._stored = type_.bits - 1 - type_.exponent_bits
        self._operations: dict[str, Callable[..., Float]] = {
            "neg": self._negated,
            "fabs": lambda x: self._with_sign(x, 1.0),
            "copysign": self._with_sign,
            "powi": self._power,
            "canonicalize": lambda x: x,
            "nan": lambda *operands: next((x for x in operands if x != x), INVALID),
        }

    @cached_property
    def _context(self) -> Any:
        import gmpy2

        least = 3 - self._bias - self.precision
        return gmpy2.context(
            precision=self.precision, emin=least, emax=self._bias + 1, subnormalize=True
        )

    def rounded(self, number: Float | int) -> Float:
        """Round an integer, a fraction, or a value of any format to this format."""
        if isinstance(number, int) and abs(number) <= 1 << 53:
            number = float(number)
        if isinstance(number, float):
            if self.precision >= 53 or number != number:
                return number
            if self.precision == 24:
                return to_single(number)
        import gmpy2

        with gmpy2.context(self._context):
            return self._own(gmpy2.mpfr(number))

    def parsed(self, literal: str) -> Float:
        """Parse a decimal or hexadecimal number as C spells it, or `inf` or `nan`."""
        if literal.lstrip("+-")[0] in "in" or (self.precision == 53 and "x" not in literal):
            return float(literal)
        import gmpy2

        with gmpy2.context(self._context):
            return self._own(gmpy2.mpfr(literal))

    def underflows(self, literal: str, number: Float) -> bool:
        """Whether parsing a nonzero `literal` to `number` gave a tiny and inexact result."""
        if number == 0 or exponent(number) > 2 - self._bias:
            return bool(number == 0)
        import gmpy2

        with gmpy2.context(precision=self.precision):
            unbounded = gmpy2.mpfr(literal)
        return self.is_subnormal(unbounded) and bool(unbounded.rc or unbounded != number)

    def is_subnormal(self, number: Float) -> bool:
        return bool(number != 0 and exponent(number) < 2 - self._bias)

    def _own(self, result: Any) -> Float:
        """Convert a result of MPFR to the representation that this format's values have."""
        if result != result:
            return INVALID
        return result if self.is_wide and result.is_regular() else float(result)

    def operation(self, name: str) -> Callable[..., Float]:
        if name not in self._operations:
            self._operations[name] = self._operation(name)
        return self._operations[name]

    def _operation(self, name: str) -> Callable[..., Float]:
        def exact(*operands: Float) -> Float:
            result = self._own(self._in_mpfr(name, *operands))
            return next((x for x in operands if x != x), result) if result != result else result

        def quick(*operands: Float) -> Float:
            # A double has over twice the digits of a float, so rounding twice does no harm.
            try:
                return self.rounded(in_python(*operands))
            except (ArithmeticError, ValueError):
                return exact(*operands)

        if name in _IN_LIBM and (in_libm := self._in_libm(name)):
            return in_libm
        if self.is_wide or name not in _IN_PYTHON:
            return exact
        in_python = _IN_PYTHON[name]
        return quick

    def _in_libm(self, name: str) -> Callable[..., Float] | None:
        from irls.execute.values import libm

        if self.type.name == "x86_fp80" and (on_bits := libm.on_x87_bits(name, _IN_LIBM[name])):
            return lambda *operands: self.decode(on_bits(*map(self.encode, operands)))
        if self.is_wide:
            return None
        function = libm.on_floats(name, _IN_LIBM[name], is_double=self.precision == 53)
        if function and self.precision < 24:  # Compilers widen such operands to `float`.
            return lambda *operands: self.rounded(function(*operands))
        return function

    def _in_mpfr(self, name: str, *operands: Any) -> Any:
        context = self._context
        if name == "ldexp":
            number, power = operands
            scale = context.mul_2exp if power >= 0 else context.div_2exp
            return scale(number, min(abs(power), 1 << 20))
        result = getattr(context, _IN_MPFR.get(name, name))(*operands)
        return result[0] if name == "lgamma" else result

    def _negated(self, number: Float) -> Float:
        return -number if isinstance(number, float) else self._context.minus(number)

    def _with_sign(self, number: Float, sign: Float) -> Float:
        return number if is_negative(number) == is_negative(sign) else self._negated(number)

    def _power(self, base: Float, power: int) -> Float:
        """`powi` by repeated squaring. Each product is rounded, as in the compilers' runtimes."""
        multiply, result = self.operation("mul"), 1.0
        for bit in reversed(f"{abs(power):b}"):
            result = multiply(result, base) if bit == "1" else result
            base = multiply(base, base)
        return self.operation("div")(1.0, result) if power < 0 else result

    def neighbour(self, number: Float, outwards: int) -> Float:
        """The next value away from zero if `outwards` is 1, or towards zero if it is -1."""
        first = 1 << self.precision - 1
        top, digits = divmod(self.encode(number), 1 << self._stored)
        top, digits = divmod(top * first + digits % first + outwards, first)
        return self.decode(top << self._stored | digits)

    def decode(self, bits: int) -> Float:
        if self.precision == 53:
            return _DOUBLE.unpack(_BITS.pack(bits))[0]
        sign = bits >> self.type.bits - 1 & 1
        biased, digits = bits >> self._stored & self._top_exponent, bits % (1 << self._stored)
        first = 1 << self.precision - 1
        if biased == self._top_exponent:
            payload = digits % first << 52 >> self.precision - 1 or int(digits % first > 0)
            return _DOUBLE.unpack(_BITS.pack(sign << 63 | 0x7FF << 52 | payload))[0]
        digits |= first if biased else 0
        power = max(biased, 1) - self._bias - self.precision + 1
        size = self.operation("ldexp")(self.rounded(digits), power) if digits else 0.0
        return self._negated(size) if sign else size

    def encode(self, number: Float) -> int:
        if self.precision == 53:
            return int(_BITS.unpack(_DOUBLE.pack(number))[0])
        first = 1 << self.precision - 1
        if number != number or is_infinite(number):
            payload = _BITS.unpack(_DOUBLE.pack(float(number)))[0] % (1 << 52)
            biased = self._top_exponent
            quiet_bit = first >> 1 if number != number else 0
            digits = first | (payload << self.precision - 1 >> 52 or quiet_bit)
        else:
            above, below = map(int, number.as_integer_ratio())
            biased = max(exponent(number) - 1 + self._bias, 0) if above else 0
            shift = self.precision - 1 + self._bias - max(biased, 1)
            digits = (abs(above) << max(shift, 0)) // (below << max(-shift, 0))
        top = is_negative(number) << self.type.exponent_bits | biased
        return int(top << self._stored | digits % (1 << self._stored))


format_of = cache(Format)
