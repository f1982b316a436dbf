"""Accesses that are larger than their alloca, and loads from one that nothing has stored to."""

from collections.abc import Iterator

from irls.analysis.cfg import control_flow
from irls.ir.function import Function, per_function
from irls.ir.instructions import (
    Alloca,
    And,
    CallBase,
    Freeze,
    Gep,
    InsertElement,
    InsertValue,
    Instruction,
    Load,
    MemoryAccess,
    ShuffleVector,
    Store,
    Use,
    calls_intrinsic,
)
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.module import Module
from irls.ir.types import I8, ArrayType, StructType, Type, TypeTable
from irls.verify.diagnostic import Diagnostic, Note, warning
from irls.verify.lints.memory_prefilter import may_be_wrong, summarize_memory
from irls.verify.lints.paths import is_compiler_output, on_every_path, reached

_COPIES = ("@llvm.memcpy.", "@llvm.memmove.")
_FILLS = ("@llvm.memset.",)

#: Code may pass an uninitialized value to these on purpose, to fill in, mask, move or freeze it.
_TOLERANT = (And, InsertElement, InsertValue, ShuffleVector, Freeze, Store)


def lint_allocas(module: Module, prefilter: bool) -> Iterator[Diagnostic]:
    for function in module.definitions:
        if not prefilter or _may_be_oversized(function, module):
            yield from _oversized_accesses(function, target_layouts(module))
        if not prefilter or summarize_memory(function.entity).may_read_unwritten:
            yield from _uninitialized_loads(function, is_compiler_output(module))


def _may_be_oversized(function: Function, module: Module) -> bool:
    accesses = summarize_memory(function.entity).accesses
    return any(not each.steps and may_be_wrong(module, each) for each in accesses)


def target_layouts(module: Module) -> list[DataLayout]:
    """The layouts in which a warning must hold. A module without a triple is taken as 64-bit."""
    return module.likely_layouts if module.triple else module.likely_layouts[:2]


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
def _uninitialized_loads(function: Function, from_compiler: bool) -> list[Diagnostic]:
    if function.body.broken:
        return []
    found = []
    for alloca in _allocas(function):
        held = function.types.resolve(alloca.allocated_type)
        loads, writers = _loads_and_writers(alloca)
        for load in _before_all(loads, writers, from_compiler) if writers else loads:
            if _is_padding(held, function.types) or _is_raw_storage(held, load.user):
                continue
            if control_flow(function).is_reachable(load.user.block):
                what = (
                    f"{alloca.name} before this load, so it"
                    if writers
                    else f"{alloca.name}, so this load"
                )
                message = f"nothing stores to {what} gives an undefined value"
                note = Note(alloca.name_place, f"{alloca.name} is allocated here")
                found.append(warning(load.place, "uninitialized-load", message, note))
    return found


def _is_padding(held: Type, types: TypeTable) -> bool:
    """Whether the type is an empty C++ class, which clang passes by loading its padding byte."""
    seen = set()
    while isinstance(held, StructType) and len(held.fields) == 1 and held not in seen:
        seen.add(held)
        held = types.resolve(held.fields[0])
    return bool(seen) and held == I8


def _is_raw_storage(held: Type, load: Instruction) -> bool:
    """Whether bytes are loaded as another type, which is how rustc moves a `MaybeUninit`."""
    return isinstance(held, ArrayType) and held.element == I8 and load.type != I8


def _loads_and_writers(alloca: Alloca) -> tuple[list[Use], list[Instruction]]:
    """The loads from an alloca, and its other users, any of which may write it or let it escape."""
    pointers: list[Instruction] = [alloca]
    loads, writers, seen = [], [], set(pointers)
    while pointers:
        for use in pointers.pop().uses:
            match user := use.user:
                case Load(is_volatile=False):
                    loads.append(use)
                case Gep() if user not in seen:
                    seen.add(user)
                    pointers.append(user)
                case _ if not calls_intrinsic(user, "lifetime."):
                    writers.append(user)
    return loads, writers


def _before_all(loads: list[Use], writers: list[Instruction], from_compiler: bool) -> Iterator[Use]:
    """The loads that no writer can run before, and whose result is really used."""
    function = writers[0].function
    successors = control_flow(function).successors
    later = reached([each for writer in writers for each in successors[writer.block]], successors)
    for use in loads:
        load = use.user
        if load.block in later or all(isinstance(each.user, _TOLERANT) for each in load.uses):
            continue
        if any(each.block is load.block and each.index < load.index for each in writers):
            continue
        if not from_compiler or load.block in on_every_path(successors, function.blocks[0]):
            yield use
