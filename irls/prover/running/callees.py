"""How a function that is only declared behaves in a run."""

import re
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import NamedTuple

from irls.analysis.libc.entry import Trait
from irls.analysis.libc.table import TABLE
from irls.analysis.library import is_known_to_llvm
from irls.execute.faults import cannot_run
from irls.execute.models import function_model
from irls.ir.attributes import Attributes
from irls.ir.effects import Access, Effects
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.ir.types import PTR
from irls.semantics.accesses import allowed_through
from irls.semantics.annotations import Annotation, attribute_annotations
from irls.semantics.calls import byval_differs


class Role(Enum):
    #: The interpreter's model runs, because LLVM may rewrite the call by what it knows.
    MODEL = auto()
    #: Likewise, but it may fail.
    ALLOCATOR = auto()
    #: Only the text and the stream count, since LLVM turns one such function into another.
    PRINTER = auto()
    #: LLVM may drop, merge or move the call. So what it does depends only on its arguments.
    PURE = auto()
    #: Both sides must make the call at the same point, with the same arguments and memory.
    EVENT = auto()


ALLOCATORS = frozenset({"malloc", "calloc", "realloc", "strdup", "strndup", "aligned_alloc"})
_PRINTERS = re.compile(r"(f?printf|f?puts|f?putc|putchar|fwrite)(_unlocked)?")
#: The modules of the library whose models keep no state, and further functions that keep none.
_STATELESS = "strings", "maths", "strtod"
_ALSO_STATELESS = re.compile(
    r"free|sn?printf|l{0,2}abs|ffsl{0,2}|isdigit|isascii|toascii|hton[sl]|ntoh[sl]"
    r"|_Zn[wa]m|_Zd[la]Pvm?"
)
#: LLVM knows these by name, but only gives them attributes.
_ONLY_ANNOTATED = re.compile(
    r"""v?[fs]?scanf|v(f|s|sn)?printf|f(open|dopen|close|flush|eof|error|ileno|getc|gets|read|seeko?
    |tello?|[gs]etpos|stat|statvfs)|p?(read|write)|open|getc|getchar|ungetc|perror|rewind|clearerr
    |remove|unlink|rename|access|l?stat|statvfs|abort|exit|_Exit|getenv|gettimeofday|times|qsort
    |strtok|ch(mod|own)|(open|close|mk|rm)dir|mktime|p(open|close)|re(adlink|alpath)|setv?buf|system
    |tmpfile|uname|utimes?|atexit|__cxa_atexit|_IO_(get|put)c""",
    re.VERBOSE,
)
#: The attributes of a call that a run cannot keep to.
_UNSUPPORTED = "allockind", "returns_twice"
_NOUNDEF = Annotation("noundef")


class Callee(NamedTuple):
    """What one call may do, by all that either module declares."""

    name: str
    role: Role
    effects: Effects = Effects()
    #: For each argument, the accesses that it may make through it.
    accesses: Sequence[Access] = ()
    may_return: bool = True
    may_halt: bool = True
    #: The index of the argument that it returns.
    returned: int | None = None
    is_noalias: bool = False
    #: The indices of the arguments whose product is the size of the object that it returns.
    sizes: Sequence[int] = ()
    #: How many bytes it must write, by the index of the argument.
    initialized: Mapping[int, int] = MappingProxyType({})


def is_observable(effects: Effects) -> bool:
    """Whether LLVM must keep each call with these effects, and keep their order."""
    return Access.ANY in (effects.inaccessible, effects.other)


def is_reserved(name: str) -> bool:
    """Whether LLVM may replace a call by what it knows of the name, which comes with its `@`."""
    name = name[1:].strip('"')
    plain = name.removesuffix("64").removesuffix("_unlocked")
    if plain in TABLE:
        return _is_listed(plain) and not _ONLY_ANNOTATED.fullmatch(plain)
    if name.startswith(("_Z", "__")):
        return name.endswith(("_chk", "_finite")) or name.startswith(("_Zn", "_Zd", "__str"))
    return is_known_to_llvm(name)


def is_from_header(definition: Function) -> bool:
    """Whether it is only there to be inlined, as glibc's `putchar` and `atoi` are."""
    return definition.linkage == "available_externally"


def _is_listed(name: str) -> bool:
    return name in TABLE and Trait.UNKNOWN_TO_LLVM not in TABLE[name].traits


def callee_of(name: str, call: CallBase, module: Module, modules: Sequence[Module]) -> Callee:
    """`module` has the call. Raises `Fault` if a run could not be trusted."""
    declarations = [(each, owner) for owner in modules if (each := owner.function(name))]
    role = _role_by_name(name[1:])
    if any(e.is_definition and not (role and is_from_header(e)) for e, _ in declarations):
        raise cannot_run(f"{name}, which only one module defines")
    if role:
        return Callee(name, role)
    # With the declaration have gone the attributes that a pass gave it, and by which it was dead.
    is_dropped = len(declarations) < len(modules) and _is_listed(name[1:])
    stated = [owner.expand(each.attributes) for each, owner in declarations]
    stated.append(module.expand(call.attributes))
    if (
        is_reserved(name)
        or is_dropped
        or call.bundles
        or ((own := module.function(name)) and not _fits(call, own))
        or any(each.first_of(_UNSUPPORTED) for each in stated)
        or any(each.spells("allocalign") for each, _ in declarations)
        or len({_claims(each) for each, _ in declarations}) > 1
    ):
        raise cannot_run(f"this call of {name}")
    return _unknown(name, call, [each for each, _ in declarations], stated)


def _role_by_name(name: str) -> Role | None:
    if name in ALLOCATORS:
        return Role.ALLOCATOR
    if _PRINTERS.fullmatch(name):
        return Role.PRINTER
    if name.startswith("llvm.") or _ALSO_STATELESS.fullmatch(name):
        return Role.MODEL
    model = None if name.startswith(("_Z", "strtok")) else function_model(f"@{name}")
    return Role.MODEL if model and model.__module__.rpartition(".")[2] in _STATELESS else None


def _fits(call: CallBase, callee: Function) -> bool:
    pairs = zip(call.argument_uses, callee.parameters, strict=False)
    return (
        callee.function_type == call.function_type
        and callee.attributes.calling_convention == call.convention
        and not any(byval_differs(use.attributes, e.attributes, callee.types) for use, e in pairs)
    )


def _claims(function: Function) -> object:
    """What a declaration says of values. A pass adds `noundef`, which every run keeps to."""
    listed = function.result_attributes, *(each.attributes for each in function.parameters)
    return tuple(attribute_annotations(each) - {_NOUNDEF} for each in listed)


def _unknown(
    name: str, call: CallBase, declarations: Sequence[Function], stated: Sequence[Attributes]
) -> Callee:
    declared = Effects()
    for each in stated[:-1]:
        declared = declared.within(each.memory)
    effects = declared.within(stated[-1].memory)
    may_return = not any("noreturn" in each for each in stated)
    # Another call of the same function may lack this one's attributes, and be merged with it.
    if declared != effects and not is_observable(effects):
        raise cannot_run(f"a call of {name} with a `memory` attribute of its own")
    role = Role.EVENT if is_observable(effects) or not may_return else Role.PURE
    # `Effects` counts these locations as all other memory, which would show a callee too much.
    if any(
        word.startswith(("errnomem", "target_mem"))
        for each in stated
        if "memory" in each
        for word in each["memory"].words
    ):
        effects = effects._replace(other=Access.NONE)
    passed = []
    for index, use in enumerate(call.argument_uses):
        taken = (e.parameters[index].attributes for e in declarations if index < len(e.parameters))
        # The monitors hold a pure callee to the call's own attributes, which LLVM may drop.
        passed.append([*taken] if role is Role.PURE else [use.attributes, *taken])
        if role is Role.PURE and use.attributes.first_of(("initializes", "byval")):
            raise cannot_run(f"this call of {name}")
    # It may be called with any pointers.
    if any("speculatable" in each for each in stated):
        effects = effects._replace(arguments=Access.NONE)
    accesses = [
        _through(each) & effects.arguments if value.type == PTR else Access.NONE
        for value, each in zip(call.arguments, passed, strict=True)
    ]
    results = call.result_attributes, *(each.result_attributes for each in declarations)
    return Callee(
        name,
        role,
        effects,
        accesses,
        may_return,
        may_halt=not any("willreturn" in each for each in stated),
        returned=next((n for n, e in enumerate(passed) if any("returned" in a for a in e)), None),
        initialized={n: end for n, each in enumerate(passed) if (end := _initialized(each))},
        is_noalias=any("noalias" in each for each in results),
        sizes=[
            int(w) for e in stated if "allocsize" in e for w in e["allocsize"].words if w.isdigit()
        ][:2],
    )


def _through(stated: Sequence[Attributes]) -> Access:
    allowed = Access.ANY
    for each in stated:
        allowed &= Access.WRITE if each.first_of(("sret", "initializes")) else allowed_through(each)
    return allowed


def _initialized(stated: Sequence[Attributes]) -> int:
    ranges = [pair for each in stated for pair in initialized_ranges(each)]
    if any(start < 0 for start, _ in ranges) or any("dead_on_return" in each for each in stated):
        raise cannot_run("a call that says this of an argument's memory")
    return max((end for _, end in ranges), default=0)


def initialized_ranges(parameter: Attributes) -> list[tuple[int, int]]:
    words = parameter["initializes"].words if "initializes" in parameter else ()
    numbers = [int(each) for each in words if each.lstrip("-").isdigit()]
    return list(zip(numbers[::2], numbers[1::2], strict=False))
