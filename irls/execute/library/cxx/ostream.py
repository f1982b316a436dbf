"""Writing to a `std::ostream`, in the C locale."""

import re

from irls.execute.library.arguments import DOUBLE, long_double
from irls.execute.library.cxx import ios
from irls.execute.library.cxx.errors import Text
from irls.execute.library.cxx.ios import Ios, Stream
from irls.execute.library.printf import check_field, format_real
from irls.execute.library.streams import EOF
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import Size, model
from irls.execute.values.float_formats import Float
from irls.ir.types import FloatType

#: The width of each type. The name of an unsigned one starts with `u`.
INTEGERS = {
    sign + name: bits
    for name, bits in {"short": 16, "int": 32, "long": 64, "llong": 64}.items()
    for sign in ("", "u")
}
REALS = "float", "double", "ldouble"
CHARACTERS = "char", "schar", "uchar"
_NOTATIONS = {0: "g", ios.FIXED: "f", ios.SCIENTIFIC: "e", ios.FIXED | ios.SCIENTIFIC: "a"}
_PREFIX = re.compile(rb"[-+]|0[xX]|")


def real_type(machine: Machine, name: str) -> FloatType:
    return long_double(machine) if name == "ldouble" else FloatType(name)


def _finish(this: Stream, has_worked: bool) -> None:
    state = this.ios
    if not has_worked or (state.flags & ios.UNITBUF and state.buffer.sync() == -1):
        state.add_state(ios.BAD)


def _insert(this: Stream, text: bytes, is_number: bool = False) -> Stream:
    if not this.is_ready():
        return this
    state = this.ios
    if width := state.width:
        check_field(width)
        side = state.flags & (ios.LEFT | ios.RIGHT | ios.INTERNAL)
        prefix = _PREFIX.match(text) if is_number and side == ios.INTERNAL else None
        at = len(text) if side == ios.LEFT else prefix.end() if prefix else 0
        text = text[:at] + bytes([state.fill % 256]) * (width - len(text)) + text[at:]
        state.width = 0
    _finish(this, state.buffer.write(text))
    return this


def _members(name: str) -> tuple[str, str]:
    return f"ostream::operator<<({name})", f"ostream::_M_insert({name})"


# Numbers


def _integer(state: Ios, number: int, name: str) -> bytes:
    flags, base, unsigned = state.flags, state.base, number % (1 << INTEGERS[name])
    has_prefix = flags & ios.SHOWBASE and number
    if base == 8:
        return b"0%o" % unsigned if has_prefix else b"%o" % unsigned
    if base == 16:
        text = b"%#x" % unsigned if has_prefix else b"%x" % unsigned
        return text.upper() if flags & ios.UPPERCASE else text
    if name.startswith("u"):
        return b"%d" % unsigned
    return b"%+d" % number if flags & ios.SHOWPOS else b"%d" % number


def _real(state: Ios, number: Float, name: str) -> bytes:
    flags, precision = state.flags, state.precision
    check_field(precision)
    kind = _NOTATIONS[flags & (ios.FIXED | ios.SCIENTIFIC)]
    return format_real(
        number,
        long_double(state.machine) if name == "ldouble" else DOUBLE,
        kind.upper() if flags & ios.UPPERCASE and kind != "f" else kind,
        ("+" if flags & ios.SHOWPOS else "") + ("#" if flags & ios.SHOWPOINT else ""),
        0,
        -1 if kind == "a" else precision,
    ).encode()


def _define_integer(name: str) -> None:
    @model(*_members(name))
    def insert(machine: Machine, this: Stream, number: int) -> Stream:
        return _insert(this, _integer(this.ios, number, name), is_number=True)


def _define_real(name: str) -> None:
    @model(*_members(name))
    def insert(machine: Machine, this: Stream, number: float) -> Stream:
        return _insert(this, _real(this.ios, number, name), is_number=True)

    @model(f"operator<<(ostream&, complex<{name}>&)")
    def insert_complex(machine: Machine, this: Stream, at: Pointer) -> Stream:
        type_ = real_type(machine, name)
        parts = (machine.load_noundef(type_, at, n * machine.layout.size(type_)) for n in (0, 1))
        return _insert(this, b"(%s,%s)" % tuple(_real(this.ios, each, name) for each in parts))


for _name in INTEGERS:
    _define_integer(_name)
for _name in REALS:
    _define_real(_name)


@model(*_members("bool"))
def insert_truth(machine: Machine, this: Stream, is_true: Size) -> Stream:
    if this.ios.flags & ios.BOOLALPHA:
        return _insert(this, b"true" if is_true else b"false")
    return _insert(this, _integer(this.ios, is_true, "long"), is_number=True)


@model(*_members("void*"))
def insert_pointer(machine: Machine, this: Stream, pointer: Pointer) -> Stream:
    address = machine.memory.expose(pointer)
    return _insert(this, b"%#x" % address if address else b"0", is_number=True)


# Text


@model("ostream::operator<<(nullptr_t)")
def insert_null(machine: Machine, this: Stream, _: Pointer) -> Stream:
    return _insert(this, b"nullptr")


@model(*(f"operator<<(ostream&, {each})" for each in CHARACTERS))
def insert_character(machine: Machine, this: Stream, character: Size) -> Stream:
    return _insert(this, bytes([character]))


@model(*(f"operator<<(ostream&, {each}*)" for each in CHARACTERS))
def insert_characters(machine: Machine, this: Stream, start: Pointer) -> Stream:
    if start == NULL:
        this.ios.add_state(ios.BAD)
        return this
    return _insert(this, machine.memory.string(start))


@model("__ostream_insert(ostream&, char*, long)")
def insert_counted(machine: Machine, this: Stream, start: Pointer, size: Size) -> Stream:
    return _insert(this, machine.memory.read_bytes(start, size))


@model("operator<<(ostream&, string&)")
def insert_string(machine: Machine, this: Stream, string: Text) -> Stream:
    return _insert(this, string.text)


# Without a format


@model("ostream::write(char*, long)")
def write(machine: Machine, this: Stream, start: Pointer, size: Size) -> Stream:
    if this.is_ready():
        _finish(this, this.ios.buffer.write(machine.memory.read_raw(start, size)))
    return this


@model("ostream::put(char)", "ends(ostream&)")
def put(machine: Machine, this: Stream, character: Size = 0) -> Stream:
    if this.is_ready():
        _finish(this, this.ios.buffer.put(character) != EOF)
    return this


@model("ostream::flush()", "flush(ostream&)")
def flush(machine: Machine, this: Stream) -> Stream:
    this.flush()
    return this


@model("endl(ostream&)")
def endl(machine: Machine, this: Stream) -> Stream:
    return flush(machine, put(machine, this, ord("\n")))
