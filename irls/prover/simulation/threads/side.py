"""One of the two functions, with all that is worked out about it before it runs."""

import time
from bisect import bisect_right
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.analysis.loops import loop_forest
from irls.ir.constants import (
    Composite,
    Constant,
    Expression,
    Float,
    Global,
    Integer,
    Null,
    Poison,
    Undef,
)
from irls.ir.function import Block
from irls.ir.instructions import Alloca, CallBase, Computation, Gep, Instruction, Phi
from irls.ir.layout import UnsizedError
from irls.ir.symbol import Variable
from irls.ir.types import PTR, ArrayType, StructType, Type
from irls.prover.comparing.annotations import (
    FAST_MATH_ATTRIBUTES,
    float_environment,
    unchecked_metadata,
)
from irls.prover.comparing.globals import Globals, has_final_definition
from irls.prover.pairs import Subject
from irls.prover.promises.pointers import is_kept_private
from irls.prover.proof import NotModelled
from irls.prover.simulation.threads.variables import (
    has_lifetime,
    static_size,
    variables_of,
)
from irls.prover.simulation.values.addresses import Address
from irls.prover.simulation.values.graph import By, Kind, Node
from irls.prover.simulation.values.memory import Memories
from irls.prover.simulation.values.operations import (
    Template,
    inputs_of,
    is_chosen,
    literal,
    template_of,
)
from irls.prover.simulation.values.origins import Origin, Storage, has_fixed_contents
from irls.prover.symbolic.frame import Frame
from irls.prover.symbolic.initial_state import InitialState
from irls.prover.symbolic.loops import must_progress
from irls.prover.symbolic.memory import Memory
from irls.prover.symbolic.state import State
from irls.semantics import meaning_of
from irls.semantics.annotations import metadata_annotations
from irls.support.caches import Cache, kept

_PLAIN = Integer, Float, Null, Poison, Composite


class Computing(NamedTuple):
    """How an instruction without side effects is evaluated."""

    template: Template
    inputs: list[int]
    is_chosen: bool


class Side:
    def __init__(
        self, subject: Subject, by: By, memories: Memories, initial: InitialState, globals_: Globals
    ) -> None:
        self.function, self.module = subject
        self.cache = Cache()
        self.by, self.is_source, self.layout = by, by is By.SOURCE, self.module.layout
        self.memories, self.operations, self.graph = memories, memories.operations, memories.graph
        self._subjects, self._globals = initial.subjects, globals_
        state = State(time.monotonic(), is_source=self.is_source)
        #: The bounded prover's view of the function, which describes calls and attributes.
        self.frame = Frame(subject, Memory(initial, self.module, state, False))
        self.attributes, self.content = self.frame.attributes, self.frame.content
        self.cfg, self.loops = control_flow(self.function), loop_forest(self.function)
        self.dominators = dominators(self.function)
        self.order = {block: n for n, block in enumerate(self.cfg.reverse_postorder)}
        self.joins = {
            block
            for block in self.order
            if sum(each in self.order for each in {*self.cfg.predecessors[block]}) > 1
        }
        self.places = variables_of(self.function, self.layout)
        #: The other allocas of the entry block. `match_objects` gives each its node.
        self.objects: dict[Alloca, Node] = {}
        #: The choices that it makes on any path.
        self.choices: set[Node] = set()
        self._names: dict[Node, str] = {}
        self._has_odd_floats = bool(float_environment(self.attributes)) or any(
            self.attributes.string(each) == "true" for each in FAST_MATH_ATTRIBUTES
        )

    @kept
    def must_progress(self, block: Block) -> bool:
        """Whether it is undefined to run for ever without side effects, in or around a block."""
        is_bound = self.attributes.first_of(("mustprogress", "willreturn"))
        return bool(is_bound) or must_progress(self.loops.innermost(block), self.module)

    def marked(self, node: Node) -> Node:
        """Note that this function computes the node."""
        pending = [node]
        for each in pending:
            if not each.by & self.by and each.type:
                each.by |= self.by
                pending += each.operands
        return node

    @kept
    def computing(self, op: Instruction) -> Computing | None:
        """None for an instruction that does more than compute a value from its operands."""
        if isinstance(op, CallBase):
            meaning = meaning_of(op)
            if not meaning or meaning.is_simplified or op.bundles:
                return None
        elif not isinstance(op, Computation):
            return None
        template = Template("", "", PTR) if isinstance(op, Gep) else template_of(op, self.module)
        if accuracy := op.attachments.get("!fpmath"):
            described = self.content.node(self.module.node(accuracy))
            template = template._replace(text=f"{template.text}, {described}")
        return Computing(template, inputs_of(op, self.module), is_chosen(op, self._has_odd_floats))

    @kept
    def is_repeatable(self, op: object) -> bool:
        """Whether its value can be worked out again, at any time, from those of its operands."""
        if not isinstance(op, Instruction) or isinstance(op, Phi) or op in self.places:
            return False
        is_annotated = isinstance(op, CallBase) and (
            op.result_attributes
            or any(each.attributes for each in op.argument_uses)
            or metadata_annotations(op, self.module)
        )
        return bool(how := self.computing(op)) and not (how and how.is_chosen) and not is_annotated

    def computed(self, op: Instruction, operands: list[Node]) -> Node:
        """The value of an instruction that is not chosen. `operands` are its inputs."""
        if isinstance(op, Gep):
            return self.operations.gep(op, operands, self.layout)
        how = self.computing(op)
        assert how
        return self.operations.compute(op, how.template, operands)

    @kept
    def constant(self, value: Constant) -> Node:
        type_ = literal(value.type, self.layout.types)
        if isinstance(value, Global):
            node = self.graph.node(Kind.OBJECT, PTR, data=self._origin(value.name))
            self._names[node] = value.name
            return node
        if isinstance(value, Expression):
            op = value.operation
            # A sentinel such as `(void *) -1` is one value, whichever provenance that has.
            is_sentinel = type_ == PTR and all(isinstance(each, Integer) for each in value.parts)
            if not (how := self.computing(op)) or (how.is_chosen and not is_sentinel):
                raise NotModelled(f"the constant {value}")
            return self.computed(op, [self.constant(each) for each in value.parts])
        if isinstance(value, Undef):
            return self.graph.node(Kind.UNDEF, type_)
        if isinstance(value, Poison):
            return self.graph.constant(Poison(type_))
        parts = value.walk()
        if type_ != value.type or not all(isinstance(e, (*_PLAIN, Undef)) for e in parts):
            raise NotModelled(f"the constant {value}")
        if any(isinstance(each, Undef) for each in parts):
            return self.graph.node(Kind.UNDEF, type_, data=value)
        return self.graph.constant(value)

    def looked_up(self, address: Address, type_: Type) -> Node | None:
        """What a constant global has at an address, if that is one of its elements."""
        variable = self.module.variable(self._names.get(address.root))
        if address.terms or not variable or not has_fixed_contents(variable, self.module):
            return None
        value, offset, types = variable.initializer, address.offset, self.layout.types
        while isinstance(value, Composite) and 0 <= offset < self.layout.size(value.type):
            match resolved := types.resolve(value.type):
                case ArrayType(_, element):
                    index, offset = divmod(offset, self.layout.size(element))
                case StructType():
                    starts = self.layout.field_offsets(resolved)
                    index = bisect_right(starts, offset) - 1
                    offset -= starts[index]
                case _:
                    break
            value = value.element(index)
        return self.constant(value) if value and value.type == type_ and not offset else None

    def _origin(self, name: str) -> Origin:
        """The source's module says what a global is. `Globals` checks that the target's agrees."""
        key, (older, newer) = (
            self._globals.key(name, self.module),
            (e.module for e in self._subjects),
        )
        module = older if older.symbol(key) else self.module
        symbol = module.symbol(name)
        is_odd = isinstance(symbol, Variable) and symbol.is_alias
        if (
            not symbol
            or is_odd
            or symbol.linkage == "extern_weak"
            or symbol.attachments.get("!absolute_symbol")
        ):
            raise NotModelled(f"the address of {name}")
        if not isinstance(symbol, Variable):
            return Origin(key, Storage.CONSTANT)
        if key == name and not older.symbol(name):
            raise NotModelled(f"the new global {name}")
        assert symbol.stated_type
        try:
            size = module.layout.size(symbol.stated_type)
            alignment = symbol.attributes.integer("align") or module.layout.alignment(
                symbol.stated_type
            )
        except UnsizedError:
            size, alignment = 0, 1
        is_exact = has_final_definition(symbol, module)
        if is_exact and (raised := newer.symbol(key)):
            alignment = max(alignment, raised.attributes.integer("align") or 1)
        storage = Storage.CONSTANT if symbol.is_constant else Storage.GLOBAL
        return Origin(key, storage, size, alignment, is_exact)


def match_objects(source: Side, target: Side) -> None:
    """Pair the allocas that stay in memory, in order. The source may put each where its twin is."""
    for op in (each for each in target.function.instructions if isinstance(each, Alloca)):
        if promises := unchecked_metadata(op.attachments, target.module, target.content):
            raise NotModelled(f"{min(promises).name} on an `alloca`")
    old, new = (
        [
            op
            for op in side.function.blocks[0].instructions
            if isinstance(op, Alloca) and op not in side.places and static_size(op, side.layout)
        ]
        for side in (source, target)
    )
    sizes = [static_size(each, source.layout) or 0 for each in old]
    if sizes != [static_size(each, target.layout) for each in new]:
        raise NotModelled("a change to an `alloca` that stays in memory")
    for number, (one, other, size) in enumerate(zip(old, new, sizes, strict=True)):
        alignment = other.alignment_in(target.layout)
        if alignment < one.alignment_in(source.layout):
            raise NotModelled("an `alloca` that loses alignment")
        if has_lifetime(other) and not has_lifetime(one):
            raise NotModelled("an `alloca` that gains a lifetime")
        is_private = is_kept_private(one, source.module) and is_kept_private(other, target.module)
        storage = Storage.PRIVATE if is_private else Storage.STACK
        origin = Origin(f"alloca {number}", storage, size, alignment, True)
        source.objects[one] = target.objects[other] = source.graph.node(
            Kind.OBJECT, PTR, data=origin
        )
