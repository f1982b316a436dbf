"""What the C library and LLVM's intrinsics do with the pointers that they are given."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from irls.analysis.effects import is_pure_intrinsic
from irls.ir.constants import Bytes
from irls.ir.instructions import CallBase, CallBr
from irls.ir.module import Module
from irls.ir.types import PTR, VOID, IntegerType, Type

#: The parameters of the heap functions: `p` is a pointer and `n` a size.
HEAP_FUNCTIONS = {"@malloc": "n", "@calloc": "nn", "@realloc": "pn", "@free": "p"}


class Behaviour(Enum):
    """None of these keeps a pointer. "The first" is the first argument."""

    INSPECTS = auto()  # Reads or writes text and numbers.
    RETURNS_FIRST = auto()
    SEARCHES = auto()  # Returns a pointer somewhere into the first.
    COPIES = auto()  # As `memcpy`.
    PARSES = auto()  # Stores a pointer into the first through the second.
    TRANSFERS = auto()  # Moves raw bytes, which may be pointers, to or from the outside.
    ALLOCATES = auto()  # Returns memory that `malloc` did not give to this module.
    RELEASES = auto()  # Takes such memory back.
    COMPUTES = auto()  # Its result is made from the bits of its arguments.


_MATH = """sqrt cbrt pow exp exp2 log log2 log10 sin cos tan asin acos atan atan2 sinh cosh tanh
    hypot fmod floor ceil round trunc ldexp"""
_FUNCTIONS = {
    Behaviour.INSPECTS: """printf fprintf dprintf sprintf snprintf vprintf vfprintf vsprintf
        vsnprintf puts fputs putc fputc putchar getc fgetc getchar ungetc perror fflush fopen
        fclose fseek ftell rewind feof ferror remove rename open close unlink getenv strerror
        strlen strnlen wcslen strcmp strncmp strcasecmp strncasecmp strcoll strspn strcspn memcmp
        bcmp bzero explicit_bzero atoi atol atoll atof toupper tolower rand srand random
        srandom time clock clock_gettime gettimeofday exit _exit _Exit abort __assert_fail
        __assert_rtn frexp modf poolinit pooldestroy __errno_location __ctype_b_loc
        __ctype_tolower_loc __ctype_toupper_loc """
    + _MATH,
    Behaviour.COMPUTES: "abs labs llabs imaxabs fabs",
    Behaviour.RETURNS_FIRST: "memset strcpy strncpy strcat strncat fgets",
    Behaviour.SEARCHES: "strchr strrchr strstr strcasestr strpbrk memchr memrchr stpcpy stpncpy",
    Behaviour.COPIES: "memcpy memmove",
    Behaviour.PARSES: "strtol strtoul strtoll strtoull strtod strtof strtold",
    Behaviour.TRANSFERS: "read write pread pwrite fread fwrite",
    Behaviour.ALLOCATES: "strdup strndup aligned_alloc memalign _Znwm _Znam poolalloc poolcalloc",
    Behaviour.RELEASES: "_ZdlPv _ZdaPv _ZdlPvm _ZdaPvm poolfree",
}
_INTRINSICS = {
    Behaviour.INSPECTS: """lifetime invariant dbg assume prefetch objectsize is trap ubsantrap
        debugtrap donothing sideeffect va_end stacksave stackrestore memset experimental.noalias
        eh.typeid""",
    Behaviour.RETURNS_FIRST: "threadlocal launder strip expect ssa",
    Behaviour.COPIES: "memcpy memmove",
    Behaviour.TRANSFERS: "va_start va_copy",
}
_BY_NAME = {name: kind for kind, names in _FUNCTIONS.items() for name in names.split()}
_BY_STEM = {stem: kind for kind, stems in _INTRINSICS.items() for stem in stems.split()}
_LEAST_ARGUMENTS = {
    Behaviour.RETURNS_FIRST: 1,
    Behaviour.SEARCHES: 1,
    Behaviour.COPIES: 3,
    Behaviour.PARSES: 2,
}
# Programs use these words for functions of their own, such as an `unlink` for list nodes.
_SIGNATURES = {
    name: re.compile(signature)
    for signature, names in {
        r"n\(p\)": "remove unlink time",
        r"n\(pp\)": "rename",
        r"n\(pnn?\)": "open",
        r"n\(npnn?\)": "read write pread pwrite",
        r"n\(\)": "random clock",
        r".\(n\)": "close srandom",
        r"\?\(\?[?n]?\)": _MATH,
    }.items()
    for name in names.split()
}
_FORMAT_INDEX = {"scanf": 0, "fscanf": 1, "sscanf": 1}
_SCANS_POINTER = re.compile(rb"%[0-9$*]*[mp]")
# Headers redirect calls to such variants as `__isoc23_strtol` and `__memcpy_chk`.
_PREFIXES = ("__isoc99_", "__isoc23_")


def behaviour_of(call: CallBase, module: Module) -> Behaviour | None:
    """None unless it calls a function that we know, and that the module only declares."""
    callee = module.callee(call)
    if callee is None or callee.is_definition:
        return None
    name = callee.name[1:]
    if name.startswith("llvm."):
        parts = name.split(".")
        found = _BY_STEM.get(parts[1]) or _BY_STEM.get(".".join(parts[1:3]))
        if "pattern" in parts:  # This `memset` can store pointers.
            return None
        if found is None and is_pure_intrinsic(call):
            return Behaviour.COMPUTES
    else:
        for prefix in _PREFIXES:
            name = name.removeprefix(prefix)
        if name in _FORMAT_INDEX:
            is_plain = _scans_no_pointer(call, _FORMAT_INDEX[name], module)
            return Behaviour.INSPECTS if is_plain else None
        if name in _SIGNATURES and not _SIGNATURES[name].fullmatch(_signature(call)):
            return None
        found = _BY_NAME.get(name[2:-4] if name[:2] + name[-4:] == "___chk" else name)
    return found if found and len(call.arguments) >= _LEAST_ARGUMENTS.get(found, 0) else None


def _signature(call: CallBase) -> str:
    return f"{_letters([call.type])}({_letters(each.type for each in call.arguments)})"


def _letters(types: Iterable[Type]) -> str:
    return "".join(
        "p" if each == PTR else "n" if isinstance(each, IntegerType) and each.bits <= 64 else "?"
        for each in types
    )


def _scans_no_pointer(call: CallBase, index: int, module: Module) -> bool:
    arguments = call.arguments
    variable = module.variable(arguments[index].name) if index < len(arguments) else None
    text = variable.initializer if variable and variable.is_constant else None
    return isinstance(text, Bytes) and not _SCANS_POINTER.search(text.data)


def transferred_bytes(call: CallBase) -> int | None:
    """The size of the buffer of `read`, `fwrite` and the like, if it is a constant."""
    sizes = [argument.signed for argument in call.arguments]
    match call.callee_name, sizes:
        case "@fread" | "@fwrite", [_, int(size), int(count), _] if min(size, count) > 0:
            return size * count
        case "@read" | "@write" | "@pread" | "@pwrite", [_, _, int(size), *_] if size > 0:
            return size
    return None


def heap_function(call: CallBase, module: Module) -> str | None:
    """The name of libc's heap function that it calls, if its actual types are right for that."""
    if (name := call.callee_name) not in HEAP_FUNCTIONS or call.is_musttail:
        return None
    callee = module.function(name)
    if callee is None or callee.is_definition or isinstance(call, CallBr):
        return None
    actual = _letters(argument.type for argument in call.arguments)
    # Old C takes an undeclared `free` to return an `int`.
    is_unused = name == "@free" and (call.type == VOID or not call.uses)
    gives_pointer = name != "@free" and call.type == PTR
    return name if actual == HEAP_FUNCTIONS[name] and (is_unused or gives_pointer) else None
