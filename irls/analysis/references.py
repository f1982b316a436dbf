"""Who refers to a function, found without parsing the functions that do not."""

import re
from collections.abc import Iterator

from irls.ir.function import Function, Instruction, per_function
from irls.ir.module import Module, per_module
from irls.syntax.names import NAME, canonical
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.tokens import find_in_code

_SUMMARIZED = re.compile(r'\s*\^\d+\s*=\s*gv:\s*\(\s*name:\s*("[^"]*")')
_BLOCKADDRESS = rf"blockaddress\s*\(\s*(?P<function>@{NAME})\s*,\s*(?P<block>%{NAME})"


def direct_calls(function: Function, module: Module) -> Iterator[Instruction]:
    for entity in module.mentions(function.name):
        # A function mentions its own name, and most of them do so only in their header.
        if entity is function.entity and entity.text.count(function.name_place.text) == 1:
            continue
        if caller := module.function_of(entity):
            yield from _calls_by_callee(caller).get(function.name, ())


@per_function
def _calls_by_callee(function: Function) -> dict[str, list[Instruction]]:
    calls: dict[str, list[Instruction]] = {}
    for instruction in function.instructions:
        if callee := instruction.op.callee_name:
            calls.setdefault(callee, []).append(instruction)
    return calls


def find_blockaddresses(text: str) -> Iterator[re.Match[str]]:
    """Each match has the groups `function` and `block`."""
    return find_in_code(_BLOCKADDRESS, text) if "blockaddress" in text else iter(())


def address_taken_blocks(function: Function | Entity, module: Module) -> dict[str, Place]:
    """The labels of a function that a `blockaddress` names, each with one place that does."""
    return _address_taken(module).get(function.name, {})


@per_module
def _address_taken(module: Module) -> dict[str | None, dict[str, Place]]:
    taken: dict[str | None, dict[str, Place]] = {}
    for entity in module.entities:
        for match in find_blockaddresses(entity.text):
            blocks = taken.setdefault(canonical(match["function"]), {})
            blocks.setdefault(canonical(match["block"]), Place(entity, *match.span("block")))
    return taken


def summarized_global(entry: Entity) -> Iterator[tuple[str, Place]]:
    """The global that a ThinLTO summary entry is about, if any. It names it by a string."""
    if match := _SUMMARIZED.match(entry.text):
        yield canonical(f"@{match[1]}"), Place(entry, *match.span(1))


@per_module
def summarized_globals(module: Module) -> dict[str, Place]:
    entries = (entity for entity in module.entities if entity.kind is Kind.SUMMARY)
    return dict(found for entry in entries for found in summarized_global(entry))
