"""The functions that allocate and free, and the calls of them that a pool can serve."""

from math import prod
from typing import NamedTuple

from irls.analysis.libc.entry import Trait
from irls.analysis.libc.table import OPERATORS, TABLE
from irls.analysis.library import is_external, library_function
from irls.ir.instructions import CallBase
from irls.ir.module import Module, per_module
from irls.ir.types import I64, PTR, VOID, IntegerType

#: A pool gives all its nodes the alignment that any of them needs.
_LARGEST_ALIGNMENT = 4096


class HeapFunction(NamedTuple):
    #: Functions of one family differ only in their arguments.
    family: str
    allocates: bool
    #: Whether it frees its first argument.
    frees: bool
    #: The positions of the arguments whose product is the size, and that of the alignment.
    factors: tuple[int, ...]
    alignment: int | None
    #: What else of the libraries it takes to do the same with a pool.
    helpers: tuple[str, ...]


_NEW = "@_ZSt15get_new_handlerv", "@_ZSt17__throw_bad_allocv"
_NOTHROW = *_NEW[:1], "@__gxx_personality_v0", "@__cxa_begin_catch", "@__cxa_end_catch"
#: They find out whether another module has replaced an operator.
_LOCATING = "@dladdr", "@strstr"


def _from_table(name: str, family: str, *helpers: str) -> HeapFunction:
    entry = TABLE[name]
    allocates, frees = Trait.ALLOCATES in entry.traits, entry.frees == 0
    return HeapFunction(family, allocates, frees, entry.size, entry.alignment, helpers)


def _operator(name: str) -> HeapFunction:
    if Trait.ALLOCATES not in TABLE[name].traits:
        return _from_table(name, "delete", *_LOCATING)
    family, helpers = ("nothrow", _NOTHROW) if "nothrow" in name else ("new", _NEW)
    return _from_table(name, family, *helpers, *_LOCATING)


#: Each has its counterpart in the runtime.
BASIC_FUNCTIONS = {
    f"@{name}": _from_table(name, family=name) for name in ("malloc", "calloc", "realloc", "free")
}
HEAP_FUNCTIONS = BASIC_FUNCTIONS | {
    "@aligned_alloc": _from_table("aligned_alloc", "aligned"),
    "@memalign": _from_table("memalign", "aligned"),
    "@strdup": _from_table("strdup", "strdup", "@strlen"),
    "@strndup": _from_table("strndup", "strndup", "@strnlen"),
    **{f"@{name}": _operator(name) for name in OPERATORS},
}


def heap_function(call: CallBase, module: Module) -> HeapFunction | None:
    """What it calls, if a pool can stand in for that."""
    name = call.callee_name or ""
    function = HEAP_FUNCTIONS.get(name)
    if not function or not library_function(call, module) or obstacle_to_pool(call, module):
        return None
    has_result = call.type == PTR if function.allocates else call.type == VOID or not call.uses
    return function if has_result and not call.is_musttail else None


def obstacle_to_pool(call: CallBase, module: Module) -> str | None:
    """Why a call of one of `HEAP_FUNCTIONS` must stay as it is, even if its types are right."""
    if (name := call.callee_name or "") in BASIC_FUNCTIONS:
        return None
    function = HEAP_FUNCTIONS[name]
    if name[1:] in OPERATORS and (replaced := replaced_operator(module)):
        return f"the module replaces {replaced}"
    for helper in function.helpers:
        if module.symbol(helper) and not is_external(helper, module):
            return f"the module has a {helper} of its own"
    integers = {each.type for each in call.arguments if isinstance(each.type, IntegerType)}
    if integers - {I64} or (module.layout.is_known and module.layout.bits(PTR) != 64):
        return f"{name} is pooled only where sizes have 64 bits"
    if function.alignment is not None and not asked_alignment(call):
        return f"its alignment is not a constant power of two up to {_LARGEST_ALIGNMENT}"
    return None


@per_module
def replaced_operator(module: Module) -> str | None:
    """The library's other forms of `new` and `delete` may call it."""
    names = (f"@{name}" for name in OPERATORS)
    return next((e for e in names if module.symbol(e) and not is_external(e, module)), None)


def called(site: CallBase) -> HeapFunction:
    """For a call that `heap_function` has accepted."""
    return HEAP_FUNCTIONS[site.callee_name or ""]


def constant_size(site: CallBase) -> int | None:
    """The bytes that an allocation asks for."""
    factors = [site.arguments[index].unsigned for index in called(site).factors]
    known = [each for each in factors if each is not None]
    return prod(known) if known and known == factors and prod(known) < 1 << 63 else None


def asked_alignment(site: CallBase) -> int:
    """0 if it asks for none that a pool can give."""
    index = called(site).alignment
    given = site.arguments[index : index + 1] if index is not None else ()
    asked = (given[0].unsigned or 0) if given else 0
    return asked if asked.bit_count() == 1 and asked <= _LARGEST_ALIGNMENT else 0
