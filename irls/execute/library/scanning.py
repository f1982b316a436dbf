"""The `scanf` family."""

import io
import re

from irls.execute.faults import cannot_run
from irls.execute.formats import format_of
from irls.execute.library.arguments import (
    DOUBLE,
    Arguments,
    ListedArguments,
    integer_type,
    long_double,
)
from irls.execute.library.numbers import read_integer, read_real
from irls.execute.library.streams import Stream, files
from irls.execute.machine import Machine
from irls.execute.models import Passed, model
from irls.execute.objects import Pointer
from irls.execute.values import Datum, narrowed
from irls.ir.types import PTR, FloatType, Type

_DIRECTIVE = re.compile(rb"%(\*?)(\d{0,9})(hh|ll|[hlLqjzt]?)(\[\^?\]?[^\]]*\]|.)|.", re.DOTALL)
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"o": 8, b"x": 16, b"X": 16, b"p": 16}


class _Scanner:
    def __init__(self, stream: Stream, arguments: Arguments) -> None:
        self.stream, self.arguments, self.machine = stream, arguments, arguments.machine
        self.consumed = self.assigned = 0

    def scan(self, template: Pointer) -> int:
        for directive in _DIRECTIVE.finditer(self.machine.memory.string(template)):
            if not self._follow(directive):
                return -1 if not self.assigned and self.stream.is_at_end else self.assigned
        return self.assigned

    def _read(self, size: int) -> bytes:
        data = self.stream.read(size)
        self.consumed += len(data)
        return data

    def _read_run(self, characters: bytes, limit: int) -> bytes:
        """`characters` is a class of a regular expression."""
        found = b""
        while len(found) < limit and (run := re.match(characters + b"+", self.stream.peek())):
            found += self._read(min(run.end(), limit - len(found)))
        return found

    def _follow(self, directive: re.Match[bytes]) -> bool:
        spelling, kind, length = directive[0], directive[4], directive[3]
        limit = int(directive[2] or 0) or (1 if kind == b"c" else 1 << 62)
        if spelling.isspace() or (kind and kind[:1] not in b"cn["):
            self._read_run(rb"\s", 1 << 62)
        if kind in (None, b"%"):
            return spelling.isspace() or bool(
                self.stream.peek()[:1] == spelling[-1:] and self._read(1)
            )
        if (found := self._value(kind, length, limit)) is None:
            return False
        if not directive[1]:
            (type_, value), to = found, self.arguments.take(PTR, spelling)
            self.machine.store(type_, to, value) if type_ else self.machine.memory.write(to, value)
            self.assigned += kind != b"n"
        return True

    def _value(self, kind: bytes, length: bytes, limit: int) -> tuple[Type | None, Datum] | None:
        machine, integer = self.machine, integer_type(self.machine, length)
        if kind == b"n":
            return integer, narrowed(self.consumed, integer.bits)
        if kind == b"c":
            return (None, text) if (text := self._read(limit)) else None
        if kind == b"s" or kind[:1] == b"[":
            return (
                (None, text + b"\0") if (text := self._read_run(_characters(kind), limit)) else None
            )
        type_: Type
        if kind in _BASES:
            number, size = read_integer(self.stream.peek()[:limit], _BASES[kind])
            type_ = PTR if kind == b"p" else integer
            value = machine.shapes.scalar(type_).from_bits(number)
        elif kind in b"aefgAEFG":
            real = {b"": FloatType("float"), b"l": DOUBLE}.get(length) or long_double(machine)
            type_, (value, size) = real, read_real(self.stream.peek()[:limit], format_of(real))
        else:
            raise cannot_run(f"the conversion `%{kind.decode('latin-1')}`")
        return (type_, value) if self._read(size) else None


def _characters(conversion: bytes) -> bytes:
    if conversion == b"s":
        return rb"\S"
    negation = b"^" * conversion.startswith(b"[^")
    listed = re.escape(conversion[1 + len(negation) : -1]).replace(rb"\-", b"-")
    return b"[" + negation + listed + b"]"


def _of_string(machine: Machine, text: Pointer) -> Stream:
    return Stream(io.BytesIO(machine.memory.string(text)), reads=True, writes=False)


@model()
def scanf(machine: Machine, template: Pointer, *rest: Passed) -> int:
    return _Scanner(files(machine).input, Arguments(machine, rest)).scan(template)


@model()
def fscanf(machine: Machine, file: Pointer, template: Pointer, *rest: Passed) -> int:
    return _Scanner(files(machine)[file], Arguments(machine, rest)).scan(template)


@model()
def sscanf(machine: Machine, text: Pointer, template: Pointer, *rest: Passed) -> int:
    return _Scanner(_of_string(machine, text), Arguments(machine, rest)).scan(template)


@model()
def vsscanf(machine: Machine, text: Pointer, template: Pointer, rest: Pointer) -> int:
    return _Scanner(_of_string(machine, text), ListedArguments(machine, rest)).scan(template)
