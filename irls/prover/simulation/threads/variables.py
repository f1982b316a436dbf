"""Finds the allocas that are only local variables, whose parts can be followed as plain values."""

from collections.abc import Iterator
from typing import NamedTuple

from irls.ir.function import Function
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Gep,
    Instruction,
    Load,
    Store,
    Use,
    calls_intrinsic,
)
from irls.ir.layout import DataLayout
from irls.ir.types import I1, PTR, Type
from irls.ir.values import Value
from irls.prover.promises.pointers import is_plain_bulk
from irls.prover.simulation.values.operations import is_plain_number, literal
from irls.prover.symbolic.escapes import may_be_popped


class Cell(NamedTuple):
    """A part of a variable that is written as a whole."""

    alloca: Alloca
    start: int
    size: int
    type: Type


class Variable(NamedTuple):
    cells: list[Cell]
    #: Not a part of it, but a flag that says whether its lifetime has started.
    is_alive: Cell
    has_lifetime: bool

    def overlapping(self, start: int, size: int) -> list[Cell]:
        return [e for e in self.cells if e.start < start + size and start < e.start + e.size]


class Place(NamedTuple):
    """What a pointer into a variable stands for."""

    variable: Variable
    offset: int


class _Escapes(Exception):
    """The alloca needs to be an object in memory."""


def variables_of(function: Function, layout: DataLayout) -> dict[Value, Place]:
    """Map each pointer into a variable to its place. Every access is in bounds and aligned."""
    places: dict[Value, Place] = {}
    for alloca in (each for each in function.instructions if isinstance(each, Alloca)):
        try:
            offsets = dict(_pointers(alloca, 0, static_size(alloca, layout), layout))
            variable = _variable(alloca, offsets, layout)
        except _Escapes:
            continue
        places |= {each: Place(variable, offset) for each, offset in offsets.items()}
    return places


def static_size(alloca: Alloca, layout: DataLayout) -> int | None:
    count = alloca.count.unsigned if alloca.count else 1
    if count is None or alloca.syntax.flags or alloca.type != PTR or may_be_popped(alloca):
        return None
    size = count * layout.size(alloca.allocated_type)
    return None if size >> layout.bits(PTR) - 1 else size


def has_lifetime(alloca: Alloca) -> bool:
    """Whether it is dead until a marker says otherwise."""
    return any(calls_intrinsic(use.user, "lifetime.start") for use in alloca.uses)


def is_block_write(op: Instruction) -> bool:
    """Whether it is a plain `memset`, `memcpy` or `memmove` of a constant length."""
    return is_plain_bulk(op) and bool(op.arguments[2].unsigned)


def _require(condition: object) -> None:
    if not condition:
        raise _Escapes


def _pointers(
    pointer: Instruction, offset: int, size: int | None, layout: DataLayout
) -> Iterator[tuple[Instruction, int]]:
    _require(size is not None and offset <= size)
    yield pointer, offset
    for user in (use.user for use in pointer.uses):
        if isinstance(user, Gep):
            distance = user.distance(layout)
            if not distance or distance.terms or user.type != PTR:
                raise _Escapes
            for step in (each for each in user.steps if not each.is_field):
                count, stride = step.by.signed or 0, layout.size(step.unit(layout))
                _require(count == 0 or 0 < count * stride <= (size or 0))
            yield from _pointers(user, offset + distance.constant, size, layout)


def _variable(alloca: Alloca, offsets: dict[Instruction, int], layout: DataLayout) -> Variable:
    uses = [(use, at) for pointer, at in offsets.items() for use in pointer.uses]
    uses = [
        (use, at) for use, at in uses if not isinstance(use.user, Gep) and not use.user.is_debug
    ]
    _require(not any(isinstance(use.user, CallBase) and use.user.is_tail for use, _ in uses))
    markers = [use.user for use, _ in uses if calls_intrinsic(use.user, "lifetime.")]
    _require(all(each.operands[-1] is alloca and is_bare(each) for each in markers))
    accesses = [_access(alloca, use, at, layout) for use, at in uses if use.user not in markers]
    typed = sorted((e for e in accesses if e.type), key=lambda e: (e.start, -e.size))
    cells: list[Cell] = []
    for start, size, type_, _ in typed:
        assert type_
        if not cells or start >= cells[-1].start + cells[-1].size:
            cells.append(Cell(alloca, start, size, type_))
        cell = cells[-1]
        _require(start + size <= cell.start + cell.size)
        _require(type_ == cell.type or (is_plain_number(type_) and is_plain_number(cell.type)))
    variable = Variable(cells, Cell(alloca, -1, 0, I1), has_lifetime(alloca))
    for start, size, type_, is_write in accesses:
        for cell in variable.overlapping(start, size):
            is_whole = start <= cell.start and cell.start + cell.size <= start + size
            _require(is_whole or not is_write)
            # After a copy, some bytes of a cell may be poison and others not.
            if not type_:
                _require(
                    all(
                        e.size == cell.size
                        for e in typed
                        if cell in variable.overlapping(e.start, e.size)
                    )
                )
                _require(is_plain_number(cell.type) or cell.type == PTR)
    return variable


class _Access(NamedTuple):
    start: int
    size: int
    #: None for `memset` and `memcpy`.
    type: Type | None
    is_write: bool


def _access(alloca: Alloca, use: Use, offset: int, layout: DataLayout) -> _Access:
    op = use.user
    if isinstance(op, Load | Store) and use.is_address:
        _require(not op.is_volatile and not op.ordering)
        type_ = literal(op.accessed_type, op.types)
        found = _Access(offset, layout.store_size(type_), type_, isinstance(op, Store))
        alignment = op.alignment or layout.alignment(type_)
    elif isinstance(op, CallBase) and is_block_write(op) and use.position == 1:
        _require(is_bare(op) and (op.arguments[1].type == PTR or op.arguments[1].unsigned == 0))
        found = _Access(offset, op.arguments[2].unsigned or 0, None, True)
        _require((use.attributes.integer("dereferenceable") or 0) <= found.size)
        alignment = use.attributes.integer("align") or 1
    else:
        raise _Escapes
    _require(0 < found.size <= (static_size(alloca, layout) or 0) - offset)
    _require(offset % alignment == 0 and alignment <= alloca.alignment_in(layout))
    return found


def is_bare(op: Instruction) -> bool:
    """Whether a call promises nothing that a valid access would not imply."""
    assert isinstance(op, CallBase)
    implied = {"noundef", "nonnull"} | (
        {"align", "dereferenceable"} if is_block_write(op) else set()
    )
    is_plain = all(each.attributes.keys() <= implied for each in op.argument_uses)
    return is_plain and not op.bundles and not op.is_musttail
