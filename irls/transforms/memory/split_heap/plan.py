"""The rules: every pointer to the array is known, and every access stays within a field."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from irls.ir.function import Instruction
from irls.ir.gep import steps
from irls.ir.layout import DataLayout, UnsizedError, layout_of
from irls.ir.module import Module
from irls.ir.operation import Operand
from irls.ir.symbol import Variable
from irls.ir.types import PTR, VOID, ArrayType, FunctionType, StructType, Type
from irls.transforms.base import Query, Refusal
from irls.transforms.memory.split_heap.allocation import is_allocation, is_free, read_allocation
from irls.transforms.memory.split_heap.rewrite import FieldAccess, SplitHeap
from irls.transforms.memory.splitting import variables
from irls.transforms.memory.splitting.addresses import (
    Access,
    Address,
    Hop,
    Trace,
    common_alignment,
    hops_within,
)


def plan(variable: Variable, query: Query) -> SplitHeap:
    module, name = query.module, variable.name
    layout, initializer = layout_of(module), variable.initializer
    assert initializer
    variables.require_private(variable, query)
    if module.data_layout is None:
        raise Refusal("the file has no data layout to give the fields' sizes", variable.name_place)
    if not _is_null(initializer) or variable.stated_type != PTR:
        raise Refusal(f"{name} does not start as a null ptr", variable.at(initializer.span))
    free = module.symbol("@free")
    if free and not _is_library_free(module):
        raise Refusal("@free is not the C library's", free.name_place)

    uses = variables.uses_of(variable, query)
    for user, position in uses.operands:
        _require_plain_access(user, user.operands[position], variable)
    loads = [user for user, _ in uses.operands if user.opcode == "load"]
    stores = [user for user, _ in uses.operands if user.opcode == "store"]
    pointers = _Pointers(variable, module, loads, stores)
    if not pointers.allocations:
        raise Refusal(f"{name} is never given the result of malloc or calloc", variable.name_place)
    if len(pointers.allocations) > 1:
        raise Refusal(f"{name} holds more than one allocation", pointers.allocations[1].place)

    (call,) = pointers.allocations
    type_, struct = _element_type(pointers.trace, module, call)
    fields = {i: each for i, each in enumerate(struct.fields) if layout.size(each)}
    if len(fields) < 2:
        raise Refusal(f"{type_} has only one field", call.place)
    allocation = read_allocation(call, layout.size(struct))
    accesses = [_in_field(access, root, struct, module) for root, access in pointers.accesses]
    return SplitHeap(
        variable,
        fields,
        allocation,
        list(pointers.roots),
        [*stores, *pointers.users],
        accesses,
        pointers.trace.steps,
        uses.debug,
    )


def _is_null(operand: Operand) -> bool:
    return operand.text in ("null", "zeroinitializer")


def _is_library_free(module: Module) -> bool:
    free = module.function("@free")
    types = (FunctionType(VOID, (PTR,)), FunctionType(VOID, (), vararg=True))
    return free is not None and not free.is_definition and free.function_type in types


def _require_plain_access(user: Instruction, operand: Operand, variable: Variable) -> None:
    op, name, place = user.op, variable.name, user.at(operand.span)
    if op.opcode not in ("load", "store") or operand is not op.address or operand.name != name:
        raise Refusal(f"{name} is used other than by loading or storing it", place)
    if (op.stated_type or op.operands[0].type) != PTR:
        raise Refusal(f"{name} is accessed as something other than a pointer", place)
    if op.flags:
        raise Refusal(f"{user.description} is {op.flags[0]}, so it cannot become several", place)


class _Pointers:
    """The values that are null or point to the start of the array, and what is done with them."""

    def __init__(
        self,
        variable: Variable,
        module: Module,
        loads: list[Instruction],
        stores: list[Instruction],
    ) -> None:
        self._name = variable.name
        self._module = module
        self._loads = set(loads)
        self._pending = list(loads)
        #: Loads of the global, the allocation, and phis of these.
        self.roots = dict.fromkeys(loads)
        self.allocations: list[Instruction] = []
        #: Null tests and calls of `free`.
        self.users: list[Instruction] = []
        self.accesses: list[tuple[Instruction, Access]] = []
        self.trace = Trace(f"a pointer into the array of {self._name}", layout_of(module))
        for store in stores:
            self._take_source(store, store.operands[0])
        while self._pending:
            self._visit(self._pending.pop())

    def _take(self, root: Instruction) -> None:
        if root not in self.roots:
            self.roots[root] = None
            self._pending.append(root)

    def _take_source(self, user: Instruction, operand: Operand) -> None:
        if _is_null(operand) or (user.opcode == "phi" and operand.text in ("undef", "poison")):
            return
        source = user.function.instruction(operand)
        if source and is_allocation(source, self._module):
            self.allocations += [source] if source not in self.roots else []
        elif not source or not (source in self._loads or source.opcode == "phi"):
            role = "is mixed with" if user.opcode == "phi" else "is given"
            reason = (
                f"{self._name} {role} {operand.text}, which is not from libc's malloc or calloc"
            )
            raise Refusal(reason, user.at(operand.span))
        self._take(source)

    def _visit(self, root: Instruction) -> None:
        if root.opcode == "phi":
            for operand in root.operands:
                self._take_source(root, operand)
        for user, operand in root.function.uses(root):
            op = user.op
            is_null_test = op.predicate in ("eq", "ne") and any(map(_is_null, op.operands))
            if op.opcode == "phi":
                self._take(user)
            elif is_null_test or (is_free(user, self._module) and operand is op.arguments[0]):
                self.users.append(user)
            elif not (op.opcode == "store" and op.operands[1].name == self._name):
                found = self.trace.follow(user, op.operands.index(operand), Address())
                self.accesses += [(root, access) for access in found]


def _element_type(trace: Trace, module: Module, call: Instruction) -> tuple[Type, StructType]:
    """The largest struct over which the array's GEPs step. Smaller ones are its fields."""
    sizes = Counter(dict(_structs(trace, module)))
    if not sizes:
        raise Refusal("no GEP treats the allocation as an array of structs", call.place)
    ((type_, _),) = sizes.most_common(1)
    struct = module.types.resolve(type_)
    assert isinstance(struct, StructType)
    return type_, struct


def _structs(trace: Trace, module: Module) -> Iterator[tuple[Type, int]]:
    for gep in trace.steps:
        for step in steps(gep.op, module.types)[:1]:
            type_ = step.selected
            while isinstance(resolved := module.types.resolve(type_), ArrayType):
                type_ = resolved.element
            if isinstance(resolved, StructType):
                try:
                    yield type_, trace.layout.size(type_)
                except UnsizedError as error:
                    raise Refusal(str(error), gep.place) from None


def _in_field(access: Access, root: Instruction, struct: StructType, module: Module) -> FieldAccess:
    layout = layout_of(module)
    size, offsets = layout.size(struct), layout.field_offsets(struct)
    terms = access.address.terms
    across = [term for term in terms if term.stride % size == 0]
    inside = [term for term in terms if term.stride % size]
    first, last = access.extent(inside)
    element = first // size
    field = bisect_right(offsets, first - element * size) - 1
    type_, start = struct.fields[field], element * size + offsets[field]
    if last >= start + layout.size(type_):
        what = access.instruction.description
        reason = f"{what} touches more than one field"
        if inside:
            reason = (
                f"nothing proves that the index {inside[0].operand.text} stays within one field"
            )
        raise Refusal(reason, access.place)

    hops = [Hop(_times(t.stride // size, type_), [t.operand.typed_text]) for t in across]
    hops += [Hop(type_, [f"i64 {element}"])] if element else []
    distance = access.address.constant - start
    hops += hops_within(type_, distance, inside, module.types, layout)
    strides = (layout.size(type_), distance, *(term.stride for term in inside))
    alignment = common_alignment(_heap_alignment(layout), *strides)
    access.require_alignment(alignment)
    return FieldAccess(access, root, field, hops, alignment)


def _times(count: int, type_: Type) -> Type:
    return type_ if count == 1 else ArrayType(count, type_)


def _heap_alignment(layout: DataLayout) -> int:
    return 2 * layout.size(PTR)
