"""The members of `std::string` that have many overloads.

The parameters of each are a place in the string and then a source of characters. Two tables say how
to read those from the arguments, so that each member is written once.
"""

from collections.abc import Callable
from itertools import product

from irls.execute.library.cxx.errors import throw
from irls.execute.library.cxx.records import distance
from irls.execute.library.cxx.string_layout import NPOS, Piece, String
from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import Size, model
from irls.execute.values.datum import Datum, require_noundef

ALLOCATOR = "allocator<char>"


def _range(_: Machine, __: str, start: Pointer, end: Pointer) -> Piece:
    return Piece(distance(start, end) & NPOS, start)


#: Each takes the machine, the name of the member, and its arguments.
_SOURCES: dict[str, Callable[..., Piece]] = {
    "string&": lambda machine, _, other: String(machine, other).whole,
    "string&, ulong": lambda machine, name, other, at: String(machine, other).part(at, NPOS, name),
    "string&, ulong, ulong": lambda machine, name, other, *span: String(machine, other).part(
        span[0], span[1], name
    ),
    "char*": lambda machine, _, start: Piece(len(machine.memory.string(start)), start),
    "char*, ulong": lambda _, __, start, size: Piece(size, start),
    "initializer_list<char>": lambda _, __, start, size: Piece(size, start),
    "char": lambda _, __, fill: Piece(1, fill=fill),
    "ulong, char": lambda _, __, size, fill: Piece(size, fill=fill),
    "char*, char*": _range,
    "iterator, iterator": _range,
}
#: Each gives an index and a count.
_PLACES: dict[str, Callable[..., tuple[int, int]]] = {
    "ulong": lambda this, name, index: this.span(index, 0, name),
    "ulong, ulong": lambda this, name, index, count: this.span(index, count, name),
    "iterator": lambda this, name, at: this.span(distance(this.data, at) & NPOS, 0, name),
    "iterator, iterator": lambda this, name, start, end: this.span(
        distance(this.data, start) & NPOS, distance(start, end) & NPOS, name
    ),
}


def _unsigned(arguments: tuple[Datum, ...]) -> list[Datum]:
    require_noundef(arguments, "an argument of this call")
    return [each & NPOS if isinstance(each, int) else each for each in arguments]


def _compare(machine: Machine, one: Piece, other: Piece) -> int:
    size = min(one.size, other.size)
    first, second = (each._replace(size=size).text(machine) for each in (one, other))
    if first != second:
        return next(a - b for a, b in zip(first, second, strict=True) if a != b)
    return max(-(2**31), min(one.size - other.size, 2**31 - 1))


def _define_for_source(source: str, read: Callable[..., Piece]) -> None:
    def construct(machine: Machine, this: String, rest: tuple[Datum, ...]) -> None:
        if rest[0] == NULL and source.startswith("char*") and rest[1:] not in ((0,), (NULL,)):
            throw(machine, "logic_error", b"basic_string: construction from null is not valid")
        this.construct(read(machine, "basic_string", *_unsigned(rest)))

    @model(f"string::string({source})", f"string::_M_construct({source})")
    @model(f"string::_M_construct({source}, forward_iterator_tag)")
    @model(f"string::_M_construct_aux_2({source})")
    def construct_plainly(machine: Machine, this: String, *rest: Datum) -> None:
        construct(machine, this, rest)

    @model(f"string::string({source}, {ALLOCATOR}&)")
    def construct_with_allocator(machine: Machine, this: String, *rest: Datum) -> None:
        construct(machine, this, rest[:-1])

    @model(*(f"string::{name}({source})" for name in ("assign", "operator=", "_M_assign")))
    def assign(machine: Machine, this: String, *rest: Datum) -> String:
        this.assign(read(machine, "assign", *_unsigned(rest)))
        return this

    @model(*(f"string::{n}({source})" for n in ("append", "operator+=", "_M_append", "push_back")))
    def append(machine: Machine, this: String, *rest: Datum) -> String:
        this.append(read(machine, "append", *_unsigned(rest)))
        return this

    @model(f"string::compare({source})")
    def compare(machine: Machine, this: String, *rest: Datum) -> int:
        return _compare(machine, this.whole, read(machine, "compare", *_unsigned(rest)))


def _define_for_place(place: str, source: str) -> None:
    count = place.count(",") + 1

    def decode(this: String, name: str, rest: tuple[Datum, ...]) -> tuple[int, int, Piece]:
        arguments = _unsigned(rest)
        piece = _SOURCES[source](this.machine, name, *arguments[count:])
        # These are written in terms of `replace`, and its name is in their message.
        name = "replace" if name == "insert" and source != "ulong, char" else name
        return *_PLACES[place](this, name, *arguments[:count]), piece

    if count == 1:

        @model(f"string::insert({place}, {source})")
        def insert(machine: Machine, this: String, *rest: Datum) -> Pointer:
            index, _, piece = decode(this, "insert", rest)
            this.replace(index, 0, piece)
            return this.place(index) if place == "iterator" else this.at

        return

    @model(
        *(f"string::{n}({place}, {source})" for n in ("replace", "_M_replace", "_M_replace_aux"))
    )
    def replace(machine: Machine, this: String, *rest: Datum) -> String:
        this.replace(*decode(this, "replace", rest))
        return this

    @model(f"string::compare({place}, {source})")
    def compare(machine: Machine, this: String, *rest: Datum) -> int:
        index, size, piece = decode(this, "compare", rest)
        return _compare(machine, Piece(size, this.place(index)), piece)


for _source, _read in _SOURCES.items():
    _define_for_source(_source, _read)
for _place, _source in product(_PLACES, _SOURCES):
    _define_for_place(_place, _source)


# Searching

#: How much is read at once, so that a search takes time in proportion to how far it goes.
_WINDOW = 256


def _define_search(name: str, is_forward: bool, is_in: bool | None) -> None:
    """Define a `find` member. `is_in` is True for `*_of`, False for `*_not_of`, else None."""

    def search(machine: Machine, this: String, piece: Piece, start: int) -> int:
        sought = piece.text(machine)
        length = len(sought) if is_in is None else 1
        last = this.size - length
        indices = (
            range(min(start, last + 1), last + 1) if is_forward else range(min(start, last), -1, -1)
        )
        for first in range(0, len(indices), _WINDOW):
            window = indices[first : first + _WINDOW]
            low = min(window[0], window[-1])
            text = machine.memory.read_bytes(this.place(low), len(window) - 1 + length)
            for index in window:
                at = index - low
                if text.startswith(sought, at) if is_in is None else (text[at] in sought) == is_in:
                    return index
        return NPOS

    @model(f"string::{name}(char*, ulong, ulong)")
    def counted(machine: Machine, this: String, text: Pointer, start: Size, size: Size) -> int:
        return search(machine, this, Piece(size, text), start)

    def define(source: str) -> None:
        @model(f"string::{name}({source}, ulong)")
        def whole(machine: Machine, this: String, sought: Datum, start: Size) -> int:
            piece = _SOURCES[source](machine, name, *_unsigned((sought,)))
            return search(machine, this, piece, start)

    for source in ("string&", "char*", "char"):
        define(source)


for _is_forward, _end in ((True, "first"), (False, "last")):
    _define_search("find" if _is_forward else "rfind", _is_forward, None)
    _define_search(f"find_{_end}_of", _is_forward, True)
    _define_search(f"find_{_end}_not_of", _is_forward, False)


# Concatenation


@model("operator+(string&, string&)")
def add(machine: Machine, result: String, one: String, other: String) -> None:
    result.construct(one.whole)
    result.append(other.whole)


def _define_prefixing(source: str) -> None:
    @model(f"operator+({source}, string&)")
    def prefix(machine: Machine, result: String, first: Datum, other: String) -> None:
        piece = _SOURCES[source](machine, "", *_unsigned((first,)))
        result.construct(Piece(0))
        result.reserve(piece.size + other.size)
        result.append(piece)
        result.append(other.whole)


_define_prefixing("char*")
_define_prefixing("char")
