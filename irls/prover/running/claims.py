"""The functions that a run says nothing about, since the interpreter ignores what they claim."""

from irls.ir.function import Function
from irls.ir.module import Module, per_module

_WORDS = (
    *("addrspace", "inalloca", "preallocated", "swifterror", "dead_on_return", "inrange"),
    *("!invariant", "llvm.invariant", "invariant.group", "separate_storage", "allocalign"),
    *("!callees", "!captures", "!llvm.access.group", "!llvm.mem.parallel_loop_access"),
)
_ATTRIBUTES = "null_pointer_is_valid", "speculatable", "strictfp", "naked", "allockind"


@per_module
def unchecked_claim(module: Module, function: Function) -> str | None:
    stated = module.expand(function.attributes)
    for name, attribute in stated.items():
        is_relaxed = name.endswith('-fp-math"') and attribute.string == "true"
        if name in _ATTRIBUTES or is_relaxed or name.lstrip('"').startswith("denormal"):
            return name
    return next(filter(function.spells, _WORDS), None)
