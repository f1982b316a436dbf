"""The `scanf` family.

glibc can put back only one character. So a conversion that fails still consumes what it has seen,
and one that succeeds may consume more than its number, as in `1e+`. These models do the same.
"""

import io
import re
from functools import lru_cache

from irls.execute.faults import cannot_run
from irls.execute.library.allocation import allocate
from irls.execute.library.arguments import (
    DOUBLE,
    Arguments,
    ListedArguments,
    integer_type,
    long_double,
)
from irls.execute.library.errors import Errno, get_errno, set_errno
from irls.execute.library.streams import EOF, Stream, files
from irls.execute.library.strtod import convert_real, read_integer, saturated
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import TypedValue, model
from irls.execute.values.datum import Datum
from irls.execute.values.float_formats import format_of
from irls.ir.types import PTR, FloatType, Type

_DIRECTIVE = re.compile(
    rb"%(?:(?P<position>\d{1,4})\$)?(?P<flags>[*'I]*)(?P<width>\d{0,10})"
    rb"(?P<length>hh|ll|ml|[hlLqjztm]?)(?P<kind>\[\^?+\]?+[^\]]*\]|.?)|(?P<space>\s+)|.",
    re.DOTALL,
)
_BASES = {b"d": 10, b"u": 10, b"i": 0, b"o": 8, b"x": 16, b"X": 16, b"p": 16}
_DIGITS = {8: re.compile(rb"[0-7]+"), 10: re.compile(rb"\d+"), 16: re.compile(rb"[0-9a-fA-F]+")}
_SPACES, _WORD, _ANY = re.compile(rb"\s+"), re.compile(rb"\S+"), re.compile(rb".+", re.DOTALL)
_UNLIMITED = 1 << 62


class _MismatchError(Exception):
    """The input does not fit a directive."""


class _NoInputError(Exception):
    """The input ends where a directive starts."""


class _Input:
    """The state of one call's reading from a stream."""

    def __init__(self, machine: Machine, stream: Stream) -> None:
        self._machine, self._stream = machine, stream
        self.consumed = 0
        #: How many more characters the current conversion may consume.
        self.room = _UNLIMITED
        #: Set once the input has ended. glibc restores `errno` to it at each later read.
        self._errno_at_end: int | None = None

    def peek(self) -> int:
        if self._errno_at_end is not None:
            set_errno(self._machine, self._errno_at_end)
            return EOF
        if (byte := self._stream.peek()) == EOF:
            self._errno_at_end = get_errno(self._machine)
        return byte

    def require_more(self) -> None:
        if self.peek() == EOF:
            raise _NoInputError

    def run(self, characters: re.Pattern[bytes]) -> bytes:
        if not self.room or self.peek() == EOF:
            return b""
        found = self._stream.read_run(characters, self.room)
        self.consumed, self.room = self.consumed + len(found), self.room - len(found)
        if self.room:
            self.peek()
        return found

    def skip_spaces_quietly(self) -> None:
        """Before a conversion, glibc clears `errno` while it skips, and then restores it."""
        if self._errno_at_end is None:
            self.run(_SPACES)
            if self._errno_at_end is not None:
                self._errno_at_end = 0

    def accept(self, characters: bytes) -> bytes:
        """Consume and return the next character if it is one of `characters`."""
        if not self.room or (byte := self.peek()) == EOF or byte not in characters:
            return b""
        self.consumed, self.room = self.consumed + 1, self.room - 1
        return bytes([self._stream.take()])

    def spell(self, word: bytes) -> bytes:
        """Require the word, in either case. The first wrong character is consumed too."""
        for letter in word:
            if self.accept(bytes(range(256))).lower() != bytes([letter]):
                raise _MismatchError
        return word


def _integer_text(text: _Input, base: int, is_pointer: bool) -> tuple[bytes, int]:
    """Consume an integer. Return its sign and digits, and their base."""
    if is_pointer and text.room >= len("(nil)") and text.peek() == ord("("):
        if not all(text.accept(each) for each in (b"(", b"nN", b"iI", b"lL", b")")):
            raise _MismatchError
        return b"0", base
    sign, zero = text.accept(b"+-"), text.accept(b"0")
    if zero and base in (0, 16) and text.accept(b"xX"):
        base = 16
    base = base or (8 if zero else 10)
    digits = zero + text.run(_DIGITS[base])
    if not text.room:
        text.peek()  # glibc looks ahead even then, which may find the end of the file.
    if not digits:
        raise _MismatchError
    return sign + digits, base


def _real_text(text: _Input) -> bytes:
    found = text.accept(b"+-")
    if text.accept(b"nN"):
        return found + b"n" + text.spell(b"an")
    if text.accept(b"iI"):
        found += b"i" + text.spell(b"nf")
        if text.accept(b"iI"):
            text.spell(b"nity")
        return found
    mantissa, base = text.accept(b"0"), 10
    if mantissa and text.room > 1 and text.accept(b"xX"):
        found, mantissa, base = found + b"0x", b"", 16
    mantissa += text.run(_DIGITS[base])
    if text.accept(b"."):
        mantissa += b"." + text.run(_DIGITS[base])
    if not mantissa:
        raise _MismatchError
    if mantissa != b"." and (letter := text.accept(b"pP" if base == 16 else b"eE")):
        mantissa += letter + text.accept(b"+-") + text.run(_DIGITS[10])
    return found + mantissa


@lru_cache
def _scanset(conversion: bytes) -> re.Pattern[bytes]:
    """Parse a `%[...]` set. A `-` makes a range only between characters in ascending order."""
    is_negated = conversion.startswith(b"[^")
    listed, members = conversion[2 if is_negated else 1 : -1], set[int]()
    for index, byte in enumerate(listed):
        is_inner = 0 < index < len(listed) - 1
        if byte == ord("-") and is_inner and listed[index - 1] <= listed[index + 1]:
            members.update(range(listed[index - 1], listed[index + 1]))
        else:
            members.add(byte)
    escaped = b"".join(rb"\x%02x" % each for each in sorted(members))
    return re.compile(b"[%s%s]+" % (b"^" if is_negated else b"", escaped))


class _Scanner:
    def __init__(self, stream: Stream, arguments: Arguments) -> None:
        self._stream, self._arguments, self._machine = stream, arguments, arguments.machine
        self._input = _Input(self._machine, stream)
        self._assigned = 0

    def scan(self, template: Pointer) -> int:
        if not self._stream.reads:
            set_errno(self._machine, Errno.EBADF)
            return EOF
        try:
            self._follow(self._machine.memory.string(template))
        except _NoInputError:
            return self._assigned or EOF
        except _MismatchError:
            pass
        return self._assigned

    def _follow(self, template: bytes) -> None:
        text, follows_space = self._input, False
        for directive in _DIRECTIVE.finditer(template):
            text.room, kind = _UNLIMITED, directive["kind"]
            if kind is not None:
                if follows_space or kind[:1] not in (b"c", b"C", b"n", b"["):
                    text.skip_spaces_quietly()
                self._convert(directive)
            elif not directive["space"]:
                if follows_space:
                    text.run(_SPACES)
                self._match(directive[0])
            follows_space = bool(directive["space"])
        if follows_space:
            text.run(_SPACES)

    def _match(self, character: bytes) -> None:
        self._input.require_more()
        if not self._input.accept(character):
            raise _MismatchError

    def _convert(self, directive: re.Match[bytes]) -> None:
        machine, text = self._machine, self._input
        kind, length = directive["kind"], directive["length"]
        text.room = int(directive["width"] or 0) or (1 if kind in (b"c", b"C") else _UNLIMITED)
        if kind == b"%":
            self._match(kind)
        elif kind == b"n":
            self._store_integer(directive, integer_type(machine, length), text.consumed)
        elif kind in _BASES:
            text.require_more()
            number, _ = read_integer(*_integer_text(text, _BASES[kind], kind == b"p"))
            type_ = PTR if kind == b"p" else integer_type(machine, length)
            # The limits are those of `long` or `long long`. A narrower type gets the low bits.
            bits = max(machine.layout.bits(type_), integer_type(machine, b"l").bits)
            self._store_integer(directive, type_, saturated(machine, number, bits, kind in b"di"))
        elif kind and kind in b"aefgAEFG":
            text.require_more()
            real = self._real_type(length)
            value, size = convert_real(machine, _real_text(text), format_of(real))
            if not size:
                raise _MismatchError
            self._store(directive, real, value)
        elif kind in (b"c", b"C", b"s", b"S") or len(kind) > 1:
            self._convert_characters(directive)
        else:
            raise cannot_run(f"the conversion `{directive[0].decode('latin-1')}`")

    def _real_type(self, length: bytes) -> FloatType:
        if length in (b"L", b"ll", b"q"):
            return long_double(self._machine)
        return DOUBLE if length == b"l" else FloatType("float")

    def _convert_characters(self, directive: re.Match[bytes]) -> None:
        machine, kind, length = self._machine, directive["kind"], directive["length"]
        self._input.require_more()
        characters = {b"c": _ANY, b"s": _WORD}.get(kind.lower()) or _scanset(kind)
        if not (data := self._input.run(characters)):
            raise _MismatchError
        if b"*" in directive["flags"]:
            return
        if characters is not _ANY:
            data += b"\0"
        if b"l" in length or kind in (b"C", b"S"):
            if not data.isascii():
                raise cannot_run("code that reads wide characters other than ASCII")
            data = data.decode().encode("utf-32-be" if machine.layout.big_endian else "utf-32-le")
        if b"m" in length:
            machine.memory.write(made := allocate(machine, len(data)), data)
            self._store(directive, PTR, made)
        else:
            machine.memory.write(self._destination(directive), data)
            self._assigned += 1

    def _store_integer(self, directive: re.Match[bytes], type_: Type, number: int) -> None:
        self._store(directive, type_, self._machine.shapes.scalar(type_).from_bits(number))

    def _store(self, directive: re.Match[bytes], type_: Type, value: Datum) -> None:
        if b"*" not in directive["flags"]:
            self._machine.store(type_, self._destination(directive), value)
            if directive["kind"] != b"n":
                self._assigned += 1

    def _destination(self, directive: re.Match[bytes]) -> Pointer:
        position = int(directive["position"]) - 1 if directive["position"] else None
        pointer: Pointer = self._arguments.take(PTR, directive[0], position)
        return pointer


def _of_string(machine: Machine, text: Pointer) -> Stream:
    stream = Stream(machine, io.BytesIO(machine.memory.string(text)), reads=True, writes=False)
    stream.is_string = True
    return stream


@model()
def scanf(machine: Machine, template: Pointer, *rest: TypedValue) -> int:
    return _Scanner(files(machine).input, Arguments(machine, rest)).scan(template)


@model()
def vscanf(machine: Machine, template: Pointer, rest: Pointer) -> int:
    return _Scanner(files(machine).input, ListedArguments(machine, rest)).scan(template)


@model()
def fscanf(machine: Machine, file: Pointer, template: Pointer, *rest: TypedValue) -> int:
    return _Scanner(files(machine)[file], Arguments(machine, rest)).scan(template)


@model()
def vfscanf(machine: Machine, file: Pointer, template: Pointer, rest: Pointer) -> int:
    return _Scanner(files(machine)[file], ListedArguments(machine, rest)).scan(template)


@model()
def sscanf(machine: Machine, text: Pointer, template: Pointer, *rest: TypedValue) -> int:
    return _Scanner(_of_string(machine, text), Arguments(machine, rest)).scan(template)


@model()
def vsscanf(machine: Machine, text: Pointer, template: Pointer, rest: Pointer) -> int:
    return _Scanner(_of_string(machine, text), ListedArguments(machine, rest)).scan(template)
