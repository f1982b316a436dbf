"""Allocas that are no more than variables, as unoptimized code has one for each local."""

from irls.analysis.frames import returns_twice
from irls.ir.function import Function
from irls.ir.instructions import Alloca, Load, Store, Use, calls_intrinsic
from irls.ir.module import Module, per_module


@per_module
def slots(module: Module, function: Function) -> frozenset[Alloca]:
    """Those that hold what the last store on the path put there, unless their lifetime ended."""
    # A second return brings the stores of a path that the control-flow graph does not show.
    if any(returns_twice(call, module) for call in function.calls):
        return frozenset()
    return frozenset(
        each
        for each in function.instructions
        if isinstance(each, Alloca) and all(_is_plain(use, each) for use in each.uses)
    )


def _is_plain(use: Use, alloca: Alloca) -> bool:
    if isinstance(user := use.user, Load | Store):
        is_whole = use.is_address and user.accessed_type == alloca.allocated_type
        return is_whole and not user.is_volatile
    return calls_intrinsic(user, "lifetime.")
