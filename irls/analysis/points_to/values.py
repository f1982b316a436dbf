"""The cells of constants and globals, and how a value of some type lies in memory."""

from irls.analysis.callgraph import CallGraph
from irls.analysis.points_to.graph import Cell, Graph, Mark, fresh, moved, share
from irls.ir import gep
from irls.ir.function import Function
from irls.ir.layout import DataLayout, UnsizedError
from irls.ir.operation import Operand, Operation
from irls.ir.symbol import Variable
from irls.ir.types import I1, PTR, VOID, ArrayType, FloatType, IntegerType, StructType, Type
from irls.syntax.outline import Place

# A file without a layout gets its compiler's, and today's compilers align integers naturally.
_USUAL_LAYOUT = "i64:64-i128:128-f80:128"
_LONGEST_EXACT_COPY = 512
_PAGE = 4096  # No object lies this close to null, on either side.


class Values:
    """A struct or array value is modelled as a pointer to a nameless object that holds it."""

    def __init__(self, calls: CallGraph, graph: Graph) -> None:
        self.graph = graph
        self.module = calls.module
        self.types = self.module.types
        self.layout = DataLayout(self.module.data_layout or _USUAL_LAYOUT, self.types)
        self.word = max(self.layout.store_size(PTR), 1)
        self._calls = calls
        self._sizes: dict[Type, int | None] = {}
        self._globals: dict[str, Cell] = {}
        variables = [each for each in self.module.variables if not self._is_plain_data(each)]
        for variable in variables:
            cell = self._globals.setdefault(variable.name, fresh())
            share(cell[0])
        for variable in variables:
            self._initialize(variable)

    # Types

    def size(self, type_: Type) -> int | None:
        if type_ not in self._sizes:
            try:
                self._sizes[type_] = self.layout.store_size(type_)
            except UnsizedError:
                self._sizes[type_] = None
        return self._sizes[type_]

    def is_aggregate(self, type_: Type | None) -> bool:
        return type_ is not None and isinstance(self.types.resolve(type_), StructType | ArrayType)

    def is_narrow(self, type_: Type | None) -> bool:
        """Whether it is a number that is no address, unless one was cast to an integer."""
        if isinstance(type_, IntegerType):
            return type_.bits < 8 * self.word
        return isinstance(type_, FloatType) and (self.size(type_) or self.word) < self.word

    def element(self, aggregate: Cell, type_: Type, indices: list[int]) -> Cell:
        """The address of a part of an aggregate."""
        for index in indices:
            resolved = self.types.resolve(type_)
            part = self.types.element(resolved, index)
            if part is None or self.size(resolved) is None:
                self.graph.fold(aggregate, 1)
                break
            if isinstance(resolved, StructType):
                aggregate = moved(aggregate, self.layout.field_offsets(resolved)[index])
            else:
                aggregate = moved(aggregate, index * self.layout.size(part))
            type_ = part
        return aggregate

    # Memory

    def access(self, address: Cell, value: Cell, type_: Type) -> None:
        """A load or a store: unification knows no direction."""
        size = self.size(type_)
        if self.is_aggregate(type_):
            self.copy(address, value, size)
        else:
            self.graph.unify(self.stored(address, size), value)

    def stored(self, address: Cell, size: int | None) -> Cell:
        return self.graph.field(address, size) if size else self.graph.contents(address)

    def copy(self, one: Cell, other: Cell, size: int | None) -> None:
        """The two hold the same pointers afterwards, but stay different objects."""
        graph = self.graph
        if size is None or not 0 <= size <= _LONGEST_EXACT_COPY:
            size = size if size and size > 0 else None
            graph.unify(self.stored(one, size), self.stored(other, size))
            return
        for at in range(0, size, self.word):
            width = min(self.word, size - at)
            graph.unify(graph.field(moved(one, at), width), graph.field(moved(other, at), width))

    def indexed(self, base: Cell, op: Operation) -> Cell:
        """The result of a `getelementptr`."""
        offset = gep.offset(op, self.types, self.layout)
        for stride in [stride for _, stride in offset.scaled] if offset else [1]:
            self.graph.fold(base, stride)
        return moved(base, offset.constant if offset else 0)

    def escape(self, cell: Cell | None, type_: Type | None, text: str, place: Place) -> None:
        """Unknown code sees the value, or has made it."""
        if cell and type_ not in (VOID, I1):
            self.graph.mark(
                cell, Mark.LEAKED if self.is_narrow(type_) else Mark.ESCAPED, text, place
            )

    # Constants

    def constant(self, operand: Operand, place: Place) -> Cell | None:
        """None if it points to nothing."""
        match operand.kind:
            case "global":
                return self._global(operand.name or "", place)
            case "aggregate" if self.is_aggregate(operand.type):
                self._lay_out(cell := fresh(), operand, place)
                return cell
            case "aggregate" | "splat":
                return self._mixed(operand.elements, place)
            case "expression":
                return self._expression(Operation(operand.statement, operand.node), place)
            case "wrapper":
                cell = fresh()
                for name in operand.globals:
                    self.graph.unify(cell, self._global(name, place))
                self.graph.fold(cell, 1)
                return cell
        return None

    def is_plain_data(self, operand: Operand) -> bool:
        """Whether it names a constant that holds no pointer, such as a string."""
        return operand.kind == "global" and operand.name not in self._globals

    def _expression(self, op: Operation, place: Place) -> Cell | None:
        if op.opcode == "inttoptr" and abs(op.operands[0].integer or _PAGE) < _PAGE:
            return None  # A sentinel, such as a hash table's tombstone.
        if op.opcode == "getelementptr" and (base := self.constant(op.operands[0], place)):
            return self.indexed(base, op)
        cell = self._mixed(op.operands, place)
        self.graph.fold(cell, 1)
        if op.opcode in ("inttoptr", "getelementptr"):
            self.graph.mark(cell, Mark.ESCAPED, "a pointer is made from a constant integer", place)
        return cell

    def _mixed(self, operands: list[Operand], place: Place) -> Cell:
        mixed = fresh()
        for operand in operands:
            if cell := self.constant(operand, place):
                self.graph.unify(mixed, cell)
        return mixed

    def _lay_out(self, address: Cell, value: Operand, place: Place) -> None:
        if value.kind == "aggregate" and self.is_aggregate(value.type):
            for index, element in enumerate(value.elements):
                if element.kind not in ("integer", "float", "constant", "string"):
                    self._lay_out(self.element(address, value.type, [index]), element, place)
        elif cell := self.constant(value, place):
            self.access(address, cell, value.type)

    # Globals

    def _global(self, name: str, place: Place) -> Cell:
        if name in self._globals:
            return self._globals[name]
        # Nothing can be stored in code or in a string, so each use may have a node of its own.
        symbol = self.module.symbol(name)
        noun = "function" if isinstance(symbol, Function) else "constant"
        self.graph.mark(cell := fresh(), Mark.FOREIGN, f"the {noun} {name}", place)
        return cell

    def _is_plain_data(self, variable: Variable) -> bool:
        text = variable.entity.text[variable.entity.name_span.end :]
        return (
            variable.keyword == "constant"
            and not variable.is_replaceable
            and "externally_initialized" not in variable.attributes
            and not self._calls.why_unknown(variable)
            and (initializer := variable.initializer) is not None
            and (initializer.kind == "string" or ("@" not in text and "inttoptr" not in text))
        )

    def _initialize(self, variable: Variable) -> None:
        graph, name, place = self.graph, variable.name, variable.name_place
        cell = self._globals[name]
        graph.mark(cell, Mark.FOREIGN, f"the global {name}", place)
        initializer = None if self._calls.why_unknown(variable) else variable.initializer
        if initializer is None and not self._calls.why_unknown(variable):
            graph.mark(cell, Mark.ESCAPED, f"{name} is defined outside the module", place)
        elif exposure := self._calls.exposure(variable):
            graph.mark(cell, Mark.ESCAPED, *exposure)
        elif variable.is_replaceable or "externally_initialized" in variable.attributes:
            graph.mark(cell, Mark.ESCAPED, f"{name} may be initialized outside the module", place)
        if initializer is None:
            return
        if not variable.is_alias:
            self._lay_out(cell, initializer, place)
        elif target := self.constant(initializer, place):
            graph.unify(cell, target)
