"""Executes loads, stores and `memset`, on memory or on a variable."""

from collections.abc import Iterable

from irls.ir.constants import Poison, zero
from irls.ir.effects import Access
from irls.ir.instructions import (
    CallBase,
    Instruction,
    Load,
    Store,
    calls_intrinsic,
)
from irls.ir.types import IntegerType
from irls.ir.values import Value
from irls.prover.promises.frames import may_reach_frame
from irls.prover.proof import NotModelled
from irls.prover.simulation.threads.events import beyond_intrinsic, call_of
from irls.prover.simulation.threads.joint import Joint, Thread
from irls.prover.simulation.threads.requirements import (
    access_fact,
    accessed_by,
    annotated,
    require_implied,
)
from irls.prover.simulation.threads.side import Side
from irls.prover.simulation.threads.variables import Cell, Place, is_bare, is_block_write
from irls.prover.simulation.values.addresses import Location
from irls.prover.simulation.values.facts import Accessed
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.operations import literal
from irls.semantics.annotations import Annotations, metadata_annotations
from irls.support.caches import kept

#: A longer `memset` is an event, and not a store.
_LONGEST_FILL = 1024


@kept
def is_plain_access(side: Side, op: Instruction) -> bool:
    if isinstance(op, Load | Store):
        return not op.is_volatile and not op.ordering
    if not isinstance(op, CallBase):
        return False
    if any(each in side.places for each in op.arguments):
        return True
    if not (calls_intrinsic(op, "memset") and is_block_write(op) and is_bare(op)):
        return False
    _, byte, size, _ = op.arguments
    is_short = (size.unsigned or 0) <= _LONGEST_FILL and byte.unsigned is not None
    promised = op.use(1).attributes.integer("dereferenceable") or 0
    is_valid = not (op.is_tail and may_reach_frame(op, side.module))
    return (
        is_short
        and is_valid
        and promised <= (size.unsigned or 0)
        and not beyond_intrinsic(side, op, "!tbaa")
    )


def run_access(joint: Joint, thread: Thread) -> None:
    op, side = thread.op, thread.side
    if isinstance(op, CallBase):
        is_variable = any(each in side.places for each in op.arguments)
        (_call_on_variable if is_variable else _fill)(joint, thread, op)
    elif isinstance(op, Store):
        _store(joint, thread, op)
    elif isinstance(op, Load):
        value = _load(joint, thread, op)
        thread.values[op] = annotated(joint, thread, value, _annotations(side, op))


@kept
def _annotations(side: Side, op: Instruction) -> Annotations:
    return metadata_annotations(op, side.module)


def _load(joint: Joint, thread: Thread, op: Load) -> Node:
    side, type_ = thread.side, literal(op.type, op.types)
    if place := side.places.get(op.address):
        cell = _cell_of(side, op)
        value = side.operations.reinterpreted(thread.values[cell], place.offset - cell.start, type_)
        assert value
        return value
    at = _accessing(joint, thread, op.address)
    assert at.address
    return side.looked_up(at.address, type_) or side.memories.load(thread.memory, at, type_)


def _store(joint: Joint, thread: Thread, op: Store) -> None:
    side, value = thread.side, thread.value(op.value)
    if place := side.places.get(op.address):
        _require_alive(joint, thread, place)
        cell = _cell_of(side, op)
        converted = side.operations.reinterpreted(value, 0, cell.type)
        assert converted
        thread.values[cell] = converted
    else:
        at = _accessing(joint, thread, op.address)
        # A pass may drop a tag. In the source, a store without one may change the memory's type.
        if not side.is_source:
            at = with_known_tags(at, joint, Access.WRITE, [fact for fact, _ in joint.demands])
        thread.memory = side.memories.store(thread.memory, at, value)


def _fill(joint: Joint, thread: Thread, op: CallBase) -> None:
    at, side = _accessing(joint, thread, op.arguments[0]), thread.side
    data = bytes([op.arguments[1].unsigned or 0]) * (at.size or 0)
    value = side.graph.integer(IntegerType(8 * len(data)), int.from_bytes(data))
    thread.memory = side.memories.store(thread.memory, at, value)


def _accessing(joint: Joint, thread: Thread, address: Value) -> Location:
    """Require that the thread's access is valid, and return where it goes."""
    pointer, accessed = thread.value(address), accessed_by(thread.side, thread.op)
    joint.require(thread, access_fact(joint, thread, pointer, accessed))
    given = thread.side.memories.addresses.given(pointer, joint.facts)
    return Location(given, accessed.size, accessed.tags, accessed.alignment % accessed.size == 0)


def with_known_tags(
    at: Location, joint: Joint, access: Access = Access.READ, more: Iterable[Node] = ()
) -> Location:
    """Give a place the type that the source has just accessed it with. A write needs a write."""
    addresses = joint.source.side.memories.addresses
    for each in () if at.tags.type else (*joint.facts.known, *more):
        if each.kind is not Kind.ACCESS or not each.data.tags.type or each.data.size != at.size:
            continue
        is_recent = each.operands[1] is joint.clock.heap and each.data.access in (
            access,
            Access.WRITE,
        )
        if is_recent and addresses.of(each.operands[0]) == at.address:
            return at._replace(tags=at.tags._replace(type=each.data.tags.type))
    return at


# Variables


def set_lifetime(thread: Thread, place: Place, is_alive: bool) -> None:
    graph = thread.side.graph
    for cell in place.variable.cells:
        dead = graph.constant(Poison(cell.type))
        thread.values[cell] = graph.node(Kind.UNDEF, cell.type) if is_alive else dead
    if not thread.side.is_source:
        thread.values[place.variable.is_alive] = graph.true if is_alive else graph.false


def _require_alive(joint: Joint, thread: Thread, place: Place) -> None:
    if not thread.side.is_source:
        joint.require(thread, thread.values[place.variable.is_alive])


def _call_on_variable(joint: Joint, thread: Thread, op: CallBase) -> None:
    side, memories = thread.side, thread.side.memories
    require_implied(side, op)
    if calls_intrinsic(op, "lifetime."):
        set_lifetime(thread, side.places[op.arguments[-1]], "start" in op.intrinsic)
        return
    place, size = side.places[op.arguments[0]], op.arguments[2].unsigned or 0
    _require_alive(joint, thread, place)
    cells = place.variable.overlapping(place.offset, size)
    if calls_intrinsic(op, "memset"):
        thread.values.update({e: side.constant(zero(e.type, op.types)) for e in cells})
        return
    origin, stated = thread.value(op.arguments[1]), call_of(side, op).inputs[1].annotations
    annotated(joint, thread, origin, stated)
    accessed = Accessed(Access.READ, size, op.use(2).attributes.integer("align") or 1)
    joint.require(thread, access_fact(joint, thread, origin, accessed))
    for cell in cells:
        at = Location(memories.addresses.of(origin).moved(cell.start - place.offset), cell.size)
        thread.values[cell] = memories.load(thread.memory, at, cell.type)


@kept
def _cell_of(side: Side, op: Load | Store) -> Cell:
    """The target's tags must not set the access apart from another of that cell."""
    (variable, offset), own = side.places[op.address], accessed_by(side, op)
    (cell,) = variable.overlapping(offset, 1)
    pointers = (
        p for p, at in side.places.items() if at.variable.overlapping(at.offset, 1) == [cell]
    )
    users = (use.user for each in pointers for use in side.function.uses(each))
    others = (accessed_by(side, each) for each in users if isinstance(each, Load | Store))
    is_promised = any(each.name[0] == "!" for each in own.promises)
    if not side.is_source and (is_promised or any(own.tags.exclude(each.tags) for each in others)):
        raise NotModelled(f"the metadata of {op.description}")
    return cell
