"""The clocks, and sleeping.

Nothing can happen while the only thread sleeps, so a sleep moves the clocks on and returns at once.
"""

import time

from irls.execute.library.errors import Errno, failed
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import Size, model
from irls.ir.effects import Access
from irls.ir.types import IntegerType

_SECOND = 10**9
REALTIME, MONOTONIC, _PROCESS_TIME, _THREAD_TIME = range(4)
#: Indexed by Linux's clock IDs. The later ones are the raw, coarse, boot and atomic variants of the
#: first two.
_CLOCKS = {
    **dict.fromkeys([REALTIME, 5, 11], time.time_ns),
    **dict.fromkeys([MONOTONIC, 4, 6, 7], time.monotonic_ns),
    **dict.fromkeys([_PROCESS_TIME, _THREAD_TIME], time.process_time_ns),
}
_TIMER_ABSTIME = _TIME_UTC = 1


class Clocks:
    def __init__(self) -> None:
        self._slept = 0
        #: The processor time that irls used before it started the program.
        self._start_of_work = time.process_time_ns()

    def now(self, clock: int) -> int:
        """The time on a clock, in nanoseconds."""
        if clock in (_PROCESS_TIME, _THREAD_TIME):
            return _CLOCKS[clock]() - self._start_of_work
        return _CLOCKS[clock]() + self._slept

    def sleep(self, nanoseconds: int) -> None:
        self._slept += max(nanoseconds, 0)


@per_machine
def clocks(_: Machine) -> Clocks:
    return Clocks()


def _store_words(machine: Machine, to: Pointer, *numbers: int) -> None:
    if to != NULL:
        word = machine.shapes.scalar(IntegerType(machine.memory.width))
        for index, number in enumerate(numbers):
            machine.store(word.type, to, word.from_bits(number), index * word.size)


@model("time")
def time_(machine: Machine, result: Pointer) -> int:
    seconds = clocks(machine).now(REALTIME) // _SECOND
    _store_words(machine, result, seconds)
    return seconds


@model()
def clock(machine: Machine) -> int:
    return clocks(machine).now(_PROCESS_TIME) // 1000


@model()
def clock_gettime(machine: Machine, clock: int, result: Pointer) -> int:
    if clock not in _CLOCKS:
        return failed(machine, Errno.EINVAL)
    machine.memory.check_access(result, 2 * machine.word, Access.WRITE)
    _store_words(machine, result, *divmod(clocks(machine).now(clock), _SECOND))
    return 0


@model()
def clock_getres(machine: Machine, clock: int, result: Pointer) -> int:
    if clock not in _CLOCKS:
        return failed(machine, Errno.EINVAL)
    _store_words(machine, result, 0, 1)
    return 0


@model()
def timespec_get(machine: Machine, result: Pointer, base: int) -> int:
    if base != _TIME_UTC:
        return 0
    clock_gettime(machine, REALTIME, result)
    return base


@model()
def gettimeofday(machine: Machine, result: Pointer, zone: Pointer) -> int:
    _store_words(machine, result, *divmod(clocks(machine).now(REALTIME) // 1000, 10**6))
    if zone != NULL:
        machine.memory.fill(zone, 0, 8)
    return 0


@model()
def difftime(machine: Machine, later: int, earlier: int) -> float:
    return float(later - earlier)


@model()
def sleep(machine: Machine, seconds: Size) -> int:
    clocks(machine).sleep(seconds * _SECOND)
    return 0


@model()
def usleep(machine: Machine, microseconds: Size) -> int:
    clocks(machine).sleep(microseconds * 1000)
    return 0


@model()
def clock_nanosleep(machine: Machine, clock: int, flags: int, span: Pointer, _: Pointer) -> int:
    """Unlike `nanosleep`, this returns its error number and does not set `errno`."""
    word = IntegerType(machine.memory.width)
    seconds, rest = (machine.load_noundef(word, span, offset) for offset in (0, machine.word))
    if clock not in _CLOCKS or clock == _THREAD_TIME or seconds < 0 or not 0 <= rest < _SECOND:
        return Errno.EINVAL
    start = clocks(machine).now(clock) if flags & _TIMER_ABSTIME else 0
    clocks(machine).sleep(seconds * _SECOND + rest - start)
    return 0


@model()
def nanosleep(machine: Machine, span: Pointer, remaining: Pointer) -> int:
    error = clock_nanosleep(machine, MONOTONIC, 0, span, remaining)
    return failed(machine, Errno(error)) if error else 0
