"""Calls the host's maths library, so that results match a compiled program's to the last bit.

Its functions are not correctly rounded, so neither MPFR nor a rounded `double` always agrees with
them. Where the host lacks the library or a function, the caller falls back on those.
"""

import ctypes
import platform
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, cast

_FILE_NAMES = {"darwin": "libSystem.B.dylib", "win32": "ucrtbase.dll"}
#: The first ten bytes of 1.0 in the x87's format.
_X87_ONE = (0x3FFF << 64 | 1 << 63).to_bytes(10, "little")


class _LongDouble(ctypes.c_longdouble):
    """ctypes turns a result of the base class into a Python float, which would lose bits."""


class _ComplexFloat(ctypes.Structure):
    _fields_ = ("real", ctypes.c_float), ("imag", ctypes.c_float)


class _ComplexDouble(ctypes.Structure):
    _fields_ = ("real", ctypes.c_double), ("imag", ctypes.c_double)


@cache
def _library() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(_FILE_NAMES.get(sys.platform, "libm.so.6"))
    except OSError:
        return None


def _function(name: str, type_: Any, arity: int) -> Any:
    if (library := _library()) is None or not hasattr(library, name):
        return None
    function = library[name]
    function.restype, function.argtypes = type_, [type_] * arity
    return function


def on_floats(name: str, arity: int, is_double: bool) -> Callable[..., float] | None:
    """Find a function for `float` or `double`. `name` is the `double` version's, such as `sin`."""
    name, type_ = (name, ctypes.c_double) if is_double else (f"{name}f", ctypes.c_float)
    return cast("Callable[..., float] | None", _function(name, type_, arity))


def on_complex(name: str, arity: int, is_double: bool) -> Callable[..., complex] | None:
    """ctypes has no complex types, but these processors pass one like a struct of its parts."""
    if platform.machine().lower() not in ("x86_64", "amd64", "aarch64", "arm64"):
        return None
    name, type_ = (name, _ComplexDouble) if is_double else (f"{name}f", _ComplexFloat)
    function = _function(name, type_, arity)

    def call(*operands: complex) -> complex:
        result = function(*(type_(each.real, each.imag) for each in operands))
        return complex(result.real, result.imag)

    return call if function else None


def on_x87_bits(name: str, arity: int) -> Callable[..., int] | None:
    """Find a function for `long double`, which takes and returns bit patterns.

    Returns None unless the host's `long double` has the x87 format.
    """
    if bytes(_LongDouble(1.0))[:10] != _X87_ONE:
        return None
    function, size = _function(f"{name}l", _LongDouble, arity), ctypes.sizeof(_LongDouble)

    def call(*operands: int) -> int:
        passed = (_LongDouble.from_buffer_copy(each.to_bytes(size, "little")) for each in operands)
        return int.from_bytes(bytes(function(*passed))[:10], "little")

    return call if function else None
