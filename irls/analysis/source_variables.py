"""Where the source's variables are at each point of a function, as its debug records tell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.ir.constants import Metadata
from irls.ir.debug_info import DIExpression, DILocalVariable, DILocation, DINode, Fragment
from irls.ir.debug_records import Argument, Record
from irls.ir.function import Block, Function
from irls.ir.instructions import Alloca, Instruction, Item
from irls.ir.module import Module, per_module
from irls.support.caches import cached_property
from irls.support.cancellation import checkpoint


class Instance(NamedTuple):
    """A variable or a scope. Each inlined call has its own instance of those of its callee."""

    node: Metadata
    inlined_at: Metadata | None

    @classmethod
    def of(cls, node: DINode, location: DILocation) -> "Instance":
        call = location.inlined_at
        return cls(node.reference, call.reference if call else None)


@dataclass(frozen=True)
class Binding:
    """A variable, or a fragment of it, is what an expression makes of a value."""

    variable: Instance
    fragment: Fragment | None
    #: None if the variable is lost from here on.
    value: Metadata | None
    operations: tuple[str, ...]
    #: The kind of record that says so. An `assign` is read as a `value`.
    kind: str
    names: frozenset[str] = field(compare=False)
    scope: Instance = field(compare=False)
    #: The record that it was read from.
    record: Record = field(compare=False)

    def overlaps(self, other: "Binding") -> bool:
        ours, theirs = self.fragment, other.fragment
        return not (ours and theirs) or (ours.start < theirs.end and theirs.start < ours.end)

    @property
    def lost(self) -> "Binding":
        return replace(self, value=None, operations=(), names=frozenset())

    @property
    def is_of_frame(self) -> bool:
        """Whether it reads a register as it was when its own function was entered."""
        return "DW_OP_LLVM_entry_value" in self.operations


class BindingUpdate(NamedTuple):
    """An instruction or debug record at which a source variable gets a new binding."""

    item: Item
    binding: Binding


#: What holds on every path to a point. It is shared, and never changed once it is made.
State = dict[Instance, tuple[Binding, ...]]


class SourceVariables:
    def __init__(self, module: Module, function: Function) -> None:
        self._module = module
        self._function = function
        items = (item for block in function.blocks for item in block.items if item.is_debug)
        records = {item: record for item in items if (record := item.record)}
        read = {item: self.read(record) for item, record in records.items()}
        found = [BindingUpdate(item, binding) for item, binding in read.items() if binding]
        #: The local values that any record names.
        self.names = {name for each in records.values() for a in each.arguments for name in a.names}
        #: These hold everywhere.
        self.declarations = [each for each in found if each.binding.record.is_declaration]
        changes = [each for each in found if not each.binding.record.is_declaration]
        #: These hold until the next of their variable. They are in the order of the text.
        self.steps: dict[Block, list[BindingUpdate]] = {block: [] for block in function.blocks}
        #: The blocks that have a step of each variable.
        self.blocks: dict[Instance, set[Block]] = defaultdict(set)
        for step in sorted(self._following_stores(changes), key=lambda each: each.item.offset):
            self.steps[step.item.block].append(step)
            self.blocks[step.binding.variable].add(step.item.block)

    def leaving(self, blocks: Iterable[Block]) -> State:
        return _common([self._at_end[each] for each in blocks if each in self._at_end])

    def before(self, item: Item) -> State:
        earlier = [each for each in self.steps[item.block] if each.item.offset < item.offset]
        return _after(self.leaving(control_flow(self._function).predecessors[item.block]), earlier)

    @cached_property
    def _at_end(self) -> dict[Block, State]:
        flow, at_end = control_flow(self._function), dict[Block, State]()
        stale = set(flow.reverse_postorder)
        while stale:
            checkpoint()
            for block in (each for each in flow.reverse_postorder if each in stale):
                stale.remove(block)
                entering = _common([at_end[e] for e in flow.predecessors[block] if e in at_end])
                if (state := _after(entering, self.steps[block])) != at_end.get(block):
                    at_end[block] = state
                    stale.update(flow.successors[block])
        return at_end

    def read(self, record: Record, in_memory: bool = False) -> Binding | None:
        """`in_memory` reads the address of an `assign`, and not its value."""
        variable = self._module.node(record.subject.metadata)
        location = self._module.node(record.location.metadata)
        if not (isinstance(variable, DILocalVariable) and isinstance(location, DILocation)):
            return None
        if not (variable.scope and (expression := self._expression(record.expression))):
            return None
        value, operations = record.value, expression.operations
        if in_memory and (offset := self._expression(record.address_expression)):
            value, operations = record.address, (*offset.operations, "DW_OP_deref")
        binding = Binding(
            Instance.of(variable, location),
            expression.fragment,
            value.metadata,
            operations,
            "value" if record.assignment else record.kind,
            value.names,
            Instance.of(variable.scope, location),
            record,
        )
        return binding.lost if value.is_void else binding

    def _expression(self, argument: Argument) -> DIExpression | None:
        return _expression(self._module, argument.metadata)

    def _following_stores(self, steps: list[BindingUpdate]) -> Iterator[BindingUpdate]:
        """After an `assign` the variable is in memory, once the store that it links to has run."""
        stores: dict[Metadata, list[Instruction]] = defaultdict(list)
        for instruction in self._function.instructions if steps else ():
            if link := instruction.attachments.get("!DIAssignID"):
                stores[link].append(instruction)
        homes: dict[Instance, Binding] = {}
        stored, others = list[BindingUpdate](), list[BindingUpdate]()
        for item, binding in steps:
            record = binding.record
            linked = stores[record.assignment.metadata] if record.assignment else []
            memory = self.read(record, in_memory=True) if linked else None
            if memory is None or memory.value is None:
                others.append(BindingUpdate(item, binding))
                continue
            if not memory.fragment and any(isinstance(each, Alloca) for each in linked):
                homes[memory.variable] = memory
            if any(_has_run(each, item) for each in linked):
                stored.append(BindingUpdate(item, memory))
            else:
                others.append(BindingUpdate(item, binding))
                stored += (BindingUpdate(each, memory) for each in linked)
        # A store to one field leaves the whole variable at home, unless others can be elsewhere.
        for _, binding in others:
            if binding.fragment:
                homes.pop(binding.variable, None)
        yield from others
        yield from (BindingUpdate(item, homes.get(each.variable, each)) for item, each in stored)


@per_module
def source_variables(module: Module, function: Function) -> SourceVariables:
    return SourceVariables(module, function)


def scopes_around(locations: Iterable[Metadata | None], module: Module) -> set[Instance]:
    """The scopes that code at these locations is in, through all its inlined calls."""
    found: set[Instance] = set()
    for location in map(module.node, set(locations)):
        for frame in location.frames if isinstance(location, DILocation) else ():
            scope = frame.scope
            while scope and (instance := Instance.of(scope, frame)) not in found:
                found.add(instance)
                scope = scope.scope
    return found


@per_module
def _expression(module: Module, metadata: Metadata) -> DIExpression | None:
    node = module.node(metadata)
    return node if isinstance(node, DIExpression) else None


def _has_run(store: Instruction, record: Item) -> bool:
    return isinstance(store, Alloca) or (
        store.block is record.block and store.offset < record.offset
    )


def _after(state: State, steps: list[BindingUpdate]) -> State:
    state = dict(state) if steps else state
    for _, new in steps:
        kept = [each for each in state.pop(new.variable, ()) if not each.overlaps(new)]
        if bindings := kept + ([new] if new.value else []):
            state[new.variable] = tuple(sorted(bindings, key=lambda each: each.fragment or ()))
    return state


def _common(states: list[State]) -> State:
    common = states[0] if states else {}
    for other in (each for each in states[1:] if each is not common):
        common = {
            variable: both
            for variable, ours in common.items()
            if (theirs := other.get(variable))
            and (both := ours if ours is theirs else tuple(e for e in ours if e in theirs))
        }
    return common
