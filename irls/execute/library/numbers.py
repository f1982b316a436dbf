"""The parts of `stdlib.h` that compute with integers, and its random numbers."""

from collections import deque
from typing import Literal

from irls.execute.concrete import quotient, remainder
from irls.execute.faults import Code, Fault
from irls.execute.library.arguments import result_width
from irls.execute.machine import Machine, per_machine
from irls.execute.models import Size, TypedValue, model
from irls.execute.values.datum import Datum, require_noundef
from irls.ir.types import I32, signed


@model("abs", "labs", "llabs", "imaxabs")
def abs_(machine: Machine, number: int) -> int:
    return abs(number)


@model("ffs", "ffsl", "ffsll")
def ffs(machine: Machine, number: int) -> int:
    return (number & -number).bit_length()


@model("div", "ldiv", "lldiv", "imaxdiv")
def div(machine: Machine, dividend: TypedValue, divisor: int) -> Datum:
    """64-bit targets return two `int`s in one register."""
    require_noundef(dividend.value, "the dividend")
    if not divisor:
        raise Fault(Code.DIVISION, "this divides by zero")
    whole, rest = quotient(dividend.value, divisor), remainder(dividend.value, divisor)
    return rest << 32 | whole % 2**32 if dividend.type == I32 else (whole, rest)


@model("htons", "ntohs", "htonl", "ntohl")
def htonl(machine: Machine, number: Size) -> int:
    order: Literal["big", "little"] = "big" if machine.layout.big_endian else "little"
    return int.from_bytes(number.to_bytes(result_width(machine) // 8, "big"), order)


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
