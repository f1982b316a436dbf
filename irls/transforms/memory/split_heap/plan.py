"""The rules: every pointer to the array is known, and every access stays within a field."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from irls.analysis.index_ranges import Ranges
from irls.analysis.library import is_external
from irls.analysis.refusal import refuse, require, sized
from irls.ir.constants import Integer, Null, Poison, Undef
from irls.ir.instructions import Call, Gep, ICmp, Instruction, Load, Phi, Store, Use
from irls.ir.layout import DataLayout
from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import I64, PTR, VOID, ArrayType, FunctionType, StructType, Type
from irls.transforms.base import Query
from irls.transforms.memory.split_heap.allocation import is_allocation, is_free, read_allocation
from irls.transforms.memory.split_heap.rewrite import FieldAccess, SplitHeap
from irls.transforms.memory.split_heap.wrapping import divide_terms, require_exact_offsets
from irls.transforms.memory.splitting import variables
from irls.transforms.memory.splitting.addresses import (
    Access,
    Address,
    Hop,
    Trace,
    common_alignment,
    hops_within,
    index_ranges,
)
from irls.transforms.memory.splitting.threads import through_lookups


def plan(variable: Variable, query: Query) -> SplitHeap:
    module, name, layout = query.module, variable.name, query.module.layout
    variables.require_private(variable, query)
    if not module.layout.is_known:
        refuse(variable.name_place, "the file has no data layout to give the fields' sizes")
    if not isinstance(variable.initializer, Null) or variable.stated_type != PTR:
        refuse(variable.initializer_place, f"{name} does not start as a null ptr")
    if (free := module.symbol("@free")) and not _is_library_free(module):
        refuse(free.name_place, "@free is not the C library's")

    uses = variables.uses_of(variable, query)
    lookups = through_lookups(variable, uses.operands)
    accesses = [_plain_access(use, variable) for use in lookups.uses]
    pointers = _Pointers(variable, module, accesses)
    if not pointers.allocations:
        refuse(variable.name_place, f"{name} is never given the result of malloc or calloc")
    call, *others = pointers.allocations
    for other in others:
        refuse(other, f"{name} holds more than one allocation")

    type_, struct = _element_type(pointers.trace, module, call)
    fields = {i: each for i, each in enumerate(struct.fields) if layout.size(each)}
    require(len(fields) > 1, call, f"{type_} has only one field")
    allocation = read_allocation(call, size := layout.size(struct))
    reaching = [access for _, access in pointers.accesses]
    ranges = index_ranges(reaching, module, lambda term: term.stride % size)
    in_fields = [_in_field(each, root, struct, ranges, layout) for root, each in pointers.accesses]
    require_exact_offsets(reaching, size, ranges, module)
    return SplitHeap(
        variable,
        fields,
        allocation,
        list(pointers.roots),
        [*pointers.stores, *pointers.users],
        in_fields,
        [*pointers.trace.steps, *lookups.instructions],
        uses.debug,
    )


def _is_library_free(module: Module) -> bool:
    free = module.function("@free")
    types = (FunctionType(VOID, (PTR,)), FunctionType(VOID, (), vararg=True))
    return free is not None and is_external(free.name, module) and free.function_type in types


def _plain_access(use: Use, variable: Variable) -> Load | Store:
    user, name = use.user, variable.name
    if not isinstance(user, Load | Store) or not use.is_address or not use.value.name:
        refuse(use, f"{name} is used other than by loading or storing it")
    require(user.accessed_type == PTR, use, f"{name} is accessed as something other than a pointer")
    if user.ordering or user.is_volatile:
        kind = "atomic" if user.ordering else "volatile"
        refuse(use, f"{user.description} is {kind}, so it cannot become several")
    return user


class _Pointers:
    """The values that are null or point to the start of the array, and what is done with them."""

    def __init__(self, variable: Variable, module: Module, accesses: list[Load | Store]) -> None:
        self._name = variable.name
        self._module = module
        self._pending: list[Instruction] = [each for each in accesses if isinstance(each, Load)]
        self._loads = set(self._pending)
        self.stores = dict.fromkeys(each for each in accesses if isinstance(each, Store))
        #: Loads of the global, the allocation, and phis of these.
        self.roots = dict.fromkeys(self._pending)
        self.allocations: list[Call] = []
        #: Null tests and calls of `free`.
        self.users: list[Instruction] = []
        self.accesses: list[tuple[Instruction, Access]] = []
        self.trace = Trace(f"a pointer into the array of {self._name}", module.layout)
        for store in self.stores:
            self._take_source(store.use(0))
        while self._pending:
            self._visit(self._pending.pop())

    def _take(self, root: Instruction) -> None:
        if root not in self.roots:
            self.roots[root] = None
            self._pending.append(root)

    def _take_source(self, use: Use) -> None:
        source, is_mixed = use.value, isinstance(use.user, Phi)
        if isinstance(source, Null) or (is_mixed and isinstance(source, Undef | Poison)):
            return
        if is_allocation(source, self._module):
            self.allocations += [source] if source not in self.roots else []
            self._take(source)
        elif isinstance(source, Phi) or (isinstance(source, Load) and source in self._loads):
            self._take(source)
        else:
            role = "is mixed with" if is_mixed else "is given"
            refuse(use, f"{self._name} {role} {source}, which is not from libc's malloc or calloc")

    def _visit(self, root: Instruction) -> None:
        for position in range(len(root.inputs)) if isinstance(root, Phi) else ():
            self._take_source(root.use(position))
        for use in root.uses:
            user = use.user
            if isinstance(user, Phi):
                self._take(user)
            elif _is_null_test(user) or (is_free(user, self._module) and use.position == 1):
                self.users.append(user)
            elif user not in self.stores:
                self.accesses += [(root, access) for access in self.trace.follow(use, Address())]


def _is_null_test(user: Instruction) -> bool:
    is_equality = isinstance(user, ICmp) and user.predicate.is_equality
    return is_equality and any(isinstance(each, Null) for each in user.operands)


def _element_type(trace: Trace, module: Module, call: Instruction) -> tuple[Type, StructType]:
    """The largest struct over which the array's GEPs step. Smaller ones are its fields."""
    sizes = Counter(dict(_structs(trace, module)))
    if not sizes:
        refuse(call, "no GEP treats the allocation as an array of structs")
    ((type_, _),) = sizes.most_common(1)
    struct = module.types.resolve(type_)
    assert isinstance(struct, StructType)
    return type_, struct


def _structs(trace: Trace, module: Module) -> Iterator[tuple[Type, int]]:
    for gep in trace.steps:
        for step in gep.steps[:1] if isinstance(gep, Gep) else ():
            type_ = step.selected
            while isinstance(resolved := module.types.resolve(type_), ArrayType):
                type_ = resolved.element
            if isinstance(resolved, StructType):
                with sized(gep):
                    size = trace.layout.size(type_)
                yield type_, size


def _in_field(
    access: Access, root: Instruction, struct: StructType, ranges: Ranges, layout: DataLayout
) -> FieldAccess:
    size, offsets = layout.size(struct), layout.field_offsets(struct)
    across, inside = divide_terms(access, size)
    first, last = access.extent(inside, ranges)
    element = first // size
    field = bisect_right(offsets, first - element * size) - 1
    type_, start = struct.fields[field], element * size + offsets[field]
    if last >= start + layout.size(type_):
        for index, _, _ in inside:
            refuse(access.use, f"nothing proves that the index {index} stays within one field")
        refuse(access.use, f"{access.use.user.description} touches more than one field")

    hops = [Hop(_times(t.stride // size, type_), (t.by,)) for t in across]
    hops += [Hop(type_, (Integer(I64, element),))] if element else []
    distance = access.address.constant - start
    hops += hops_within(type_, distance, inside, layout)
    strides = (layout.size(type_), distance, *(term.stride for term in inside))
    alignment = common_alignment(_heap_alignment(layout), *strides)
    access.require_alignment(alignment)
    return FieldAccess(access, root, field, tuple(hops), alignment)


def _times(count: int, type_: Type) -> Type:
    return type_ if count == 1 else ArrayType(count, type_)


def _heap_alignment(layout: DataLayout) -> int:
    return 2 * layout.size(PTR)
