"""What each instruction of one function says about pointers. Known callees are left to `solve`."""

from collections.abc import Container, Iterable

from irls.analysis.callgraph import CallGraph
from irls.analysis.effects import call_effects
from irls.analysis.points_to.graph import Cell, Mark, fresh
from irls.analysis.points_to.library import (
    Behaviour,
    behaviour_of,
    heap_function,
    transferred_bytes,
)
from irls.analysis.points_to.values import Values
from irls.analysis.refusal import refusal_of
from irls.ir.constants import Float, Integer
from irls.ir.effects import Access
from irls.ir.function import Function
from irls.ir.instructions import (
    Alloca,
    AtomicRMW,
    Binary,
    Br,
    CallBase,
    Cast,
    CmpXchg,
    Combiner,
    Compare,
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
from irls.ir.types import I1, PTR, VOID, Type
from irls.ir.values import Value

_WITHOUT_POINTERS = (Compare, Br, Switch, Unreachable, Fence)


class Locals:
    """The cells of a function's values."""

    def __init__(
        self, function: Function, calls: CallGraph, values: Values, links: Container[Value]
    ) -> None:
        self.function = function
        self._links = links
        self._calls = calls
        self._values = values
        self._graph = values.graph
        self._module = calls.module
        self._cells: dict[Value, Cell] = {}
        self.result = fresh()
        self.parameters = [self._named(each) for each in function.parameters]
        #: The objects that each call of a heap function allocates or frees.
        self.heap_calls: dict[CallBase, Cell] = {}
        for instruction in function.instructions:
            if not isinstance(instruction, _WITHOUT_POINTERS):
                self._read(instruction)

    def cell(self, value: Value, user: Instruction) -> Cell | None:
        """None if the value can point to nothing."""
        if value.is_local:
            return None if value.type == I1 else self._named(value)
        if isinstance(value, Integer | Float):
            return None
        return self._values.constant(value, user.place)

    def define(self, instruction: Instruction, cell: Cell | None) -> None:
        if cell and instruction.name:
            known = self._cells.setdefault(instruction, cell)
            if known is not cell:
                self._graph.unify(known, cell)

    def assign(self, variable: Cell, value: Value, user: Instruction, is_link: bool) -> None:
        if (cell := self.cell(value, user)) is None:
            return
        if is_link:
            self._values.copy(variable, cell, self._values.word)
        else:
            self._graph.unify(variable, cell)

    def escape(self, values: Iterable[Value], user: Instruction, text: str) -> None:
        for value in values:
            self._values.escape(self.cell(value, user), value.type, text, user.place)

    def _named(self, value: Value) -> Cell:
        if (cell := self._cells.get(value)) is None:
            cell = self._cells[value] = fresh()
        return cell

    def _address(self, value: Value, user: Instruction) -> Cell:
        return self.cell(value, user) or fresh()

    def _read(self, it: Instruction) -> None:
        values, graph = self._values, self._graph
        match it:
            case Load():
                self._load(it, self._address(it.address, it))
            case Store(address=Alloca() as slot) if slot in self._links:
                link = values.stored(self._address(slot, it), values.word)
                self.assign(link, it.value, it, is_link=True)
            case Store():
                self._store(it, self._address(it.address, it), it.value)
            case CallBase():
                self._call(it)
            case Alloca():
                graph.mark(self._named(it), Mark.FOREIGN, it.description, it.place)
            case Gep() if base := self.cell(it.base, it):
                self.define(it, values.indexed(base, it))
            case Gep() | IntToPtr():  # Without a base, the index is the address.
                self._reach_unknown_code(it, f"{it.description} makes a pointer from an integer")
                for operand in it.operands:
                    graph.mark(self._address(operand, it), Mark.FORGED, it.description, it.place)
            case Ret():
                if it.value and (returned := self.cell(it.value, it)):
                    graph.unify(self.result, returned)
            case PtrToInt() | PtrToAddr():
                self._join(it, it.source)
                graph.mark(self._named(it), Mark.CAST, it.description, it.place)
            case Sub(lhs=PtrToInt() | PtrToAddr(), rhs=PtrToInt() | PtrToAddr()) if (
                not graph.distances_are_addresses
            ):
                # A distance is no address. Added to one end it gives the other: one class.
                graph.unify(self._address(it.lhs, it), self._address(it.rhs, it))
                graph.mark(self._named(it), Mark.DISTANCE, it.description, it.place)
            case ExtractValue(aggregate=whole):
                self._load(it, values.element(self._address(whole, it), whole.type, it.indices))
            case InsertValue(aggregate=whole):
                self._join(it, whole)
                self._store(it, values.element(self._named(it), whole.type, it.indices), it.element)
            case CmpXchg() | AtomicRMW():
                self._exchange(it)
            case ExtractElement():
                self._join(it, it.vector)
            case InsertElement():
                self._join(it, it.vector, it.element)
            case ShuffleVector():
                self._join(it, it.first, it.second)
            case Phi() | Select():
                for operand in it.operands:
                    self.assign(self._named(it), operand, it, it in self._links)
            case Shl() | RightShift() | Division():  # No bit of the second ends up in the result.
                self._compute(it, [it.lhs])
            case Binary():
                self._compute(it, it.operands)
            case Cast() | Unary():
                self._join(it, it.source)
            case VaArg():
                self._reach_unknown_code(it, "variable arguments are not followed")
            case _:
                self._reach_unknown_code(it, f"{it.description} hands control to unknown code")

    def _load(self, it: Instruction, address: Cell) -> None:
        if not it.type or self._values.is_aggregate(it.type):
            self._values.access(address, self._named(it), it.type or PTR)
        else:
            self.define(it, self._values.stored(address, self._values.size(it.type)))

    def _store(self, it: Instruction, address: Cell, value: Value) -> None:
        if cell := self.cell(value, it):
            self._values.access(address, cell, value.type)

    def _join(self, it: Instruction, *operands: Value) -> None:
        for operand in operands:
            self.define(it, self.cell(operand, it))

    def _compute(self, it: Instruction, operands: Iterable[Value]) -> None:
        """The result may be any of the operands, at any offset."""
        result = self._flattened(self._named(it), it.type) if it.name else fresh()
        for operand in operands:
            if cell := self.cell(operand, it):
                self._graph.unify(result, self._flattened(cell, operand.type))
        self._graph.fold(result, 1)

    def _flattened(self, cell: Cell, type_: Type | None) -> Cell:
        return self._graph.contents(cell) if self._values.is_aggregate(type_) else cell

    def _exchange(self, it: CmpXchg | AtomicRMW) -> None:
        size = self._values.size(it.accessed_type)
        stored = self._values.stored(self._address(it.address, it), size)
        if cell := self.cell(it.value, it):
            self._graph.unify(stored, cell)
        if isinstance(it, AtomicRMW) and it.combiner is not Combiner.XCHG:
            self._graph.fold(stored, 1)
        self._graph.unify(self._flattened(self._named(it), it.type), stored)

    def _reach_unknown_code(self, it: Instruction, text: str) -> None:
        for cell in (*(self.cell(each, it) for each in it.operands), self._result_of(it)):
            if cell:
                self._graph.mark(cell, Mark.ESCAPED, text, it.place)

    def _result_of(self, it: Instruction) -> Cell | None:
        return self._named(it) if it.name else None

    # Calls

    def _call(self, call: CallBase) -> None:
        if call.intrinsic != "assume":
            for bundle in call.bundles:
                text = f"it is an operand of the {bundle.tag} bundle of {call.description}"
                self.escape(bundle.inputs, call, text)
        if call in self._calls.callee or call in self._calls.comparator:
            return
        if name := heap_function(call, self._module):
            self._heap_call(call, name)
        elif behaviour := behaviour_of(call, self._module):
            self._library_call(call, behaviour)
        else:
            self._unknown_call(call)

    def _heap_call(self, call: CallBase, name: str) -> None:
        takes_object = name in ("@free", "@realloc")
        cell = self._address(call.arguments[0], call) if takes_object else fresh()
        self.heap_calls[call] = cell
        if takes_object:
            self._graph.mark(cell, Mark.FREED, call.description, call.place)
        if name != "@free":
            self._graph.mark(cell, Mark.ALLOCATED, call.description, call.place)
            self.define(call, cell)

    def _library_call(self, call: CallBase, behaviour: Behaviour) -> None:
        graph, values, arguments = self._graph, self._values, call.arguments
        what, place = call.description, call.place
        match behaviour:
            case Behaviour.RETURNS_FIRST:
                self._join(call, arguments[0])
            case Behaviour.SEARCHES:
                self._compute(call, arguments[:1])
            case Behaviour.COMPUTES:
                self._compute(call, arguments)
            case Behaviour.COPIES:
                self._join(call, arguments[0])
                if not values.is_plain_data(arguments[1]):
                    target, source = (self._address(each, call) for each in arguments[:2])
                    values.copy(target, source, arguments[2].signed)
            case Behaviour.PARSES if self.cell(arguments[1], call):
                graph.fold(text := self._address(arguments[0], call), 1)
                values.access(self._address(arguments[1], call), text, PTR)
            case Behaviour.TRANSFERS:
                for argument in arguments:
                    self._expose_contents(
                        argument, call, f"{what} moves raw bytes in or out", transferred_bytes(call)
                    )
            case Behaviour.INSPECTS | Behaviour.ALLOCATES if call.type == PTR:
                graph.mark(self._named(call), Mark.FOREIGN, f"memory from {what}", place)
            case Behaviour.RELEASES:
                for argument in (each for each in arguments if each.type == PTR):
                    graph.mark(self._address(argument, call), Mark.PINNED, what, place)

    def _expose_contents(
        self, argument: Value, call: CallBase, text: str, size: int | None = None
    ) -> None:
        if argument.type == PTR and (cell := self.cell(argument, call)):
            self._graph.mark(self._values.stored(cell, size), Mark.ESCAPED, text, call.place)

    def _unknown_call(self, call: CallBase) -> None:
        what = "the call" if call.assembly else call.description
        why = refusal_of(self._calls.require_followed, call)
        self._values.escape(
            self._result_of(call), call.type, f"{what} may return it, and {why}", call.place
        )
        if self._only_looks(call):
            return
        for index, argument in enumerate(call.arguments):
            if self._only_borrows(call, index, argument):
                self._expose_contents(argument, call, f"{what} may read it from memory, and {why}")
            else:
                self.escape([argument], call, f"it is passed to {what}, and {why}")

    def _only_looks(self, call: CallBase) -> bool:
        """Code that neither writes, throws nor returns an address has nowhere to keep one."""
        return (
            (call.type == VOID or self._values.is_narrow(call.type))
            and not call.assembly
            and Access.WRITE not in call_effects(call, self._module).overall
            and "nounwind" in self._module.call_attributes(call)
        )

    def _only_borrows(self, call: CallBase, index: int, argument: Value) -> bool:
        """Whether attributes promise that the callee neither keeps nor frees the pointer."""
        return (
            argument.type == PTR
            and self._module.argument_attributes(call, index).captures_nothing
            and "nofree" in self._module.call_attributes(call)
        )
