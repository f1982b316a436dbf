"""`strtol`, `strtod` and related functions. `scanf` shares their conversions."""

import re

from irls.execute.library.arguments import DOUBLE, integer_type, result_width
from irls.execute.library.errors import Errno, set_errno
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import model
from irls.execute.values.float_formats import Float, Format, format_of, is_infinite
from irls.ir.types import PTR, FloatType

_REAL = re.compile(
    rb"\s*(?P<literal>[-+]?(?:0x(?P<hexadecimal>[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[-+]?\d+)?"
    rb"|(?P<decimal>\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|(?P<nan>nan)))"
    rb"(?(nan)(?:\((?P<payload>\w*)\))?)",
    re.IGNORECASE,
)
#: Matches every prefix of a number, so a number cannot extend beyond the match.
_NUMBER_LIKE = re.compile(rb"\s*[-+.()\w]*")
_SIGN = re.compile(rb"\s*([-+]?)()")
_SIGN_AND_PREFIX = re.compile(rb"\s*([-+]?)(0[xX](?=[0-9a-fA-F]))?")
_DIGITS = b"0123456789abcdefghijklmnopqrstuvwxyz"


def read_integer(text: bytes, base: int) -> tuple[int, int]:
    """The number that the text starts with, and its length, which is 0 if there is none."""
    head = (_SIGN_AND_PREFIX if base in (0, 16) else _SIGN).match(text)
    assert head
    base = 16 if head[2] else base or (8 if text[head.end() :].startswith(b"0") else 10)
    rest = text[head.end() :].lower()
    digits = rest[: len(rest) - len(rest.lstrip(_DIGITS[:base]))]
    # So many digits overflow every type, and Python refuses to convert thousands.
    number = int(digits.lstrip(b"0")[:200] or b"0", base)
    return -number if head[1] == b"-" else number, head.end() + len(digits) if digits else 0


def read_real(text: bytes, format_: Format) -> tuple[Float, int]:
    match = _REAL.match(text)
    return (format_.parsed(match["literal"].decode().lower()), match.end()) if match else (0.0, 0)


def saturated(machine: Machine, number: int, bits: int, is_signed: bool) -> int:
    """Clamp a number to its type and set `errno` if it overflows, as `strtol` does.

    An unsigned conversion accepts a negative number whose magnitude fits.
    """
    if is_signed:
        result = max(-1 << bits - 1, min(number, (1 << bits - 1) - 1))
    else:
        result = (1 << bits) - 1 if abs(number) >> bits else number
    if result != number:
        set_errno(machine, Errno.ERANGE)
    return result


def convert_real(machine: Machine, text: bytes, format_: Format) -> tuple[Float, int]:
    """As `read_real`, but it also sets `errno`, and gives a NaN its payload."""
    number, length = read_real(text, format_)
    if (match := _REAL.match(text)) is None:
        return number, length
    if match["payload"]:
        return with_payload(machine, number, match["payload"], format_), length
    digits = match["hexadecimal"] or match["decimal"] or b""
    if digits.strip(b"0.") and (
        is_infinite(number) or format_.underflows(match["literal"].decode().lower(), number)
    ):
        set_errno(machine, Errno.ERANGE)
    return number, length


def with_payload(machine: Machine, nan: Float, text: bytes, format_: Format) -> Float:
    """If the text is an integer, it becomes the bits of the NaN below the quiet bit."""
    payload, length = read_integer(text, 0)
    payload = saturated(machine, payload, 64, is_signed=False)
    if length < len(text) or not text[:1].isdigit():
        return nan
    return format_.decode(format_.encode(nan) | payload % (1 << format_.precision - 2))


def _number_text(machine: Machine, text: Pointer) -> bytes:
    """Read only as much of a string as could be a number.

    Reading all of it would make a loop that parses a long string take quadratic time.
    """
    limit = 64
    while _NUMBER_LIKE.fullmatch(found := machine.memory.string(text, limit)):
        if len(found) < limit:
            break
        limit *= 2
    return found


def _end_at(machine: Machine, end: Pointer, text: Pointer, length: int) -> None:
    if end != NULL:
        machine.store(PTR, end, machine.memory.moved(text, length))


def _to_integer(
    machine: Machine, text: Pointer, end: Pointer, base: int, bits: int, is_signed: bool
) -> int:
    if base and not 2 <= base <= 36:
        set_errno(machine, Errno.EINVAL)
        return 0
    number, length = read_integer(_number_text(machine, text), base)
    _end_at(machine, end, text, length)
    return saturated(machine, number, bits, is_signed)


@model("strtol", "strtoll", "strtoq", "strtoimax")
def strtol(machine: Machine, text: Pointer, end: Pointer, base: int) -> int:
    return _to_integer(machine, text, end, base, result_width(machine), is_signed=True)


@model("strtoul", "strtoull", "strtouq", "strtoumax")
def strtoul(machine: Machine, text: Pointer, end: Pointer, base: int) -> int:
    return _to_integer(machine, text, end, base, result_width(machine), is_signed=False)


@model("atoi", "atol")
def atoi(machine: Machine, text: Pointer) -> int:
    return _to_integer(machine, text, NULL, 10, integer_type(machine, b"l").bits, is_signed=True)


@model()
def atoll(machine: Machine, text: Pointer) -> int:
    return _to_integer(machine, text, NULL, 10, 64, is_signed=True)


def result_format(machine: Machine) -> Format:
    type_ = machine.at.type if machine.at else None
    return format_of(type_ if isinstance(type_, FloatType) else DOUBLE)


@model("strtod", "strtof", "strtold", "atof")
def strtod(machine: Machine, text: Pointer, end: Pointer = NULL) -> Float:
    number, length = convert_real(machine, _number_text(machine, text), result_format(machine))
    _end_at(machine, end, text, length)
    return number
