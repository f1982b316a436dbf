"""The intrinsics that access memory or the stack, and those that are only hints."""

from collections.abc import Iterator, Sequence

from irls.execute.calls.varargs import convention_of
from irls.execute.faults import Code, Fault
from irls.execute.library.strings import require_apart
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, LifetimeEnd, Pointer, Site, Storage
from irls.execute.models import Size, TypedValue, model
from irls.execute.values.datum import Datum, UndefOrPoison, require_noundef
from irls.execute.values.shapes import Scalar
from irls.ir.effects import Access
from irls.ir.instructions import CallBase
from irls.ir.types import I32


def _call(machine: Machine) -> CallBase:
    assert isinstance(machine.at, CallBase)
    return machine.at


@per_machine
def _alignments(_: Machine, call: CallBase) -> list[int]:
    return [use.attributes.integer("align") or 1 for use in call.argument_uses]


@model("llvm.memmove")
def memmove(machine: Machine, to: Datum, source: Datum, size: Size, *_: Datum) -> None:
    if size:
        memory, alignments = machine.memory, _alignments(machine, _call(machine))
        start = memory.check_access(source, size, Access.READ, alignments[1], machine.at)
        memory.cells.copy(*memory.check_access(to, size, Access.WRITE, alignments[0]), *start, size)


@model("llvm.memcpy")
def memcpy(machine: Machine, to: Datum, source: Datum, size: Size, *_: Datum) -> None:
    memmove(machine, to, source, size)
    if size and to[0] is source[0]:
        require_apart(to, source, size)


@model("llvm.memset")
def memset(machine: Machine, to: Datum, byte: Datum, size: Size, *_: Datum) -> None:
    machine.memory.fill(to, byte, size, _alignments(machine, _call(machine))[0])


@model("llvm.load.relative")
def load_relative(machine: Machine, table: Pointer, offset: int) -> Pointer:
    distance = machine.load_noundef(I32, table, offset)
    return machine.memory.pointer_at(machine.memory.expose(table) + distance)


# The stack


@model("llvm.lifetime.start")
def lifetime_start(machine: Machine, *arguments: Datum) -> None:
    """The pointer is the last argument, because a size came before it until LLVM 22."""
    if (
        type(pointer := arguments[-1]) is not UndefOrPoison
        and pointer[0].site.storage is Storage.STACK
    ):
        pointer[0].provenance.renewed()


@model("llvm.lifetime.end")
def lifetime_end(machine: Machine, *arguments: Datum) -> None:
    if (
        type(pointer := arguments[-1]) is not UndefOrPoison
        and pointer[0].site.storage is Storage.STACK
    ):
        machine.memory.suspend(
            pointer[0], LifetimeEnd(machine.at, "has reached the end of its lifetime")
        )


@model("llvm.stacksave")
def stacksave(machine: Machine) -> Pointer:
    """Push an empty object as a marker. A loop reuses the marker of its previous iteration."""
    stack = machine.memory.stack
    if stack and stack[-1].site.at is machine.at:
        return stack[-1], 0
    return machine.memory.push(Site(Storage.STACK, "saved stack", machine.at, 16), 0)


@model("llvm.stackrestore")
def stackrestore(machine: Machine, saved: Pointer) -> None:
    stack = machine.memory.stack
    height = next((n for n in reversed(range(len(stack))) if stack[n] is saved[0]), None)
    if height is None:
        raise Fault(Code.INVALID_POINTER, "no `llvm.stacksave` that still holds has given this")
    machine.memory.pop_to(height + 1, LifetimeEnd(machine.at, "was taken off the stack"))


@model("llvm.frameaddress", "llvm.returnaddress")
def frame_address(machine: Machine, level: int) -> Pointer:
    """Return a plausible address, through which nothing can be read."""
    return NULL if level else machine.memory.pointer_at(machine.memory.next_address)


@model("llvm.va_copy")
def va_copy(machine: Machine, to: Pointer, source: Pointer) -> None:
    machine.memory.copy(to, source, convention_of(machine).size)


# Hints


@model("llvm.va_end", "llvm.donothing", "llvm.sideeffect", "llvm.prefetch", "llvm.fake.use")
@model("llvm.var.annotation", "llvm.invariant.end", "llvm.pseudoprobe", "llvm.clear_cache")
@model("llvm.experimental.noalias.scope.decl", "llvm.codeview.annotation")
def no_effect(machine: Machine, *_: Datum) -> None:
    return


@model("llvm.invariant.start")
def invariant_start(machine: Machine, _: Datum, pointer: Datum) -> Datum:
    return pointer


@model("llvm.is.constant")
def is_constant(machine: Machine, _: Datum) -> bool:
    value = _call(machine).arguments[0]
    return not value.is_local and not value.globals


@model("llvm.objectsize")
def objectsize(machine: Machine, _: Datum, wants_least: bool, *__: Datum) -> int:
    """Always answer "unknown", which LLVM allows."""
    return 0 if wants_least else -1


@model("llvm.get.rounding")
def rounding(machine: Machine) -> int:
    return 1  # Round to nearest.


@model("llvm.eh.typeid.for")
def type_id(machine: Machine, type_info: Pointer) -> int:
    return machine.unwinder.selector(type_info)


# Vectors under a mask. Before LLVM 22, the alignment was an argument before the mask.


def _places(
    machine: Machine, at: Datum, lane: Scalar, mask: Sequence[Datum]
) -> Iterator[tuple[int, Datum]]:
    require_noundef(mask, "the mask")
    kind = _call(machine).intrinsic.split(".")[1]
    chosen = [index for index, is_set in enumerate(mask) if is_set]
    for rank, index in enumerate(chosen):
        if kind in ("gather", "scatter"):
            yield index, at[index]
        else:
            require_noundef(at, "the address")
            position = rank if kind in ("expandload", "compressstore") else index
            yield index, machine.memory.moved(at, position * lane.size)


@model("llvm.masked.load", "llvm.masked.gather", "llvm.masked.expandload")
def masked_load(machine: Machine, at: Datum, *rest: TypedValue) -> Datum:
    *_, mask, others = rest
    lane, lanes = machine.shapes.scalar(others.type), list(others.value)
    for index, pointer in _places(machine, at, lane, mask.value):
        place = machine.memory.check_access(pointer, lane.size, Access.READ, at=machine.at)
        lanes[index] = lane.load(*place)
    return tuple(lanes)


@model("llvm.masked.store", "llvm.masked.scatter", "llvm.masked.compressstore")
def masked_store(machine: Machine, lanes: TypedValue, at: Datum, *rest: Datum) -> None:
    lane = machine.shapes.scalar(lanes.type)
    for index, pointer in _places(machine, at, lane, rest[-1]):
        lane.store(
            *machine.memory.check_access(pointer, lane.size, Access.WRITE), lanes.value[index]
        )


@model("llvm.vector.reverse")
def reverse(machine: Machine, lanes: Datum) -> Datum:
    return lanes[::-1]


@model("llvm.vector.extract")
def extract(machine: Machine, lanes: Datum, start: int) -> Datum:
    return lanes[start : start + len(machine.shapes[_call(machine).type].zero)]


@model("llvm.vector.insert")
def insert(machine: Machine, lanes: Datum, part: Datum, start: int) -> Datum:
    return lanes[:start] + part + lanes[start + len(part) :]
