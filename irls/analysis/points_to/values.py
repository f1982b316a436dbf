"""The cells of constants and globals, and how a value of some type lies in memory."""

from collections.abc import Iterable

from irls.analysis.callgraph import CallGraph
from irls.analysis.points_to.graph import Cell, Graph, Mark, fresh, moved, share
from irls.ir.constants import Aggregate, Constant, Expression, Global, Splat, Wrapper
from irls.ir.function import Function
from irls.ir.instructions import Gep, Instruction, IntToPtr
from irls.ir.layout import LIKELY_LAYOUTS, DataLayout, UnsizedError
from irls.ir.symbol import Variable
from irls.ir.types import I1, PTR, VOID, ArrayType, FloatType, IntegerType, StructType, Type
from irls.ir.values import Value
from irls.syntax.outline import Place

_LONGEST_EXACT_COPY = 512
_PAGE = 4096  # No object lies this close to null, on either side.
_LIBC_POINTERS = (
    *("environ", "_environ", "__environ", "optarg", "stdin", "stdout", "stderr", "tzname"),
    *("program_invocation_name", "program_invocation_short_name", "__progname"),
)


class Values:
    """A struct or array value is modelled as a pointer to a nameless object that holds it."""

    def __init__(self, calls: CallGraph, graph: Graph) -> None:
        self.graph = graph
        self.module = calls.module
        self.types = self.module.types
        self.layout = self.module.layout
        if not self.layout.is_known:
            self.layout = DataLayout(LIKELY_LAYOUTS[0], self.types)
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

    def is_word(self, type_: Type | None) -> bool:
        return isinstance(type_, IntegerType) and type_.bits == 8 * self.word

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

    def indexed(self, base: Cell, gep: Gep) -> Cell:
        """The result of a `getelementptr`."""
        offset = gep.distance(self.layout)
        for stride in [term.stride for term in offset.terms] if offset else [1]:
            self.graph.fold(base, stride)
        return moved(base, offset.constant if offset else 0)

    def escape(self, cell: Cell | None, type_: Type | None, text: str, place: Place) -> None:
        """Unknown code sees the value, or has made it."""
        if cell and type_ not in (VOID, I1):
            self.graph.mark(
                cell, Mark.LEAKED if self.is_narrow(type_) else Mark.ESCAPED, text, place
            )

    # Constants

    def constant(self, value: Value, place: Place) -> Cell | None:
        """None if it points to nothing."""
        match value:
            case Global():
                return self._global(value.name, place)
            case Aggregate() if self.is_aggregate(value.type):
                self._lay_out(cell := fresh(), value, place)
                return cell
            case Aggregate() | Splat():
                return self._mixed(value.parts, place)
            case Expression():
                return self._expression(value.operation, place)
            case Wrapper():
                cell = fresh()
                for name in value.globals:
                    self.graph.unify(cell, self._global(name, place))
                self.graph.fold(cell, 1)
                return cell
        return None

    def is_plain_data(self, value: Value) -> bool:
        """Whether it names a constant that holds no pointer, such as a string."""
        return isinstance(value, Global) and value.name not in self._globals

    def _expression(self, operation: Instruction, place: Place) -> Cell | None:
        if isinstance(operation, IntToPtr) and abs(operation.source.signed or _PAGE) < _PAGE:
            return None  # A sentinel, such as a hash table's tombstone.
        if isinstance(operation, Gep) and (base := self.constant(operation.base, place)):
            return self.indexed(base, operation)
        cell = self._mixed(operation.operands, place)
        self.graph.fold(cell, 1)
        if isinstance(operation, IntToPtr | Gep):
            self.graph.mark(cell, Mark.ESCAPED, "a pointer is made from a constant integer", place)
        return cell

    def _mixed(self, values: Iterable[Value], place: Place) -> Cell:
        mixed = fresh()
        for value in values:
            if cell := self.constant(value, place):
                self.graph.unify(mixed, cell)
        return mixed

    def _lay_out(self, address: Cell, value: Constant, place: Place) -> None:
        if isinstance(value, Aggregate) and self.is_aggregate(value.type):
            for index, part in enumerate(value.parts if _may_point(value) else ()):
                if _may_point(part):
                    self._lay_out(self.element(address, value.type, [index]), part, place)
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
        if isinstance(symbol, Function) and symbol.data.keys() & {"prefix", "prologue"}:
            self.graph.mark(cell, Mark.ESCAPED, f"{name} has data beside its code", place)
        return cell

    def _is_plain_data(self, variable: Variable) -> bool:
        return (
            variable.is_constant
            and not variable.is_replaceable
            and "externally_initialized" not in variable.attributes
            and self._calls.is_known(variable)
            and variable.initializer is not None
            and not _may_point(variable.initializer)
        )

    def _initialize(self, variable: Variable) -> None:
        graph, name, place = self.graph, variable.name, variable.name_place
        cell = self._globals[name]
        graph.mark(cell, Mark.FOREIGN, f"the global {name}", place)
        initializer = variable.initializer if self._calls.is_known(variable) else None
        if initializer is None and self._calls.is_known(variable):
            graph.mark(cell, Mark.ESCAPED, f"{name} is defined outside the module", place)
        elif exposure := self._calls.exposure(variable):
            graph.mark(cell, Mark.ESCAPED, *exposure)
        elif _may_be_set_outside(variable):
            graph.mark(cell, Mark.ESCAPED, f"{name} may be initialized outside the module", place)
        if initializer is None:
            return
        if not variable.is_alias:
            self._lay_out(cell, initializer, place)
        elif target := self.constant(initializer, place):
            graph.unify(cell, target)


def _may_be_set_outside(variable: Variable) -> bool:
    """For one that no other module of the program names. Only libc may then define a `common`."""
    is_ours = variable.linkage == "common" and variable.name[1:] not in _LIBC_POINTERS
    is_replaceable = variable.is_replaceable and not is_ours
    return is_replaceable or "externally_initialized" in variable.attributes


def _may_point(constant: Constant) -> bool:
    return bool(constant.globals) or constant.has_expression
