"""Reads the arguments that follow a format, whether passed directly or in a `va_list`."""

from collections.abc import Iterable

from irls.execute.calls.varargs import convention_of
from irls.execute.faults import Code, Fault
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import Pointer, Site, Storage
from irls.execute.models import TypedValue
from irls.execute.values.datum import Datum, require_noundef
from irls.execute.values.shapes import FloatShape, IntegerShape, PointerShape
from irls.ir.types import PTR, FloatType, IntegerType, Type

DOUBLE = FloatType("double")


def long_double(machine: Machine) -> FloatType:
    triple = machine.triple
    if "msvc" in triple or triple.startswith(("arm", "thumb", "aarch64-apple")):
        return DOUBLE
    return FloatType("x86_fp80" if "86" in triple.partition("-")[0] else "fp128")


@per_machine
def integer_type(machine: Machine, length: bytes) -> IntegerType:
    """The type that a length modifier such as `ll` stands for."""
    word = machine.memory.width
    widths = {b"hh": 8, b"h": 16, b"": 32, b"l": 32 if "windows" in machine.triple else word}
    return IntegerType((widths | {b"z": word, b"Z": word, b"t": word}).get(length, 64))


def result_width(machine: Machine) -> int:
    """The width of the integer that the current call expects as its result."""
    return machine.shapes.scalar(machine.at.type).width if machine.at and machine.at.name else 64


class Arguments:
    def __init__(self, machine: Machine, passed: Iterable[TypedValue]) -> None:
        self.machine = machine
        self._passed = list(passed)
        self._taken = 0
        #: The strings that conversions have read, each with its size in bytes.
        self.strings: list[tuple[Pointer, int]] = []

    def take(self, type_: Type, conversion: bytes, position: int | None = None) -> Datum:
        """Take an argument for a conversion.

        A wider integer or a pointer may serve as an integer.
        """
        index = self._taken if position is None else position
        self._taken += 1
        subject = f"the argument for `{conversion.decode('latin-1')}`"
        if not 0 <= index < len(self._passed):
            raise Fault(Code.BAD_CALL, f"{subject} is missing")
        given, value = self._passed[index]
        require_noundef(value, subject)
        has, wanted = self.machine.shapes[given], self.machine.shapes.scalar(type_)
        if has is wanted:
            return value
        is_whole = not isinstance(wanted, FloatShape)
        if is_whole and isinstance(has, IntegerShape | PointerShape) and has.width >= wanted.width:
            return wanted.from_bits(has.encode(value))
        raise Fault(Code.BAD_CALL, f"{subject} is {given}, but must be {type_}")


class ListedArguments(Arguments):
    def __init__(self, machine: Machine, va_list: Pointer) -> None:
        super().__init__(machine, ())
        if (
            convention_of(machine).size == machine.word
        ):  # The list is a pointer, and was passed by value.
            holder = machine.memory.push(
                Site(Storage.STACK, "va_list", machine.at, 16), machine.word
            )
            machine.store(PTR, holder, va_list)
            va_list = holder
        self._va_list = va_list

    def take(self, type_: Type, conversion: bytes, position: int | None = None) -> Datum:
        while position is None or len(self._passed) <= position:
            self._passed.append(
                TypedValue(type_, convention_of(self.machine).next(self._va_list, type_))
            )
            position = len(self._passed) - 1 if position is None else position
        return super().take(type_, conversion, position)
