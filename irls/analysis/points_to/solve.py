"""Bottom-up over the call graph: each call gets a copy of what its callee's interface reaches.

Functions that call each other share their nodes. So do all functions for what globals and unknown
code reach, which is never copied.
"""

from collections import defaultdict, deque
from typing import NamedTuple

from irls.analysis.callgraph import CallGraph
from irls.analysis.points_to.graph import (
    Cell,
    Graph,
    Mark,
    Node,
    Suspicions,
    Witness,
    copy,
    reachable,
    resolve,
    share,
    translate,
)
from irls.analysis.points_to.links import find_links
from irls.analysis.points_to.local import Locals
from irls.analysis.points_to.values import Values
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.types import Type
from irls.support.cancellation import checkpoint

# Copies can double at each level of calls. A larger interface is shared, as if a global held it,
# which bounds the work for each call.
_LARGEST_INTERFACE = 200


class Escape(NamedTuple):
    #: The classes through which unknown code reaches one, starting with the one that holds it.
    holders: list[Node]
    witness: Witness


class PointsTo:
    def __init__(self, calls: CallGraph) -> None:
        self.calls = calls
        self._links = find_links(calls)
        self._registrations: dict[Function, list[CallBase]] = defaultdict(list)
        for call, destructor in calls.destructor.items():
            self._registrations[destructor].append(call)
        suspicions = Suspicions()
        while (found := self._solve_all(Graph(suspicions))) != suspicions:
            suspicions = found

    def _solve_all(self, graph: Graph) -> Suspicions:
        self._graph = graph
        self._values = Values(self.calls, graph)
        self._locals: dict[Function, Locals] = {}
        self._interfaces: dict[Function, dict[Node, None]] = {}
        self._copies: dict[CallBase, dict[Node, Node]] = {}
        for component in self.calls.components():
            self._solve(component)
            if graph.has_printed_object and all(graph.found) and graph.found != graph.assumed:
                return graph.found  # The rest could add none.
        self._holders = self._spread_escapes()
        self._find_pointers_from_nowhere()
        found = graph.found if graph.has_exposed_object else graph.assumed
        return found if graph.has_printed_object else found._replace(parsing=graph.assumed.parsing)

    def heap_calls(self, function: Function) -> dict[CallBase, Node]:
        """Its calls that allocate or free, each with its class."""
        cells = self._locals[function].heap_calls
        return {call: resolve(cell)[0] for call, cell in cells.items()}

    def is_in_interface(self, node: Node, function: Function) -> bool:
        """Whether the arguments or the result reach a class that is not shared."""
        return node in self._interfaces[function]

    def in_caller(self, node: Node, call: CallBase) -> Node:
        """What an allocated or freed class of the callee's interface stands for at a call."""
        return resolve((self._copies.get(call, {}).get(node, node), 0))[0]

    def escape(self, node: Node) -> Escape | None:
        if node not in self._holders:
            return None
        holders = []
        while holder := self._holders[node]:
            holders.append(node := holder)
        return Escape(holders, node.marks[Mark.ESCAPED])

    def _solve(self, component: list[Function]) -> None:
        for function in component:
            checkpoint()
            self._locals[function] = Locals(function, self.calls, self._values, self._links)
        for function in component:
            for call in self.calls.calls_in[function]:
                self._bind(call)
            for call in self.calls.comparing_calls_in[function]:
                self._bind_comparator(call)
            self._bind_at_exit(function)
        for function in component:
            self._bound_interface(function)
        for function in component:
            nodes = reachable((cell for cell, _ in self._interface(function)), _LARGEST_INTERFACE)
            assert nodes is not None
            self._interfaces[function] = dict.fromkeys(nodes)
        for function in component:
            self._call_from_outside(function)

    def _signature(self, function: Function) -> list[tuple[Cell, Type | None]]:
        cells = self._locals[function]
        types = (parameter.type for parameter in function.parameters)
        return [(cells.result, function.stated_type), *zip(cells.parameters, types, strict=True)]

    def _interface(self, function: Function) -> list[tuple[Cell, Type | None]]:
        """A small number that only unknown code sees, such as an exit status, holds no object."""
        signature = self._signature(function)
        if self.calls.calls_of[function]:
            return signature
        return [pair for pair in signature if not self._values.is_narrow(pair[1])]

    def _bound_interface(self, function: Function) -> None:
        exposure = self.calls.exposure(function)
        if exposure and function.name != "@main" and not self.calls.calls_of[function]:
            for cell, type_ in self._signature(function):
                if self._values.is_narrow(type_):
                    self._values.escape(cell, type_, *exposure)
        cells = [cell for cell, _ in self._interface(function)]
        if reachable(cells, _LARGEST_INTERFACE) is None:
            for cell in cells:
                share(resolve(cell)[0])

    def _bind(self, call: CallBase) -> None:
        function = self.calls.callee[call]
        caller, callee = self._locals[call.function], self._locals[function]
        # A callee in the caller's own component has no interface yet, and is not copied.
        copies = copy(self._interfaces.get(function, ()))
        self._graph.made += (twin for twin in copies.values() if Mark.MADE in twin.marks)
        self._copies[call] = {
            node: twin
            for node, twin in copies.items()
            if node.marks and (Mark.ALLOCATED in node.marks or Mark.FREED in node.marks)
        }
        result, *parameters = (
            translate(cell, copies) for cell in (callee.result, *callee.parameters)
        )
        arguments = call.arguments
        for argument, cell, parameter in zip(
            arguments, parameters, function.parameters, strict=False
        ):
            caller.assign(cell, argument, call, parameter in self._links)
        caller.define(call, result)
        if extra := arguments[len(parameters) :]:
            caller.escape(extra, call, f"it is one of the variable arguments of {function.name}")

    def _bind_comparator(self, call: CallBase) -> None:
        """`qsort` and `bsearch` keep nothing, and show their elements only to the comparator."""
        function, caller = self.calls.comparator[call], self._locals[call.function]
        *key, array, _, size, _ = call.arguments
        if elements := caller.of(array, call):
            self._graph.fold(elements, size.signed or 1)
        if key:
            caller.define(call, elements)
        if function not in self._interfaces:
            text = f"it is passed to {call.description}, whose comparator may lead back here"
            caller.escape([*key, array], call, text)
            return
        copies = copy(self._interfaces[function])
        self._graph.made += (twin for twin in copies.values() if Mark.MADE in twin.marks)
        for twin in copies.values():
            if Mark.ALLOCATED in twin.marks:
                text = f"memory that the comparator {function.name} allocates"
                self._graph.mark((twin, 0), Mark.ALIEN, text, call.place)
            if Mark.FREED in twin.marks:
                text = f"the comparator {function.name}, which cannot be given a pool,"
                self._graph.mark((twin, 0), Mark.PINNED, text, call.place)
        cells = [translate(cell, copies) for cell in self._locals[function].parameters]
        arguments = key[0] if key else array, array
        for argument, cell, parameter in zip(arguments, cells, function.parameters, strict=True):
            caller.assign(cell, argument, call, parameter in self._links)

    def _bind_at_exit(self, function: Function) -> None:
        """A destructor cannot be given a pool, so it is bound to the global without a copy."""
        for call in self._registrations[function]:
            cells, (parameter,) = self._locals[function], function.parameters
            cells.assign(cells.named(parameter), call.arguments[1], call, parameter in self._links)
            for cell, _ in self._signature(function):
                share(resolve(cell)[0])

    def _call_from_outside(self, function: Function) -> None:
        """Unknown callers get a context of their own, so they spoil only what is shared."""
        if exposure := self.calls.exposure(function):
            copies = copy(self._interfaces[function])
            cells = [(translate(cell, copies), type_) for cell, type_ in self._interface(function)]
            for cell, type_ in cells:
                self._values.escape(cell, type_, *exposure)

    def _find_pointers_from_nowhere(self) -> None:
        """A number that is used as a pointer. In an interface, its origin may be a caller's."""
        passed = {node for nodes in self._interfaces.values() for node in nodes}
        for node in (resolve((each, 0))[0] for each in self._graph.made):
            if node.is_used and not (node.has_origin or node in passed or node in self._holders):
                _, what, place = node.marks[Mark.MADE]
                self._graph.forge(f"{what} gives a number that is used as a pointer", place)

    def _spread_escapes(self) -> dict[Node, Node | None]:
        """Breadth first, so that each class gets the shortest path from unknown code."""
        holders: dict[Node, Node | None] = {resolve(cell)[0]: None for cell in self._graph.escaped}
        queue = deque(holders)
        while queue:
            holder = queue.popleft()
            for node in holder.targets:
                if node not in holders:
                    holders[node] = holder
                    queue.append(node)
        return holders
