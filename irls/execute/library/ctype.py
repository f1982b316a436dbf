"""`ctype.h`, in the C locale."""

import string
import struct
from collections.abc import Callable

from irls.execute.library.state import static, static_pointers
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import model

_GRAPH = string.ascii_letters + string.digits + string.punctuation
#: In the order of their bits in glibc's table.
_CLASSES = {
    "upper": string.ascii_uppercase,
    "lower": string.ascii_lowercase,
    "alpha": string.ascii_letters,
    "digit": string.digits,
    "xdigit": string.hexdigits,
    "space": string.whitespace,
    "print": _GRAPH + " ",
    "graph": _GRAPH,
    "blank": " \t",
    "cntrl": "".join(map(chr, [*range(32), 127])),
    "punct": string.punctuation,
    "alnum": string.ascii_letters + string.digits,
}
#: glibc numbers the bits in big-endian order, so the two bytes of the `short` are swapped.
_BITS = {name: 1 << (index + 8) % 16 for index, name in enumerate(_CLASSES)}


def _classes(character: int) -> int:
    is_ascii = 0 <= character < 128
    return sum(
        _BITS[name] for name, each in _CLASSES.items() if is_ascii and chr(character) in each
    )


def _define_test(name: str) -> None:
    @model(f"is{name}")
    def test(machine: Machine, character: int) -> int:
        return _BITS[name] if 0 <= character < 128 and chr(character) in _CLASSES[name] else 0


for _name in _CLASSES:
    _define_test(_name)


def _as_unsigned(character: int) -> int:
    """glibc treats a negative `char` as the unsigned one with the same bits, except EOF (-1)."""
    return character % 256 if -128 <= character < -1 else character


@model()
def toupper(machine: Machine, character: int) -> int:
    return character - 32 if ord("a") <= character <= ord("z") else _as_unsigned(character)


@model()
def tolower(machine: Machine, character: int) -> int:
    return character + 32 if ord("A") <= character <= ord("Z") else _as_unsigned(character)


@model()
def isascii(machine: Machine, character: int) -> int:
    return 0 <= character < 128


@model()
def toascii(machine: Machine, character: int) -> int:
    return character & 127


def _table(machine: Machine, code: str, entry: Callable[[int], int]) -> Pointer:
    """Make a pointer to entry 128 of a table, so that a signed `char` can index it."""
    table, _ = static(
        machine, "table of ctype.h", struct.pack(f"<384{code}", *map(entry, range(-128, 256)))
    )
    return static_pointers(machine, "variable of ctype.h", [(table, 128 * struct.calcsize(code))])


@model("__ctype_b_loc")
@per_machine
def classes(machine: Machine) -> Pointer:
    return _table(machine, "H", _classes)


@model("__ctype_toupper_loc")
@per_machine
def upper_case(machine: Machine) -> Pointer:
    return _table(machine, "i", lambda c: toupper(machine, c))


@model("__ctype_tolower_loc")
@per_machine
def lower_case(machine: Machine) -> Pointer:
    return _table(machine, "i", lambda c: tolower(machine, c))
