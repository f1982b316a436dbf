"""Who refers to a global, found without parsing the functions that do not."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from irls.ir.assembly import names_defined_in, names_in
from irls.ir.constants import InlineAsm
from irls.ir.function import Function, per_function
from irls.ir.instructions import CallBase, Instruction, Item, Use
from irls.ir.module import Module, per_module
from irls.ir.uses import module_level_uses
from irls.support.patterns import regex
from irls.syntax.names import NAME, bare_name, canonical, quote, spell
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import parse_statements
from irls.syntax.text import Edit
from irls.syntax.tokens import find_in_code

_SUMMARIZED = regex(r'\s*\^\d+\s*=\s*gv\s*:\s*\(\s*name\s*:\s*("[^"]*")')
_INLINE_ASSEMBLY = regex(r"\basm\b")
_BLOCKADDRESS = rf"blockaddress\s*\(\s*(?P<function>@{NAME})\s*,\s*(?P<block>%{NAME})"


def direct_calls(function: Function, module: Module) -> Iterator[CallBase]:
    for entity in module.mentions(function.name):
        # A function mentions its own name, and most of them do so only in their header.
        if entity is function.entity and entity.text.count(function.name_place.text) == 1:
            continue
        if caller := module.function_of(entity):
            yield from _calls_by_callee(caller).get(function.name, ())


@per_function
def _calls_by_callee(function: Function) -> dict[str, list[CallBase]]:
    calls: dict[str, list[CallBase]] = {}
    for call in function.calls:
        if callee := call.callee_name:
            calls.setdefault(callee, []).append(call)
    return calls


class GlobalUses(NamedTuple):
    #: Each operand that names the global, at any depth.
    operands: list[Use]
    #: The debug records and intrinsics that name it.
    debug: list[Item]


@per_function
def uses_by_global(function: Function) -> dict[str, GlobalUses]:
    found: dict[str, GlobalUses] = {}
    for item in (item for block in function.blocks for item in block.items):
        if not (names := item.named_globals):
            continue
        if isinstance(item, Instruction) and not item.is_debug:
            for position, operand in enumerate(item.syntax.operands):
                for name in set(operand.globals):
                    found.setdefault(name, GlobalUses([], [])).operands.append(item.use(position))
        else:
            for name in names:
                found.setdefault(name, GlobalUses([], [])).debug.append(item)
    return found


def use_outside_instructions(name: str, entity: Entity, module: Module) -> Place | None:
    """Where an initializer, a function's header or metadata names a global."""
    if symbol := module.symbol_of(entity):
        statements = [(symbol.place.start, symbol.statement)]
    else:
        statements = list(parse_statements(entity.text))
    for offset, statement in statements:
        indices = [index for used, index in module_level_uses(statement) if used == name]
        if statement.fault:
            indices = [i for i, t in enumerate(statement.tokens) if t[1:] and canonical(t) == name]
        if indices:
            return entity.place(statement.token_span(indices[0]).shifted(offset))
    return None


def blockaddress_edits(text: str, renamed: Mapping[str | None, Mapping[str, str]]) -> list[Edit]:
    """`renamed` has the new names of each function's blocks."""
    return [
        Edit(*match.span("block"), new)
        for match in find_blockaddresses(text)
        if (new := renamed.get(canonical(match["function"]), {}).get(canonical(match["block"])))
    ]


def find_blockaddresses(text: str) -> Iterator[re.Match[str]]:
    """Each match has the groups `function` and `block`."""
    return find_in_code(_BLOCKADDRESS, text) if "blockaddress" in text else iter(())


@per_module
def entities_with(module: Module, word: str) -> list[Entity]:
    """Those whose text has a rare keyword. Each of many small rewrites would search them all."""
    return [entity for entity in module.entities if word in entity.text]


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


def assembly_of(function: Function) -> Iterator[tuple[InlineAsm, CallBase]]:
    for call in function.calls if function.spells("asm") else ():
        if assembly := call.assembly:
            yield assembly, call


def named_in_assembly(module: Module) -> dict[str, Place]:
    """The symbols that assembly code may use, each with one piece that does."""
    return _assembly_names(module, names_in)


def defined_in_assembly(module: Module) -> dict[str, Place]:
    """The symbols that assembly code may define, whether or not the module declares them."""
    return _assembly_names(module, names_defined_in)


@per_module
def _assembly_names(module: Module, read: Callable[[str], set[str]]) -> dict[str, Place]:
    pieces = list(module.assembly)
    for function in module.definitions:
        if _INLINE_ASSEMBLY.search(function.entity.text if function.spells("asm") else ""):
            pieces += ((each.code, call.place) for each, call in assembly_of(function))
    named = ((spell("@", name), place) for code, place in reversed(pieces) for name in read(code))
    return dict(_twin_names(module, read)) | dict(named)


def _twin_names(module: Module, read: Callable[[str], set[str]]) -> Iterator[tuple[str, Place]]:
    """`@"\\01x"` is how the assembler spells `@x`. LLVM sees two globals, and the linker one."""
    for entity in module.entities:
        if not (name := entity.name or "").startswith('@"\\01') or not (
            symbol := module.symbol_of(entity)
        ):
            continue
        is_defined = symbol.is_definition if isinstance(symbol, Function) else symbol.initializer
        code = quote(bare_name(name)[1:]) + (":" if is_defined else "")
        twins = {spell("@", each) for each in read(code)} - {name}
        yield from ((twin, symbol.name_place) for twin in twins)
        if any(map(module.entity, twins)):
            yield name, symbol.name_place
