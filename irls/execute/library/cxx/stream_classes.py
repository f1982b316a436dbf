"""The layouts, vtables, constructors and destructors of streams, and the four standard streams."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from irls.execute.library.cxx import ios
from irls.execute.library.cxx.buffers import IN, OUT
from irls.execute.library.cxx.file_buffers import FileBuffer, standard_buffer
from irls.execute.library.cxx.records import WORD, Dynamic, Record, delete, function, symbol
from irls.execute.library.cxx.string_buffers import StringBuffer
from irls.execute.library.cxx.string_layout import Piece, String
from irls.execute.library.cxx.typeinfo import PUBLIC, VIRTUAL, define_class
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import model, variable
from irls.execute.values.datum import Datum
from irls.ir.types import I64, PTR

#: The number of vtable words for each subobject, and how many precede the address point.
_GROUP, _HEAD = 5, 3
B = TypeVar("B", StringBuffer, FileBuffer)


class _Class(NamedTuple):
    name: str
    mangled: str
    #: The offsets of the parts that point to the vtable. The last is the virtual base, `ios`.
    parts: Sequence[int]
    #: The part of each entry in the VTT. No code of the program runs while a base is constructed,
    #: so the class's own vtable serves there too.
    table: Sequence[int]
    reads: bool

    def vtable(self, machine: Machine, part: int) -> Pointer:
        return symbol(machine, f"_ZTV{self.mangled}", part * _GROUP + _HEAD)

    def construct(self, this: Record, buffer: Pointer) -> None:
        machine, state = this.machine, ios.Ios(this.machine, this.inner(self.parts[-1]))
        ios.construct(machine, state)
        for part, offset in enumerate(self.parts):
            machine.store(PTR, this.at, self.vtable(machine, part), offset)
        self.initialize(this, buffer)

    def initialize(self, this: Record, buffer: Pointer) -> None:
        if self.reads:
            this.machine.store(I64, this.at, 0, WORD)  # What `gcount` gives.
        ios.initialize(this.machine, ios.Stream(this.machine, this.at).ios, buffer)


def _define(
    class_: _Class, bases: Sequence[tuple[str, int, int]], dispose: Callable[[Record], None]
) -> None:
    name, mangled, parts = class_[:3]
    destructors = f"{name}::~{name}()", f"{name}::~{name}[delete]()"
    define_class(mangled, *bases)

    @variable(f"_ZTV{mangled}", _GROUP * len(parts))
    def vtable(machine: Machine, _: str) -> list[Datum]:
        rest = [symbol(machine, f"_ZTI{mangled}"), *(function(machine, d) for d in destructors)]
        return [word for at in parts for word in (parts[-1] - at or -at, -at, *rest)]

    @variable(f"_ZTT{mangled}", len(class_.table))
    def table(machine: Machine, _: str) -> list[Datum]:
        return [class_.vtable(machine, part) for part in class_.table]

    @model(destructors[0])
    def destroy(machine: Machine, this: Dynamic) -> None:
        dispose(Record(machine, this.whole))

    @model(f"{name}::~{name}[base]()")
    def destroy_base(machine: Machine, this: Record, _: Pointer) -> None:
        dispose(this)

    @model(destructors[1])
    def destroy_and_delete(machine: Machine, this: Dynamic) -> None:
        destroy(machine, this)
        delete(machine, this.whole)


def _define_plain(class_: _Class, *bases: tuple[str, int, int]) -> _Class:
    _define(class_, bases, lambda _: None)
    name = class_.name

    @model(f"{name}::{name}(streambuf*)")
    def construct(machine: Machine, this: Record, buffer: Pointer) -> None:
        class_.construct(this, buffer)

    @model(f"{name}::{name}[base](streambuf*)")
    def construct_base(machine: Machine, this: Dynamic, table: Pointer, buffer: Pointer) -> None:
        this.vtable = machine.load_noundef(PTR, table)
        class_.initialize(this, buffer)

    return class_


def _define_owner(
    name: str, mangled: str, base: _Class, kind: type[B]
) -> tuple[_Class, Callable[[Record], B]]:
    """Define a stream class that contains its own buffer, such as `ofstream`."""
    *parts, end = base.parts
    table = [0, *base.table, *range(len(parts), 0, -1)]
    class_ = _Class(name, mangled, [*parts, end + kind.SIZE], table, base.reads)

    def buffer(this: Record) -> B:
        return kind(this.machine, this.inner(end))

    @model(f"{name}::rdbuf()")
    def rdbuf(machine: Machine, this: Record) -> Pointer:
        return buffer(this).at

    _define(class_, [(base.mangled, 0, PUBLIC)], lambda this: buffer(this).dispose())
    return class_, buffer


def _define_over_file(name: str, base: _Class, implied: int) -> None:
    mangled = f"St{len(name) + 6}basic_{name}IcSt11char_traitsIcEE"
    class_, buffer = _define_owner(name, mangled, base, FileBuffer)

    @model(f"{name}::{name}()")
    def construct(machine: Machine, this: Record) -> None:
        buffer(this).construct_closed()
        class_.construct(this, buffer(this).at)

    @model(f"{name}::open(char*, _Ios_Openmode)")
    def open_(machine: Machine, this: ios.Stream, path: Pointer, mode: int) -> None:
        is_open = buffer(this).open(path, mode | implied)
        this.ios.clear(0 if is_open else this.ios.state | ios.FAILED)

    @model(f"{name}::open(string&, _Ios_Openmode)")
    def open_named(machine: Machine, this: ios.Stream, path: String, mode: int) -> None:
        open_(machine, this, path.data, mode)

    @model(f"{name}::{name}(char*, _Ios_Openmode)")
    def construct_open(machine: Machine, this: Record, path: Pointer, mode: int) -> None:
        construct(machine, this)
        open_(machine, ios.Stream(machine, this.at), path, mode)

    @model(f"{name}::{name}(string&, _Ios_Openmode)")
    def construct_named(machine: Machine, this: Record, path: String, mode: int) -> None:
        construct_open(machine, this, path.data, mode)

    @model(f"{name}::is_open()")
    def is_open(machine: Machine, this: Record) -> bool:
        return buffer(this).file != NULL

    @model(f"{name}::close()")
    def close(machine: Machine, this: ios.Stream) -> None:
        this.ios.add_state(0 if is_open(machine, this) else ios.FAILED)
        buffer(this).dispose()


def _define_over_string(name: str, base: _Class, implied: int) -> None:
    mangled = f"NSt7__cxx11{len(name) + 6}basic_{name}IcSt11char_traitsIcESaIcEEE"
    class_, buffer = _define_owner(name, mangled, base, StringBuffer)

    def open_(this: Record, text: Piece, mode: int) -> None:
        buffer(this).open(text, mode | implied)
        class_.construct(this, buffer(this).at)

    @model(f"{name}::{name}()", f"{name}::{name}(_Ios_Openmode)")
    def construct(machine: Machine, this: Record, mode: int = implied or IN | OUT) -> None:
        open_(this, Piece(0), mode)

    @model(f"{name}::{name}(string&, _Ios_Openmode)")
    def construct_from(machine: Machine, this: Record, text: String, mode: int) -> None:
        open_(this, text.whole, mode)

    @model(f"{name}::{name}(string&&, _Ios_Openmode)")
    def construct_by_move(machine: Machine, this: Record, text: String, mode: int) -> None:
        open_(this, text.whole, mode)
        text.cut(0)

    @model(f"{name}::str()")
    def contents(machine: Machine, result: String, this: Record) -> None:
        result.construct(buffer(this).contents)

    @model(f"{name}::str(string&)")
    def replace(machine: Machine, this: Record, text: String) -> None:
        buffer(this).replace(text.whole)

    @model(f"{name}::str() &&")
    def move_out(machine: Machine, result: String, this: Record) -> None:
        contents(machine, result, this)
        buffer(this).replace(Piece(0))

    @model(f"{name}::str(string&&)")
    def move_in(machine: Machine, this: Record, text: String) -> None:
        replace(machine, this, text)
        text.cut(0)


_SHARED = ios.IOS, -_HEAD * WORD, VIRTUAL | PUBLIC
_ISTREAM = _define_plain(_Class("istream", "Si", [0, 16], [0, 1], reads=True), _SHARED)
_OSTREAM = _define_plain(_Class("ostream", "So", [0, 8], [0, 1], reads=False), _SHARED)
_IOSTREAM = _define_plain(
    _Class("iostream", "Sd", [0, 16, 24], [0, 0, 2, 1, 2, 2, 1], reads=True),
    *(("Si", 0, PUBLIC), ("So", 16, PUBLIC)),
)
for _prefix, _base, _implied in (("i", _ISTREAM, IN), ("o", _OSTREAM, OUT), ("", _IOSTREAM, 0)):
    _define_over_string(f"{_prefix}stringstream", _base, _implied)
    _define_over_file(f"{_prefix}fstream", _base, _implied)


def _define_standard(name: str, class_: _Class, descriptor: int) -> None:
    mangled = f"_ZSt{len(name)}{name}"

    @variable(mangled, (class_.parts[-1] + ios.IOS_SIZE) // WORD)
    def construct(machine: Machine, _: str) -> list[Datum]:
        at = symbol(machine, mangled)
        class_.construct(Record(machine, at), standard_buffer(machine, descriptor))
        state = ios.Stream(machine, at).ios
        if name in ("cin", "cerr"):
            state.tied = symbol(machine, "_ZSt4cout")
        if name == "cerr":
            state.flags |= ios.UNITBUF
        return []


_define_standard("cin", _ISTREAM, 0)
_define_standard("cout", _OSTREAM, 1)
_define_standard("cerr", _OSTREAM, 2)
_define_standard("clog", _OSTREAM, 2)
