"""States what an annotation or an access requires, as a fact or as a demand of the target."""

from collections.abc import Iterator, Sequence

from irls.ir.constants import Null
from irls.ir.effects import Access
from irls.ir.instructions import (
    CallBase,
    Instruction,
    IntPredicate,
    Load,
    Phi,
    Store,
)
from irls.prover.comparing.annotations import Unchecked, unchecked_metadata
from irls.prover.proof import NotModelled
from irls.prover.simulation.threads.events import beyond_intrinsic, call_of
from irls.prover.simulation.threads.joint import Joint, Thread
from irls.prover.simulation.threads.side import Side
from irls.prover.simulation.values.addresses import Location
from irls.prover.simulation.values.facts import Accessed
from irls.prover.simulation.values.graph import Kind, Node
from irls.prover.simulation.values.operations import has_spare_bits, literal
from irls.semantics.alias_tags import has_plain_scopes, tags_of, type_tag
from irls.semantics.annotations import Annotations, metadata_annotations
from irls.support.caches import kept


def annotated(joint: Joint, thread: Thread, value: Node, annotations: Annotations) -> Node:
    """Apply the annotations of an argument or a result."""
    side, graph = thread.side, thread.side.graph
    checked = side.marked(side.operations.annotated(value, annotations))
    if not any(each.forbids_poison for each in annotations):
        return checked
    joint.require(thread, graph.defined(checked))
    for name, numbers in (each for each in annotations if each.name.startswith("dereferenceable")):
        fact = access_fact(joint, thread, value, Accessed(Access.NONE, numbers[0]))
        if name != "dereferenceable":
            is_null = side.operations.compare(IntPredicate.EQ, value, graph.constant(Null()))
            fact = graph.fact(Kind.WHEN, graph.negated(is_null), fact)
        joint.require(thread, fact)
    return value


def call_inputs(joint: Joint, thread: Thread) -> list[Node]:
    """The operands of the call that the thread is at."""
    operands, call = thread.op.operands, call_of(thread.side, thread.op)
    return [
        annotated(joint, thread, thread.value(operands[e.position]), e.annotations)
        for e in call.inputs
    ]


def call_locations(thread: Thread, inputs: Sequence[Node], access: Access) -> Iterator[Location]:
    """What that call may access in one way through its arguments."""
    for each, value in zip(call_of(thread.side, thread.op).inputs, inputs, strict=True):
        if access in each.access:
            yield Location(thread.side.memories.addresses.of(value), each.size)


def access_fact(joint: Joint, thread: Thread, pointer: Node, accessed: Accessed) -> Node:
    side, (heap, world), memories = thread.side, joint.clock, thread.side.memories
    moment, contents = world if accessed.access is Access.WRITE else heap, memories.entry
    # A promise such as `!invariant.group` is about what memory holds just now.
    moment = thread.memory if accessed.promises else moment
    if isinstance(thread.op, Store) and any(each.name[0] == "!" for each in accessed.promises):
        contents = thread.value(thread.op.value)
    elif accessed.tags.type and accessed.access is Access.READ:
        at = Location(memories.addresses.given(pointer, joint.facts), accessed.size)
        contents, _ = memories.last_write(thread.memory, [at])
    return side.marked(side.graph.fact(Kind.ACCESS, pointer, heap, moment, contents, data=accessed))


@kept
def accessed_by(side: Side, op: Instruction) -> Accessed:
    """`op` is a load, a store, or a `memset` of a constant length."""
    module, layout = side.module, side.layout
    modelled = ["!tbaa"] if type_tag(op, module) else []
    modelled += ["!alias.scope", "!noalias"] if has_plain_scopes(op, module) else []
    rest = {kind: each for kind, each in op.attachments.items() if kind not in modelled}
    promises, tags = (
        unchecked_metadata(rest, module, side.content),
        tags_of(op, module, side.content.node),
    )
    # One access of the source stands for any number of the target's.
    if tags.exclude(tags):
        raise NotModelled("an access that excludes its own scope")
    if isinstance(op, CallBase):
        alignment = op.use(1).attributes.integer("align") or 1
        return Accessed(
            Access.WRITE, op.arguments[2].unsigned or 0, alignment, tags, frozenset(promises)
        )
    assert isinstance(op, Load | Store)
    type_ = literal(op.accessed_type, op.types)
    if not (size := layout.store_size(type_)):
        raise NotModelled("an access of no bytes")
    # A type such as `i1` may be loaded only from where it was stored.
    if has_spare_bits(type_, layout):
        promises.add(Unchecked(f"that it holds {type_}"))
    access = Access.READ if isinstance(op, Load) else Access.WRITE
    alignment = op.alignment or layout.alignment(type_)
    return Accessed(access, size, alignment, tags, frozenset(promises))


@kept
def require_plain(side: Side, op: Instruction) -> None:
    """Refuse what has no model here. The source's promises can be ignored."""
    if isinstance(op, Phi) and op.fast_math:
        raise NotModelled("fast-math flags on a phi")
    if side.is_source or not op.attachments:
        return
    stated = unchecked_metadata(op.attachments, side.module, side.content)
    if {each.name for each in stated} - {"!fpmath"} or metadata_annotations(op, side.module):
        raise NotModelled(f"the metadata of {op.description}")


@kept
def require_implied(side: Side, op: CallBase) -> None:
    """A call of an intrinsic with a model may promise no more than LLVM says of the intrinsic."""
    if not side.is_source and (added := beyond_intrinsic(side, op)):
        raise NotModelled(f"`{min(added).name}` on {op.description}")
