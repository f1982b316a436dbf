"""Translates `alloca`, `load`, `store` and the atomic instructions."""

from collections.abc import Callable
from functools import partial

from irls.execute.calls.memory_effects import access_against_parameter
from irls.execute.faults import cannot_run
from irls.execute.machine import Machine
from irls.execute.memory.objects import BYTE, LifetimeEnd, Pointer, Site, Storage
from irls.execute.monitors.scopes import has_scopes
from irls.execute.operations import over_lanes
from irls.execute.translation.addresses import address
from irls.execute.translation.arithmetic import check_at_definition
from irls.execute.translation.monitoring import record_scoped_access
from irls.execute.translation.source import Source
from irls.execute.values.datum import Datum, require_noundef
from irls.execute.values.shapes import Scalar
from irls.ir.effects import Access
from irls.ir.function import Function, Parameter
from irls.ir.instructions import (
    Alloca,
    AtomicRMW,
    CmpXchg,
    Combiner,
    Load,
    MemoryAccess,
    Store,
    calls_intrinsic,
)
from irls.ir.types import ArrayType
from irls.ir.values import Value
from irls.semantics import meaning_of
from irls.semantics.annotations import metadata_annotations


def variables_of(function: Function, machine: Machine) -> set[Value]:
    """Find the allocas that can be promoted to Python variables, as `mem2reg` would.

    These are only ever loaded and stored whole. With a watcher, none is promoted.
    """

    def is_variable(alloca: Alloca) -> bool:
        type_ = machine.module.types.resolve(alloca.allocated_type)
        return (
            (alloca.count is None or alloca.count.unsigned == 1)
            and not isinstance(type_, ArrayType)
            and all(
                isinstance(use.user, Load | Store)
                and use.is_address
                and not has_scopes(use.user)
                and use.user.accessed_type == alloca.allocated_type
                and _alignment(machine, use.user) <= _site(machine, alloca).alignment
                for use in alloca.uses
            )
        )

    candidates = () if machine.watcher else function.blocks[0].instructions
    return {each for each in candidates if isinstance(each, Alloca) and is_variable(each)}


def _site(machine: Machine, alloca: Alloca) -> Site:
    return Site(Storage.STACK, alloca.name or "%", alloca, alloca.alignment_in(machine.layout))


def _alignment(machine: Machine, access: MemoryAccess) -> int:
    return access.alignment or machine.layout.alignment(access.accessed_type)


def allocate(source: Source, alloca: Alloca, is_variable: bool) -> None:
    machine, target = source.machine, source.variable(alloca)
    site = _site(machine, alloca)
    if is_variable:
        uninitialized = (
            source.shapes[alloca.allocated_type].filled(site.uninitialized) if alloca.uses else None
        )
        source.add(f"{target} = {source.name(uninitialized)}")
        return
    size = hex(machine.layout.size(alloca.allocated_type))
    if count := alloca.count:
        as_count = partial(_count, source.shapes.scalar(count.type))
        size += f" * {source.name(as_count)}({source.code(count)})"
    source.add(f"{target} = {source.name(machine.memory.push)}({source.name(site)}, {size})")
    source.noundef.add(alloca)
    if any(calls_intrinsic(use.user, "lifetime.start") for use in alloca.uses):
        ending = source.name(LifetimeEnd(None, "has not begun its lifetime"))
        source.add(f"{source.name(machine.memory.suspend)}({target}[0], {ending})")


def _count(shape: Scalar, count: Datum) -> int:
    require_noundef(count, "the number of elements")
    return shape.encode(count)


def copy_in(source: Source, parameter: Parameter) -> None:
    """Emit the copy of the argument that a `byval` parameter points to."""
    machine, attributes = source.machine, parameter.attributes
    type_ = attributes["byval"].type
    assert type_
    size = machine.layout.size(type_)
    alignment = attributes.integer("align") or machine.layout.alignment(type_)
    site = Site(Storage.STACK, parameter.name, parameter, alignment)

    def copied(original: Datum) -> Pointer:
        copy = machine.memory.push(site, size)
        # The caller makes this copy, so the callee's `memory(...)` does not apply to it.
        guard, machine.memory.guard = machine.memory.guard, None
        machine.memory.copy(copy, original, size)
        machine.memory.guard = guard
        return copy

    name = source.variable(parameter)
    source.add(f"{name} = {source.name(copied)}({name})")


def load(source: Source, op: Load, is_variable: bool) -> None:
    target = source.variable(op)
    if is_variable:
        source.add(f"{target} = {source.code(op.address)}")
    else:
        slow = f"{target} = {source.name(_loader(source.machine, op))}({{}})"
        _access(source, op, "kinds", f"{target} = o.slots[k]", slow)
    check_at_definition(
        source, metadata_annotations(op, source.machine.module), op, "the loaded value"
    )


def store(source: Source, op: Store, is_variable: bool) -> None:
    value = source.code(op.value)
    if is_variable:
        source.add(f"{source.code(op.address)} = {value}")
    else:
        slow = f"{source.name(_storer(source.machine, op))}({{}}, {value})"
        _access(source, op, "writable", f"o.slots[k] = {value}", slow)


def _access(source: Source, op: MemoryAccess, kinds: str, fast: str, slow: str) -> None:
    """Emit a load or a store. `kinds` names the field of `Allocation` to test.

    The fast path needs only one test: if a cell of the right kind is at the offset, then the object
    is live, and the access is in bounds and naturally aligned. `slow` has `{}` for the pointer.
    """
    if fault := access_against_parameter(op):
        source.fail(fault)
    shape, (lines, pointer, found) = source.shapes[op.accessed_type], address(source, op.address)
    if lines and isinstance(shape, Scalar) and shape.kind is not None:
        is_other = f"o.{kinds}[k]" + (f" != {shape.kind}" if shape.kind != BYTE else "")
        if (alignment := _alignment(source.machine, op)) > shape.size:
            is_other += f" or (o.base + k) & {alignment - 1}"
        lines += [f"if {is_other} or guard: {slow.format(found)}", f"else: {fast}"]
    elif lines:
        lines += ["if k >= o.size: raise TypeError", slow.format(found)]
    if has_scopes(op):
        source.add_with_fallback(lines, slow.format(f"p := {pointer}") + "; o, k = p")
        record_scoped_access(source, op, "(o, k)")
    else:
        source.add_with_fallback(lines, slow.format(pointer))


def _loader(machine: Machine, op: MemoryAccess) -> Callable[[Datum], Datum]:
    shape, check_access = machine.shapes[op.accessed_type], machine.memory.check_access
    size, alignment, read = shape.size, _alignment(machine, op), Access.READ

    def load(pointer: Datum) -> Datum:
        source, offset = check_access(pointer, size, read, alignment, op)
        return shape.load(source, offset)

    return load


def _storer(machine: Machine, op: MemoryAccess) -> Callable[[Datum, Datum], None]:
    shape, check_access = machine.shapes[op.accessed_type], machine.memory.check_access
    size, alignment, write = shape.size, _alignment(machine, op), Access.WRITE

    def store(pointer: Datum, value: Datum) -> None:
        target, offset = check_access(pointer, size, write, alignment, op)
        shape.store(target, offset, value)

    return store


def update(source: Source, op: AtomicRMW | CmpXchg) -> None:
    """Emit `atomicrmw` or `cmpxchg` as a load and a store, which is atomic with only one thread."""
    machine = source.machine
    load, store = _loader(machine, op), _storer(machine, op)
    shape = machine.shapes.scalar(op.accessed_type)

    def exchange(pointer: Datum, expected: Datum, value: Datum) -> Datum:
        old = load(pointer)
        require_noundef((old, expected), "what this compares")
        is_same = old == expected or shape.encode(old) == shape.encode(expected)
        store(pointer, value if is_same else old)
        return old, is_same

    def modify(pointer: Datum, value: Datum) -> Datum:
        old = load(pointer)
        store(pointer, combine(old, value) if combine else value)
        return old

    combine = None
    if isinstance(op, AtomicRMW) and op.combiner is not Combiner.XCHG:
        if op.combiner is None or (meaning := meaning_of(op)) is None:
            raise cannot_run(op.description)
        combine = over_lanes(machine.concrete.evaluator(meaning, op), meaning, machine.shapes)
    function = exchange if isinstance(op, CmpXchg) else modify
    source.add(f"{source.variable(op)} = {source.name(function)}({source.listed(op.operands)})")
    record_scoped_access(source, op, source.code(op.address))
