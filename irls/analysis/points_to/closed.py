"""Programs that never free. There it does no harm to lose sight of an object."""

from irls.analysis.callgraph import CallGraph
from irls.analysis.libc.entry import CType, Entry
from irls.analysis.library import library_entry
from irls.ir.function import Function
from irls.ir.references import direct_calls

_STREAMS = ("stdin", "stdout", "stderr")


def never_frees(calls: CallGraph) -> bool:
    """Whether all code that can run is known, and none of it frees what the program allocates.

    An indirect call then runs one of the module's own functions, for no other's address is taken.
    """
    module = calls.module
    if not calls.whole_program or any(module.assembly) or not module.function("@main"):
        return False
    for variable in module.variables:
        is_stream = variable.name.strip("@_p") in _STREAMS
        if not calls.is_known(variable) or not (variable.initializer or is_stream):
            return False
    return (
        all(calls.is_known(each) for each in module.definitions)
        and all(_is_harmless(each, calls) for each in module.functions if not each.is_definition)
        and not any(call.assembly for each in calls.functions for call in each.calls)
    )


def _is_harmless(declared: Function, calls: CallGraph) -> bool:
    module, name = calls.module, declared.name
    if name.startswith("@llvm."):
        return True
    entries = (library_entry(call, module) for call in direct_calls(declared, module))
    return not calls.is_address_taken(declared) and not any(map(_may_free, entries))


def _may_free(entry: Entry) -> bool:
    """Unknown code may, and so may a handler that the library calls later."""
    return entry.signature is None or entry.frees is not None or entry.takes(CType.HANDLER)
