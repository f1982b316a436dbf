"""Which functions can keep a pool in their frame. The structures of any other get a global pool."""

from irls.analysis.callgraph import CallGraph
from irls.analysis.nonlocal_exits import NonLocalExits
from irls.analysis.sibling_calls import SiblingCalls
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.rewrite.unwinding import can_clean_up_after_any_exception
from irls.transforms.memory.pool_allocate.rules import refusal_to_own


class Ownership:
    def __init__(self, calls: CallGraph, siblings: SiblingCalls) -> None:
        self._module = calls.module
        self._siblings = siblings
        self._exits = NonLocalExits(calls)
        self._reasons: dict[Function, str | None] = {}

    def why_global(self, function: Function) -> str | None:
        """Why a pool in its frame would leak, or would make the stack grow without bound."""
        if function not in self._reasons:
            is_refused = refusal_to_own(self._module, function) is not None
            self._reasons[function] = None if is_refused else self._find_reason(function)
        return self._reasons[function]

    def _find_reason(self, function: Function) -> str | None:
        name = function.name
        for call in self._siblings.recurring_in(function):
            return f"{name} ends with {call.description}, a sibling call that may recur"
        if host := self._siblings.unmarked_host(function):
            return f"{name} may be inlined into {host.name}, whose sibling call may recur"
        if jump := self._exits.jump_out_of(function):
            if isinstance(jump, CallBase):
                return f"{jump.description} may leave {name} by longjmp or the like"
            return f"the module uses {jump.name}, so {name} may be left at any instruction"
        throw = self._exits.throw_out_of(function)
        if throw and not can_clean_up_after_any_exception(function, self._module):
            return f"{throw.description} may throw past {name}, which cannot be given a clean-up"
        return None
