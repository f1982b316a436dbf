"""What a function's text shows of its accesses: to which object, where in it, and how wide."""

import re
from functools import lru_cache
from typing import NamedTuple

from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.module import Module, per_module
from irls.ir.types import TYPE_RULES, StructType, Type, read_type
from irls.syntax.names import NAME, canonical
from irls.syntax.outline import Entity, Kind
from irls.syntax.statements import parse_statements
from irls.verify.lints.screen import LOCAL, REST, TYPE, per_entity, without_comments

_NESTED = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
_ADDRESS = rf"[%@]{NAME}|getelementptr[a-z\s]*+{_NESTED}|[a-z]++"
_POINTER = rf"(?:ptr\b(?:\s*+addrspace\s*+\([^)]*+\))?|[^,\n]*\*)\s*+({_ADDRESS})"
_ALIGN = r"(?:, align |[^,\n]*+,\s*+align\s++|)([0-9]{0,12})"
_FLAGS = r"\s++(?:atomic\s++)?(?:volatile\s++)?"

_ALLOCA = re.compile(rf"({LOCAL})\s*+=\s*+alloca\s++({TYPE}){_ALIGN}", re.ASCII)
_LOAD = re.compile(rf"load{_FLAGS}({TYPE})\s*+,\s*+{_POINTER}{_ALIGN}", re.ASCII)
_STORE = re.compile(rf"store{_FLAGS}({TYPE}){REST},\s*+{_POINTER}{_ALIGN}", re.ASCII)
_GEP = re.compile(r"getelementptr\s++(?:(?:inbounds|nuw|nusw)\s++)*+(?!\()([^\n]*+)")
_GEP_OPERANDS = re.compile(rf"\s*+({TYPE})\s*+,\s*+{_POINTER}([^!\n]*+)", re.ASCII)
_INDICES = re.compile(r"(?:\s*+,\s*+i[0-9]++\s++-?[0-9]{1,20})*+[\s,)]*+")
_INDEX = re.compile(r"\s(-?[0-9]++)")
_WORDS = r"(?:[^,()%@]|\([^()%@]*+\))*?"
_ARGUMENT = rf"({_WORDS})({_ADDRESS}|-?[0-9]++)\s*+,"
_BULK = re.compile(
    rf"@llvm\.mem(cpy|move|set)[\w.]*+\s*+\((?:{_ARGUMENT}{_ARGUMENT}{_ARGUMENT})?", re.ASCII
)
_ATOMIC = re.compile(
    rf"(?:atomicrmw|cmpxchg)[a-z_\s]*?{_POINTER}\s*+,\s*+(\w++|<[^>]*+>)"
    r"(?:[^\n]*align\s++([0-9]{1,12}))?"
)
_PASSED = [
    re.compile(rf"{word}\s*+\(([^()]++)\){_WORDS}({_ADDRESS})\s*+[,)]", re.ASCII)
    for word in ("byval", "sret")
]
_STATED_ALIGNMENT = re.compile(r"align[\s(]++([0-9]{1,12})")
_VARIABLE = re.compile(rf"\s(global|constant)\s++({TYPE})", re.ASCII)
_TAIL_CALL = re.compile(r"tail\s++call[^\n]*+")
_RETURN = re.compile(rf"ret\s++{_POINTER}")
_LOCAL = re.compile(LOCAL, re.ASCII)
_NAME_GOES_ON = re.compile(r"[-\w$.]|\s*+=")
_TOUCHES_NOTHING = re.compile(r"@llvm\.lifetime|dbg[._]|=\s*+getelementptr")
_LOADS = re.compile(r"=\s*+load\s")

#: A GEP's type and its constant indices, as they are spelt. None for indices that are not such.
Step = tuple[str, str | None]


class SpeltAccess(NamedTuple):
    #: An alloca's type or a global's name, and the alignment that the alloca states.
    object: str
    object_alignment: str
    steps: tuple[Step, ...]
    type: str
    alignment: str
    writes: bool


class SpeltCopy(NamedTuple):
    """A `memcpy` whose two sides are reached from the same pointer."""

    to: tuple[Step, ...]
    source: tuple[Step, ...]
    length: int


class Screened(NamedTuple):
    #: But for those that take an alloca just as it was allocated.
    accesses: set[SpeltAccess]
    copies: set[SpeltCopy]
    may_read_unwritten: bool
    #: Whether an address is a strange constant, or a pointer to an alloca may outlive it.
    is_suspect: bool


class _Pointers:
    """The allocas and GEPs of a function."""

    def __init__(self, text: str) -> None:
        last = text.rfind("alloca")
        end = text.find("\n", last) if last >= 0 else 0
        found = _ALLOCA.findall(text, text.find("{") + 1, end if end >= 0 else len(text))
        self.allocas = {name: (type_, alignment) for name, type_, alignment in found}
        self.geps: dict[str, tuple[str, Step]] = {}
        for gep in _GEP.finditer(text):
            line = text[text.rfind("\n", 0, gep.start()) + 1 : gep.start()]
            if operands := _gep_operands(gep[1]):
                self.geps[line.partition("=")[0].strip()] = operands

    def origin(self, pointer: str) -> tuple[str, tuple[Step, ...]]:
        steps: tuple[Step, ...] = ()
        while len(steps) <= len(self.geps) + 4:  # Unreachable code may be circular.
            is_expression = pointer.startswith("getelementptr")
            gep = _gep_operands(pointer.partition("(")[2]) if is_expression else None
            if (gep := gep or self.geps.get(pointer)) is None:
                break
            pointer, steps = gep[0], (gep[1], *steps)
        return pointer, steps


@lru_cache(maxsize=1 << 12)
def _gep_operands(text: str) -> tuple[str, Step] | None:
    if (match := _GEP_OPERANDS.match(text)) is None:
        return None
    type_, base, indices = match.groups()
    return base, (type_, indices.rstrip(", ") if _INDICES.fullmatch(indices) else None)


@per_entity
def screen_memory(entity: Entity) -> Screened:
    text = without_comments(entity.text)
    pointers = _Pointers(text)
    allocas, geps = pointers.allocas, pointers.geps
    first_load = max(text.find("load"), 0)
    first_load = text.rfind("\n", 0, first_load) + 1
    early = _STORE.findall(text, 0, first_load)
    reads, writes = {*_LOAD.findall(text, first_load)}, {*early, *_STORE.findall(text, first_load)}
    loaded = {pointer for _, pointer, _ in reads}.difference([each[1] for each in early])
    copies: set[SpeltCopy] = set()
    is_suspect = _add_bulk_accesses(text, pointers, reads, writes, copies)
    if "atomicrmw" in text or "cmpxchg" in text:
        writes.update((type_, pointer, align) for pointer, type_, align in _ATOMIC.findall(text))
    for passed, found in zip(_PASSED, (reads, writes), strict=True):
        found.update((type_, pointer, "1") for type_, pointer in passed.findall(text))
    accesses = set()
    for is_write, found in enumerate((reads, writes)):
        for type_, pointer, alignment in found:
            if (whole := allocas.get(pointer)) == (type_, alignment):
                continue
            if whole is None and pointer[0] == "%" and pointer not in geps:
                continue
            root, steps = pointers.origin(pointer)
            if whole := allocas.get(root) or (root[0] == "@" and (root, "")) or None:
                accesses.add(SpeltAccess(*whole, steps, type_, alignment, bool(is_write)))
            is_suspect |= root[0] not in "%@"
    if not allocas:
        return Screened(accesses, copies, False, is_suspect)
    families = {name: [name] for name in allocas}
    for name in geps:
        if (family := families.get(pointers.origin(name)[0])) is not None:
            family.append(name)
    leaving = _RETURN.findall(text)
    if "tail" in text:
        leaving += _LOCAL.findall("".join(_TAIL_CALL.findall(text)))
    is_suspect |= any(pointers.origin(each)[0] in allocas for each in leaving)
    roots = {pointers.origin(each)[0] if each in geps else each for each in loaded}
    unwritten = any(_is_loaded_first(text, families[root]) for root in roots & allocas.keys())
    return Screened(accesses, copies, unwritten, is_suspect)


def _add_bulk_accesses(
    text: str,
    pointers: _Pointers,
    reads: set[tuple[str, str, str]],
    writes: set[tuple[str, str, str]],
    copies: set[SpeltCopy],
) -> bool:
    """Returns whether a call is beyond the screen."""
    is_suspect = False
    for kind, to_words, to, source_words, source, _, length in _BULK.findall(text):
        is_suspect |= not length and kind != "set"
        if not length.isdigit() or len(length) > 20:
            continue
        sides = [(writes, to_words, to), (reads, source_words, source)]
        for found, words, pointer in sides[: 1 if kind == "set" else 2]:
            stated = _STATED_ALIGNMENT.search(words)
            found.add((f"[{length} x i8]", pointer, stated[1] if stated else "1"))
        if kind == "cpy":
            (one, steps), (other, other_steps) = pointers.origin(to), pointers.origin(source)
            if one == other:
                copies.add(SpeltCopy(steps, other_steps, int(length)))
    return is_suspect


def _is_loaded_first(text: str, names: list[str]) -> bool:
    """Whether the first line that does something with one of these pointers is a load."""
    limit, is_load = len(text), False
    for name in names:
        at = 0
        while (at := text.find(name, at, limit) + len(name)) >= len(name):
            if _NAME_GOES_ON.match(text, at):
                continue
            start = text.rfind("\n", 0, at) + 1
            if not _TOUCHES_NOTHING.search(text, start, at):
                limit, is_load = at, bool(_LOADS.search(text, start, at))
                break
    return is_load


@per_module
def may_be_wrong(module: Module, access: SpeltAccess) -> bool:
    """Whether it may be outside its object, be misaligned, or write to a constant."""
    spelling, stated = access.object, access.object_alignment
    if spelling[0] == "@":
        if (entity := module.entity(canonical(spelling))) is None:
            return False
        variable = _VARIABLE.search(entity.text) if entity.kind is Kind.GLOBAL else None
        if variable is None or (access.writes and variable[1] == "constant"):
            return access.writes
        align = _STATED_ALIGNMENT.search(entity.text, max(entity.text.rfind("align"), 0))
        spelling, stated = variable[2], align[1] if align else ""
    if not access.steps and (spelling, stated) == (access.type, access.alignment):
        return False
    whole, part, layout = _read_type(spelling), _read_type(access.type), module.layout
    try:
        if whole is None or part is None or (offset := _offset(access.steps, layout)) is None:
            return False
        needed = int(access.alignment or layout.alignment(part)) or 1
        given = int(stated or layout.alignment(whole))
        fits = 0 <= offset <= layout.size(whole) - layout.store_size(part)
    except UnsizedError:
        return False
    return not fits or given < needed or offset % needed != 0


def may_overlap(module: Module, copy: SpeltCopy) -> bool:
    try:
        to, source = _offset(copy.to, module.layout), _offset(copy.source, module.layout)
    except UnsizedError:
        return False
    return to is not None and source is not None and 0 < abs(to - source) < copy.length


def _offset(steps: tuple[Step, ...], layout: DataLayout) -> int | None:
    total = 0
    for spelling, spelt_indices in steps:
        if spelt_indices is None or (type_ := _read_type(spelling)) is None:
            return None
        first, *indices = [*map(int, _INDEX.findall(spelt_indices))] or [0]
        total += first and first * layout.size(type_)
        for index in indices:
            is_field = isinstance(layout.types.resolve(type_), StructType)
            if (part := layout.types.element(type_, index if is_field else 0)) is None:
                return None
            total += layout.field_offsets(type_)[index] if is_field else index * layout.size(part)
            type_ = part
    return total


@lru_cache(maxsize=1 << 12)
def _read_type(text: str) -> Type | None:
    _, statement = next(parse_statements(f"%T = type {text}"))
    node = statement.tree.child(*TYPE_RULES)
    return read_type(statement, node) if node else None
