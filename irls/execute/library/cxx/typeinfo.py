"""The library's `type_info` objects, and the type matching of handlers and `dynamic_cast`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.execute.faults import Code, Fault
from irls.execute.library.cxx.records import WORD, Dynamic, define_vtable, symbol
from irls.execute.library.state import static, static_string
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer, describe
from irls.execute.models import model, variable
from irls.execute.values.datum import Datum
from irls.ir.types import I32, I64, PTR

_FUNDAMENTAL = "[a-jl-os-y]|D[nisufdeh]|DF16_"
_CONST, _NOEXCEPT = 1, 0x40
VIRTUAL, PUBLIC = 1, 2
#: The subclasses of `type_info`, each with its base.
_KINDS = {
    **dict.fromkeys(["fundamental", "array", "function", "enum", "class", "pbase"], ""),
    "si_class": "class",
    "vmi_class": "class",
    "pointer": "pbase",
    "pointer_to_member": "pbase",
}


class Base(NamedTuple):
    type: "TypeInfo"
    #: The base's offset. For a virtual base, the offset of the vtable entry that holds it.
    offset: int
    flags: int


class TypeInfo(NamedTuple):
    kind: str
    #: The mangled name. Two types are the same if their names are equal.
    name: str
    bases: Sequence[Base] = ()
    qualifiers: int = 0
    pointee: "TypeInfo | None" = None
    #: The class of a pointer to a member.
    owner: str = ""


def _mangled_kind(kind: str) -> str:
    return f"N10__cxxabiv1{len(kind) + 12}__{kind}_type_infoE" if kind else "St9type_info"


_KIND_OF_VTABLE = {f"@_ZTV{_mangled_kind(kind)}": kind for kind in _KINDS}


def _head(machine: Machine, kind: str, mangled: str) -> list[Datum]:
    vtable = symbol(machine, f"_ZTV{_mangled_kind(kind)}", 2)
    return [vtable, static_string(machine, mangled.encode())]


def define_class(mangled: str, *bases: tuple[str, int, int]) -> None:
    """Define a class's `type_info`. Each base is a mangled name, an offset and flags."""
    is_simple = all(each[1:] == (0, PUBLIC) for each in bases) and len(bases) <= 1

    @variable(f"_ZTI{mangled}", 2 + len(bases) if is_simple else 3 + 2 * len(bases))
    def type_info(machine: Machine, _: str) -> list[Datum]:
        infos = [symbol(machine, f"_ZTI{each[0]}") for each in bases]
        if is_simple:
            return _head(machine, "si_class" if bases else "class", mangled) + infos
        words = [*_head(machine, "vmi_class", mangled), len(bases) << 32]
        for info, (_, offset, flags) in zip(infos, bases, strict=True):
            words += [info, offset << 8 | flags]
        return words


def define_simple_class(mangled: str, base: str | None, name: str, methods: Sequence[str]) -> None:
    define_class(mangled, *([(base, 0, PUBLIC)] if base else []))
    define_vtable(mangled, name, methods)


_METHODS = ["type_info::__is_pointer_p()", "type_info::__is_function_p()"]
_METHODS += [f"type_info::__do_{each}" for each in ("catch", "upcast", "dyncast")]
define_simple_class(_mangled_kind(""), None, "type_info", _METHODS)
for _kind, _base in _KINDS.items():
    define_simple_class(_mangled_kind(_kind), _mangled_kind(_base), "type_info", _METHODS)


@variable(f"_ZTI(?:{_FUNDAMENTAL})", 2)
def fundamental(machine: Machine, name: str) -> list[Datum]:
    return _head(machine, "fundamental", name.removeprefix("@_ZTI"))


@variable(f"_ZTIPK?(?:{_FUNDAMENTAL})", 4)
def pointer_to_fundamental(machine: Machine, name: str) -> list[Datum]:
    mangled = name.removeprefix("@_ZTI")
    pointee = symbol(machine, f"_ZTI{re.sub('^PK?', '', mangled)}")
    return [*_head(machine, "pointer", mangled), _CONST if mangled.startswith("PK") else 0, pointee]


@per_machine
def read_type(machine: Machine, at: Pointer) -> TypeInfo:
    def word(index: int) -> Datum:
        return machine.load_noundef(PTR, at, index * WORD)

    kind = _KIND_OF_VTABLE.get(Dynamic(machine, at).vtable[0].site.name)
    if kind is None:
        raise Fault(Code.BAD_CALL, f"{describe(at)} is not a `type_info`", at[0].provenance.history)
    name = machine.memory.string(word(1)).decode("latin-1")
    match kind:
        case "si_class":
            return TypeInfo("class", name, [Base(read_type(machine, word(2)), 0, PUBLIC)])
        case "vmi_class":
            bases = []
            for index in range(3, 3 + 2 * machine.load_noundef(I32, at, 20), 2):
                offset, flags = divmod(machine.load_noundef(I64, at, (index + 1) * WORD), 256)
                bases.append(Base(read_type(machine, word(index)), offset, flags))
            return TypeInfo("class", name, bases)
        case "pointer" | "pointer_to_member":
            owner = "" if kind == "pointer" else read_type(machine, word(4)).name
            qualifiers = machine.load_noundef(I32, at, 2 * WORD)
            return TypeInfo(kind, name, (), qualifiers, read_type(machine, word(3)), owner)
    return TypeInfo(kind, name)


@model("type_info::__is_pointer_p()")
def is_pointer(machine: Machine, this: Pointer) -> bool:
    return read_type(machine, this).kind == "pointer"


@model("type_info::__is_function_p()")
def is_function(machine: Machine, this: Pointer) -> bool:
    return read_type(machine, this).kind == "function"


class _Part(NamedTuple):
    """A base class subobject, as reached along one path of inheritance."""

    type: TypeInfo
    at: Pointer
    is_public: bool = True
    #: The virtual base that contains it, and its offset there. This tells subobjects apart even
    #: when the pointer is null.
    identity: tuple[str, int] = ("", 0)


def _parts(machine: Machine, whole: _Part) -> Iterator[_Part]:
    yield whole
    for base in whole.type.bases:
        at, offset = whole.at, base.offset
        identity = whole.identity[0], whole.identity[1] + offset
        if base.flags & VIRTUAL:
            identity = base.type.name, 0
            offset = 0 if at == NULL else Dynamic(machine, at).entry(I64, offset // WORD)
        at = at if at == NULL else machine.memory.moved(at, offset)
        is_public = whole.is_public and bool(base.flags & PUBLIC)
        yield from _parts(machine, _Part(base.type, at, is_public, identity))


def _upcast(machine: Machine, type_: TypeInfo, at: Pointer, wanted: TypeInfo) -> Pointer | None:
    found = [each for each in _parts(machine, _Part(type_, at)) if each.type.name == wanted.name]
    is_unique = len({each.identity for each in found}) == 1
    return found[0].at if is_unique and any(each.is_public for each in found) else None


def caught_as(machine: Machine, wanted: TypeInfo, thrown: TypeInfo, at: Pointer) -> Pointer | None:
    """If the handler matches, return what it receives: the object, or a thrown pointer's value."""
    if thrown.name == "Dn" and wanted.pointee:
        is_function = wanted.pointee.kind == "function"
        return NULL if wanted.kind == "pointer" else _null_member(machine, is_function)
    if thrown.kind == "pointer":
        at = machine.load_noundef(PTR, at)
    depth, is_const_so_far = 0, True
    while wanted.name != thrown.name:
        if wanted.kind == thrown.kind == "class" and depth <= 1:
            return _upcast(machine, thrown, at, wanted)
        if not (wanted.pointee and thrown.pointee and wanted.owner == thrown.owner):
            return None
        # A conversion may add qualifiers and drop `noexcept`.
        lost = (thrown.qualifiers ^ _NOEXCEPT) & ~(wanted.qualifiers ^ _NOEXCEPT)
        if lost or not is_const_so_far:
            return None
        if not depth and wanted.kind == "pointer" and wanted.pointee.name == "v":
            return None if thrown.pointee.kind == "function" else at
        is_const_so_far = bool(wanted.qualifiers & _CONST)
        depth += 1 if wanted.kind == "pointer" else 2
        wanted, thrown = wanted.pointee, thrown.pointee
    return at


@per_machine
def _null_member(machine: Machine, is_function: bool) -> Pointer:
    return static(machine, "null pointer to a member", bytes(16) if is_function else b"\xff" * 8)


@model("__dynamic_cast")
def dynamic_cast(machine: Machine, this: Dynamic, source: Pointer, to: Pointer, _: int) -> Pointer:
    whole, info = Dynamic(machine, this.whole), this.entry(PTR, -1)
    if whole.entry(PTR, -1) != info:  # Another base of the object is being constructed.
        return NULL
    given, wanted = read_type(machine, source), read_type(machine, to)

    def paths(type_: TypeInfo, at: Pointer) -> list[bool]:
        parts = _parts(machine, _Part(type_, at))
        return [p.is_public for p in parts if p.at == this.at and p.type.name == given.name]

    actual = read_type(machine, info)
    parts = _parts(machine, _Part(actual, whole.at))
    derived = {p.at for p in parts if p.type.name == wanted.name and paths(wanted, p.at)}
    if len(derived) == 1 and any(paths(wanted, only := derived.pop())):
        return only
    return (any(paths(actual, whole.at)) and _upcast(machine, actual, whole.at, wanted)) or NULL
