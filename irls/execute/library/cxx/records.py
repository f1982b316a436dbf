"""Typed access to the fields of C++ library objects, and calls from the library to the program."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from irls.execute.calls.signature import Callee
from irls.execute.faults import cannot_run
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NO_KINDS, NULL, Pointer, Site, Storage
from irls.execute.models import View, model, variable
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.types import I64, PTR, VOID, Type

T = TypeVar("T")
WORD = 8


class Field(Generic[T]):
    """A field at a fixed offset.

    Accesses are checked like the program's, and integers are signed.
    """

    def __init__(self, type_: Type, offset: int) -> None:
        self._type, self._offset = type_, offset

    def __get__(self, record: View, _: object = None) -> T:
        machine, (target, offset) = record.machine, record.at
        offset += self._offset
        is_cell = offset < len(target.kinds) and target.kinds[offset] == _kind(machine, self)
        value: T = target.slots[offset] if is_cell else None  # type: ignore[assignment]
        if not is_cell or type(value) is UndefOrPoison or machine.memory.guard:
            value = machine.load_noundef(self._type, record.at, self._offset)
        return value

    def __set__(self, record: View, value: T) -> None:
        machine, (target, offset) = record.machine, record.at
        offset += self._offset
        is_cell = offset < len(target.writable) and target.writable[offset] == _kind(machine, self)
        if is_cell and not machine.memory.guard:
            target.slots[offset] = value
        else:
            machine.store(self._type, record.at, value, self._offset)


@per_machine
def _kind(machine: Machine, field: Field[Datum]) -> int | None:
    return machine.shapes.scalar(field._type).kind


class Record(View):
    def __init__(self, machine: Machine, at: Pointer) -> None:
        if machine.word != WORD:
            raise cannot_run("the C++ library on a target whose pointers do not have 64 bits")
        self.machine, self.at = machine, at

    def inner(self, offset: int) -> Pointer:
        return self.machine.memory.moved(self.at, offset)


class Dynamic(Record):
    """An object that starts with a pointer to a vtable."""

    vtable = Field[Pointer](PTR, 0)

    def entry(self, type_: Type, index: int) -> Datum:
        return self.machine.load_noundef(type_, self.vtable, index * WORD)

    def virtual(self, index: int, result: Type, *arguments: tuple[Type, Datum]) -> Datum:
        types, values = [each[0] for each in arguments], [each[1] for each in arguments]
        return self.machine.callback(self.entry(PTR, index), result, PTR, *types)(self.at, *values)

    @property
    def whole(self) -> Pointer:
        """The most derived object."""
        return self.inner(self.entry(I64, -2))

    def become(self, mangled: str) -> None:
        self.vtable = symbol(self.machine, f"_ZTV{mangled}", 2)


def symbol(machine: Machine, name: str, words: int = 0) -> Pointer:
    return machine.memory.moved(machine.globals.address(f"@{name}"), words * WORD)


def function(machine: Machine, signature: str) -> Pointer:
    """The address of the model with this signature, as for an entry of a vtable."""
    return machine.globals.address(f'@"{signature}"')


@per_machine
def opaque(machine: Machine, name: str) -> Pointer:
    """Make a placeholder for an object that has no model. Any access to it stops the run."""
    made = machine.memory.allocate_static(Site(Storage.EXTERNAL, name, None, 16), WORD)
    made.kinds = made.writable = NO_KINDS
    return made, 0


def define_vtable(mangled: str, name: str, methods: Sequence[str]) -> None:
    """Define the vtable of a class that has no virtual bases, with its destructors first."""
    destructor = f"{name}::~{name.partition('<')[0].rpartition('::')[2]}"

    @variable(f"_ZTV{mangled}", 4 + len(methods))
    def vtable(machine: Machine, _: str) -> list[Datum]:
        signatures = f"{destructor}()", f"{destructor}[delete]()", *methods
        return [
            NULL,
            symbol(machine, f"_ZTI{mangled}"),
            *(function(machine, s) for s in signatures),
        ]

    @model(f"{destructor}[delete]()")
    def destroy_and_delete(machine: Machine, this: Pointer) -> None:
        machine.callback(function(machine, f"{destructor}()"), VOID, PTR)(this)
        delete(machine, this)


@per_machine
def _operators(machine: Machine) -> tuple[Callee, Callee]:
    return (
        machine.callback(symbol(machine, "_Znwm"), PTR, I64),
        machine.callback(symbol(machine, "_ZdlPv"), VOID, PTR),
    )


def new(machine: Machine, size: int) -> Pointer:
    """Allocate with `operator new`, which the program may have replaced."""
    made: Pointer = _operators(machine)[0](size)
    return made


def delete(machine: Machine, pointer: Pointer) -> None:
    _operators(machine)[1](pointer)


def distance(start: Pointer, end: Pointer) -> int:
    return end[0].base + end[1] - start[0].base - start[1]
