"""What each instruction of one function says about pointers. Known callees are left to `solve`."""

from collections.abc import Container, Iterable

from irls.analysis.callgraph import CallGraph
from irls.analysis.effects import Access, call_effects
from irls.analysis.points_to.graph import Cell, Mark, fresh
from irls.analysis.points_to.library import (
    Behaviour,
    behaviour_of,
    heap_function,
    transferred_bytes,
)
from irls.analysis.points_to.links import Variable
from irls.analysis.points_to.values import Values
from irls.ir.function import Function, Instruction
from irls.ir.opcodes import Family
from irls.ir.operation import Operand
from irls.ir.types import I1, PTR, VOID, Type

_ARITHMETIC = (Family.INTEGER_BINARY, Family.FLOAT_BINARY)
# No bit of the second operand ends up in the result.
_SCALING = frozenset({"shl", "lshr", "ashr", "udiv", "sdiv", "urem", "srem"})
_WITHOUT_POINTERS = frozenset({"icmp", "fcmp", "br", "switch", "unreachable", "fence"})
_CONSTANTS_WITHOUT_POINTERS = frozenset({"integer", "float", "constant"})


class Locals:
    """The cells of a function's values."""

    def __init__(
        self, function: Function, calls: CallGraph, values: Values, links: Container[Variable]
    ) -> None:
        self.function = function
        self._links = links
        self._calls = calls
        self._values = values
        self._graph = values.graph
        self._module = calls.module
        self._cells: dict[str | None, Cell] = {}
        self.result = fresh()
        self.parameters = [self._named(each.name) for each in function.parameters]
        #: The objects that each call of a heap function allocates or frees.
        self.heap_calls: dict[Instruction, Cell] = {}
        for instruction in function.instructions:
            if instruction.opcode not in _WITHOUT_POINTERS:
                self._read(instruction)

    def cell(self, operand: Operand, user: Instruction) -> Cell | None:
        """None if the value can point to nothing."""
        kind = operand.node.rule
        if kind == "local":
            return None if operand.type == I1 else self._named(operand.name)
        if kind in _CONSTANTS_WITHOUT_POINTERS:
            return None
        return self._values.constant(operand, user.place)

    def define(self, instruction: Instruction, cell: Cell | None) -> None:
        if cell and instruction.name:
            known = self._cells.setdefault(instruction.name, cell)
            if known is not cell:
                self._graph.unify(known, cell)

    def assign(self, variable: Cell, operand: Operand, user: Instruction, is_link: bool) -> None:
        if (cell := self.cell(operand, user)) is None:
            return
        if is_link:
            self._values.copy(variable, cell, self._values.word)
        else:
            self._graph.unify(variable, cell)

    def escape(self, operands: Iterable[Operand], user: Instruction, text: str) -> None:
        for operand in operands:
            self._values.escape(self.cell(operand, user), operand.type, text, user.place)

    def _named(self, name: str | None) -> Cell:
        if (cell := self._cells.get(name)) is None:
            cell = self._cells[name] = fresh()
        return cell

    def _address(self, operand: Operand, user: Instruction) -> Cell:
        return self.cell(operand, user) or fresh()

    def _read(self, it: Instruction) -> None:
        op, operands, values, graph = it.op, it.operands, self._values, self._graph
        match it.opcode:
            case "load":
                self._load(it, self._address(operands[0], it))
            case "store" if self._is_link_slot(operands[1]):
                link = values.stored(self._address(operands[1], it), values.word)
                self.assign(link, operands[0], it, is_link=True)
            case "store":
                self._store(it, self._address(operands[1], it), operands[0])
            case "getelementptr" if base := self.cell(operands[0], it):
                self.define(it, values.indexed(base, op))
            case "getelementptr" | "inttoptr":  # Without a base, the index is the address.
                self._reach_unknown_code(it, f"{it.description} makes a pointer from an integer")
                for operand in operands:
                    graph.mark(self._address(operand, it), Mark.FORGED, it.description, it.place)
            case "alloca":
                graph.mark(self._named(it.name), Mark.FOREIGN, it.description, it.place)
            case "call" | "invoke" | "callbr":
                self._call(it)
            case "ret":
                if operands and (returned := self.cell(operands[0], it)):
                    graph.unify(self.result, returned)
            case "ptrtoint" | "ptrtoaddr":
                self._join(it, operands)
                graph.mark(self._named(it.name), Mark.CAST, it.description, it.place)
            case "sub" if pointers := self._subtracted_pointers(it):
                # A distance is no address. Added to one end it gives the other: one class.
                graph.unify(*pointers)
                graph.mark(self._named(it.name), Mark.DISTANCE, it.description, it.place)
            case "extractvalue":
                self._load(it, values.element(self._address(operands[0], it), *_path(it)))
            case "insertvalue":
                self._join(it, operands[:1])
                self._store(it, values.element(self._named(it.name), *_path(it)), operands[1])
            case "cmpxchg" | "atomicrmw":
                self._exchange(it)
            case "extractelement":
                self._join(it, operands[:1])
            case "insertelement" | "shufflevector":
                self._join(it, operands[:2])
            case "phi" | "select":
                is_link = (self.function, it.name) in self._links
                for operand in operands:
                    self.assign(self._named(it.name), operand, it, is_link)
            case _ if op.family in _ARITHMETIC:
                self._compute(it, operands[:1] if it.opcode in _SCALING else operands)
            case _ if op.family in (Family.CAST, Family.UNARY):
                self._join(it, operands)
            case "va_arg":
                self._reach_unknown_code(it, "variable arguments are not followed")
            case _:
                self._reach_unknown_code(it, f"{it.description} hands control to unknown code")

    def _is_link_slot(self, address: Operand) -> bool:
        if (self.function, address.name) not in self._links:
            return False
        slot = self.function.instruction(address)
        return slot is not None and slot.opcode == "alloca"

    def _load(self, it: Instruction, address: Cell) -> None:
        if it.type is None or self._values.is_aggregate(it.type):
            self._values.access(address, self._named(it.name), it.type or PTR)
        else:
            self.define(it, self._values.stored(address, self._values.size(it.type)))

    def _store(self, it: Instruction, address: Cell, value: Operand) -> None:
        if cell := self.cell(value, it):
            self._values.access(address, cell, value.type)

    def _join(self, it: Instruction, operands: Iterable[Operand]) -> None:
        for operand in operands:
            self.define(it, self.cell(operand, it))

    def _compute(self, it: Instruction, operands: Iterable[Operand]) -> None:
        """The result may be any of the operands, at any offset."""
        result = self._flattened(self._named(it.name), it.type) if it.name else fresh()
        for operand in operands:
            if cell := self.cell(operand, it):
                self._graph.unify(result, self._flattened(cell, operand.type))
        self._graph.fold(result, 1)

    def _flattened(self, cell: Cell, type_: Type | None) -> Cell:
        return self._graph.contents(cell) if self._values.is_aggregate(type_) else cell

    def _subtracted_pointers(self, it: Instruction) -> tuple[Cell, Cell] | None:
        if self._graph.distances_are_addresses:
            return None
        casts = [self.function.instruction(operand) for operand in it.operands]
        if all(cast and cast.opcode in ("ptrtoint", "ptrtoaddr") for cast in casts):
            return self._address(it.operands[0], it), self._address(it.operands[1], it)
        return None

    def _exchange(self, it: Instruction) -> None:
        address, *_, new = it.operands
        stored = self._values.stored(self._address(address, it), self._values.size(new.type))
        if cell := self.cell(new, it):
            self._graph.unify(stored, cell)
        if it.opcode == "atomicrmw" and "xchg" not in it.op.flags:
            self._graph.fold(stored, 1)
        self._graph.unify(self._flattened(self._named(it.name), it.type), stored)

    def _reach_unknown_code(self, it: Instruction, text: str) -> None:
        for cell in (*(self.cell(each, it) for each in it.operands), self._result_of(it)):
            if cell:
                self._graph.mark(cell, Mark.ESCAPED, text, it.place)

    def _result_of(self, it: Instruction) -> Cell | None:
        return self._named(it.name) if it.name else None

    # Calls

    def _call(self, call: Instruction) -> None:
        if call.op.callee_name != "@llvm.assume":
            for bundle in call.op.bundles:
                text = f"it is an operand of the {bundle.tag} bundle of {call.description}"
                self.escape(bundle.operands, call, text)
        if call in self._calls.callee or call in self._calls.comparator:
            return
        if name := heap_function(call, self._module):
            self._heap_call(call, name)
        elif behaviour := behaviour_of(call, self._module):
            self._library_call(call, behaviour)
        else:
            self._unknown_call(call)

    def _heap_call(self, call: Instruction, name: str) -> None:
        takes_object = name in ("@free", "@realloc")
        cell = self._address(call.op.arguments[0], call) if takes_object else fresh()
        self.heap_calls[call] = cell
        if takes_object:
            self._graph.mark(cell, Mark.FREED, call.description, call.place)
        if name != "@free":
            self._graph.mark(cell, Mark.ALLOCATED, call.description, call.place)
            self.define(call, cell)

    def _library_call(self, call: Instruction, behaviour: Behaviour) -> None:
        graph, values, arguments = self._graph, self._values, call.op.arguments
        what, place = call.description, call.place
        match behaviour:
            case Behaviour.RETURNS_FIRST:
                self._join(call, arguments[:1])
            case Behaviour.SEARCHES:
                self._compute(call, arguments[:1])
            case Behaviour.COMPUTES:
                self._compute(call, arguments)
            case Behaviour.COPIES:
                self._join(call, arguments[:1])
                if not values.is_plain_data(arguments[1]):
                    target, source = (self._address(each, call) for each in arguments[:2])
                    values.copy(target, source, arguments[2].integer)
            case Behaviour.PARSES if self.cell(arguments[1], call):
                graph.fold(text := self._address(arguments[0], call), 1)
                values.access(self._address(arguments[1], call), text, PTR)
            case Behaviour.TRANSFERS:
                for argument in arguments:
                    self._expose_contents(
                        argument, call, f"{what} moves raw bytes in or out", transferred_bytes(call)
                    )
            case Behaviour.INSPECTS | Behaviour.ALLOCATES if call.type == PTR:
                graph.mark(self._named(call.name), Mark.FOREIGN, f"memory from {what}", place)
            case Behaviour.RELEASES:
                for argument in (each for each in arguments if each.type == PTR):
                    graph.mark(self._address(argument, call), Mark.PINNED, what, place)

    def _expose_contents(
        self, argument: Operand, call: Instruction, text: str, size: int | None = None
    ) -> None:
        if argument.type == PTR and (cell := self.cell(argument, call)):
            self._graph.mark(self._values.stored(cell, size), Mark.ESCAPED, text, call.place)

    def _unknown_call(self, call: Instruction) -> None:
        what, why = call.description, self._calls.why_not_followed(call)
        what = "the call" if call.op.callee.kind == "asm" else what
        self._values.escape(
            self._result_of(call), call.type, f"{what} may return it, and {why}", call.place
        )
        if self._only_looks(call):
            return
        for index, argument in enumerate(call.op.arguments):
            if self._only_borrows(call, index, argument):
                self._expose_contents(argument, call, f"{what} may read it from memory, and {why}")
            else:
                self.escape([argument], call, f"it is passed to {what}, and {why}")

    def _only_looks(self, call: Instruction) -> bool:
        """Code that neither writes, throws nor returns an address has nowhere to keep one."""
        return (
            (call.type == VOID or self._values.is_narrow(call.type))
            and call.op.callee.kind != "asm"
            and Access.WRITE not in call_effects(call, self._module).overall
            and "nounwind" in self._module.call_attributes(call)
        )

    def _only_borrows(self, call: Instruction, index: int, argument: Operand) -> bool:
        """Whether attributes promise that the callee neither keeps nor frees the pointer."""
        if argument.type != PTR:
            return False
        promises = dict(argument.attributes)
        callee = self._module.function(call.op.callee_name)
        if callee and index < len(callee.parameters):
            promises |= callee.parameters[index].attributes
        captures = promises.get("captures")
        is_uncaptured = "nocapture" in promises or (captures and captures.arguments == ("none",))
        return bool(is_uncaptured) and "nofree" in self._module.call_attributes(call)


def _path(it: Instruction) -> tuple[Type, list[int]]:
    return it.operands[0].type, it.op.indices
