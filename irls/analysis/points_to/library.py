"""What the C library and LLVM's intrinsics do with the pointers that they are given."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from irls.analysis.effects import is_pure_intrinsic
from irls.analysis.library import (
    LIST_FUNCTIONS,
    MATH,
    OPERATORS,
    REHASH_FUNCTIONS,
    STATUS_FUNCTIONS,
    STREAM_FUNCTIONS,
    TREE_FUNCTIONS,
    library_function,
)
from irls.analysis.points_to.heap import replaced_operator
from irls.ir.constants import Bytes
from irls.ir.instructions import CallBase, Load
from irls.ir.module import Module, per_module
from irls.ir.types import PTR
from irls.ir.values import Value


class Behaviour(Enum):
    """None of these keeps a pointer. "The first" is the first argument."""

    INSPECTS = auto()  # Reads or writes text and numbers.
    FORMATS = auto()  # Prints into the first.
    STREAMS = auto()  # Prints to the first, a standard stream of C++, and returns that.
    RETURNS_FIRST = auto()
    FILLS = auto()  # As `memset`.
    SEARCHES = auto()  # Returns a pointer somewhere into the first.
    COPIES = auto()  # As `memcpy`.
    PARSES = auto()  # Stores a pointer into the first through the second.
    TRANSFERS = auto()  # Moves raw bytes, which may be pointers, to or from the outside.
    ALLOCATES = auto()  # Returns memory that `malloc` did not give to this module.
    RELEASES = auto()  # Takes such memory back.
    COMPUTES = auto()  # Its result is made from the bits of its arguments.
    SPLITS = auto()  # So is what it stores through the second.
    LINKS_TREE = auto()  # Follows and changes the three links that come after a node's first word.
    LINKS_LIST = auto()  # Likewise, the two links that a node starts with.


_FUNCTIONS = {
    Behaviour.INSPECTS: """printf fprintf dprintf vprintf vfprintf vsprintf vsnprintf scanf fscanf
        sscanf puts fputs putc fputc putchar getc fgetc getchar ungetc perror fflush fopen fclose
        fseek ftell rewind feof ferror remove rename open close unlink getenv strerror strlen
        strnlen wcslen strcmp strncmp strcasecmp strncasecmp strcoll strspn strcspn memcmp bcmp
        bzero explicit_bzero atoi atol atoll atof rand srand random srandom time clock
        clock_gettime gettimeofday exit _exit _Exit abort __assert_fail __assert_rtn poolinit
        pooldestroy __errno_location __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc
        drand48 lrand48 mrand48 srand48 getpid isatty fileno clearerr access _IO_getc""",
    Behaviour.FORMATS: "sprintf snprintf",
    Behaviour.COMPUTES: " ".join(["abs labs llabs imaxabs toupper tolower", *MATH]),
    Behaviour.SPLITS: "frexp frexpf frexpl modf modff modfl",
    Behaviour.RETURNS_FIRST: "strcpy strncpy strcat strncat fgets gets",
    Behaviour.FILLS: "memset",
    Behaviour.SEARCHES: "strchr strrchr strstr strcasestr strpbrk memchr memrchr stpcpy stpncpy",
    Behaviour.COPIES: "memcpy memmove",
    Behaviour.PARSES: "strtol strtoul strtoll strtoull strtod strtof strtold",
    Behaviour.TRANSFERS: "read write pread pwrite fread fwrite",
    Behaviour.ALLOCATES: "strdup strndup aligned_alloc memalign poolalloc poolcalloc",
    Behaviour.RELEASES: "poolfree",
    Behaviour.LINKS_TREE: " ".join(TREE_FUNCTIONS),
    Behaviour.LINKS_LIST: " ".join(LIST_FUNCTIONS),
}
_INTRINSICS = {
    Behaviour.INSPECTS: """lifetime invariant dbg assume prefetch objectsize is trap ubsantrap
        debugtrap donothing sideeffect va_end stacksave stackrestore experimental.noalias
        eh.typeid""",
    Behaviour.RETURNS_FIRST: "threadlocal launder strip expect ssa",
    Behaviour.FILLS: "memset",
    Behaviour.COPIES: "memcpy memmove",
    Behaviour.TRANSFERS: "va_start va_copy",
}
_BY_NAME = {name: kind for kind, names in _FUNCTIONS.items() for name in names.split()}
_BY_NAME |= dict.fromkeys(STATUS_FUNCTIONS | REHASH_FUNCTIONS, Behaviour.INSPECTS)
_BY_NAME |= {
    name: Behaviour.ALLOCATES if name.startswith("_Zn") else Behaviour.RELEASES
    for name in OPERATORS
}
_BY_STEM = {stem: kind for kind, stems in _INTRINSICS.items() for stem in stems.split()}
_LEAST_ARGUMENTS = {Behaviour.RETURNS_FIRST: 1, Behaviour.FILLS: 2, Behaviour.COPIES: 3}

_CONVERSION = rb"%[-+ #'I0-9$*.hlLqjzt]*"
_PRINTS_POINTER = re.compile(_CONVERSION + rb"p")
_SCANS_ALLOCATION = re.compile(_CONVERSION + rb"(?:m|al?[sS[])")
_SCANS_WORD = re.compile(_CONVERSION + rb"[lLqjzt][diouxXaefg]")
_ANY_CONVERSION = re.compile(_CONVERSION + rb".", re.DOTALL)
#: A program may register a handler of its own for any other letter.
_STANDARD_LETTERS = b"diouxXbBeEfFgGaAcCsSpnm%"


def behaviour_of(call: CallBase, module: Module) -> Behaviour | None:
    """None unless it calls a function that we know."""
    if not call.intrinsic:
        name = library_function(call, module) or ""
        if name.endswith("scanf") and _may_convert(
            call, module, _PRINTS_POINTER, _SCANS_ALLOCATION
        ):
            return None
        conversions = _conversions(call, module) if name.endswith("printf") else None
        if any(each[-1] not in _STANDARD_LETTERS for each in conversions or ()):
            return None
        if name in OPERATORS and replaced_operator(module):
            return None
        if name in STREAM_FUNCTIONS and _is_standard_stream(call.arguments[0], module):
            return Behaviour.STREAMS
        return _BY_NAME.get(name)
    parts = call.intrinsic.split(".")
    if "pattern" in parts:  # This `memset` can store pointers.
        return None
    if found := _BY_STEM.get(parts[0]) or _BY_STEM.get(".".join(parts[:2])):
        return found if len(call.arguments) >= _LEAST_ARGUMENTS.get(found, 0) else None
    return Behaviour.COMPUTES if is_pure_intrinsic(call) else None


def _is_standard_stream(stream: Value, module: Module) -> bool:
    seen: set[Value] = set()  # Unreachable code may be circular.
    while isinstance(stream, CallBase) and library_function(stream, module) in STREAM_FUNCTIONS:
        seen.add(stream)
        if (stream := stream.arguments[0]) in seen:
            return False
    return stream.name in ("@_ZSt4cout", "@_ZSt4cerr", "@_ZSt4clog") and not _redirects(module)


@per_module
def _redirects(module: Module) -> bool:
    """A stream's buffer may then be of the program's own class, and keep what it is given."""
    return any(re.search("5rdbufEP|6xsputnEPKc", each.name) for each in module.functions)


def may_scan_pointer(call: CallBase, module: Module) -> bool:
    is_scan = (library_function(call, module) or "").endswith("scanf")
    return is_scan and _may_convert(call, module, _PRINTS_POINTER)


def printed_values(call: CallBase, module: Module) -> Sequence[Value]:
    """The arguments whose own bits may end up as text."""
    name = library_function(call, module) or ""
    if name in ("putc", "fputc", "putchar", "ungetc"):
        return call.arguments[:1]
    if name in STREAM_FUNCTIONS:
        return [each for each in call.arguments[1:2] if each.type != PTR]
    if not name.endswith("printf") or name[0] == "v":
        return ()
    values = call.arguments[_format_index(call, name) + 1 :]
    conversions = _conversions(call, module)
    if conversions is None or any(b"$" in each for each in conversions):
        return values
    # Old C prints a pointer with `%lx`, so each counts unless it is printed as a string.
    letters = b"".join(b"*" * each.count(b"*") + each[-1:].strip(b"%m") for each in conversions)
    pairs = zip(values, letters, strict=False)
    return [value for value, letter in pairs if letter not in b"sSn*"]


def prints_to_file(call: CallBase, module: Module) -> bool:
    """Rather than to one of the standard streams, which are for people."""
    if library_function(call, module) not in ("fprintf", "dprintf"):
        return False
    stream = call.arguments[0]
    name = stream.address.name if isinstance(stream, Load) else None
    return (name or "").strip("@_p") not in ("stdout", "stderr") and stream.signed not in (1, 2)


def copied_string(call: CallBase, module: Module) -> Value | None:
    """What it copies into its first argument. Those bytes may be the start of an address."""
    copiers = "strcpy", "strncpy", "stpcpy", "stpncpy", "strcat", "strncat"
    return call.arguments[1] if library_function(call, module) in copiers else None


def filled_with_addresses(call: CallBase, module: Module) -> Sequence[Value]:
    """The arguments through which it stores what it reads, if that may be as wide as an address."""
    name = library_function(call, module) or ""
    if name.endswith("scanf") and _may_convert(call, module, _SCANS_WORD):
        return call.arguments[_format_index(call, name) + 1 :]
    pointers = [each for each in call.arguments if each.type == PTR]
    return pointers[:1] if name.endswith("read") else ()


def parses_number(call: CallBase, module: Module) -> bool:
    return (library_function(call, module) or "").startswith(("ato", "strto"))


def _format_index(call: CallBase, name: str) -> int:
    """It is the first pointer, or the second if text goes to or comes from that."""
    pointers = [index for index, each in enumerate(call.arguments) if each.type == PTR]
    return next(iter(pointers[name not in ("printf", "dprintf", "scanf") :]), 0)


def _may_convert(call: CallBase, module: Module, *conversions: re.Pattern[bytes]) -> bool:
    text = _format(call, module)
    return text is None or any(each.search(text) for each in conversions)


def _conversions(call: CallBase, module: Module) -> list[bytes] | None:
    text = _format(call, module)
    return None if text is None else _ANY_CONVERSION.findall(text.partition(b"\0")[0])


def _format(call: CallBase, module: Module) -> bytes | None:
    """None if it is not a constant."""
    index = _format_index(call, library_function(call, module) or "")
    variable = module.variable(call.arguments[index].name) if call.arguments else None
    is_fixed = variable and variable.is_constant and not variable.is_replaceable
    text = variable.initializer if variable and is_fixed else None
    return text.data if isinstance(text, Bytes) else None


def transferred_bytes(call: CallBase) -> int | None:
    """The size of the buffer of `read`, `fwrite` and the like, if it is a constant."""
    sizes = [argument.signed for argument in call.arguments]
    match call.callee_name, sizes:
        case "@fread" | "@fwrite", [_, int(size), int(count), _] if min(size, count) > 0:
            return size * count
        case "@read" | "@write" | "@pread" | "@pwrite", [_, _, int(size), *_] if size > 0:
            return size
    return None
