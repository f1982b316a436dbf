"""Sibling calls: calls in tail position, which LLVM may turn into jumps.

A cycle of them runs in constant stack, as a state machine or a threaded interpreter does. Code that
is put after such a call makes the program overflow its stack.
"""

from collections.abc import Callable, Iterator

from irls.analysis.aliasing import object_of
from irls.analysis.callgraph import CallGraph
from irls.analysis.cfg import control_flow
from irls.analysis.components import strongly_connected
from irls.analysis.effects import may_write
from irls.analysis.library import may_run_program_code
from irls.analysis.loops import loop_forest
from irls.ir.constants import Global
from irls.ir.function import Block, Function
from irls.ir.instructions import (
    Alloca,
    Br,
    CallBase,
    Instruction,
    Invoke,
    Ret,
    Store,
    Switch,
    Terminator,
)
from irls.ir.module import Module
from irls.ir.types import FloatType, IntegerType, PointerType, Type
from irls.support.caches import cached_property
from irls.support.graphs import closure

#: How many integers and pointers a call passes in registers, by the start of the target triple.
_ARGUMENT_REGISTERS = {
    ("x86_64", "amd64"): 6,
    ("aarch64", "arm64", "riscv64", "powerpc64", "loongarch64"): 8,
}


class SiblingCalls:
    """The sibling calls that may lead back to themselves through other sibling calls.

    In its graph, None stands for all unknown code, which may jump to any function that it can name.
    """

    def __init__(self, calls: CallGraph) -> None:
        self._calls = calls
        self._in_tail_position: dict[Function, list[CallBase]] = {}
        self._with_lasting_effect: set[Function] = set()
        for component in calls.components():
            for function in component:
                tail = TailPositions(function, calls.module, self._may_vanish)
                self._in_tail_position[function] = tail.calls()
                if function.blocks[0] not in tail.blocks:
                    self._with_lasting_effect.add(function)
        components = strongly_connected([None, *calls.functions], self._jumps_from)
        self._component_of = {node: n for n, members in enumerate(components) for node in members}

    def recurring_in(self, function: Function) -> list[CallBase]:
        found = self._in_tail_position.get(function)
        if found is None:  # A function that the linker may replace is part of the unknown code.
            found = TailPositions(function, self._calls.module, self._may_vanish).calls()
        own = self._component_of.get(function, self._component_of[None])
        return [each for each in found if self._component_of[self._calls.callee.get(each)] == own]

    def unmarked_around(self, function: Function) -> Iterator[CallBase]:
        """The recurring calls without `tail`, in this function and those it may be inlined into.

        LLVM marks no call as `tail` once an alloca has escaped, so a new alloca endangers these.
        """
        for host in closure([function], self._inlining_callers):
            yield from (each for each in self.recurring_in(host) if each.is_unmarked)

    def unmarked_host(self, function: Function) -> Function | None:
        """The function of one of the calls that `unmarked_around` gives, in constant time."""
        return self._unmarked_hosts.get(function)

    @cached_property
    def _unmarked_hosts(self) -> dict[Function, Function]:
        calls = self._calls
        reached = [f for f in calls.functions if any(e.is_unmarked for e in self.recurring_in(f))]
        hosts = {each: each for each in reached}
        for function in reached:  # It grows as we go.
            for call in filter(self._may_be_inlined, calls.calls_in[function]):
                if (callee := calls.callee[call]) not in hosts:
                    hosts[callee] = hosts[function]
                    reached.append(callee)
        return hosts

    def _may_be_inlined(self, call: CallBase) -> bool:
        return "noinline" not in self._calls.module.call_attributes(call)

    def _inlining_callers(self, function: Function) -> Iterator[Function]:
        calls = self._calls.calls_of.get(function, ())
        return (call.function for call in calls if self._may_be_inlined(call))

    def _may_vanish(self, call: CallBase) -> bool:
        callee = self._calls.callee.get(call)
        return callee is not None and callee not in self._with_lasting_effect

    def _jumps_from(self, function: Function | None) -> list[Function | None]:
        if function is None:
            return [each for each in self._calls.functions if self._calls.exposure(each)]
        return [self._calls.callee.get(each) for each in self._in_tail_position[function]]


class TailPositions:
    """Where a function may have nothing left to do but return, once it is optimized.

    Arithmetic after a call does not count: LLVM makes a loop even of `return 1 + f(n - 1)`.
    """

    def __init__(
        self, function: Function, module: Module, may_vanish: Callable[[CallBase], bool]
    ) -> None:
        """`may_vanish` says whether inlining may leave nothing of a call."""
        self._function, self._module, self._may_vanish = function, module, may_vanish
        returning = (each for each in function.blocks if isinstance(each.terminator, Ret))
        #: The blocks from whose start some path returns without a lasting effect.
        self.blocks = set(closure(filter(self._is_removable, returning), self._before))

    def calls(self) -> list[CallBase]:
        """Those that may become a jump to code of the program."""
        attributes = self._module.expand(self._function.attributes)
        if attributes.string('"disable-tail-calls"') == "true":
            return []
        last = (each for block in self._function.blocks for each in self._last_calls(block))
        return [
            call
            for call in last
            if not (call.is_notail or (call.is_unmarked and "optnone" in attributes))
            and may_run_program_code(call, self._module)
        ]

    def _last_calls(self, block: Block) -> Iterator[CallBase]:
        if isinstance(block.terminator, Ret) or not self.blocks.isdisjoint(self._onward(block)):
            for each in reversed(block.instructions):
                if isinstance(each, CallBase):
                    yield each
                if self._has_lasting_effect(each):
                    return

    def _before(self, block: Block) -> Iterator[Block]:
        for source in control_flow(self._function).predecessors[block]:
            if block in self._onward(source) and self._is_removable(source):
                yield source

    def _onward(self, block: Block) -> list[Block]:
        """A loop's test stays. A `switch` may go, since clang leaves a scope through one."""
        match end := block.terminator:
            case Invoke():
                return [end.normal]
            case Br() if end.condition and loop_forest(self._function).innermost(block):
                return []
            case Br() | Switch():
                return end.successors
        return []

    def _is_removable(self, block: Block) -> bool:
        return not any(map(self._has_lasting_effect, block.instructions))

    def _has_lasting_effect(self, it: Instruction) -> bool:
        match it:
            case CallBase() if it.intrinsic or self._may_vanish(it):
                return False
            case Store(is_volatile=False):
                target = object_of(it.address, self._function)
                variable = (
                    self._module.variable(target.name) if isinstance(target, Global) else None
                )
                return not (isinstance(target, Alloca) or (variable and variable.is_internal))
            case Terminator() if not isinstance(it, CallBase):
                return False
        return may_write(it, self._module)


def fits_in_registers(types: list[Type], module: Module) -> bool:
    """Whether a call surely passes no integer or pointer on the stack, which can stop a jump."""
    triple = module.triple or "x86_64"
    available = next((n for names, n in _ARGUMENT_REGISTERS.items() if triple.startswith(names)), 0)
    if triple.startswith("x86_64") and ("windows" in triple or "mingw" in triple):
        return len(types) <= 4
    needed = 0
    for type_ in types:
        match type_:
            case IntegerType(bits):
                needed += (bits + 63) // 64
            case PointerType():
                needed += 1
            case _ if not isinstance(type_, FloatType):
                return False
    return needed <= available
