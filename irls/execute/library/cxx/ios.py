"""`std::ios`: the state and the format of a stream, and the manipulators that set them."""

from collections.abc import Callable, Iterator
from itertools import count

from irls.execute.library.cxx.buffers import Buffer
from irls.execute.library.cxx.errors import FAILURE, throw
from irls.execute.library.cxx.locales import ctype
from irls.execute.library.cxx.records import Dynamic, Field, opaque
from irls.execute.library.cxx.typeinfo import define_simple_class
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import model
from irls.ir.types import I8, I32, I64, PTR, VOID

IOS = "St9basic_iosIcSt11char_traitsIcEE"
IOS_SIZE = 264
BAD, AT_END, FAILED = 1, 2, 4
BOOLALPHA, DEC, FIXED, HEX, INTERNAL, LEFT, OCT, RIGHT = (1 << bit for bit in range(8))
SCIENTIFIC, SHOWBASE, SHOWPOINT, SHOWPOS, SKIPWS, UNITBUF, UPPERCASE = (
    1 << bit for bit in range(8, 15)
)
_BASES = {8: OCT, 10: DEC, 16: HEX}
_BASE_FIELD = OCT | DEC | HEX
#: The offset and length of the array behind `iword` and `pword`, and how many of its entries
#: `xalloc` reserves.
_WORDS_AT, _WORDS, _RESERVED_WORDS = 64, 8, 4

define_simple_class("St8ios_base", None, "ios_base", [])
define_simple_class(IOS, "St8ios_base", "ios", [])


class Ios(Dynamic):
    precision = Field[int](I64, 8)
    width = Field[int](I64, 16)
    flags = Field[int](I32, 24)
    throws_on = Field[int](I32, 28)
    state = Field[int](I32, 32)
    word_count = Field[int](I32, 192)
    words = Field[Pointer](PTR, 200)
    locale = Field[Pointer](PTR, 208)
    tied = Field[Pointer](PTR, 216)
    fill = Field[int](I8, 224)
    has_fill = Field[int](I8, 225)
    rdbuf = Field[Pointer](PTR, 232)
    ctype = Field[Pointer](PTR, 240)

    @property
    def buffer(self) -> Buffer:
        return Buffer(self.machine, self.rdbuf)

    @property
    def base(self) -> int:
        """The numeric base that the flags select, or 0 if they select none."""
        field = self.flags & _BASE_FIELD
        return {0: 0, OCT: 8, HEX: 16}.get(field, 10)

    def clear(self, state: int) -> None:
        self.state = state = state | (BAD if self.rdbuf == NULL else 0)
        if state & self.throws_on:
            throw(self.machine, FAILURE, b"basic_ios::clear: iostream error", 1)

    def add_state(self, state: int) -> None:
        if state:
            self.clear(self.state | state)


class Stream(Dynamic):
    """An `istream` or an `ostream`."""

    def __init__(self, machine: Machine, at: Pointer) -> None:
        super().__init__(machine, at)
        self.ios = Ios(machine, self.inner(self.entry(I64, -3)))

    def flush(self) -> None:
        if self.ios.rdbuf != NULL and self.is_ready() and self.ios.buffer.sync() == -1:
            self.ios.add_state(BAD)

    def is_ready(self) -> bool:
        """Flush the tied stream and check the state, as `ostream::sentry` does."""
        ios = self.ios
        if not ios.state and ios.tied != NULL:
            Stream(self.machine, ios.tied).flush()
        ios.add_state(FAILED if ios.state & BAD else 0)
        return not ios.state


@model("ios_base::ios_base()")
def construct_base(machine: Machine, this: Ios, size: int = 216) -> None:
    machine.memory.fill(this.at, 0, size)
    this.become("St8ios_base")
    this.word_count, this.words = _WORDS, this.inner(_WORDS_AT)
    this.locale = opaque(machine, "locale")


@model("ios::ios()")
def construct(machine: Machine, this: Ios) -> None:
    construct_base(machine, this, IOS_SIZE)
    this.become(IOS)


@model("ios::init(streambuf*)")
def initialize(machine: Machine, this: Ios, buffer: Pointer) -> None:
    this.precision, this.width, this.flags, this.throws_on = 6, 0, SKIPWS | DEC, 0
    this.tied, this.rdbuf, this.ctype = NULL, buffer, ctype(machine)
    this.fill, this.has_fill = ord(" "), 1
    this.clear(0)


@model("ios::~ios()", "ios_base::~ios_base()", "ios_base::Init::Init()", "ios_base::Init::~Init()")
def need_nothing(machine: Machine, _: Pointer) -> None:
    """Nothing to do: the standard streams are made on first use, and buffer no text."""


@model("ios_base::sync_with_stdio(bool)")
def sync_with_stdio(machine: Machine, is_wanted: int) -> bool:
    """Record the setting. The streams stay synchronized anyway, which the standard allows."""
    old = _is_synchronized(machine)[0]
    _is_synchronized(machine)[0] = old and bool(is_wanted)
    return old


@per_machine
def _is_synchronized(_: Machine) -> list[bool]:
    return [True]


@per_machine
def _word_indices(_: Machine) -> Iterator[int]:
    return count(_RESERVED_WORDS)


@model("ios_base::xalloc()")
def xalloc(machine: Machine) -> int:
    return next(_word_indices(machine))


# State


def _define_test(name: str, mask: int, is_set: bool) -> None:
    @model(f"ios::{name}()")
    def test(machine: Machine, this: Ios) -> bool:
        return bool(this.state & mask) == is_set


_define_test("good", BAD | AT_END | FAILED, False)
_define_test("operator bool", BAD | FAILED, False)
_define_test("operator!", BAD | FAILED, True)
_define_test("fail", BAD | FAILED, True)
_define_test("bad", BAD, True)
_define_test("eof", AT_END, True)


@model("ios::operator void*()")
def as_pointer(machine: Machine, this: Ios) -> Pointer:
    return NULL if this.state & (BAD | FAILED) else this.at


@model("ios::rdstate()")
def rdstate(machine: Machine, this: Ios) -> int:
    return this.state


@model("ios::clear(_Ios_Iostate)")
def clear(machine: Machine, this: Ios, state: int) -> None:
    this.clear(state)


@model("ios::setstate(_Ios_Iostate)")
def setstate(machine: Machine, this: Ios, state: int) -> None:
    this.clear(this.state | state)


@model("ios::exceptions()", "ios::exceptions(_Ios_Iostate)")
def exceptions(machine: Machine, this: Ios, *states: int) -> int:
    if states:
        this.throws_on = states[0]
        this.clear(this.state)
    return this.throws_on


@model("ios::rdbuf()", "ios::rdbuf(streambuf*)")
def rdbuf(machine: Machine, this: Ios, *new: Pointer) -> Pointer:
    old = this.rdbuf
    if new:
        this.rdbuf = new[0]
        this.clear(0)
    return old


@model("ios::tie()", "ios::tie(ostream*)")
def tie(machine: Machine, this: Ios, *new: Pointer) -> Pointer:
    old = this.tied
    this.tied = new[0] if new else old
    return old


@model("ios::fill()", "ios::fill(char)")
def fill(machine: Machine, this: Ios, *new: int) -> int:
    old = this.fill
    this.fill = new[0] if new else old
    return old


@model("ios::widen(char)", "ios::narrow(char, char)")
def convert(machine: Machine, _: Ios, character: int, __: int = 0) -> int:
    return character


# Manipulators


def _define_setter(name: str, field: str, value: Callable[[Ios, int], int]) -> None:
    @model(f"operator<<(ostream&, {name})", f"operator>>(istream&, {name})")
    def set_(machine: Machine, this: Stream, argument: int) -> Stream:
        setattr(this.ios, field, value(this.ios, argument))
        return this


_define_setter("_Setw", "width", lambda _, width: width)
_define_setter("_Setprecision", "precision", lambda _, precision: precision)
_define_setter("_Setfill<char>", "fill", lambda _, fill: fill)
_define_setter("_Setiosflags", "flags", lambda ios, flags: ios.flags | flags)
_define_setter("_Resetiosflags", "flags", lambda ios, flags: ios.flags & ~flags)
_define_setter("_Setbase", "flags", lambda ios, n: ios.flags & ~_BASE_FIELD | _BASES.get(n, 0))


@model(*(f"ostream::operator<<({each}&({each}&)*)" for each in ("ios", "ios_base")))
@model(*(f"istream::operator>>({each}&({each}&)*)" for each in ("ios", "ios_base")))
def manipulate_format(machine: Machine, this: Stream, manipulator: Pointer) -> Stream:
    machine.callback(manipulator, VOID, PTR)(this.ios.at)
    return this


@model("ostream::operator<<(ostream&(ostream&)*)", "istream::operator>>(istream&(istream&)*)")
def manipulate(machine: Machine, this: Pointer, manipulator: Pointer) -> Pointer:
    result: Pointer = machine.callback(manipulator, PTR, PTR)(this)
    return result
