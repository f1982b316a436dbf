"""Takes both functions through one event together, and through their entries and returns."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from irls.ir.effects import Access
from irls.ir.instructions import (
    CallBase,
    Instruction,
    IntPredicate,
    Invoke,
    Resume,
    Ret,
    calls_intrinsic,
)
from irls.ir.types import I1, PTR, VOID
from irls.prover.comparing.annotations import objection
from irls.prover.promises.pointers import is_plain_bulk
from irls.prover.simulation.threads.events import Call, call_of
from irls.prover.simulation.threads.joint import Joint, Stuck, Thread
from irls.prover.simulation.threads.requirements import (
    access_fact,
    annotated,
    call_inputs,
    call_locations,
)
from irls.prover.simulation.threads.side import Side
from irls.prover.simulation.threads.stops import go
from irls.prover.simulation.values.facts import Accessed, Clock, Facts
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.memory import Clobber
from irls.prover.simulation.values.operations import literal
from irls.prover.simulation.values.origins import Origin, Storage
from irls.semantics.annotations import attribute_annotations


class Match(NamedTuple):
    """A value or a memory of the target that must refine the source's."""

    source: Node
    target: Node
    facts: Facts
    #: It completes "it could not show that".
    subject: str


def start(source: Side, target: Side) -> Joint:
    graph, memory = source.graph, source.memories.entry
    threads = [Thread(e, e.function.blocks[0], 0, {}, memory, {}) for e in (source, target)]
    joint = Joint(threads[0], threads[1], Facts(graph), frozenset(), Clock(memory, memory))
    for old, new in zip(source.function.parameters, target.function.parameters, strict=True):
        storage = Storage.RESTRICTED if "noalias" in old.attributes else Storage.UNKNOWN
        alignment = 1 if "byval" in old.attributes else old.attributes.integer("align") or 1
        origin = Origin(
            f"parameter {old.index}",
            storage,
            alignment=alignment if "noundef" in old.attributes else 1,
        )
        value = graph.node(Kind.PARAMETER, literal(old.type, source.layout.types), data=origin)
        for thread, parameter in zip(threads, (old, new), strict=True):
            annotations = attribute_annotations(parameter.attributes)
            thread.values[parameter] = thread.side.marked(
                annotated(joint, thread, value, annotations)
            )
    return joint


def outputs(joint: Joint, thread: Thread) -> list[Node]:
    """What leaves the function at an event. This states what its attributes require."""
    op = thread.op
    if thread.side.is_source and is_plain_bulk(op):
        _assume_accesses(joint, op)
    if not isinstance(op, Ret):
        return call_inputs(joint, thread)
    annotations = attribute_annotations(thread.side.function.result_attributes)
    return [annotated(joint, thread, thread.value(each), annotations) for each in op.operands]


def _assume_accesses(joint: Joint, op: CallBase) -> None:
    """Unless it moves no bytes, a `memcpy` or one of its kin needs valid pointers."""
    source, side = joint.source, joint.source.side
    size = source.value(op.arguments[2])
    if size.signed is None:
        is_empty = side.operations.compare(
            IntPredicate.EQ, size, side.graph.integer(op.arguments[2].type, 0)
        )
        joint.assume(side.graph.defined(size))
        for pointer in (source.value(each) for each in op.arguments if each.type == PTR):
            fact = access_fact(joint, source, pointer, Accessed(Access.NONE, 1))
            joint.assume(side.graph.fact(Kind.WHEN, side.graph.negated(is_empty), fact))


def matches(joint: Joint) -> list[Match]:
    """Check that both threads are at one event, and list what must agree."""
    source, target = joint.source, joint.target
    where = "the return" if isinstance(target.op, Ret) else target.op.description
    if isinstance(source.op, Ret) or isinstance(target.op, Ret):
        is_alike = type(source.op) is type(target.op)
    else:
        old, new = call_of(source.side, source.op), call_of(target.side, target.op)
        is_alike = old.signature == new.signature
        if is_alike and (found := objection(old.promises, new.promises)):
            raise Stuck(f"the target may {found} for {where}")
    if not is_alike:
        raise Stuck(f"{where} matches {source.op.description}")
    pairs = [*zip(outputs(joint, source), outputs(joint, target), strict=True)]
    found_ = [Match(*each, joint.facts, f"the operands of {where} agree") for each in pairs]
    return [*found_, Match(source.memory, target.memory, joint.facts, f"memory agrees at {where}")]


def after_event(
    joint: Joint, threads: list[Thread], settle: Callable[[Joint], None]
) -> Iterator[Joint]:
    """Let the event happen. With one callee, arguments and memory, it does the same for both.

    The source is the first thread. `settle` takes the demands of each state that goes on.
    """
    source = threads[0]
    op, graph = source.op, source.side.graph
    if isinstance(op, Ret | Resume):
        return
    call = call_of(source.side, op)
    memory = _memory_after(joint, source, call)
    joint.clock = Clock(memory if call.may_free else joint.clock.heap, memory)
    for thread in threads:
        thread.memory = memory
    if call.may_unwind:
        unwinds = graph.node(Kind.RESULT, I1, memory, data="unwinds")
        unwinding, joint = joint.branched(unwinds), joint.branched(graph.negated(unwinds))
        count = len(threads)
        for thread in (unwinding.source, unwinding.target)[:count]:
            assert isinstance(thread.op, Invoke)
            go(unwinding, thread, thread.op.unwind)
        yield unwinding
        threads = [joint.source, joint.target][:count]
    origin = Origin(
        "result", Storage.RESTRICTED if call.is_fresh and op.type == PTR else Storage.UNKNOWN
    )
    for thread in threads:
        if op.type != VOID and thread.op.type == op.type:
            result = graph.node(Kind.RESULT, literal(op.type, op.types), memory, data=origin)
            value = annotated(joint, thread, result, call_of(thread.side, thread.op).result)
            thread.values[thread.op] = value
        _pass(joint, thread, thread.op)
    settle(joint)
    yield joint


def _pass(joint: Joint, thread: Thread, op: Instruction) -> None:
    if isinstance(op, Invoke):
        go(joint, thread, op.normal)
    else:
        thread.index += 1


def _memory_after(joint: Joint, source: Thread, call: Call) -> Node:
    op = source.op
    written = call_locations(source, call_inputs(joint, source), Access.WRITE)
    renews = calls_intrinsic(op, "experimental.noalias.scope.decl")
    clobber = Clobber(frozenset(written), Access.WRITE in call.effects.other, renews)
    return source.side.graph.node(Kind.CALL, None, source.memory, data=(clobber, op))
