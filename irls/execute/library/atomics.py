"""The `__atomic_*` functions, which compilers call for objects too large for an instruction."""

from irls.execute.library.strings import memcmp
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import Size, model


@model("__atomic_load")
def load(machine: Machine, size: Size, atomic: Pointer, result: Pointer, _: int) -> None:
    machine.memory.copy(result, atomic, size)


@model("__atomic_store")
def store(machine: Machine, size: Size, atomic: Pointer, value: Pointer, _: int) -> None:
    machine.memory.copy(atomic, value, size)


@model("__atomic_exchange")
def exchange(
    machine: Machine, size: Size, atomic: Pointer, value: Pointer, old: Pointer, _: int
) -> None:
    new = machine.memory.read(value, size)
    machine.memory.copy(old, atomic, size)
    machine.memory.write(atomic, new)


@model("__atomic_compare_exchange")
def compare_exchange(
    machine: Machine, size: Size, atomic: Pointer, expected: Pointer, value: Pointer, *_: int
) -> bool:
    is_same = not memcmp(machine, atomic, expected, size)
    machine.memory.copy(*((atomic, value) if is_same else (expected, atomic)), size)
    return is_same
