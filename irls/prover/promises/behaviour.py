"""Checks the attributes that say how a function ends, and what it does not do."""

from collections.abc import Callable, Iterator

from irls.analysis.effects import call_effects, may_write
from irls.analysis.loops import loop_forest
from irls.ir.effects import Access
from irls.ir.function import Function
from irls.ir.instructions import CallBase, Fence, MemoryAccess, Pad, Resume, Ret
from irls.ir.module import Module
from irls.prover.promises.pointers import is_plain_bulk


def _calls(function: Function) -> Iterator[CallBase]:
    return (each for each in function.calls if not each.is_debug)


def _has(function: Function, kinds: tuple[type, ...]) -> bool:
    return any(isinstance(each, kinds) for each in function.instructions)


def _accesses(function: Function) -> Iterator[MemoryAccess]:
    return (each for each in function.instructions if isinstance(each, MemoryAccess))


def _is_nounwind(function: Function, module: Module) -> bool:
    is_quiet = all("nounwind" in module.call_attributes(each) for each in _calls(function))
    return is_quiet and not _has(function, (Resume, Pad))


def _is_nofree(function: Function, module: Module) -> bool:
    writers = (e for e in _calls(function) if Access.WRITE in call_effects(e, module).overall)
    return all("nofree" in module.call_attributes(each) for each in writers)


def _is_nosync(function: Function, module: Module) -> bool:
    if _has(function, (Fence,)) or any(e.is_volatile or e.ordering for e in _accesses(function)):
        return False
    return all(is_plain_bulk(e) or "nosync" in module.call_attributes(e) for e in _calls(function))


def _is_norecurse(function: Function, module: Module) -> bool:
    def cannot_come_back(call: CallBase) -> bool:
        callee, attributes = module.callee(call), module.call_attributes(call)
        if not callee or callee.name == function.name:
            return False
        return "norecurse" in attributes or (
            "nocallback" in attributes and not callee.is_definition
        )

    return all(map(cannot_come_back, _calls(function)))


def _always_ends(function: Function, module: Module) -> bool:
    loops = loop_forest(function)
    if loops.loops or loops.irreducible or any(each.is_volatile for each in _accesses(function)):
        return False
    return all(
        "willreturn" in module.call_attributes(each) and each.callee_name != function.name
        for each in _calls(function)
    )


def _will_return(function: Function, module: Module) -> bool:
    """One that must make progress, and has no way to but by returning, does so."""
    is_bound = "mustprogress" in module.expand(function.attributes)
    is_silent = not any(may_write(each, module) for each in function.instructions)
    return (is_bound and is_silent) or _always_ends(function, module)


#: For each attribute, a test of the body that implies it.
BY_BODY: dict[str, Callable[[Function, Module], bool]] = {
    "nounwind": _is_nounwind,
    "nofree": _is_nofree,
    "nosync": _is_nosync,
    "norecurse": _is_norecurse,
    "willreturn": _will_return,
    "mustprogress": _always_ends,
    "noreturn": lambda function, _: not _has(function, (Ret,)),
}
