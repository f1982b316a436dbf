"""Calls whose type, calling convention or ABI attributes are not their callee's."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from irls.ir.attributes import ABI_ATTRIBUTES, EXTENSION_ATTRIBUTES, Attributes
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.ir.types import FunctionType, NamedType
from irls.support.patterns import regex
from irls.syntax.names import NAME, canonical
from irls.syntax.outline import Entity, Kind
from irls.verify.diagnostic import Diagnostic, Note, warning
from irls.verify.lints.layout import normalized_text
from irls.verify.lints.prefilter import BRACKETED, REST, TYPE, per_entity

_EXEMPT = (
    "@llvm.",  # LLVM checks these itself.
    "@objc_msgSend",  # Objective-C calls it with the type of each method.
    "@_CxxThrowException",  # For 32-bit Windows, clang calls it without its convention.
)

_CALLEE = rf"\b[ \t]*+([^@\n]*+)(@{NAME})[ \t]*+\(([^\n]*+)"
_CALLS = {word: regex(f"{word}{_CALLEE}") for word in ("call", "invoke")}
_HEADER = regex(rf"\s*+(?:define|declare){_CALLEE}")
_RESULT = regex(
    rf"((?:(?!{TYPE})[!\w]++(?:{BRACKETED})?\s++)*+)({TYPE})\s*+(?:\((.*\))\s*+)?", re.ASCII
)
_CONVENTION = regex(r"\b(?:cc ?[0-9]+|\w+(?:cc|_kernel|_func|_device)|amdgpu_\w+)\b")
_LISTED_TYPE = regex(rf"\s*+({TYPE}|\.\.\.){REST},?|.+", re.ASCII)
_SPELT_ABI = regex(rf"\s((?:{'|'.join(ABI_ATTRIBUTES)})\b(?:\s*+\([^)]*+\))?)")


class Signature(NamedTuple):
    """The text of a header's or a call's signature. If two are equal, they cannot mismatch."""

    convention: str
    result: str
    parameters: tuple[str, ...]
    #: The ABI attributes, as pairs of a parameter's index and the attribute's text.
    passing: tuple[tuple[int, str], ...]


@per_entity
def spelt_signature(entity: Entity) -> Signature | None:
    header = _HEADER.match(normalized_text(entity))
    return _signature(header[1], header[3]) if header else None


@per_entity
def _spelt_calls(entity: Entity) -> set[tuple[str, Signature | None]]:
    text = normalized_text(entity)
    return {
        (canonical(callee), _signature(before, after))
        for word, pattern in _CALLS.items()
        if word in text
        for before, callee, after in pattern.findall(text)
        # An unclosed bracket means that the call is indirect, and that the global is an argument.
        if not callee.startswith(_EXEMPT) and before.count("(") == before.count(")")
    }


def _signature(before: str, after: str) -> Signature | None:
    """Read the text around a function's name. None means that the patterns cannot read it."""
    if (lead := _lead(before)) is None:
        return None
    convention, result, stated = lead
    return Signature(convention, result, _listed_types(stated or after), _passing(after))


@lru_cache(maxsize=1 << 12)
def _passing(text: str) -> tuple[tuple[int, str], ...]:
    if not any(name in text for name in ABI_ATTRIBUTES):
        return ()
    listed = enumerate(each[0] for each in _LISTED_TYPE.finditer(text) if each[1])
    return tuple((index, word) for index, item in listed for word in _SPELT_ABI.findall(item))


@lru_cache(maxsize=1 << 12)
def _lead(text: str) -> tuple[str, str, str | None] | None:
    """The calling convention, the result type, and the parameter list if a call states one."""
    if (match := _RESULT.fullmatch(text)) is None:
        return None
    return "".join(_CONVENTION.findall(match[1])), match[2], match[3]


@lru_cache(maxsize=1 << 12)
def _listed_types(text: str) -> tuple[str, ...]:
    return tuple(filter(None, _LISTED_TYPE.findall(text)))


def lint_calls(module: Module, prefilter: bool) -> Iterator[Diagnostic]:
    for caller in _suspect_callers(module) if prefilter else module.definitions:
        for call in caller.calls:
            name = call.callee_name
            if name and not name.startswith(_EXEMPT) and (callee := module.function(name)):
                yield from mismatches(call, callee)


def _suspect_callers(module: Module) -> Iterator[Function]:
    """The prefilter: the functions with a call that is not spelt like its callee's header."""
    for caller in module.definitions:
        for callee, signature in _spelt_calls(caller.entity):
            entity = module.entity(callee)
            if entity is None or entity.kind not in (Kind.DEFINE, Kind.DECLARE):
                continue
            if signature is None or signature != spelt_signature(entity):
                yield caller
                break


def mismatches(call: CallBase, callee: Function) -> Iterator[Diagnostic]:
    if (wanted := callee.function_type) is None:
        return
    place = call.use(0).place
    note = Note(callee.name_place, f"{callee.name} is declared here")
    used = call.convention
    declared = callee.attributes.calling_convention
    if used != declared:
        message = f"this {call.opcode} uses {used}, but {callee.name} uses {declared}"
        yield warning(place, "call-convention", message, note)
    given = _type_of(call)
    if difference := _difference(given, wanted, call):
        yield warning(place, "call-type", f"{callee.name} {difference}", note)
    else:
        yield from _attribute_mismatches(call, callee, note)


def _attribute_mismatches(call: CallBase, callee: Function, note: Note) -> Iterator[Diagnostic]:
    pairs = [
        (use, parameter)
        for use, parameter in zip(call.argument_uses, callee.parameters, strict=False)
        if _spelt_abi(use.attributes) != _spelt_abi(parameter.attributes)
    ]
    if not pairs:
        return
    # These take time to load, and few files need them.
    from irls.analysis.library import has_library_name
    from irls.semantics.calls import abi_mismatches

    # When the optimizer creates a libc call, it puts `signext` and `zeroext` only on the callee.
    exempt = EXTENSION_ATTRIBUTES if has_library_name(callee) else ()
    for use, parameter in pairs:
        names = abi_mismatches(use.attributes, parameter.attributes, callee.types)
        if name := next((each for each in names if each not in exempt), None):
            given, wanted = use.attributes.get(name), parameter.attributes.get(name)
            takes, passes = (
                f"as {each}" if each else f"without {name}" for each in (wanted, given)
            )
            message = (
                f"{callee.name} takes argument {use.position} {takes}, "
                f"but this {call.opcode} passes it {passes}"
            )
            yield warning(use.place, "call-attributes", message, note)


def _spelt_abi(attributes: Attributes) -> list[str]:
    return [str(attributes[name]) for name in ABI_ATTRIBUTES if name in attributes]


def _type_of(call: CallBase) -> FunctionType:
    stated = call.syntax.stated_type
    named = call.function.types.resolve(stated) if isinstance(stated, NamedType) else None
    return named if isinstance(named, FunctionType) else call.syntax.function_type


def _difference(given: FunctionType, wanted: FunctionType, call: CallBase) -> str | None:
    """Describe how the callee's type differs from the one that the call expects, if it does."""
    same = call.function.types.same
    if not same(given.result, wanted.result):
        return f"returns {wanted.result}, but this {call.opcode} expects {given.result}"
    # In C without prototypes, `f()` is declared as `(...)`, or is called as if it were variadic.
    if wanted.vararg and not wanted.parameters:
        return None
    passed = [argument.type for argument in call.syntax.arguments]
    for position, (one, other) in enumerate(zip(wanted.parameters, passed, strict=False), 1):
        if not same(one, other):
            return f"takes {one} as argument {position}, but this {call.opcode} passes {other}"
    count = len(wanted.parameters)
    if len(passed) < count or (len(passed) > count and not wanted.vararg):
        takes = f"{'at least ' if wanted.vararg else ''}{count} argument{'s' if count != 1 else ''}"
        return f"takes {takes}, but this {call.opcode} passes {len(passed)}"
    if wanted.vararg and not (given.vararg and len(given.parameters) == count):
        return f"is variadic, so this {call.opcode} must state its type, {wanted}"
    return None
