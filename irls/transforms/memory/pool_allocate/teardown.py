"""The frees that `pooldestroy` makes needless, and the walks that do nothing but lead to them.

A free is dropped only if nothing of note comes between it and the owner's return. Above all nothing
is allocated there, so no more memory is in use than before.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from graphlib import CycleError, TopologicalSorter

from irls.analysis.aliasing import object_of
from irls.analysis.cfg import control_flow
from irls.analysis.effects import is_pure_intrinsic, memory_access
from irls.analysis.library import library_function
from irls.analysis.loops import Loop, loop_forest
from irls.analysis.points_to.heap import called
from irls.ir.constants import Global
from irls.ir.effects import Access
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Alloca,
    Br,
    CallBase,
    Instruction,
    Invoke,
    Load,
    Resume,
    Ret,
    Store,
    Switch,
    Terminator,
    Unreachable,
    calls_intrinsic,
)
from irls.ir.metadata import Element, MetadataNode
from irls.ir.types import PTR
from irls.ir.values import Value
from irls.support.graphs import closure
from irls.transforms.memory.pool_allocate.structures import Pool, Structures

#: Whoever builds with these looks for errors, and a dropped free would hide some.
_CHECKED = ("optnone", "sanitize_address", "sanitize_hwaddress", "sanitize_memory")
_PRINTING = ("printf", "fprintf", "puts", "fputs", "putchar", "putc", "fputc", "fflush")


class Teardown:
    def __init__(self, pools: Collection[Pool], structures: Structures) -> None:
        self._structures = structures
        self._calls, self._module = structures.calls, structures.calls.module
        self._chosen = set(pools)
        #: The pools that each call frees into or passes on.
        self._used: dict[CallBase, list[Pool]] = defaultdict(list)
        for pool in structures.pools:
            for call in pool.users:
                self._used[call].append(pool)
        self._walkers: set[Function] = set()
        for component in self._calls.components():
            self._walkers.update(component)
            if not all(map(self._is_walker, component)) or self._may_recur_for_ever(component):
                self._walkers.difference_update(component)

    def needless_calls(self, owner: Function) -> Iterator[CallBase]:
        if self._module.expand(owner.attributes).first_of(_CHECKED):
            return
        for call in self._last_instructions(owner):
            if isinstance(call, CallBase) and self._only_frees(call):
                pools = self._used.get(call, ())
                owned = (e in self._chosen and e.function and not e.is_parameter for e in pools)
                if pools and all(owned):
                    yield call

    def _only_frees(self, call: CallBase) -> bool:
        if call.uses or call.bundles or (isinstance(call, Invoke) and call.unwind.phis):
            return False
        if self._structures.pool_at(call):
            # Another module may replace `operator delete`, which must then see every object.
            return called(call).family == "free"
        return self._calls.callee.get(call) in self._walkers

    # Walkers: functions that end, and have no effect but to free what their caller gives them

    def _is_walker(self, function: Function) -> bool:
        if not all(map(self._is_part_of_walk, function.instructions)):
            return False
        forest = loop_forest(function)
        loops_end = not forest.irreducible and all(map(self._must_end, forest.loops))
        return loops_end or self._must_progress(function)

    def _may_recur_for_ever(self, component: list[Function]) -> bool:
        """The stack bounds a recursion, unless all its calls can become jumps."""
        jumps = {e: set(self._last_callees(e)) for e in component if not self._must_progress(e)}
        try:
            TopologicalSorter(jumps).prepare()
        except CycleError:
            return True
        return False

    def _last_callees(self, function: Function) -> Iterator[Function]:
        """Those after which it has nothing left to free."""
        predecessors = control_flow(function).predecessors
        freeing = (call.block for call in function.calls if call in self._used)
        sources = (source for block in freeing for source in predecessors[block])
        done = set(closure(sources, predecessors.__getitem__))
        for call in reversed([*function.calls]):
            if call.block not in done and call in self._calls.callee:
                yield self._calls.callee[call]
            if call in self._used:
                done.add(call.block)

    def _must_progress(self, function: Function) -> bool:
        return "mustprogress" in self._module.expand(function.attributes)

    def _is_part_of_walk(self, it: Instruction) -> bool:
        if isinstance(it, CallBase) and not it.is_debug:
            return self._only_frees(it) and all(e.is_parameter for e in self._used.get(it, ()))
        if isinstance(it, Terminator):
            return isinstance(it, Br | Switch | Ret)
        return it.is_debug or Access.WRITE not in memory_access(it, self._module)

    def _must_end(self, loop: Loop) -> bool:
        ends = (latch.terminator for latch in loop.latches)
        nodes = (end and self._module.node(end.attachments.get("!llvm.loop")) for end in ends)
        return all(node and any(map(_is_promise_to_end, node.elements)) for node in nodes)

    # The end of an owner

    def _last_instructions(self, owner: Function) -> Iterator[Instruction]:
        """Those from which all is quiet until it returns."""
        quiet_from = {block: self._start_of_quiet(block) for block in owner.blocks}
        predecessors = control_flow(owner).predecessors
        busy = [block for block, start in quiet_from.items() if start]
        before_busy: set[Block] = set()
        for block in busy:  # It grows as we go.
            for source in predecessors[block]:
                # An invoke that is quiet cannot throw.
                is_unwinding = isinstance(end := source.terminator, Invoke) and end.unwind is block
                if source not in before_busy and not is_unwinding:
                    before_busy.add(source)
                    busy.append(source)
        for block, start in quiet_from.items():
            yield from () if block in before_busy else block.instructions[start:]

    def _start_of_quiet(self, block: Block) -> int:
        start = len(block.instructions)
        while start and self._is_quiet(block.instructions[start - 1]):
            start -= 1
        return start

    def _is_quiet(self, it: Instruction) -> bool:
        """To read a node's data is not, so that a checker still sees a use after free."""
        match it:
            case CallBase() if self._only_frees(it):
                return True
            case Invoke() | Unreachable():
                return False
            case CallBase() if library_function(it, self._module) in _PRINTING:
                return all(e.type != PTR or self._is_static(e, it) for e in it.arguments)
            case CallBase():
                return it.is_debug or calls_intrinsic(it, "lifetime.") or is_pure_intrinsic(it)
            case Load() if it.type == PTR:
                return True
            case Load() | Store():
                return isinstance(object_of(it.address, it.function), Alloca | Global)
        return isinstance(it, Resume) or not memory_access(it, self._module)

    def _is_static(self, pointer: Value, user: Instruction) -> bool:
        """A string, or a stream that another module defines."""
        if isinstance(pointer, Load):
            variable = self._module.variable(pointer.address.name)
            return bool(variable and not variable.initializer)
        return isinstance(object_of(pointer, user.function), Global)


def _is_promise_to_end(element: Element) -> bool:
    return isinstance(element, MetadataNode) and element.elements == ["llvm.loop.mustprogress"]
