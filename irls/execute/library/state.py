"""Memory that the library owns and hands to the program."""

from collections.abc import Sequence

from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import Pointer, Site, Storage
from irls.ir.types import PTR


def static(machine: Machine, name: str, data: bytes) -> Pointer:
    made = machine.memory.allocate_static(Site(Storage.GLOBAL, name, None, 16), len(data))
    machine.memory.cells.write(made, 0, data)
    return made, 0


@per_machine
def static_string(machine: Machine, text: bytes) -> Pointer:
    return static(machine, "string of the library", text + b"\0")


def static_pointers(machine: Machine, name: str, pointers: Sequence[Pointer]) -> Pointer:
    made, _ = static(machine, name, bytes(len(pointers) * machine.word))
    for index, each in enumerate(pointers):
        machine.shapes[PTR].store(made, index * machine.word, each)
    return made, 0
