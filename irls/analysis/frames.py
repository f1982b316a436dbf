"""Calls that cannot leave their function."""

from irls.analysis.inlining import inlined_calls
from irls.analysis.refusal import refuse
from irls.ir.assembly import frame_register
from irls.ir.instructions import CallBase
from irls.ir.module import Module

#: Intrinsics that mean something else in another function, by the start of their names.
_TIED_TO_FUNCTION = {
    ("va_start",): "reads the variable arguments of",
    ("coro.",): "is part of the coroutine",
    ("experimental.deoptimize", "experimental.guard"): "may deoptimize",
    ("callbr.landingpad",): "must stay right after its callbr in",
    ("eh.typeid.for",): "gives a number that holds only in",
    ("experimental.convergence.",): "controls convergence in",
    (
        *("frameaddress", "returnaddress", "addressofreturnaddress", "sponentry", "stackaddress"),
        *("localescape", "localrecover", "localaddress", "get.dynamic.area.offset", "gcroot"),
        *("stackprotector", "eh.", "seh.", "x86.seh.", "call.preallocated.", "swift.async."),
        *("read_register", "read_volatile_register", "write_register", "icall.branch.funnel"),
        *("experimental.stackmap", "experimental.patchpoint", "experimental.gc."),
        *("amdgcn.kernarg.", "amdgcn.cs.chain", "amdgcn.init.", "amdgcn.implicit.buffer."),
    ): "depends on the frame of",
}


#: In a function that is inlined, these mean the frame of the one that it is inlined into.
_OF_THE_HOST = (
    *("frameaddress", "returnaddress", "addressofreturnaddress"),
    *("sponentry", "stackaddress", "read_register"),
)


def require_untied(call: CallBase, module: Module) -> None:
    """Refuse a call that would mean something else in another function."""
    for stems, tie in _TIED_TO_FUNCTION.items() if call.intrinsic else ():
        if call.intrinsic.startswith(stems):
            refuse(call, f"{call.description} {tie} {call.function.name}")
    for each in (call, *inlined_calls(call, module)):
        if register := each.assembly and frame_register(each.assembly):
            refuse(each, f"assembly code may reach the frame of {call.function.name} by {register}")
        if each.intrinsic.startswith(_OF_THE_HOST):
            reason = f"once inlined, {each.description} depends on the frame of"
            refuse(call, f"{reason} {call.function.name}")


def returns_twice(call: CallBase, module: Module) -> bool:
    """Declarations written by hand often lack the attribute."""
    bare = (call.callee_name or "").lstrip("@_")
    is_named = bare in ("setjmp", "sigsetjmp", "savectx", "vfork", "getcontext")
    return (
        is_named
        or call.intrinsic == "eh.sjlj.setjmp"
        or "returns_twice" in module.call_attributes(call)
    )
