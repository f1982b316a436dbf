"""Reading from a `std::istream`, in the C locale."""

import re
from collections.abc import Callable

from irls.execute.library.cxx import ios
from irls.execute.library.cxx.ios import AT_END, BAD, FAILED, Stream
from irls.execute.library.cxx.ostream import CHARACTERS, INTEGERS, REALS, real_type
from irls.execute.library.cxx.records import Field
from irls.execute.library.cxx.string_layout import String, piece_of
from irls.execute.library.streams import EOF
from irls.execute.library.strtod import read_integer, read_real
from irls.execute.machine import Machine
from irls.execute.memory.objects import Pointer
from irls.execute.models import Size, model
from irls.execute.values.datum import Datum, narrowed
from irls.execute.values.float_formats import format_of, is_infinite
from irls.ir.types import I8, I64, IntegerType, Type

_SPACE = b" \t\n\v\f\r"
_NEWLINE = ord("\n")
_NO_LIMIT = (1 << 63) - 1
#: Each pattern matches every prefix of a number. A stream consumes that much and never backtracks.
_INTEGER_STARTS = {
    0: rb"[-+]?(0x[\da-f]*|0[0-7]*|[1-9]\d*)?",
    8: rb"[-+]?[0-7]*",
    10: rb"[-+]?\d*",
    16: rb"[-+]?(0x)?[\da-f]*",
}
_REAL_START = rb"[-+]?(\d*\.?\d*|(\d+\.?\d*|\.\d+)e[-+]?\d*)"


class Input(Stream):
    count = Field[int](I64, 8)
    #: The state bits that the current operation has raised. `finish` adds them to the stream's
    #: state.
    met = 0

    def start(self, skips: bool = False) -> bool:
        """Prepare for input as `istream::sentry` does, skipping whitespace if `skips` is set."""
        if self.is_ready() and skips and self.ios.flags & ios.SKIPWS:
            self.read(_is_space)
        if is_stuck := self.ios.state or self.met:
            self.finish(has_failed=True)
        return not is_stuck

    def start_counting(self) -> bool:
        self.count = 0
        return self.start()

    def finish(self, has_failed: bool = False) -> "Input":
        self.ios.add_state(self.met | (FAILED if has_failed else 0))
        return self

    def peek(self) -> int:
        character = self.ios.buffer.peek()
        if character == EOF:
            self.met |= AT_END
        return character

    def read(self, accepts: Callable[[bytearray, int], object], limit: int = _NO_LIMIT) -> bytes:
        """Read while `accepts(text so far, next character)` holds, up to `limit` characters."""
        found, buffer = bytearray(), self.ios.buffer
        while len(found) < limit and (next_ := self.peek()) != EOF and accepts(found, next_):
            found.append(buffer.take())
        return bytes(found)

    def read_number(self, start: bytes) -> bytes:
        return self.read(lambda text, next_: re.fullmatch(start, text + bytes([next_]), re.I))

    def read_until(self, end: int, limit: int = _NO_LIMIT) -> bytes:
        return self.read(lambda _, next_: next_ != end, limit)

    def read_word(self, room: int, reserved: int = 0) -> bytes:
        width, self.ios.width = self.ios.width, 0
        limit = (width if 0 < width < room else room) - reserved
        return self.read(lambda _, next_: next_ not in _SPACE, limit)

    def skip(self, end: int) -> bool:
        """Takes the next character if it is this one."""
        return EOF != self.peek() == end and self.ios.buffer.take() == end


def _is_space(_: bytearray, character: int) -> bool:
    return character in _SPACE


# Numbers


def _define_number(name: str, read: Callable[[Input, str], tuple[Type, Datum, bool]]) -> None:
    """Define `operator>>` for a type. `read` returns the value, and whether it is valid."""

    @model(f"istream::operator>>({name}&)", f"istream::_M_extract({name}&)")
    def extract(machine: Machine, this: Input, to: Pointer) -> Input:
        if not this.start(skips=True):
            return this
        type_, value, is_right = read(this, name)
        machine.store(type_, to, value)
        return this.finish(not is_right)


def _integer(this: Input, name: str) -> tuple[Type, Datum, bool]:
    bits, text = INTEGERS[name], this.read_number(_INTEGER_STARTS[this.ios.base])
    number, length = read_integer(text, this.ios.base)
    if name.startswith("u"):
        value = -1 if abs(number) >> bits else number
        fits = not abs(number) >> bits
    else:
        value = max(-1 << bits - 1, min(number, (1 << bits - 1) - 1))
        fits = value == number
    return IntegerType(bits), narrowed(value, bits), fits and 0 < length == len(text)


def _truth(this: Input, _: str) -> tuple[Type, int, bool]:
    if not this.ios.flags & ios.BOOLALPHA:
        __, number, is_right = _integer(this, "long")
        return I8, int(number != 0), is_right and number in (0, 1)
    word = b"true" if this.peek() == ord("t") else b"false"
    text = this.read(lambda text, next_: next_ == word[len(text)], len(word))
    return I8, int(text == b"true"), text == word


def _real(this: Input, name: str) -> tuple[Type, Datum, bool]:
    type_, text = real_type(this.machine, name), this.read_number(_REAL_START)
    number, length = read_real(text, format_ := format_of(type_))
    if not 0 < length == len(text):
        return type_, format_.rounded(0), False
    if is_infinite(number):
        return type_, format_.neighbour(number, -1), False
    return type_, number, True


_define_number("bool", _truth)
for _name in INTEGERS:
    _define_number(_name, _integer)
for _name in REALS:
    _define_number(_name, _real)


# Text


@model(*(f"operator>>(istream&, {each}&)" for each in CHARACTERS))
def extract_character(machine: Machine, this: Input, to: Pointer) -> Input:
    if this.start(skips=True):
        machine.memory.write(to, text := this.read_until(EOF, 1))
        this.finish(not text)
    return this


@model("__istream_extract(istream&, char*, long)")
@model(*(f"operator>>(istream&, {each}*)" for each in CHARACTERS))
def extract_word(machine: Machine, this: Input, to: Pointer, room: int = _NO_LIMIT) -> Input:
    if this.start(skips=True):
        machine.memory.write(to, (text := this.read_word(room, reserved=1)) + b"\0")
        this.finish(not text)
    return this


@model("operator>>(istream&, string&)")
def extract_string(machine: Machine, this: Input, to: String) -> Input:
    if this.start(skips=True):
        to.assign(piece_of(this.read_word(_NO_LIMIT)))
        this.finish(not to.size)
    return this


@model("getline(istream&, string&)", "getline(istream&, string&, char)")
def getline(machine: Machine, this: Input, to: String, end: Size = _NEWLINE) -> Input:
    if this.start():
        to.assign(piece_of(this.read_until(end)))
        this.finish(not (this.skip(end) or to.size))
    return this


@model("ws(istream&)")
def skip_space(machine: Machine, this: Input) -> Input:
    if this.start():
        this.read(_is_space)
    return this.finish()


# Without a format


@model("istream::gcount()")
def gcount(machine: Machine, this: Input) -> int:
    return this.count


@model("istream::peek()")
def peek(machine: Machine, this: Input) -> int:
    character = this.peek() if this.start_counting() else EOF
    this.finish()
    return character


def _take(this: Input, size: int) -> bytes:
    text = this.read_until(EOF, size) if this.start_counting() else b""
    this.count = len(text)
    return text


@model("istream::get()")
def get(machine: Machine, this: Input) -> int:
    text = _take(this, 1)
    this.finish(not text)
    return text[0] if text else EOF


@model("istream::read(char*, long)", "istream::get(char&)")
def read(machine: Machine, this: Input, to: Pointer, size: int = 1) -> Input:
    machine.memory.write(to, text := _take(this, size))
    return this.finish(len(text) < size)


@model("istream::getline(char*, long)", "istream::getline(char*, long, char)")
def getline_to(
    machine: Machine, this: Input, to: Pointer, room: int, end: Size = _NEWLINE
) -> Input:
    text, is_whole = b"", False
    if this.start_counting():
        text = this.read_until(end, room - 1)
        has_end = this.skip(end)
        this.count, is_whole = len(text) + has_end, has_end or bool(text and this.met)
    machine.memory.write(to, (text + b"\0")[: max(room, 0)])
    return this.finish(not is_whole)


@model("istream::ignore()", "istream::ignore(long)", "istream::ignore(long, int)")
def ignore(machine: Machine, this: Input, limit: int = 1, end: int = EOF) -> Input:
    if this.start_counting():
        size = len(this.read_until(end, limit))
        this.count = size + (size < limit and this.skip(end))
    return this.finish()


@model("istream::unget()", "istream::putback(char)")
def take_back(machine: Machine, this: Input, character: Size = EOF) -> Input:
    this.ios.clear(this.ios.state & ~AT_END)
    if this.start_counting() and this.ios.buffer.take_back(character) == EOF:
        this.ios.add_state(BAD)
    return this
