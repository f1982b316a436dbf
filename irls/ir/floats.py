"""Floating-point literals. LLVM 22 reads each as a double, which must then fit its type exactly."""

import math
import re
import struct

from irls.ir.types import FloatType

_DECIMAL = re.compile(r"[-+]?[0-9]+(\.[0-9]*(?:[eE][-+]?[0-9]+)?)?")
_DOUBLE_BITS = re.compile(r"0x[0-9a-fA-F]{1,16}")
_FORMATS = {"half": ">e", "float": ">f", "double": ">d"}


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
