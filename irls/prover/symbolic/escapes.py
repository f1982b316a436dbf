"""Escape analysis: whether code outside the function may learn the address of an `alloca`."""

from collections.abc import Callable
from itertools import takewhile

from irls.ir.instructions import (
    Alloca,
    BitCast,
    CallBase,
    Freeze,
    Gep,
    ICmp,
    Instruction,
    Load,
    Phi,
    Select,
    Store,
    calls_intrinsic,
)
from irls.ir.types import PointerType

_PASSING = Gep, BitCast, Phi, Select, Freeze


def may_be_popped(alloca: Alloca) -> bool:
    """Whether `llvm.stackrestore` may free the alloca.

    The prover treats that intrinsic as an unknown call, which can only affect what has escaped.
    """
    function = alloca.block.function
    if alloca in takewhile(lambda each: isinstance(each, Alloca), function.instructions):
        return False
    return any(calls_intrinsic(each, "stackrestore") for each in function.instructions)


def may_escape(alloca: Alloca, is_modelled: Callable[[CallBase], bool]) -> bool:
    if may_be_popped(alloca):
        return True
    derived: list[Instruction] = [alloca]
    for pointer in derived:
        for use in pointer.uses:
            user = use.user
            if isinstance(user, _PASSING):
                if user not in derived:
                    derived.append(user)
            elif isinstance(user, Load | Store):
                if not use.is_address or user.is_volatile or user.ordering:
                    return True
            elif isinstance(user, CallBase) and is_modelled(user):
                if isinstance(user.type, PointerType) and user not in derived:
                    derived.append(user)
            elif not isinstance(user, ICmp) and not calls_intrinsic(user, "assume"):
                return True
    return False
