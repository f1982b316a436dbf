"""Programs that never free. There it does no harm to lose sight of an object."""

from irls.analysis.callgraph import CallGraph
from irls.analysis.library import library_function
from irls.analysis.points_to.heap import HEAP_FUNCTIONS
from irls.ir.function import Function
from irls.ir.references import direct_calls

_STREAMS = ("stdin", "stdout", "stderr")
_OTHERS_THAT_FREE = ("poolfree", "poolrealloc", "__sc_par_enqueue_code_dup", "__cxa_atexit")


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
    frees = name[1:] in _OTHERS_THAT_FREE or (name in HEAP_FUNCTIONS and HEAP_FUNCTIONS[name].frees)
    return not calls.is_address_taken(declared) and all(
        library_function(call, module) and not frees for call in direct_calls(declared, module)
    )
