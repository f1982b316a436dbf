"""What the C library requires of its arguments. A call that breaks this is undefined behaviour."""

from irls.analysis.libc.entry import CType, Kind, Trait
from irls.analysis.libc.table import TABLE
from irls.analysis.library import library_function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.semantics.annotations import Annotation, Annotations


def required_of_argument(call: CallBase, index: int, module: Module) -> Annotations:
    """The annotations that an argument of a library function has, even if none are written."""
    name = library_function(call, module)
    entry = TABLE[name] if name and call.callee_name == f"@{name}" else None
    if not entry or not entry.signature or Trait.ACCESSES_EACH not in entry.traits:
        return frozenset()
    parameters = entry.signature.parameters
    if index >= len(parameters) or parameters[index].kind is not Kind.POINTER:
        return frozenset()
    count = call.arguments[-1].unsigned if parameters[-1] is CType.SIZE else 1
    size = count if Trait.ACCESSES_ALL in entry.traits else 1
    return frozenset([Annotation("dereferenceable", (size,))] if count and size else [])
