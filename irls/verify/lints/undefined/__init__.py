"""Behaviour that is certainly undefined, as far as one function's constants show it."""

from collections.abc import Iterator

from irls.ir.function import Function
from irls.ir.module import Module
from irls.verify.diagnostic import Diagnostic
from irls.verify.lints.memory_prefilter import may_be_wrong, may_overlap, screen_memory
from irls.verify.lints.value_prefilter import may_misuse_constant


def lint_undefined(module: Module) -> Iterator[Diagnostic]:
    for function in module.definitions:
        if _is_suspect(function, module):
            # It loads the interpreter's rules, which a check seldom needs.
            from irls.verify.lints.undefined.walk import faults_of

            yield from faults_of(function, module)


def _is_suspect(function: Function, module: Module) -> bool:
    screened = screen_memory(function.entity)
    return (
        screened.is_suspect
        or may_misuse_constant(function.entity)
        or any(may_be_wrong(module, each) for each in screened.accesses)
        or any(may_overlap(module, each) for each in screened.copies)
        or (is_amd_gpu(module) and any(map(function.spells, ("addrspace(4)", "addrspace(6)"))))
    )


def is_amd_gpu(module: Module) -> bool:
    """Its address spaces 4 and 6 are constant."""
    return (module.triple or "").startswith(("amdgcn", "r600"))
