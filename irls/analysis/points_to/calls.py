"""What a call says about pointers, if its callee is not one that `solve` follows."""

from irls.analysis.callgraph import CallGraph
from irls.analysis.effects import call_effects
from irls.analysis.libc.entry import Behaviour
from irls.analysis.points_to.cells import Cells
from irls.analysis.points_to.graph import Cell, Mark, fresh, moved
from irls.analysis.points_to.heap import HeapFunction, heap_function
from irls.analysis.points_to.library import (
    behaviour_of,
    copied_string,
    filled_with_addresses,
    may_scan_pointer,
    parses_number,
    printed_values,
    prints_to_file,
    transferred_bytes,
)
from irls.analysis.refusal import refusal_of
from irls.ir.effects import Access
from irls.ir.instructions import (
    CallBase,
)
from irls.ir.types import PTR, VOID
from irls.ir.values import Value

_OF_TEXT = (
    *(Behaviour.INSPECTS, Behaviour.FORMATS, Behaviour.STREAMS, Behaviour.PARSES),
    *(Behaviour.RETURNS_FIRST, Behaviour.SEARCHES, Behaviour.ALLOCATES),
)


class CallReader:
    def __init__(self, cells: Cells, calls: CallGraph) -> None:
        self._cells = cells
        self._calls = calls
        self._values = cells.values
        self._graph = cells.values.graph
        self._module = calls.module
        #: The objects that each call of a heap function allocates or frees.
        self.heap_calls: dict[CallBase, Cell] = {}

    def read(self, call: CallBase) -> None:
        if call.intrinsic != "assume":
            for bundle in call.bundles:
                text = f"it is an operand of the {bundle.tag} bundle of {call.description}"
                self._cells.escape(bundle.inputs, call, text)
        calls = self._calls
        if call in calls.callee or call in calls.comparator or call in calls.destructor:
            return
        if function := heap_function(call, self._module):
            self._heap_call(call, function)
        elif behaviour := behaviour_of(call, self._module):
            self._library_call(call, behaviour)
        else:
            self._unknown_call(call)

    def _heap_call(self, call: CallBase, function: HeapFunction) -> None:
        cell = self._cells.accessed(call.arguments[0], call) if function.frees else fresh()
        self.heap_calls[call] = cell
        if function.frees:
            self._cells.mark(cell, call, Mark.FREED)
            if function.family != "delete":
                self._cells.mark(cell, call, Mark.FREED_BY_LIBC)
        if function.allocates:
            self._cells.mark(cell, call, Mark.ALLOCATED)
            self._cells.define(call, cell)
        if function.family in ("strdup", "strndup"):
            self._read_and_make(call)
            self._copy_string(cell, call.arguments[0], call)

    def _copy_string(self, into: Cell | None, source: Value, call: CallBase) -> None:
        ends = into, self._cells.of(source, call)
        self._graph.unify(*(self._graph.field(each or fresh(), 1) for each in ends))

    def _link(self, call: CallBase, words: range) -> None:
        """Its pointers are all nodes of one container, or the head that stands in for a node."""
        cells, word, node = self._cells, self._values.word, fresh()
        for argument in (each for each in call.arguments if each.type == PTR):
            self._graph.unify(node, cells.accessed(argument, call))
        for index in words:
            self._graph.unify(node, self._graph.field(moved(node, index * word), word))
        cells.define(call, node)

    def _library_call(self, call: CallBase, behaviour: Behaviour) -> None:
        cells, values, arguments = self._cells, self._values, call.arguments
        graph, what, place = self._graph, call.description, call.place
        if behaviour in _OF_TEXT and not call.intrinsic:
            self._read_and_make(call)
        if source := copied_string(call, self._module):
            self._copy_string(cells.of(arguments[0], call), source, call)
        match behaviour:
            case Behaviour.RETURNS_FIRST | Behaviour.STREAMS:
                cells.join(call, arguments[0])
            case Behaviour.FILLS:
                cells.join(call, arguments[0])
                if byte := cells.of(arguments[1], call):
                    graph.unify(graph.field(cells.accessed(arguments[0], call), 1), byte)
            case Behaviour.SEARCHES:
                cells.mix(call, arguments[:1])
            case Behaviour.COMPUTES:
                cells.compute(call, arguments)
                cells.cut_if_narrow(call)
            case Behaviour.SPLITS:
                cells.compute(call, arguments[:1])
                if number := cells.of(arguments[0], call):
                    graph.unify(graph.field(cells.accessed(arguments[1], call), 1), number)
            case Behaviour.COPIES:
                cells.join(call, arguments[0])
                if not values.is_plain_data(arguments[1]):
                    into, out_of = (cells.accessed(each, call) for each in arguments[:2])
                    values.copy(into, out_of, arguments[2].signed)
            case Behaviour.PARSES if cells.of(arguments[1], call):
                graph.fold(text := cells.address(arguments[0], call), 1)
                values.access(cells.address(arguments[1], call), text, PTR)
            case Behaviour.FORMATS:
                text = graph.field(cells.address(arguments[0], call), 1)
                for cell in self._printed_addresses(call):
                    graph.carry(text, cell)
            case Behaviour.TRANSFERS:
                size = transferred_bytes(call)
                for argument in arguments:
                    self._expose_contents(argument, call, f"{what} moves raw bytes in or out", size)
                for buffer in filled_with_addresses(call, self._module):
                    cells.mark(values.stored(cells.address(buffer, call), size), call, Mark.PARSED)
            case Behaviour.INSPECTS | Behaviour.ALLOCATES if call.type == PTR:
                graph.mark(cells.named(call), Mark.ALIEN, f"memory from {what}", place)
            case Behaviour.RELEASES:
                for argument in (each for each in arguments if each.type == PTR):
                    cells.mark(cells.accessed(argument, call), call, Mark.PINNED)
            case Behaviour.LINKS_TREE:
                self._link(call, range(1, 4))
            case Behaviour.LINKS_LIST:
                self._link(call, range(2))

    def _read_and_make(self, call: CallBase) -> None:
        """Text and numbers are not followed, so what goes in is read and what comes out is made."""
        cells = self._cells
        for argument in call.arguments:
            if argument.type != PTR:
                cells.mark(cells.of(argument, call), call, Mark.READ)
            elif not self._values.is_plain_data(argument) and (cell := cells.of(argument, call)):
                first = self._graph.field(self._graph.use(cell), 1)
                cells.mark(first, call, Mark.READ, Mark.MADE)
        for cell in self._printed_addresses(call):
            cells.mark(cell, call, Mark.READ, Mark.PRINTED)
            if prints_to_file(call, self._module):
                text = f"{call.description} writes it to a file, which unknown code may read"
                self._graph.mark(cell, Mark.ESCAPED, text, call.place)
        for value in printed_values(call, self._module):
            cells.mark(cells.of(value, call), call, Mark.SHOWN)
        for target in filled_with_addresses(call, self._module):
            cells.mark(self._graph.field(cells.address(target, call), 1), call, Mark.PARSED)
        if call.name and call.type != PTR:
            cells.mark(cells.named(call), call, Mark.MADE)
            if parses_number(call, self._module) and not self._values.is_narrow(call.type):
                cells.mark(cells.named(call), call, Mark.PARSED)

    def _printed_addresses(self, call: CallBase) -> list[Cell]:
        values = printed_values(call, self._module)
        wide = (each for each in values if not self._values.is_narrow(each.type))
        return [cell for each in wide if (cell := self._cells.of(each, call))]

    def _expose_contents(
        self, argument: Value, call: CallBase, text: str, size: int | None = None
    ) -> None:
        if argument.type == PTR and (cell := self._cells.of(argument, call)):
            contents = self._values.stored(self._graph.use(cell), size)
            self._graph.mark(contents, Mark.ESCAPED, text, call.place)

    def _unknown_call(self, call: CallBase) -> None:
        what = "the call" if call.assembly else call.description
        why = refusal_of(self._calls.require_followed, call)
        result = self._cells.named(call) if call.name else None
        self._values.escape(result, call.type, f"{what} may return it, and {why}", call.place)
        if may_scan_pointer(call, self._module):
            self._graph.forge(f"{what} may read an address from text", call.place)
        for argument in call.arguments:
            self._cells.mark(self._cells.of(argument, call), call, Mark.ALIGNED)
        if self._only_looks(call):
            for pointer in (each for each in call.arguments if each.type == PTR):
                self._cells.accessed(pointer, call)
            for argument in call.arguments if result else ():
                self._cells.mark(self._cells.of(argument, call), call, Mark.READ)
            return
        for index, argument in enumerate(call.arguments):
            if self._only_borrows(call, index, argument):
                self._expose_contents(argument, call, f"{what} may read it from memory, and {why}")
            else:
                self._cells.escape([argument], call, f"it is passed to {what}, and {why}")

    def _only_looks(self, call: CallBase) -> bool:
        """Code that neither writes, throws nor returns an address has nowhere to keep one.

        If it may read more than its arguments, it may ask `malloc` about a node.
        """
        effects = call_effects(call, self._module)
        return (
            (call.type == VOID or self._values.is_narrow(call.type))
            and not call.assembly
            and Access.WRITE not in effects.overall
            and not effects.other | effects.inaccessible
            and "nounwind" in self._module.call_attributes(call)
        )

    def _only_borrows(self, call: CallBase, index: int, argument: Value) -> bool:
        """Whether attributes promise that the callee neither keeps nor frees the pointer."""
        return (
            argument.type == PTR
            and self._module.argument_attributes(call, index).captures_nothing
            and "nofree" in self._module.call_attributes(call)
        )
