"""Executes the instructions of one function that the other need not match."""

from collections.abc import Sequence

from irls.ir.effects import Access
from irls.ir.instructions import (
    Alloca,
    Br,
    CallBase,
    Division,
    Instruction,
    Phi,
    Ret,
    Switch,
    calls_intrinsic,
)
from irls.ir.opcodes import FAST_MATH_FLAGS
from irls.ir.types import VOID, Type
from irls.prover.promises.pointers import has_pointers
from irls.prover.proof import NotModelled
from irls.prover.simulation.threads.accesses import is_plain_access, run_access, set_lifetime
from irls.prover.simulation.threads.events import Call, call_of
from irls.prover.simulation.threads.joint import Joint, Thread
from irls.prover.simulation.threads.requirements import (
    annotated,
    call_inputs,
    call_locations,
    require_implied,
    require_plain,
)
from irls.prover.simulation.threads.side import Computing
from irls.prover.simulation.values.addresses import Location
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.operations import Template, commuted, literal
from irls.semantics.annotations import Annotation


def finish_block(joint: Joint, thread: Thread) -> None:
    """Run to the next event, or to the end of the block."""
    thread.index = max(thread.index, 0)
    while thread.op.is_debug or _step(joint, thread, thread.op):
        thread.index += 1


def _step(joint: Joint, thread: Thread, op: Instruction) -> bool:
    """Return False, and do nothing, if the instruction is a stop."""
    side = thread.side
    if place := side.places.get(op):
        if isinstance(op, Alloca):
            set_lifetime(thread, place, not place.variable.has_lifetime)
    elif isinstance(op, Alloca) and op in side.objects:
        thread.values[op] = side.marked(side.objects[op])
    elif is_plain_access(side, op):
        run_access(joint, thread)
    elif how := side.computing(op):
        _compute(joint, thread, op, how)
    elif isinstance(op, CallBase) and not (call := call_of(side, op)).is_event:
        _call_pure(joint, thread, call)
    else:
        if isinstance(op, Phi | Br | Switch | Ret):
            require_plain(side, op)
        return isinstance(op, Phi)
    return True


def _compute(joint: Joint, thread: Thread, op: Instruction, how: Computing) -> None:
    side, template = thread.side, how.template
    operands, result = [thread.value(op.operands[n]) for n in how.inputs], frozenset[Annotation]()
    if isinstance(op, CallBase):
        require_implied(side, op)
        call = call_of(side, op)
        stated = {each.position: each.annotations for each in call.inputs}
        pairs = zip(how.inputs, operands, strict=True)
        operands, result = [annotated(joint, thread, e, stated[n]) for n, e in pairs], call.result
    else:
        require_plain(side, op)
    if calls_intrinsic(op, "assume"):
        joint.require(thread, operands[0])
        return
    if op.type == VOID:
        raise NotModelled(op.description)
    if isinstance(op, Division) and operands[1].signed in (None, 0, -1):
        plain = template._replace(flags=frozenset())
        joint.require(thread, side.graph.fact(Kind.SAFE, *operands, data=plain))
    if how.is_chosen:
        value = _chosen(joint, thread, template, template.type, commuted(template, operands))
    else:
        value = side.computed(op, operands)
    thread.values[op] = annotated(joint, thread, value, result)


def _call_pure(joint: Joint, thread: Thread, call: Call) -> None:
    op, side, memories = thread.op, thread.side, thread.side.memories
    inputs, never = call_inputs(joint, thread), memories.entry
    places = [*call_locations(thread, inputs, Access.READ)]
    places += [Location(None)] if call.effects.other else []
    inputs.append(memories.seen_through(thread.memory, places) if places else never)
    inputs.append(joint.clock.world if call.effects.inaccessible else never)
    heap, described = joint.clock.heap if places else never, (call.signature, call.promises)
    joint.require(thread, side.marked(side.graph.fact(Kind.MADE, *inputs, heap, data=described)))
    if op.type != VOID:
        # These promises bear on the result, which another call without them does not share.
        names = *FAST_MATH_FLAGS, "fast", "!fpmath", *["captures"] * has_pointers(op.type, op.types)
        made = sorted(str(each) for each in call.promises if each.name.startswith(names))
        what = " ".join([call.signature, *made])
        value = _chosen(joint, thread, what, literal(op.type, op.types), inputs)
        thread.values[op] = annotated(joint, thread, value, call.result)


def _chosen(
    joint: Joint, thread: Thread, what: Template | str, type_: Type, inputs: Sequence[Node]
) -> Node:
    """Each evaluation in the target is a node of its own. The source picks one of those."""
    key, target = (what, *inputs), joint.target
    own, made = thread.choices.get(key, ()), target.choices.get(key, ())
    if thread.side.is_source and made:
        value = made[min(len(own), len(made) - 1)]
    else:
        # Each round of a loop chooses anew, so its choice is not one from outside the loop.
        loop = target.side.loops.innermost(target.block)
        if loop and target.has_arrived and loop.header is target.block:
            loop = loop.parent
        value = thread.side.graph.node(Kind.CHOICE, type_, *inputs, data=(what, len(made), loop))
    thread.choices[key] = (*own, value)
    thread.side.choices.add(value)
    return value
