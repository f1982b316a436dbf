"""What each instruction of one function says about pointers.

A result derives from all its operands unless a rule here says otherwise. A rule that leaves an
operand out marks it as read, which counts once the module has a pointer of unknown origin.
"""

from collections.abc import Container, Iterable

from irls.analysis.callgraph import CallGraph
from irls.analysis.points_to.alignment import overaligned
from irls.analysis.points_to.calls import CallReader
from irls.analysis.points_to.cells import Cells
from irls.analysis.points_to.graph import Cell, Mark, fresh, moved
from irls.analysis.points_to.numbers import (
    are_in_one_object,
    ends_of_distance,
    few_offsets,
    is_reduced,
)
from irls.analysis.points_to.values import Values
from irls.ir.function import Function
from irls.ir.instructions import (
    Add,
    Alloca,
    AtomicRMW,
    Br,
    CallBase,
    Cast,
    CmpXchg,
    Combiner,
    Compare,
    Computation,
    Division,
    ExtractElement,
    ExtractValue,
    Fence,
    Gep,
    InsertElement,
    InsertValue,
    Instruction,
    IntToPtr,
    Load,
    Phi,
    PtrToAddr,
    PtrToInt,
    Ret,
    RightShift,
    Select,
    Shl,
    ShuffleVector,
    Store,
    Sub,
    Switch,
    Unary,
    Unreachable,
    VaArg,
)
from irls.ir.types import PTR
from irls.ir.values import Value

_WITHOUT_POINTERS = (Compare, Br, Switch, Unreachable, Fence)
_TAKING_PIECES = (Cast, ExtractElement, ExtractValue, AtomicRMW)


class Locals(Cells):
    def __init__(
        self, function: Function, calls: CallGraph, values: Values, links: Container[Value]
    ) -> None:
        super().__init__(values)
        self._links = links
        self._calls = CallReader(self, calls)
        self.heap_calls = self._calls.heap_calls
        self.result = fresh()
        self.parameters = [self.named(each) for each in function.parameters]
        for instruction in function.instructions:
            if not isinstance(instruction, _WITHOUT_POINTERS):
                self._read(instruction)
            if isinstance(instruction, _TAKING_PIECES):
                self.cut_if_narrow(instruction)
        for value in overaligned(calls.module, function):
            self._graph.mark(self.named(value), Mark.ALIGNED, function.name, function.place)

    def _read(self, it: Instruction) -> None:
        values, graph = self.values, self._graph
        match it:
            case Load():
                self._load(it, self.accessed(it.address, it))
                if values.is_narrow(it.type):
                    self.mark(self.named(it), it, Mark.CUT)
                    self._look_up(it)
            case Store(address=Alloca() as slot) if slot in self._links:
                link = values.stored(self.address(slot, it), values.word)
                self.assign(link, it.value, it, is_link=True)
            case Store():
                self._store(it, self.accessed(it.address, it), it.value)
            case CallBase():
                self._calls.read(it)
            case Alloca():
                self.mark(self.named(it), it, Mark.FOREIGN)
            case Gep() if base := self.of(it.base, it):
                self._index(it, base)
            case IntToPtr(source=Load() as load) if it.type == PTR and values.is_word(load.type):
                # As good as a load of a pointer. It is how LLVM copies a `std::tuple<T &&>`.
                self.join(it, load)
                text = f"{it.description} makes a pointer from an integer"
                graph.mark(self.named(it), Mark.REVIVED, text, it.place)
            case Gep() | IntToPtr():  # Without a base, the index is the address.
                self._reach_unknown_code(
                    it, text := f"{it.description} makes a pointer from an integer"
                )
                if self._whole_numbers(it.indices if isinstance(it, Gep) else it.operands):
                    graph.forge(text, it.place)
            case Ret():
                if it.value and (returned := self.of(it.value, it)):
                    graph.unify(self.result, returned)
            case PtrToInt() | PtrToAddr():
                self.join(it, it.source)
                self.mark(self.named(it), it, Mark.CAST)
            case Add() | Sub() if not graph.assumed.distances_are_addresses and (
                ends := ends_of_distance(it)
            ):
                self._measure(it, *ends)
            case ExtractValue(aggregate=whole):
                self._load(it, values.element(self.address(whole, it), whole.type, it.indices))
            case InsertValue(aggregate=whole):
                self.join(it, whole)
                self._store(it, values.element(self.named(it), whole.type, it.indices), it.element)
            case CmpXchg() | AtomicRMW():
                self._exchange(it)
            case ExtractElement():
                self.join(it, it.vector)
            case InsertElement():
                self.join(it, it.vector, it.element)
            case ShuffleVector():
                self.join(it, it.first, it.second)
            case Phi() | Select():
                for operand in it.operands:
                    self.assign(self.named(it), operand, it, it in self._links)
            case Shl() | RightShift() | Division():  # A table's size is no part of a hash.
                self.compute(it, [it.lhs])
                self.mark(self.of(it.rhs, it), it, Mark.READ)
            case Cast() | Unary():
                self.join(it, it.source)
            case Computation():
                self.compute(it, it.operands)
            case VaArg():
                self._reach_unknown_code(it, "variable arguments are not followed")
            case _:
                self._reach_unknown_code(it, f"{it.description} hands control to unknown code")

    def _index(self, gep: Gep, base: Cell) -> None:
        """The result points into the base's object, though its bits are those of the index too."""
        if gep in self._links and (offsets := few_offsets(gep, self.values.layout)):
            for (
                offset
            ) in offsets:  # Such as `left` or `right`, which leaves the other fields apart.
                link = self._graph.use(moved(base, offset))
                self.values.copy(self.named(gep), link, self.values.word)
            return
        self.define(gep, self.values.indexed(base, gep))
        for index in () if gep.inbounds else self._whole_numbers(gep.indices):
            self.mark(self.of(index, gep), gep, Mark.INDEX, Mark.READ)
            self.mark(base, gep, Mark.MADE)

    def _look_up(self, load: Load) -> None:
        """A table may turn a piece of an address into text, or back."""
        if isinstance(entry := load.address, Gep):
            for index in (each for each in entry.indices if each.is_local):
                self.mark(self.of(index, load), load, Mark.SHOWN)
                self.mark(self.named(load), load, Mark.PARSED)

    def _whole_numbers(self, values: Iterable[Value]) -> list[Value]:
        return [each for each in values if not is_reduced(each, 8 * self.values.word)]

    def _measure(self, it: Instruction, start: Value, end: Value) -> None:
        """Added to one end, a distance gives the other: one class. From null, it is an address."""
        self._graph.unify(ends := self.address(start, it), self.address(end, it))
        if not are_in_one_object(start, end, it.function):
            self.mark(self.named(it), it, Mark.DISTANCE, Mark.MADE)
            self._graph.carry(self.named(it), ends)

    def _load(self, it: Instruction, address: Cell) -> None:
        if not it.type or self.values.is_aggregate(it.type):
            self.values.access(address, self.named(it), it.type or PTR)
        else:
            self.define(it, self.values.stored(address, self.values.size(it.type)))

    def _store(self, it: Instruction, address: Cell, value: Value) -> None:
        if cell := self.of(value, it):
            self.values.access(address, cell, value.type)

    def _exchange(self, it: CmpXchg | AtomicRMW) -> None:
        size = self.values.size(it.accessed_type)
        stored = self.values.stored(self.accessed(it.address, it), size)
        if cell := self.of(it.value, it):
            self._graph.unify(stored, cell)
        if isinstance(it, AtomicRMW) and it.combiner is not Combiner.XCHG:
            self._graph.fold(stored, 1)
            self.mark(stored, it, Mark.READ, Mark.MADE)
        self._graph.unify(self.flattened(self.named(it), it.type), stored)

    def _reach_unknown_code(self, it: Instruction, text: str) -> None:
        for value in (*it.operands, *([it] if it.name else [])):
            if cell := self.of(value, it):
                self._graph.mark(cell, Mark.ESCAPED, text, it.place)
