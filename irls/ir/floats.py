"""Floating-point literals.

LLVM 22 reads each as a double, which must then fit its type exactly. LLVM 23 rounds to the type.
"""

import math
import struct
from typing import TYPE_CHECKING

from irls.ir.types import FloatType, read_integer
from irls.support.patterns import regex

if TYPE_CHECKING:  # It is slow to import, and most literals need no exact arithmetic.
    from fractions import Fraction

_DECIMAL = regex(r"[-+]?[0-9]+(\.[0-9]*(?:[eE][-+]?[0-9]+)?)?")
_DOUBLE_BITS = regex(r"0x[0-9a-fA-F]{1,16}")
_FORMATS = {"half": ">e", "float": ">f", "double": ">d"}
_FRACTION_BITS = {"half": 10, "bfloat": 7, "float": 23, "double": 52}
_OWN_BITS = regex(r"(?:f0x|0x([HRKLM]))([0-9a-fA-F]+)")
_LETTERS = {"H": "half", "R": "bfloat", "K": "x86_fp80", "L": "fp128", "M": "ppc_fp128"}
_NAN = regex(r"([-+])([qs]?)nan(?:\((0x[0-9a-fA-F]+)\))?")
_OLDER_BITS = regex(r"0x[HRKLM]?[0-9a-fA-F]+")
_PRINTED = regex(r"-?[0-9]\.[0-9]{6,}e[-+][0-9]{2,}")
_DECIMAL_PARTS = regex(r"[-+]?([0-9]+)\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?")
_HEXADECIMAL = regex(r"[-+]?0x([0-9a-fA-F]+)\.([0-9a-fA-F]*)[pP]([-+]?[0-9]+)")
#: An exponent past this gives zero or infinity, and would take long to raise a number to.
_BEYOND_ANY_TYPE = 17_000


def is_inexact(literal: str, type_: FloatType) -> bool:
    """Whether it is certain that LLVM 22 rejects the literal, and LLVM 23 has not printed it."""
    value = _read(literal)
    if value is None or _PRINTED.fullmatch(literal):
        return False
    return _rounded(value, type_) not in (None, value)


def nearest_literal(literal: str, type_: FloatType) -> str | None:
    """How to write an integer or an inexact literal as a constant of this type."""
    value = _read(literal)
    if value is None or (rounded := _rounded(value, type_)) is None:
        return None
    if rounded == value and (decimal := _DECIMAL.fullmatch(literal)):
        return literal if decimal[1] else f"{literal}.0"
    return f"0x{struct.pack('>d', rounded).hex().upper()}"


def bits_of(literal: str, type_: FloatType) -> int | None:
    """The encoding of a literal in a type. None if the type takes no such literal."""
    if match := _OWN_BITS.fullmatch(literal):
        letter, digits = match[1], match[2]
        if letter and _LETTERS[letter] != type_.name:
            return None
        if letter in ("L", "M"):  # The low half is written first.
            return int(digits[16:] or "0", 16) << 64 | int(digits[:16], 16)
        return int(digits, 16)
    if _DOUBLE_BITS.fullmatch(literal):
        return _from_double(int(literal, 16), type_) if type_.name in _FRACTION_BITS else None
    if type_.name == "ppc_fp128":
        return _pair_of_doubles(literal)
    sign, fraction = (literal[0] == "-") << type_.bits - 1, type_.precision - 1
    if match := _NAN.fullmatch(literal):
        payload, quiet = int(match[3] or "0", 16), 1 << fraction - 1
        body = payload or quiet >> 1 if match[2] == "s" else payload | quiet
        return sign | _infinity(type_) | body if payload < quiet else None
    if literal.lstrip("+-") == "inf":
        return sign | _infinity(type_)
    magnitude = _magnitude(literal)
    return None if magnitude is None else sign | _encode(magnitude, type_)


def is_newer_literal(literal: str, type_: FloatType) -> bool:
    """Whether LLVM 23 may have printed it, and LLVM 22 rejects it."""
    if not _DECIMAL.fullmatch(literal):
        return not _OLDER_BITS.fullmatch(literal)
    if not _PRINTED.fullmatch(literal):
        return False
    bits = bits_of(literal, type_)
    return bits is not None and number_of(bits, type_) not in (float(literal), math.inf, -math.inf)


def older_literal(literal: str, type_: FloatType) -> str | None:
    """The same constant as any LLVM reads it."""
    bits = bits_of(literal, type_)
    if bits is None or bits >> type_.bits:
        return None
    if type_.name == "float":  # It is written as the double of the same value.
        is_special = bits >> 23 & 0xFF == 0xFF
        special = bits >> 31 << 63 | 0x7FF << 52 | bits % (1 << 23) << 29
        bits = special if is_special else int.from_bytes(struct.pack(">d", number_of(bits, type_)))
    if type_.bits == 128:
        bits = bits % (1 << 64) << 64 | bits >> 64
    letter = next((letter for letter, name in _LETTERS.items() if name == type_.name), "")
    return f"0x{letter}{bits:0{type_.bits // 4 if letter else 16}X}"


def number_of(bits: int, type_: FloatType) -> float | None:
    if type_.name not in _FRACTION_BITS:
        return None
    format_ = _FORMATS.get(type_.name, ">f")
    packed = bits.to_bytes(type_.bits // 8).ljust(struct.calcsize(format_), b"\0")
    return float(struct.unpack(format_, packed)[0])


def _read(literal: str) -> float | None:
    if _DOUBLE_BITS.fullmatch(literal):
        value: float = struct.unpack(">d", int(literal, 16).to_bytes(8))[0]
        return None if math.isnan(value) else value
    return float(literal) if _DECIMAL.fullmatch(literal) else None


def _rounded(value: float, type_: FloatType) -> float | None:
    if (format_ := _FORMATS.get(type_.name)) is None:
        return None
    try:
        return float(struct.unpack(format_, struct.pack(format_, value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)


def _exactly(number: float) -> "Fraction":
    from fractions import Fraction

    return Fraction(number)


def _magnitude(literal: str) -> "Fraction | None":
    """The exact value of a decimal or hexadecimal literal, without its sign."""
    if match := _HEXADECIMAL.fullmatch(literal):
        digits, base, exponent = int(match[1] + match[2], 16), 2, -4 * len(match[2])
    elif match := _DECIMAL_PARTS.fullmatch(literal):
        digits, base, exponent = read_integer(match[1] + match[2]), 10, -len(match[2])
    else:
        return None
    reach = _BEYOND_ANY_TYPE + 4 * len(literal)
    exponent += max(-reach, min(read_integer(match[3] or "0"), reach))
    return digits * _exactly(base) ** exponent


def _infinity(type_: FloatType) -> int:
    return (1 << type_.bits - 1) - (1 << type_.precision - 1)


def _encode(magnitude: "Fraction", type_: FloatType) -> int:
    """Rounded to the nearest, and ties to even."""
    if not magnitude:
        return 0
    bias, fraction = (1 << type_.exponent_bits - 1) - 1, type_.precision - 1
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    exponent = max(exponent - (magnitude < _exactly(2) ** exponent), 1 - bias)
    # The leading bit is added to the exponent, and so is a carry from rounding.
    bits = (exponent + bias - 1 << fraction) + round(
        magnitude / _exactly(2) ** (exponent - fraction)
    )
    if type_.name == "x86_fp80":  # It stores the leading bit.
        biased, rest = divmod(bits, 1 << fraction)
        bits = biased << 64 | bool(biased) << 63 | rest
    return min(bits, _infinity(type_))


def _from_double(double: int, type_: FloatType) -> int | None:
    sign = double >> 63 << type_.bits - 1
    if double >> 52 & 0x7FF == 0x7FF:  # Converting would make a signalling NaN quiet.
        return sign | _infinity(type_) | double % (1 << 52) >> 52 - _FRACTION_BITS[type_.name]
    bits = _encode(abs(_exactly(*struct.unpack(">d", double.to_bytes(8)))), type_)
    return None if bits == _infinity(type_) else sign | bits


def _pair_of_doubles(literal: str) -> int | None:
    """A `ppc_fp128` is the nearest double, and above it the nearest to what that leaves."""
    double = FloatType("double")
    first, magnitude = bits_of(literal, double), _magnitude(literal)
    if first is None or magnitude is None or math.isinf(near := number_of(first, double) or 0):
        return first
    rest = (-magnitude if literal[0] == "-" else magnitude) - _exactly(near)
    return ((rest < 0) << 63 | _encode(abs(rest), double)) << 64 | first
