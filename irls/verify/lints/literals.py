"""Integers that do not fit their type, and attribute groups that are never defined."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import starmap

from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.operation import Operand
from irls.ir.symbol import Variable
from irls.ir.types import IntegerType, signed
from irls.support.patterns import regex
from irls.syntax.names import canonical
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.text import abbreviate
from irls.syntax.tokens import scan
from irls.verify.diagnostic import Diagnostic, warning
from irls.verify.lints.layout import normalized_text
from irls.verify.lints.prefilter import per_entity

_HOLD_CODE = (Kind.DEFINE, Kind.DECLARE, Kind.GLOBAL)

_GROUP = regex(r"#[0-9]++")

_INTEGER = r"(?:-?[0-9]++|[us]0x\w++)"
# Captures the width of an integer type, the literal after it, and a literal second operand.
_TYPED_INTEGER = regex(
    rf"""i([0-9]{{1,7}})[ \t]++(?:[a-z]++[ \t]++)*+(?=[-%0-9us])
    (?:({_INTEGER})|%[-\w$.]++|%"[^"]*+")(?:[ \t]*+,\s*+({_INTEGER}))?""",
    re.VERBOSE | re.ASCII,
)
_PHI = regex(r"phi\s++i([0-9]{1,7})((?:[\s,]*+\[[^\]]*+\])++)")
_INCOMING_INTEGER = regex(rf"\[\s*+({_INTEGER})")


def lint_attribute_groups(module: Module, prefilter: bool) -> Iterator[Diagnostic]:
    defined = module.names.indices
    missing: dict[str, list[Place]] = {}
    for entity in module.entities:
        if entity.kind not in _HOLD_CODE:
            continue
        if prefilter and defined.keys() >= _mentioned_groups(entity):
            continue
        for start, token in scan(entity.text):
            is_group = token[0] == "#" and token[1:].isdecimal()
            if is_group and (name := canonical(token)) not in defined:
                missing.setdefault(name, []).append(Place(entity, start, start + len(token)))
    for name, uses in missing.items():
        where = f" in all {len(uses)} places" if len(uses) > 1 else ""
        message = f"the attribute group {name} is not defined, so LLVM ignores it{where}"
        yield warning(uses[0], "undefined-attributes", message)


@per_entity
def _mentioned_groups(entity: Entity) -> frozenset[str]:
    return frozenset(_GROUP.findall(entity.text))


def lint_integers(module: Module, prefilter: bool) -> Iterator[Diagnostic]:
    for entity in module.entities:
        if entity.kind not in (Kind.DEFINE, Kind.GLOBAL):
            continue
        if prefilter and not _may_overflow(entity):
            continue
        symbol = module.symbol_of(entity)
        if isinstance(symbol, Variable) and (initializer := symbol.initializer_syntax):
            for operand, bits in _too_wide([initializer]):
                yield _overflow(symbol.at(operand.span), operand, bits)
        for instruction in symbol.instructions if isinstance(symbol, Function) else ():
            for operand, bits in _too_wide(instruction.syntax.operands):
                yield _overflow(instruction.at(operand.span), operand, bits)


@per_entity
def _may_overflow(entity: Entity) -> bool:
    text = normalized_text(entity)
    found = set(_TYPED_INTEGER.findall(text))
    for bits, entries in _PHI.findall(text) if "phi" in text else ():
        found.update((bits, value, "") for value in _INCOMING_INTEGER.findall(entries))
    return not all(starmap(_clearly_fit, found))


@lru_cache(maxsize=1 << 12)
def _clearly_fit(bits: str, *literals: str) -> bool:
    return all(
        "x" not in literal and len(literal) < 99 and _fits(int(literal), int(bits))
        for literal in filter(None, literals)
    )


def _fits(value: int, bits: int) -> bool:
    """Whether it fits as either a signed or an unsigned number, since IR types have no sign."""
    return value.bit_length() <= bits if value >= 0 else (~value).bit_length() < bits


def _too_wide(operands: Sequence[Operand]) -> Iterator[tuple[Operand, int]]:
    pending = list(operands)
    while pending:
        operand = pending.pop()
        if operand.kind == "integer" and isinstance(operand.type, IntegerType):
            if 0 < operand.type.bits < 1 << 12 and not _fits(
                operand.integer or 0, operand.type.bits
            ):
                yield operand, operand.type.bits
        elif expression := operand.expression:
            pending += expression.operands
        else:
            pending += operand.elements


def _overflow(place: Place, operand: Operand, bits: int) -> Diagnostic:
    value = signed(operand.integer or 0, bits)
    read = ("true" if value else "false") if bits == 1 else str(value)
    written = abbreviate(operand.text, 45)
    message = f"{written} does not fit in i{bits}: LLVM reads it as {abbreviate(read, 45)}"
    return warning(place, "integer-overflow", message).suggesting(read)
