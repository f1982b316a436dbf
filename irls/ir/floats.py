"""Floating-point literals. LLVM 22 reads each as a double, which must then fit its type exactly."""

import math
import re
import struct

from irls.ir.types import FloatType

_DECIMAL = re.compile(r"[-+]?[0-9]+(\.[0-9]*(?:[eE][-+]?[0-9]+)?)?")
_DOUBLE_BITS = re.compile(r"0x[0-9a-fA-F]{1,16}")
_FORMATS = {"half": ">e", "float": ">f", "double": ">d"}
_FRACTION_BITS = {"half": 10, "bfloat": 7, "float": 23, "double": 52}
_OWN_BITS = re.compile(r"(?:f0x|0x([HRKLM]))([0-9a-fA-F]+)")
_LETTERS = {"H": "half", "R": "bfloat", "K": "x86_fp80", "L": "fp128", "M": "ppc_fp128"}
_NAN = re.compile(r"([-+])([qs]?)nan(?:\((\w+)\))?")


def is_inexact(literal: str, type_: FloatType) -> bool:
    """Whether it is certain that LLVM 22 rejects the literal for this type."""
    value = _read(literal)
    return value is not None and _rounded(value, type_) not in (None, value)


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
    if type_.name not in _FRACTION_BITS:
        return None
    fraction = _FRACTION_BITS[type_.name]
    infinity = (1 << type_.bits - 1) - (1 << fraction)
    if match := _NAN.fullmatch(literal):
        payload = int(match[3] or "0", 16)
        quiet = 1 << fraction - 1
        body = payload or quiet >> 1 if match[2] == "s" else payload | quiet
        return (match[1] == "-") << type_.bits - 1 | infinity | body
    if _DOUBLE_BITS.fullmatch(literal):
        double = int(literal, 16)
    elif "x" in literal and "." not in literal:  # More digits than a double has.
        return None
    else:
        try:
            number = float.fromhex(literal) if "x" in literal else float(literal)
        except OverflowError:
            return None
        double = int.from_bytes(struct.pack(">d", number))
    if double >> 52 & 0x7FF == 0x7FF:  # Converting would make a signalling NaN quiet.
        return double >> 63 << type_.bits - 1 | infinity | double % (1 << 52) >> 52 - fraction
    format_ = _FORMATS.get(type_.name, ">f")
    try:
        packed = struct.pack(format_, *struct.unpack(">d", double.to_bytes(8)))
    except OverflowError:
        return None
    return int.from_bytes(packed[: type_.bits // 8])  # A bfloat is the top of a float.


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
