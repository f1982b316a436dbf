"""Accesses that are larger than their alloca, and loads from one that nothing stores to."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache, partial
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.ir.function import Function, per_function
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Gep,
    Instruction,
    Load,
    MemoryAccess,
    Use,
    calls_intrinsic,
)
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.module import Module
from irls.ir.types import I8, TYPE_RULES, ArrayType, StructType, Type, TypeTable, read_type
from irls.syntax.outline import Entity
from irls.syntax.statements import parse_statements
from irls.verify.diagnostic import Diagnostic, Note, warning
from irls.verify.lints.screen import LOCAL, REST, TYPE, per_entity, without_comments

_COPIES = ("@llvm.memcpy.", "@llvm.memmove.")
_FILLS = ("@llvm.memset.",)

_POINTER = rf",\s*+(?:ptr|{TYPE})(?: addrspace\(\w++\))?\s++({LOCAL})"
_ALLOCA = re.compile(rf"({LOCAL})\s*+=\s*+alloca\s++({TYPE})", re.ASCII)
_LOAD = re.compile(rf"load\s++(?:atomic )?(?:volatile )?({TYPE})\s*+{_POINTER}", re.ASCII)
_STORE = re.compile(rf"store\s++(?:atomic )?(?:volatile )?({TYPE}){REST}{_POINTER}", re.ASCII)
_GEP = re.compile(rf"({LOCAL}) = getelementptr (?:[a-z]++ )*+{TYPE}{_POINTER}", re.ASCII)
_BULK = re.compile(rf"@llvm\.mem[\w.]++\(({REST},{REST}), i[0-9]++ (?:noundef )?([0-9]{{1,20}})\b")
_ATOMIC = re.compile(rf"(?:atomicrmw|cmpxchg) [a-z_ ]*?ptr ({LOCAL}), ({TYPE})", re.ASCII)
_LIFETIME = re.compile(rf"@llvm\.lifetime[^%\n]*+({LOCAL})", re.ASCII)
_DEBUG_USE = re.compile(rf"dbg[._]\w++\([^%\n]*+({LOCAL})", re.ASCII)
_LOCAL = re.compile(LOCAL, re.ASCII)


class _Screened(NamedTuple):
    #: Pairs of an alloca's type and another type through which it is accessed, as they are spelt.
    puns: set[tuple[str, str]]
    may_be_unwritten: bool


def lint_allocas(module: Module) -> Iterator[Diagnostic]:
    may_exceed = cache(partial(_may_exceed, module))
    for function in module.definitions:
        if "alloca" not in function.entity.text:
            continue
        puns, may_be_unwritten = _screen(function.entity)
        if any(may_exceed(*pun) for pun in puns):
            # A file that names no target runs where it is written, which is on 64 bits.
            layouts = module.likely_layouts if module.triple else module.likely_layouts[:2]
            yield from _oversized_accesses(function, layouts)
        if may_be_unwritten:
            yield from _uninitialized_loads(function)


# The screen


@per_entity
def _screen(entity: Entity) -> _Screened:
    text = without_comments(entity.text)
    last = text.find("\n", text.rfind("alloca") + 1)
    allocas = dict(_ALLOCA.findall(text, 0, last if last > 0 else len(text)))
    loads, stores = _LOAD.findall(text), _STORE.findall(text)
    accesses = {*loads, *stores}
    for pointers, length in _BULK.findall(text):
        accesses.update((f"[{length} x i8]", name) for name in _LOCAL.findall(pointers))
    if "atomicrmw" in text or "cmpxchg" in text:
        accesses.update((type_, name) for name, type_ in _ATOMIC.findall(text))
    puns = {(allocas[name], type_) for type_, name in accesses if allocas.get(name, type_) != type_}
    stored = {name for _, name in stores}
    unwritten = allocas.keys() - stored
    return _Screened(puns, bool(unwritten) and _may_be_only_read(text, unwritten, loads, stored))


def _may_be_only_read(
    text: str, allocas: set[str], loads: list[tuple[str, str]], stored: set[str]
) -> bool:
    """Whether some alloca is loaded from, and all that mentions it or a GEP of it is harmless."""
    roots = {name: name for name in allocas}
    geps = _GEP.findall(text) if "getelementptr" in text else []
    for name, base in geps:
        if base in roots:
            roots[name] = roots[base]
    loaded = [name for _, name in loads if name in roots]
    suspects = {roots[name] for name in loaded} - {roots.get(name) for name in stored}
    if not suspects:
        return False
    harmless = Counter([*roots, *loaded, *(base for _, base in geps)])
    harmless.update([*_LIFETIME.findall(text), *_DEBUG_USE.findall(text)])
    mentions = Counter(_LOCAL.findall(text))
    return bool(suspects - {roots[name] for name in roots if mentions[name] > harmless[name]})


def _may_exceed(module: Module, allocated: str, accessed: str) -> bool:
    whole, part, layout = _read_type(allocated), _read_type(accessed), module.layout
    try:
        return bool(whole and part and layout.store_size(part) > layout.size(whole))
    except UnsizedError:
        return False


@lru_cache(maxsize=1 << 12)
def _read_type(text: str) -> Type | None:
    _, statement = next(parse_statements(f"%T = type {text}"))
    node = statement.tree.child(*TYPE_RULES)
    return read_type(statement, node) if node else None


# The lints


def _allocas(function: Function) -> Iterator[Alloca]:
    values = function.body.values
    for each in function.instructions:
        if isinstance(each, Alloca) and values.get(each.name or "") is each:
            yield each


def _oversized_accesses(function: Function, layouts: list[DataLayout]) -> Iterator[Diagnostic]:
    for alloca in _allocas(function):
        if (count := alloca.count.signed if alloca.count else 1) is None or count < 0:
            continue
        for use in alloca.uses:
            try:
                room = max(count * each.size(alloca.allocated_type) for each in layouts)
                size = min(_bytes_touched(use, each) for each in layouts)
            except UnsizedError:
                continue
            if size > room:
                user = use.user
                what = (
                    user.intrinsic.partition(".")[0] if isinstance(user, CallBase) else user.opcode
                )
                message = f"this {what} touches {size} bytes, but {alloca} has only {room}"
                note = Note(alloca.name_place, f"{alloca} is allocated here")
                yield warning(use.place, "oversized-access", message, note)


def _bytes_touched(use: Use, layout: DataLayout) -> int:
    match use.user:
        case CallBase(arguments=[_, _, length, *_], callee_name=str(name)):
            return length.signed or 0 if name.startswith(_COPIES + _FILLS) else 0
        case MemoryAccess(accessed_type=type_) if use.is_address:
            return layout.store_size(type_)
    return 0


@per_function
def _uninitialized_loads(function: Function) -> list[Diagnostic]:
    if function.body.broken:
        return []
    found = []
    for alloca in _allocas(function):
        held = function.types.resolve(alloca.allocated_type)
        for load in _loads_if_never_written(alloca):
            if _is_padding(held, function.types) or _is_raw_storage(held, load.user):
                continue
            if control_flow(function).is_reachable(load.user.block):
                message = f"nothing stores to {alloca.name}, so this load gives an undefined value"
                note = Note(alloca.name_place, f"{alloca.name} is allocated here")
                found.append(warning(load.place, "uninitialized-load", message, note))
    return found


def _is_padding(held: Type, types: TypeTable) -> bool:
    """clang passes an empty C++ class, or a class of one such, by loading its only byte."""
    seen = set()
    while isinstance(held, StructType) and len(held.fields) == 1 and held not in seen:
        seen.add(held)
        held = types.resolve(held.fields[0])
    return bool(seen) and held == I8


def _is_raw_storage(held: Type, load: Instruction) -> bool:
    """rustc allocates bytes, and loads them as they are to move a `MaybeUninit`."""
    return isinstance(held, ArrayType) and held.element == I8 and load.type != I8


def _loads_if_never_written(alloca: Alloca) -> list[Use]:
    pointers: list[Instruction] = [alloca]
    loads, seen = [], set(pointers)
    while pointers:
        for use in pointers.pop().uses:
            match user := use.user:
                case Load(is_volatile=False):
                    loads.append(use)
                case Gep() if user not in seen:
                    seen.add(user)
                    pointers.append(user)
                case _ if not calls_intrinsic(user, "lifetime."):
                    return []
    return loads
