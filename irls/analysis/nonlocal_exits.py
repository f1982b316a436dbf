"""The functions that may be left without a return, after which the program goes on.

`longjmp`, `pthread_exit` and `setcontext` run no clean-up at all. An exception runs only the
landing pads that a function has.
"""

from collections.abc import Callable

from irls.analysis.callgraph import CallGraph
from irls.analysis.frames import returns_twice
from irls.analysis.libc.entry import CType
from irls.analysis.library import is_of_cxx_library, library_entry, may_run_program_code
from irls.ir.function import Function
from irls.ir.instructions import CallBase, Invoke
from irls.support.graphs import closure

#: With one of these, a signal handler or a cancellation may leave a function at any instruction.
_ASYNCHRONOUS = (
    *("@signal", "@sigaction", "@sigset", "@bsd_signal", "@sysv_signal", "@__sysv_signal"),
    *("@sigsetjmp", "@__sigsetjmp", "@pthread_cancel"),
)


class NonLocalExits:
    def __init__(self, calls: CallGraph) -> None:
        self._calls, self._module = calls, calls.module
        self._callers: dict[Function, list[CallBase]] = {
            function: list(direct) for function, direct in calls.calls_of.items()
        }
        for call, comparator in calls.comparator.items():
            self._callers[comparator].append(call)
        self._asynchronous = next(filter(None, map(self._module.function, _ASYNCHRONOUS)), None)
        self._jumping = self._leading_to(self._jumps, self._may_be_left)
        self._throwing = self._leading_to(self._throws, self._may_unwind)
        self._below_setjmp = self._below(lambda call: returns_twice(call, self._module))
        self._below_handler = self._below(lambda call: isinstance(call, Invoke))

    def jump_out_of(self, function: Function) -> CallBase | Function | None:
        """The call that may jump past it, or the declaration that lets a signal handler do so."""
        if function not in self._below_setjmp:
            return None
        return self._jumping.get(function) or self._asynchronous

    def throw_out_of(self, function: Function) -> CallBase | None:
        """The call whose exception may be caught further up."""
        return self._throwing.get(function) if function in self._below_handler else None

    def _leading_to(
        self, exits: Callable[[CallBase], bool], passes_on: Callable[[CallBase], bool]
    ) -> dict[Function, CallBase]:
        """For each function that leads to a call that `exits`, its own call on the way there."""
        calls = (call for function in self._calls.functions for call in function.calls)
        pending = [call for call in calls if exits(call)]
        found: dict[Function, CallBase] = {}
        for call in pending:  # It grows as we go.
            if call.function not in found and passes_on(call):
                found[call.function] = call
                pending += self._callers[call.function]
        return found

    def _below(self, catches: Callable[[CallBase], bool]) -> set[Function]:
        """The functions that may run while a caller is ready to catch. An unknown caller may be."""
        calls = self._calls
        starts = [each for each in calls.functions if self._has_unknown_caller(each)]
        for function in calls.functions:
            if any(map(catches, function.calls)):
                starts += calls.callees(function)
        return set(closure(starts, calls.callees))

    def _has_unknown_caller(self, function: Function) -> bool:
        if function.name == "@main":  # The program ends with it.
            return self._calls.is_address_taken(function)
        return self._calls.exposure(function) is not None

    def _jumps(self, call: CallBase) -> bool:
        if call in self._calls.callee or call in self._calls.comparator:
            return False
        calls_back = library_entry(call, self._module).takes(CType.COMPARATOR)
        is_builtin = call.intrinsic == "eh.sjlj.longjmp"
        return calls_back or is_builtin or may_run_program_code(call, self._module)

    def _throws(self, call: CallBase) -> bool:
        return self._jumps(call) or is_of_cxx_library(call, self._module)

    def _may_be_left(self, call: CallBase) -> bool:
        return "willreturn" not in self._module.call_attributes(call)

    def _may_unwind(self, call: CallBase) -> bool:
        own = self._module.expand(call.function.attributes)
        return "nounwind" not in own and "nounwind" not in self._module.call_attributes(call)
