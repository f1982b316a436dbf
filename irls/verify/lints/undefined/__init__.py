"""Undefined behaviour that follows from the constants within one function."""

from collections.abc import Iterator

from irls.ir.function import Function
from irls.ir.module import Module
from irls.verify.diagnostic import Diagnostic
from irls.verify.lints.memory_prefilter import may_be_wrong, may_overlap, summarize_memory
from irls.verify.lints.value_prefilter import may_misuse_constant


def lint_undefined(module: Module, prefilter: bool) -> Iterator[Diagnostic]:
    for function in module.definitions:
        if not prefilter or _is_suspect(function, module):
            # This import loads the interpreter's rules, which most files never need.
            from irls.verify.lints.undefined.walk import faults_of

            yield from faults_of(function, module)


def _is_suspect(function: Function, module: Module) -> bool:
    summary = summarize_memory(function.entity)
    return (
        summary.is_suspect
        or may_misuse_constant(function.entity)
        or any(may_be_wrong(module, each) for each in summary.accesses)
        or any(may_overlap(module, each) for each in summary.copies)
        or (is_amd_gpu(module) and any(map(function.spells, ("addrspace(4)", "addrspace(6)"))))
    )


def is_amd_gpu(module: Module) -> bool:
    """Whether the target is an AMD GPU, where address spaces 4 and 6 are read-only."""
    return (module.triple or "").startswith(("amdgcn", "r600"))
