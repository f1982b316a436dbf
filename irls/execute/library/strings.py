"""`string.h`."""

import itertools
from array import array
from collections.abc import Callable, Iterator

from irls.execute.faults import Code, Fault
from irls.execute.library.state import static_pointers
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer, describe, in_bytes, located
from irls.execute.models import Size, model
from irls.execute.values.datum import Datum, most_undefined, narrowed
from irls.ir.types import I32, PTR


def require_apart(to: Pointer, source: Pointer, size: int, written: int | None = None) -> None:
    """Fault if the ranges overlap. Equal ranges are allowed, since compilers emit such copies.

    `written` is the size of the range at `to`, if it is not that of the range at `source`.
    """
    (one, start), (other, other_start) = located(to), located(source)
    lower = written if written is not None and start < other_start else size
    if one is other and 0 < abs(start - other_start) < lower and size and written != 0:
        message = f"this copies {in_bytes(size)} from {describe(source)} to {describe(to)}"
        raise Fault(Code.BROKEN_PROMISE, f"{message}, which overlap", one.history)


@model("memcpy", "__memcpy_chk")
def memcpy(machine: Machine, to: Pointer, source: Pointer, size: Size, _: Size = 0) -> Pointer:
    machine.memory.copy(to, source, size)
    require_apart(to, source, size)
    return to


@model()
def mempcpy(machine: Machine, to: Pointer, source: Pointer, size: Size) -> Pointer:
    return machine.memory.moved(memcpy(machine, to, source, size), size)


@model("memmove", "__memmove_chk")
def memmove(machine: Machine, to: Pointer, source: Pointer, size: Size, _: Size = 0) -> Pointer:
    machine.memory.copy(to, source, size)
    return to


@model()
def bcopy(machine: Machine, source: Pointer, to: Pointer, size: Size) -> None:
    machine.memory.copy(to, source, size)


@model("memset", "__memset_chk")
def memset(machine: Machine, to: Pointer, byte: int, size: Size, _: Size = 0) -> Pointer:
    machine.memory.fill(to, narrowed(byte, 8), size)
    return to


@model("bzero", "explicit_bzero")
def bzero(machine: Machine, to: Pointer, size: Size) -> None:
    machine.memory.fill(to, 0, size)


@model("memcmp", "bcmp")
def memcmp(machine: Machine, one: Pointer, other: Pointer, size: Size) -> Datum:
    """Comparing uninitialized padding gives undef, which is a fault only if the result is used."""
    read = machine.memory.read_chunks
    for ones, others in zip(read(one, size), read(other, size), strict=True):
        if type(ones) is type(others) is array and bytes(ones) == bytes(others):
            continue
        for a, b in zip(ones, others, strict=True):
            if not (isinstance(a, int) and isinstance(b, int)):
                return (undefined := most_undefined([a, b])) is not None and undefined.all_unknown
            if a != b:
                return a % 256 - b % 256
    return 0


@model()
def memchr(machine: Machine, start: Pointer, byte: int, size: Size) -> Pointer:
    passed = len(machine.memory.string(start, size, stop=(byte + 128) % 256 - 128))
    return _at(machine, start, passed if passed < size else -1)


@model()
def memrchr(machine: Machine, start: Pointer, byte: int, size: Size) -> Pointer:
    return _at(machine, start, machine.memory.read_bytes(start, size).rfind(byte % 256))


def _at(machine: Machine, start: Pointer, index: int) -> Pointer:
    return machine.memory.moved(start, index) if index >= 0 else NULL


@model("strlen", "strnlen")
def strlen(machine: Machine, text: Pointer, limit: Size = 1 << 64) -> int:
    return len(machine.memory.string(text, limit))


@model("strcpy", "__strcpy_chk")
def strcpy(machine: Machine, to: Pointer, source: Pointer, _: Size = 0) -> Pointer:
    return memcpy(machine, to, source, strlen(machine, source) + 1)


@model("stpcpy", "__stpcpy_chk")
def stpcpy(machine: Machine, to: Pointer, source: Pointer, _: Size = 0) -> Pointer:
    return machine.memory.moved(strcpy(machine, to, source), strlen(machine, to))


@model("strncpy", "__strncpy_chk")
def strncpy(machine: Machine, to: Pointer, source: Pointer, size: Size, _: Size = 0) -> Pointer:
    text = machine.memory.string(source, size)
    require_apart(to, source, min(len(text) + 1, size), size)
    machine.memory.fill(to, 0, size)
    machine.memory.write(to, text)
    return to


@model()
def stpncpy(machine: Machine, to: Pointer, source: Pointer, size: Size) -> Pointer:
    return machine.memory.moved(strncpy(machine, to, source, size), strlen(machine, to, size))


@model("strcat", "__strcat_chk")
def strcat(machine: Machine, to: Pointer, source: Pointer, _: Size = 0) -> Pointer:
    strcpy(machine, machine.memory.moved(to, strlen(machine, to)), source)
    return to


@model("strncat", "__strncat_chk")
def strncat(machine: Machine, to: Pointer, source: Pointer, limit: Size, _: Size = 0) -> Pointer:
    end = machine.memory.moved(to, strlen(machine, to))
    text = machine.memory.string(source, limit)
    require_apart(end, source, min(len(text) + 1, limit), len(text) + 1)
    machine.memory.write(end, text + b"\0")
    return to


def _difference(one: bytes, other: bytes) -> int:
    return (
        0
        if one == other
        else next(a - b for a, b in zip(one + b"\0", other + b"\0", strict=False) if a != b)
    )


@model("strcmp", "strncmp", "strcoll")
def strcmp(machine: Machine, one: Pointer, other: Pointer, limit: Size = 1 << 64) -> int:
    return _compare(machine, one, other, limit, bytes)


@model("strcasecmp", "strncasecmp")
def strcasecmp(machine: Machine, one: Pointer, other: Pointer, limit: Size = 1 << 64) -> int:
    return _compare(machine, one, other, limit, bytes.lower)


def _compare(
    machine: Machine, one: Pointer, other: Pointer, limit: int, fold: Callable[[bytes], bytes]
) -> int:
    """Compare strings. The bytes after the first difference need not be readable."""
    string = machine.memory.string
    try:
        return _difference(fold(string(one, limit)), fold(string(other, limit)))
    except Fault:
        for length in itertools.count(1):
            if difference := _difference(fold(string(one, length)), fold(string(other, length))):
                return difference
        raise


@model("strchr", "index")
def strchr(machine: Machine, text: Pointer, byte: int) -> Pointer:
    return _at(machine, text, (machine.memory.string(text) + b"\0").find(byte % 256))


@model("strrchr", "rindex")
def strrchr(machine: Machine, text: Pointer, byte: int) -> Pointer:
    return _at(machine, text, (machine.memory.string(text) + b"\0").rfind(byte % 256))


@model()
def strstr(machine: Machine, text: Pointer, part: Pointer) -> Pointer:
    return _at(machine, text, machine.memory.string(text).find(machine.memory.string(part)))


@model()
def strspn(machine: Machine, text: Pointer, accepted: Pointer) -> int:
    whole = machine.memory.string(text)
    return len(whole) - len(whole.lstrip(machine.memory.string(accepted)))


@model()
def strcspn(machine: Machine, text: Pointer, rejected: Pointer) -> int:
    whole, stops = machine.memory.string(text), machine.memory.string(rejected)
    return next((index for index, byte in enumerate(whole) if byte in stops), len(whole))


@model()
def strpbrk(machine: Machine, text: Pointer, wanted: Pointer) -> Pointer:
    found = machine.memory.moved(text, strcspn(machine, text, wanted))
    return found if strlen(machine, found, 1) else NULL


@per_machine
def _token_state(machine: Machine) -> Pointer:
    return static_pointers(machine, "state of strtok", [NULL])


@model("strtok", "strtok_r")
def strtok(machine: Machine, text: Pointer, separators: Pointer, state: Pointer = NULL) -> Pointer:
    state = _token_state(machine) if state == NULL else state
    text = machine.load_noundef(PTR, state) if text == NULL else text
    start = machine.memory.moved(text, strspn(machine, text, separators))
    rest = end = machine.memory.moved(start, strcspn(machine, start, separators))
    if strlen(machine, end, 1):
        machine.memory.write(end, b"\0")
        rest = machine.memory.moved(end, 1)
    machine.store(PTR, state, rest)
    return NULL if end == start else start


@model()
def strsep(machine: Machine, holder: Pointer, separators: Pointer) -> Pointer:
    start: Pointer = machine.load_noundef(PTR, holder)
    if start != NULL:
        end = strpbrk(machine, start, separators)
        machine.memory.write(end, b"\0" if end != NULL else b"")
        machine.store(PTR, holder, NULL if end == NULL else machine.memory.moved(end, 1))
    return start


# Wide characters have 32 bits.


def wide_characters(machine: Machine, text: Pointer) -> Iterator[int]:
    return iter((machine.load_noundef(I32, text, 4 * n) for n in itertools.count()).__next__, 0)


@model()
def wcslen(machine: Machine, text: Pointer) -> int:
    return sum(1 for _ in wide_characters(machine, text))


@model()
def wcscmp(machine: Machine, one: Pointer, other: Pointer) -> int:
    a, b = [*wide_characters(machine, one), 0], [*wide_characters(machine, other), 0]
    return (a > b) - (a < b)


@model()
def wcscpy(machine: Machine, to: Pointer, source: Pointer) -> Pointer:
    return memcpy(machine, to, source, 4 * wcslen(machine, source) + 4)
