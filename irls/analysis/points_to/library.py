"""What one call of a library function or an intrinsic does with the pointers that it is given.

The table of libc says what a function does in general. The rest depends on the arguments, such as
a format string.
"""

import re
from collections.abc import Sequence
from math import prod

from irls.analysis.effects import is_pure_intrinsic
from irls.analysis.libc.entry import Behaviour, CType, Kind, Trait
from irls.analysis.libc.table import TABLE
from irls.analysis.library import library_entry, library_function
from irls.analysis.points_to.heap import replaced_operator
from irls.ir.constants import Bytes
from irls.ir.instructions import CallBase, Load
from irls.ir.module import Module, per_module
from irls.ir.types import PTR
from irls.ir.values import Value

_INTRINSICS = {
    Behaviour.INSPECTS: """lifetime invariant dbg assume prefetch objectsize is trap ubsantrap
        debugtrap donothing sideeffect va_end stacksave stackrestore experimental.noalias
        eh.typeid""",
    Behaviour.RETURNS_FIRST: "threadlocal launder strip expect ssa",
    Behaviour.FILLS: "memset",
    Behaviour.COPIES: "memcpy memmove",
    Behaviour.TRANSFERS: "va_start va_copy",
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
        return _library_behaviour(call, module)
    parts = call.intrinsic.split(".")
    if "pattern" in parts:  # This `memset` can store pointers.
        return None
    if found := _BY_STEM.get(parts[0]) or _BY_STEM.get(".".join(parts[:2])):
        return found if len(call.arguments) >= _LEAST_ARGUMENTS.get(found, 0) else None
    return Behaviour.COMPUTES if is_pure_intrinsic(call) else None


def _library_behaviour(call: CallBase, module: Module) -> Behaviour | None:
    entry = library_entry(call, module)
    if Trait.SCANS in entry.traits and _may_convert(
        call, module, _PRINTS_POINTER, _SCANS_ALLOCATION
    ):
        return None
    conversions = _conversions(call, module) if Trait.PRINTS in entry.traits else None
    if any(each[-1] not in _STANDARD_LETTERS for each in conversions or ()):
        return None
    if Trait.REPLACEABLE in entry.traits and replaced_operator(module):
        return None
    if entry.behaviour is Behaviour.STREAMS and not _is_standard_stream(call.arguments[0], module):
        return None
    return entry.behaviour


def _is_stream_output(call: CallBase, module: Module) -> bool:
    return library_entry(call, module).behaviour is Behaviour.STREAMS


def _is_standard_stream(stream: Value, module: Module) -> bool:
    seen: set[Value] = set()  # Unreachable code may be circular.
    while isinstance(stream, CallBase) and _is_stream_output(stream, module):
        seen.add(stream)
        if (stream := stream.arguments[0]) in seen:
            return False
    return stream.name in ("@_ZSt4cout", "@_ZSt4cerr", "@_ZSt4clog") and not _redirects(module)


@per_module
def _redirects(module: Module) -> bool:
    """A stream's buffer may then be of the program's own class, and keep what it is given."""
    return any(re.search("5rdbufEP|6xsputnEPKc", each.name) for each in module.functions)


def may_scan_pointer(call: CallBase, module: Module) -> bool:
    is_scan = Trait.SCANS in library_entry(call, module).traits
    return is_scan and _may_convert(call, module, _PRINTS_POINTER)


def printed_values(call: CallBase, module: Module) -> Sequence[Value]:
    """The arguments whose own bits may end up as text."""
    entry = library_entry(call, module)
    if Trait.PUTS_CHARACTER in entry.traits:
        return call.arguments[:1]
    if entry.behaviour is Behaviour.STREAMS:
        return [each for each in call.arguments[1:2] if each.type != PTR]
    if not (Trait.PRINTS in entry.traits and entry.signature and entry.signature.is_variadic):
        return ()
    values = call.arguments[_format_index(call, module) + 1 :]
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
    return call.arguments[1] if Trait.COPIES_STRING in library_entry(call, module).traits else None


def filled_with_addresses(call: CallBase, module: Module) -> Sequence[Value]:
    """The arguments through which it stores what it reads, if that may be as wide as an address."""
    traits = library_entry(call, module).traits
    if Trait.SCANS in traits and _may_convert(call, module, _SCANS_WORD):
        return call.arguments[_format_index(call, module) + 1 :]
    pointers = [each for each in call.arguments if each.type == PTR]
    return pointers[:1] if Trait.READS_FILE in traits else ()


def parses_number(call: CallBase, module: Module) -> bool:
    return Trait.PARSES_NUMBER in library_entry(call, module).traits


def _format_index(call: CallBase, module: Module) -> int:
    """Count only pointers, since `__sprintf_chk` and its kin put integers before the format."""
    signature = library_entry(call, module).signature
    assert signature
    taken = [each for each in signature.parameters if each.kind is Kind.POINTER]
    pointers = [index for index, each in enumerate(call.arguments) if each.type == PTR]
    return next(iter(pointers[taken.index(CType.FORMAT) :]), 0)


def _may_convert(call: CallBase, module: Module, *conversions: re.Pattern[bytes]) -> bool:
    text = _format(call, module)
    return text is None or any(each.search(text) for each in conversions)


def _conversions(call: CallBase, module: Module) -> list[bytes] | None:
    text = _format(call, module)
    return None if text is None else _ANY_CONVERSION.findall(text.partition(b"\0")[0])


def _format(call: CallBase, module: Module) -> bytes | None:
    """None if it is not a constant."""
    index = _format_index(call, module)
    variable = module.variable(call.arguments[index].name) if call.arguments else None
    is_fixed = variable and variable.is_constant and not variable.is_replaceable
    text = variable.initializer if variable and is_fixed else None
    return text.data if isinstance(text, Bytes) else None


def transferred_bytes(call: CallBase) -> int | None:
    """The size of the buffer of `read`, `fwrite` and the like, if it is a constant."""
    # A variant such as `__fread_chk` has its sizes elsewhere, and is not in the table.
    entry = TABLE.get((call.callee_name or "")[1:])
    factors = [call.arguments[index].signed or 0 for index in entry.size] if entry else []
    return prod(factors) if factors and min(factors) > 0 else None
