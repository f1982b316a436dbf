"""Runs one function up to its next *stop*: a branch, a join, an event or its end."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto

from irls.ir.constants import Poison, zero
from irls.ir.effects import Access
from irls.ir.function import Block
from irls.ir.instructions import (
    Alloca,
    Br,
    CallBase,
    Division,
    Instruction,
    IntPredicate,
    Load,
    Phi,
    Ret,
    Store,
    Switch,
    Unreachable,
    calls_intrinsic,
)
from irls.ir.types import PTR, VOID, Type
from irls.prover.comparing.annotations import Unchecked, unchecked_metadata
from irls.prover.proof import NotModelled
from irls.prover.simulation.addresses import Location
from irls.prover.simulation.events import Call, beyond_intrinsic, call_of
from irls.prover.simulation.facts import Accessed
from irls.prover.simulation.graph import Kind, Node
from irls.prover.simulation.joint import ARRIVED, Joint, Thread
from irls.prover.simulation.operations import commuted, is_plain_number, literal
from irls.prover.simulation.side import Computing, Side
from irls.prover.simulation.variables import Place
from irls.prover.symbolic.loops import loop_properties
from irls.semantics.alias_tags import has_plain_scopes, tags_of, type_tag
from irls.semantics.annotations import Annotations, metadata_annotations
from irls.support.caches import kept


class Stop(Enum):
    JOIN = auto()
    BRANCH = auto()
    #: Also a `ret`.
    EVENT = auto()
    UNREACHABLE = auto()


def stop_of(thread: Thread) -> Stop:
    if thread.has_arrived:
        return Stop.JOIN
    if isinstance(thread.op, Br | Switch):
        return Stop.BRANCH
    return Stop.UNREACHABLE if isinstance(thread.op, Unreachable) else Stop.EVENT


def edges_of(thread: Thread) -> dict[Block, Node]:
    """The guard of each way out of a branch."""
    op, graph = thread.op, thread.side.graph
    assert isinstance(op, Br | Switch)
    if not op.condition:
        return {op.successors[0]: graph.true}
    value = thread.value(op.condition)
    if isinstance(op, Br):
        if op.if_true is op.if_false:
            return {op.if_true: graph.true}
        return {op.if_true: value, op.if_false: graph.negated(value)}

    def among(numbers: frozenset[int]) -> Node:
        if value.signed is not None or not numbers:
            return graph.true if numbers and value.data.unsigned in numbers else graph.false
        return thread.side.marked(graph.fact(Kind.AMONG, value, data=numbers))

    cases = [(each.unsigned or 0, block) for each, block in op.cases if block is not op.default]
    edges = {block: among(frozenset(n for n, b in cases if b is block)) for _, block in cases}
    return edges | {op.default: graph.negated(among(frozenset(n for n, _ in cases)))}


def condition_of(thread: Thread) -> Node:
    """The fact that a branch needs in order to be defined."""
    op, graph = thread.op, thread.side.graph
    return graph.defined(thread.value(op.operands[0])) if op.operands else graph.true


def go(thread: Thread, block: Block) -> None:
    """Follow an edge."""
    origin = thread.block.name
    passed = [(each, each.inputs[each.labels.index(origin)]) for each in block.phis]
    thread.values.update([(phi, thread.value(value)) for phi, value in passed])
    thread.block, thread.index = block, ARRIVED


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


class Stepper:
    """Executes the instructions of one thread that the other need not match."""

    def __init__(self, joint: Joint, thread: Thread) -> None:
        self.joint, self.thread, self.side = joint, thread, thread.side
        self.graph, self.memories = self.side.graph, self.side.memories

    def finish_block(self) -> None:
        """Run to the next event, or to the end of the block."""
        thread = self.thread
        thread.index = max(thread.index, 0)
        while thread.op.is_debug or self._step(thread.op):
            thread.index += 1

    def _step(self, op: Instruction) -> bool:
        side = self.side
        if op in side.places:
            if isinstance(op, Alloca):
                self._set_lifetime(side.places[op], not side.places[op].variable.has_lifetime)
        elif isinstance(op, Alloca) and op in side.objects:
            self._define(op, side.objects[op])
        elif isinstance(op, Load | Store) and not op.is_volatile and not op.ordering:
            self._access(op)
        elif isinstance(op, CallBase) and any(each in side.places for each in op.arguments):
            self._call_on_variable(op)
        elif how := side.computing(op):
            self._compute(op, how)
        elif isinstance(op, CallBase) and not (call := call_of(side, op)).is_event:
            self._call_pure(op, call)
        else:
            if isinstance(op, Phi | Br | Switch | Ret):
                _require_plain(side, op)
            return isinstance(op, Phi)
        return True

    def _define(self, op: Instruction, value: Node) -> None:
        self.thread.values[op] = self.side.marked(value)

    def annotated(self, value: Node, annotations: Annotations) -> Node:
        """Apply the annotations of an argument or a result."""
        if not annotations:
            return value
        graph, checked = self.graph, self.side.operations.annotated(value, annotations)
        if not any(each.forbids_poison for each in annotations):
            return self.side.marked(checked)
        self.joint.require(self.thread, graph.defined(self.side.marked(checked)))
        for name, numbers in annotations:
            if name.startswith("dereferenceable"):
                fact = self.access_fact(value, Accessed(Access.NONE, numbers[0]))
                if name != "dereferenceable":
                    null = graph.constant(zero(PTR, self.side.layout.types))
                    is_null = self.side.operations.compare(IntPredicate.EQ, value, null)
                    fact = graph.fact(Kind.WHEN, graph.negated(is_null), fact)
                self.joint.require(self.thread, fact)
        return value

    def access_fact(self, pointer: Node, accessed: Accessed) -> Node:
        heap, world = self.joint.clock
        moment = world if accessed.access is Access.WRITE else heap
        # A promise such as `!invariant.group` is about what memory holds just now.
        moment = self.thread.memory if accessed.promises else moment
        contents = self.memories.entry
        if accessed.tags.type and accessed.access is Access.READ:
            at = Location(self.memories.addresses.given(pointer, self.joint.facts), accessed.size)
            contents, _ = self.memories.last_write(self.thread.memory, [at])
        fact = self.graph.fact(Kind.ACCESS, pointer, heap, moment, contents, data=accessed)
        return self.side.marked(fact)

    def _compute(self, op: Instruction, how: Computing) -> None:
        operands = [self.thread.value(op.operands[n]) for n in how.inputs]
        result: Annotations = frozenset()
        if isinstance(op, CallBase):
            call = call_of(self.side, op)
            _require_implied(self.side, op)
            stated = {each.position: each.annotations for each in call.inputs}
            pairs = zip(how.inputs, operands, strict=True)
            operands, result = [self.annotated(e, stated[n]) for n, e in pairs], call.result
        else:
            _require_plain(self.side, op)
        if calls_intrinsic(op, "assume"):
            self.joint.require(self.thread, operands[0])
            return
        if isinstance(op, Division) and operands[1].signed in (None, 0, -1):
            plain = how.template._replace(flags=frozenset())
            self.joint.require(self.thread, self.graph.fact(Kind.SAFE, *operands, data=plain))
        if op.type == VOID:
            raise NotModelled(op.description)
        if how.is_chosen:
            value = self._chosen(how.template, how.template.type, commuted(how.template, operands))
        else:
            value = self.side.computed(op, operands)
        self._define(op, self.annotated(value, result))

    def _chosen(self, what: object, type_: Type, inputs: Sequence[Node]) -> Node:
        """Each evaluation in the target is a node of its own. The source picks one of those."""
        key, target = (what, *inputs), self.joint.target
        own, made = self.thread.choices.get(key, ()), target.choices.get(key, ())
        if self.side.is_source and made:
            value = made[min(len(own), len(made) - 1)]
        else:
            # Each round of a loop chooses anew, so its choice is not one from outside the loop.
            loop = target.side.loops.innermost(target.block)
            loop = (
                loop.parent if loop and target.has_arrived and loop.header is target.block else loop
            )
            value = self.graph.node(Kind.CHOICE, type_, *inputs, data=(what, len(made), loop))
        self.thread.choices[key] = (*own, value)
        self.side.choices.add(value)
        return value

    def inputs(self, op: Instruction, call: Call) -> list[Node]:
        return [
            self.annotated(self.thread.value(op.operands[e.position]), e.annotations)
            for e in call.inputs
        ]

    def locations(self, call: Call, inputs: Sequence[Node], access: Access) -> Iterator[Location]:
        """What a call may access in that way through its arguments."""
        for each, value in zip(call.inputs, inputs, strict=True):
            if access in each.access:
                yield Location(self.memories.addresses.of(value), each.size)

    def _call_pure(self, op: CallBase, call: Call) -> None:
        memories, inputs = self.memories, self.inputs(op, call)
        places = [*self.locations(call, inputs, Access.READ)]
        places += [Location(None)] if call.effects.other else []
        memory = memories.seen_through(self.thread.memory, places) if places else memories.entry
        moment = self.joint.clock.world if call.effects.inaccessible else memories.entry
        inputs += memory, moment
        heap = self.joint.clock.heap if places else memories.entry
        made = self.graph.fact(Kind.MADE, *inputs, heap, data=(call.signature, call.promises))
        self.joint.require(self.thread, self.side.marked(made))
        if op.type != VOID:
            value = self._chosen(call.signature, literal(op.type, op.types), inputs)
            self._define(op, self.annotated(value, call.result))

    # Memory

    def _access(self, op: Load | Store) -> None:
        thread, memories, type_ = self.thread, self.memories, literal(op.accessed_type, op.types)
        if place := self.side.places.get(op.address):
            _require_harmless_on_variable(self.side, op)
            value = self._access_variable(op, place, type_)
        else:
            pointer, accessed = thread.value(op.address), accessed_by(self.side, op)
            self.joint.require(thread, self.access_fact(pointer, accessed))
            address, size = memories.addresses.given(pointer, self.joint.facts), accessed.size
            at = Location(address, size, accessed.tags, accessed.alignment % size == 0)
            demanded = () if self.side.is_source else (fact for fact, _ in self.joint.demands)
            if isinstance(op, Store):
                at = with_known_tags(at, self.joint, Access.WRITE, demanded)
            if isinstance(op, Store):
                thread.memory = memories.store(thread.memory, at, thread.value(op.value))
                return
            value = self.side.looked_up(address, type_) or memories.load(thread.memory, at, type_)
        if isinstance(op, Load):
            self._define(op, self.annotated(value, _annotations(self.side, op)))

    def _access_variable(self, op: Load | Store, place: Place, type_: Type) -> Node:
        values, operations = self.thread.values, self.side.operations
        (cell,) = place.variable.overlapping(place.offset, 1)
        if isinstance(op, Store):
            self._require_alive(place)
            value = operations.reinterpreted(self.thread.value(op.value), 0, cell.type)
            assert value
            values[cell] = value
        else:
            value = operations.reinterpreted(values[cell], place.offset - cell.start, type_)
            assert value
        return value

    def _require_alive(self, place: Place) -> None:
        if not self.side.is_source:
            self.joint.require(self.thread, self.thread.values[place.variable.is_alive])

    def _set_lifetime(self, place: Place, is_alive: bool) -> None:
        graph, values = self.graph, self.thread.values
        for cell in place.variable.cells:
            dead = graph.constant(Poison(cell.type))
            values[cell] = graph.node(Kind.UNDEF, cell.type) if is_alive else dead
        if not self.side.is_source:
            values[place.variable.is_alive] = graph.true if is_alive else graph.false

    def _call_on_variable(self, op: CallBase) -> None:
        side, thread = self.side, self.thread
        _require_implied(side, op)
        if calls_intrinsic(op, "lifetime."):
            self._set_lifetime(side.places[op.arguments[-1]], "start" in op.intrinsic)
            return
        place, size = side.places[op.arguments[0]], op.arguments[2].unsigned or 0
        self._require_alive(place)
        origin, cells = (
            thread.value(op.arguments[1]),
            place.variable.overlapping(place.offset, size),
        )
        if calls_intrinsic(op, "memset"):
            thread.values.update({e: side.constant(zero(e.type, op.types)) for e in cells})
            return
        stated = op.use(2).attributes
        self.annotated(origin, call_of(side, op).inputs[1].annotations)
        accessed = Accessed(Access.READ, size, stated.integer("align") or 1)
        self.joint.require(thread, self.access_fact(origin, accessed))
        for cell in cells:
            address = self.memories.addresses.of(origin).moved(cell.start - place.offset)
            thread.values[cell] = self.memories.load(
                thread.memory, Location(address, cell.size), cell.type
            )


@kept
def _annotations(side: Side, op: Instruction) -> Annotations:
    return metadata_annotations(op, side.module)


@kept
def accessed_by(side: Side, op: Load | Store) -> Accessed:
    module, type_, layout = side.module, literal(op.accessed_type, op.types), side.layout
    modelled = ["!tbaa"] if type_tag(op, module) else []
    modelled += ["!alias.scope", "!noalias"] if has_plain_scopes(op, module) else []
    rest = {kind: each for kind, each in op.attachments.items() if kind not in modelled}
    promises = unchecked_metadata(rest, module, side.content)
    if not (size := layout.store_size(type_)):
        raise NotModelled("an access of no bytes")
    # A type such as `i1` may be loaded only from where it was stored.
    if not is_plain_number(type_) and type_ != PTR and layout.bits(type_) % 8:
        promises.add(Unchecked(f"that it holds {type_}"))
    access, alignment = Access.READ if isinstance(op, Load) else Access.WRITE, op.alignment
    tags = tags_of(op, module, side.content.node)
    return Accessed(access, size, alignment or layout.alignment(type_), tags, frozenset(promises))


@kept
def _require_plain(side: Side, op: Instruction) -> None:
    """Refuse what has no model here. The source's promises can be ignored."""
    if isinstance(op, Phi) and op.fast_math:
        raise NotModelled("fast-math flags on a phi")
    if side.is_source or not op.attachments:
        return
    stated = unchecked_metadata(op.attachments, side.module, side.content)
    is_parallel = "llvm.loop.parallel_accesses" in loop_properties(op, side.module)
    if (
        {e.name for e in stated} - {"!fpmath"}
        or is_parallel
        or metadata_annotations(op, side.module)
    ):
        raise NotModelled(f"the metadata of {op.description}")


@kept
def _require_harmless_on_variable(side: Side, op: Instruction) -> None:
    """Tags can be broken only by two accesses that disagree about them."""
    assert isinstance(op, Load | Store)
    accessed, variable = accessed_by(side, op), side.places[op.address].variable
    users = (e.user for p, at in side.places.items() if at.variable is variable for e in p.uses)  # type: ignore[attr-defined]
    others = [each for each in users if isinstance(each, Load | Store)]
    near = variable.overlapping(side.places[op.address].offset, 1)
    is_broken = any(e.name[0] == "!" for e in accessed.promises) or any(
        accessed.tags.exclude(accessed_by(side, each).tags)
        for each in others
        if variable.overlapping(side.places[each.address].offset, 1) == near
    )
    if is_broken and not side.is_source:
        raise NotModelled(f"the metadata of {op.description}")


@kept
def _require_implied(side: Side, op: CallBase) -> None:
    """A call of an intrinsic with a model may promise no more than LLVM says of the intrinsic."""
    if not side.is_source and (added := beyond_intrinsic(side, op)):
        raise NotModelled(f"`{min(added).name}` on {op.description}")
