"""The prefilter for memory accesses: it reads each one's object, offset and size from the text.

`summarize_memory` looks at one function alone, so its result stays cached while other entities are
edited. `may_be_wrong` and `may_overlap` then apply the module's types and data layout to it.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.module import Module, per_module
from irls.ir.types import TYPE_RULES, StructType, Type, read_type
from irls.support.patterns import regex
from irls.syntax.names import NAME, canonical
from irls.syntax.outline import Entity, Kind
from irls.syntax.statements import parse_statements
from irls.verify.lints.layout import normalized_text
from irls.verify.lints.prefilter import LOCAL, REST, TYPE, per_entity

_NESTED = r"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
_ADDRESS = rf"[%@]{NAME}|getelementptr[a-z\s]*+{_NESTED}|[a-z]++"
_POINTER = rf"(?:ptr\b(?:\s*+addrspace\s*+\([^)]*+\))?|[^,\n]*\*)\s*+({_ADDRESS})"
_ALIGN = r"(?:, align |[^,\n]*+,\s*+align\s++|)([0-9]{0,12})"
_ALLOCA_FLAGS = r"(?:inalloca\s++)?(?:swifterror\s++)?"
_GEP_FLAGS = r"\s*+(?:(?:inbounds|nuw|nusw)\b\s*+)*+"
_FLAGS = r"\b\s*+(?:atomic\s++)?(?:volatile\b\s*+)?"

_ALLOCA = regex(rf"({LOCAL})\s*+=\s*+alloca\b\s*+{_ALLOCA_FLAGS}({TYPE}){_ALIGN}", re.ASCII)
_LOAD = regex(rf"load{_FLAGS}({TYPE})\s*+,\s*+{_POINTER}{_ALIGN}", re.ASCII)
_STORE = regex(rf"store{_FLAGS}({TYPE}){REST},\s*+{_POINTER}{_ALIGN}", re.ASCII)
_GEP_OPERANDS = rf"({TYPE})\s*+,\s*+{_POINTER}([^!\n]*+)"
_GEP = regex(rf"({LOCAL})\s*+=\s*+getelementptr{_GEP_FLAGS}{_GEP_OPERANDS}", re.ASCII)
_GEP_EXPRESSION = regex(rf"getelementptr{_GEP_FLAGS}\(\s*+{_GEP_OPERANDS}", re.ASCII)
_TYPED_CAST = regex(rf"({LOCAL}) = bitcast [^\n]*\* ({LOCAL}) to ", re.ASCII)
_INDICES = regex(r"(?:\s*+,\s*+i[0-9]++\s++-?[0-9]{1,20})*+[\s,)]*+")
_INDEX = regex(r"\s(-?[0-9]++)")
_WORDS = r"(?:[^,()%@]|\([^()%@]*+\))*?"
_ARGUMENT = rf"({_WORDS})({_ADDRESS}|-?[0-9]++)\s*+,"
_BULK = regex(
    rf"@llvm\.mem(cpy|move|set)[\w.]*+\s*+\((?:{_ARGUMENT}{_ARGUMENT}{_ARGUMENT})?", re.ASCII
)
_ATOMIC = regex(
    rf"(?:atomicrmw|cmpxchg)[a-z_\s]*?{_POINTER}\s*+,\s*+(\w++|<[^>]*+>)"
    r"(?:[^\n]*align\s++([0-9]{1,12}))?"
)
_PASSED = {
    word: regex(rf"{word}\s*+\(([^()]++)\){_WORDS}({_ADDRESS})\s*+[,)]", re.ASCII)
    for word in ("byval", "sret")
}
_STATED_ALIGNMENT = regex(r"align[\s(]++([0-9]{1,12})")
_VARIABLE = regex(rf"[\s=)](global|constant)\b\s*+({TYPE})", re.ASCII)
_TAIL_CALL = regex(r"tail\s++call[^\n]*+")
_RETURN = regex(rf"ret\s++{_POINTER}")
_LOCAL = regex(LOCAL, re.ASCII)
_NAME_GOES_ON = regex(r"[-\w$.]|\s*+=")
_TOUCHES_NOTHING = regex(r"@llvm\.lifetime|dbg[._]|; preds = |=\s*+getelementptr")
_LOADS = regex(r"=\s*+load\b")

#: A chain of GEPs is followed only this far, since in unreachable code it can be a cycle.
_LONGEST_CHAIN = 64

#: The text of a GEP's source type, and the text of its indices.
SpeltGep = tuple[str, str]
#: A base pointer, and the chain of GEPs that is applied to it.
Origin = tuple[str, tuple[SpeltGep, ...]]


class SpeltAccess(NamedTuple):
    """An access to an alloca or a global, as pieces of unparsed text."""

    #: An alloca's type or a global's name, and the alignment that the alloca states.
    object: str
    object_alignment: str
    steps: tuple[SpeltGep, ...]
    type: str
    alignment: str
    writes: bool


class SpeltCopy(NamedTuple):
    """A `memcpy` whose two sides have the same base pointer."""

    to: tuple[SpeltGep, ...]
    source: tuple[SpeltGep, ...]
    length: int


class MemorySummary(NamedTuple):
    #: An access with exactly the type and alignment of its alloca is left out, as it is correct.
    accesses: set[SpeltAccess]
    copies: set[SpeltCopy]
    #: Whether an alloca may be loaded before anything has been stored to it.
    may_read_unwritten: bool
    #: Whether an address is a constant such as null, or a pointer to an alloca may outlive it.
    is_suspect: bool


class _Pointers:
    """The allocas and GEPs of a function."""

    def __init__(self, text: str) -> None:
        last = text.rfind("alloca")
        end = text.find("\n", last)
        found = _ALLOCA.findall(text, 0, end if end >= 0 else len(text)) if last >= 0 else []
        self.allocas = {name: (type_, alignment) for name, type_, alignment in found}
        first = text.find("getelementptr")
        found = _GEP.findall(text, text.rfind("\n", 0, first) + 1) if first >= 0 else []
        self._geps = {name: (base, (type_, indices)) for name, type_, base, indices in found}
        if "= bitcast " in text:  # A cast of a typed pointer is a GEP of zero.
            self._geps |= {name: (base, ("i8", "")) for name, base in _TYPED_CAST.findall(text)}
        #: The origins of the allocas, and of the GEPs that start at an alloca or a constant.
        self.rooted: dict[str, Origin] = {name: (name, ()) for name in self.allocas}
        for name, (base, _) in self._geps.items():
            if base in self._geps or base in self.allocas or base[0] != "%":
                origin = self.origin(name)
                if origin[0] in self.allocas or origin[0][0] != "%":
                    self.rooted[name] = origin

    def origin(self, pointer: str) -> Origin:
        steps: tuple[SpeltGep, ...] = ()
        for _ in range(_LONGEST_CHAIN):
            if pointer[0] == "g" and (expression := _GEP_EXPRESSION.match(pointer)):
                type_, pointer, indices = expression.groups()
                step = type_, indices
            elif pointer in self._geps:
                pointer, step = self._geps[pointer]
            else:
                break
            steps = (step, *steps)
        return pointer, steps


@per_entity
def summarize_memory(entity: Entity) -> MemorySummary:
    text = normalized_text(entity)
    pointers = _Pointers(text)
    allocas, rooted = pointers.allocas, pointers.rooted
    # An alloca that is stored to before the function's first load is known to be initialized.
    first_load = text.rfind("\n", 0, max(text.find("load"), 0)) + 1
    early, late = [], []
    if "store" in text:
        early, late = _STORE.findall(text, 0, first_load), _STORE.findall(text, first_load)
    reads = set(_LOAD.findall(text, first_load) if "load" in text else ())
    writes = {*early, *late}
    loaded = {rooted[pointer][0] for _, pointer, _ in reads if pointer in rooted}
    loaded.difference_update([pointer for _, pointer, _ in early])
    copies: set[SpeltCopy] = set()
    is_suspect = _add_bulk_accesses(text, pointers, reads, writes, copies)
    if "atomicrmw" in text or "cmpxchg" in text:
        writes.update([(type_, pointer, align) for pointer, type_, align in _ATOMIC.findall(text)])
    accesses = set()
    for is_write, found, word in ((False, reads, "byval"), (True, writes, "sret")):
        for type_, pointer in _PASSED[word].findall(text) if word in text else ():
            found.add((type_, pointer, "1"))
        for type_, pointer, alignment in found:
            if pointer[0] != "%":
                root, steps = pointers.origin(pointer)
            elif pointer in rooted and allocas.get(pointer) != (type_, alignment):
                root, steps = rooted[pointer]
            else:
                continue
            if root in allocas or root[0] == "@":
                whole = allocas.get(root, (root, ""))
                accesses.add(SpeltAccess(*whole, steps, type_, alignment, is_write))
            else:
                is_suspect = True
    if not allocas:
        return MemorySummary(accesses, copies, False, is_suspect)
    leaving = _RETURN.findall(text)
    if "tail" in text:
        leaving += _LOCAL.findall("".join(_TAIL_CALL.findall(text)))
    is_suspect |= any(rooted[each][0] in allocas for each in rooted.keys() & leaving)
    return MemorySummary(accesses, copies, _any_loaded_first(text, loaded, pointers), is_suspect)


def _add_bulk_accesses(
    text: str,
    pointers: _Pointers,
    reads: set[tuple[str, str, str]],
    writes: set[tuple[str, str, str]],
    copies: set[SpeltCopy],
) -> bool:
    """Add the accesses of `memcpy`, `memmove` and `memset`. Returns whether one was unreadable."""
    is_suspect = False
    calls = _BULK.findall(text) if "@llvm.mem" in text else ()
    for kind, to_words, to, source_words, source, _, length in calls:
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


def _any_loaded_first(text: str, loaded: set[str], pointers: _Pointers) -> bool:
    families: dict[str, list[str]] = {root: [] for root in loaded if root in pointers.allocas}
    for name, (root, _) in pointers.rooted.items() if families else ():
        if root in families:
            families[root].append(name)
    return any(_is_loaded_first(text, names) for names in families.values())


def _is_loaded_first(text: str, names: list[str]) -> bool:
    """Whether the first line that uses the memory behind one of these pointers is a load."""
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
    """Whether the access may be out of bounds, be misaligned, or write to a constant."""
    spelling, stated = access.object, access.object_alignment
    if spelling[0] == "@":
        if (entity := module.entity(canonical(spelling))) is None:
            return False
        text = normalized_text(entity) if entity.kind is Kind.GLOBAL else ""
        variable = _VARIABLE.search(text)
        if variable is None or (access.writes and variable[1] == "constant"):
            return access.writes
        align = _STATED_ALIGNMENT.search(text, max(text.rfind("align"), 0))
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


def _offset(steps: tuple[SpeltGep, ...], layout: DataLayout) -> int | None:
    """The bytes that a chain of GEPs adds, or None if an index is not a valid constant."""
    total = 0
    for spelling, spelt_indices in steps:
        if not _INDICES.fullmatch(spelt_indices) or (type_ := _read_type(spelling)) is None:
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
