"""The parts of `stdlib.h` that read, make and sort numbers."""

import re
from collections import deque
from functools import cmp_to_key
from typing import Literal

from irls.execute.concrete import quotient, remainder
from irls.execute.faults import Code, Fault
from irls.execute.formats import Float, Format, format_of, is_infinite
from irls.execute.library.state import ERANGE, set_errno
from irls.execute.machine import Machine, per_machine
from irls.execute.models import Passed, Size, model
from irls.execute.objects import NULL, Ending, Pointer, Site, Storage
from irls.execute.values import Datum, require_definite
from irls.ir.types import I32, PTR, FloatType, signed

_REAL = re.compile(
    rb"\s*([-+]?(?:0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)(?:p[-+]?\d+)?"
    rb"|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf(?:inity)?|nan))",
    re.IGNORECASE,
)
_DIGITS = b"0123456789abcdefghijklmnopqrstuvwxyz"


def read_integer(text: bytes, base: int) -> tuple[int, int]:
    """The number that the text starts with, and its length, which is 0 if there is none."""
    head = re.match(
        rb"\s*([-+]?)(0[xX](?=[0-9a-fA-F]))?" if base in (0, 16) else rb"\s*([-+]?)()", text
    )
    assert head
    base = 16 if head[2] else base or (8 if text[head.end() :].startswith(b"0") else 10)
    rest = text[head.end() :].lower()
    digits = rest[: len(rest) - len(rest.lstrip(_DIGITS[:base]))] if 2 <= base <= 36 else b""
    number = int(digits.lstrip(b"0")[:200] or b"0", base) if digits else 0
    return -number if head[1] == b"-" else number, head.end() + len(digits) if digits else 0


def read_real(text: bytes, format_: Format) -> tuple[Float, int]:
    match = _REAL.match(text)
    return (format_.parsed(match[1].decode().lower()), match.end()) if match else (0.0, 0)


def _end_at(machine: Machine, end: Pointer, text: Pointer, length: int) -> None:
    if end != NULL:
        machine.store(PTR, end, machine.memory.moved(text, length))


def _result_width(machine: Machine) -> int:
    return machine.shapes.scalar(machine.at.type).width if machine.at and machine.at.name else 64


@model("strtol", "strtoll", "strtoimax")
def strtol(machine: Machine, text: Pointer, end: Pointer, base: int) -> int:
    number, length = read_integer(machine.memory.string(text), base)
    _end_at(machine, end, text, length)
    limit = 1 << _result_width(machine) - 1
    if not -limit <= number < limit:
        set_errno(machine, ERANGE)
    return max(-limit, min(number, limit - 1))


@model("strtoul", "strtoull", "strtoumax")
def strtoul(machine: Machine, text: Pointer, end: Pointer, base: int) -> int:
    number, length = read_integer(machine.memory.string(text), base)
    _end_at(machine, end, text, length)
    if abs(number) >> _result_width(machine):
        set_errno(machine, ERANGE)
        return -1
    return number


@model("atoi", "atol", "atoll")
def atoi(machine: Machine, text: Pointer) -> int:
    return max(-(2**63), min(read_integer(machine.memory.string(text), 10)[0], 2**63 - 1))


@model("strtod", "strtof", "strtold", "atof")
def strtod(machine: Machine, text: Pointer, end: Pointer = NULL) -> Float:
    type_ = machine.at.type if machine.at else None
    written = machine.memory.string(text)
    format_ = format_of(type_ if isinstance(type_, FloatType) else FloatType("double"))
    number, length = read_real(written, format_)
    _end_at(machine, end, text, length)
    if is_infinite(number) and b"n" not in written[:length].lower():
        set_errno(machine, ERANGE)
    return number


@model("abs", "labs", "llabs", "imaxabs")
def abs_(machine: Machine, number: int) -> int:
    return abs(number)


@model("ffs", "ffsl", "ffsll")
def ffs(machine: Machine, number: int) -> int:
    return (number & -number).bit_length()


@model("div", "ldiv", "lldiv", "imaxdiv")
def div(machine: Machine, dividend: Passed, divisor: int) -> Datum:
    """64-bit targets return two `int`s in one register."""
    require_definite(dividend.value, "the dividend")
    if not divisor:
        raise Fault(Code.DIVISION, "this divides by zero")
    whole, rest = quotient(dividend.value, divisor), remainder(dividend.value, divisor)
    return rest << 32 | whole % 2**32 if dividend.type == I32 else (whole, rest)


@model("htons", "ntohs", "htonl", "ntohl")
def htonl(machine: Machine, number: Size) -> int:
    order: Literal["big", "little"] = "big" if machine.layout.big_endian else "little"
    return int.from_bytes(number.to_bytes(_result_width(machine) // 8, "big"), order)


# Random numbers, the same as glibc's.


class _Generators:
    def __init__(self) -> None:
        self.seed(1)
        self.state48 = 0

    def seed(self, seed: int) -> None:
        history = [signed(seed, 32) or 1]
        for _ in range(30):
            history.append(16807 * history[-1] % (2**31 - 1))
        self._history = deque([*history, *history[:3]], 31)
        for _ in range(310):
            self.next()

    def next(self) -> int:
        self._history.append((self._history[0] + self._history[-3]) % 2**32)
        return self._history[-1] >> 1

    def next48(self) -> int:
        self.state48 = (self.state48 * 0x5DEECE66D + 11) % 2**48
        return self.state48


@per_machine
def _generators(_: Machine) -> _Generators:
    return _Generators()


@model("srand", "srandom")
def srand(machine: Machine, seed: int) -> None:
    _generators(machine).seed(seed)


@model("rand", "random")
def rand(machine: Machine) -> int:
    return _generators(machine).next()


@model()
def srand48(machine: Machine, seed: int) -> None:
    _generators(machine).state48 = seed % 2**32 << 16 | 0x330E


@model()
def drand48(machine: Machine) -> float:
    return _generators(machine).next48() / 2**48


@model()
def lrand48(machine: Machine) -> int:
    return _generators(machine).next48() >> 17


# Sorting


@model()
def qsort(machine: Machine, start: Pointer, count: Size, size: Size, comparator: Pointer) -> None:
    """It is stable, as glibc's is."""
    if count < 2:
        return
    memory, compare = machine.memory, machine.callback(comparator, I32, PTR, PTR)
    spare = memory.allocate(Site(Storage.HEAP, "copy in qsort", machine.at, 16), count * size)
    memory.copy((spare, 0), start, count * size)
    target, first = start
    offsets = [first + index * size for index in range(count)]
    order = sorted(offsets, key=cmp_to_key(lambda a, b: compare((target, a), (target, b)) or 0))
    for new, old in zip(offsets, order, strict=True):
        memory.copy((target, new), (spare, old - first), size)
    memory.release(spare, Ending(None, "was freed"))


@model()
def bsearch(
    machine: Machine, key: Datum, start: Pointer, count: Size, size: Size, comparator: Pointer
) -> Pointer:
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        element = machine.memory.moved(start, middle * size)
        if (order := machine.callback(comparator, I32, PTR, PTR)(key, element)) == 0:
            return element
        low, high = (low, middle) if order < 0 else (middle + 1, high)
    return NULL
