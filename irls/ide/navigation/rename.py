"""Rename. Every other name keeps its spelling, numbers included."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, takewhile
from string import digits
from typing import NamedTuple

from irls.ide.checks.reading import lit_test_of
from irls.ide.checks.respelling import Respelling, respell
from irls.ide.checks.variables import rename_variable, variable_at
from irls.ide.reading.cursor import Token, block_at, statements_of, token_at
from irls.ide.reading.duplicates import global_owners, local_definitions, local_owner, predecessor
from irls.ide.reading.occurrences import (
    Referent,
    definition_of,
    is_definition,
    is_written,
    occurrences,
    referent_at,
)
from irls.ir.function import Block, Definition, Function, Parameter
from irls.ir.instructions import Item
from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.ir.references import address_taken_blocks
from irls.syntax.filecheck import SUFFIX
from irls.syntax.lit_keywords import KEYWORD
from irls.syntax.names import (
    NAME,
    UNNAMED,
    bare_name,
    canonical,
    is_numbered,
    quote,
    spell,
    unquote,
)
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.text import Edit, to_bytes

_LONGEST_LOCAL = 1024  # In bytes.
_NUMBER = re.compile(r"[0-9]{1,9}")
_METADATA_NAME = re.compile(r"[-a-zA-Z$._][-\w$.]*", re.ASCII)
_PREDECESSORS = re.compile(r"; preds = [^\r\n]*")
_LOCAL = re.compile(f"%{NAME}")
_NUMBERED_ONLY = {"!": "a metadata node", "#": "an attribute group", "^": "a summary entry"}

Replacement = tuple[Place, str]


class Renaming(NamedTuple):
    edits: list[Edit]
    #: Why the file's checks may fail, although we have changed those that we could.
    doubt: str | None = None


class RenameError(Exception):
    """The message is for the user."""


def renamable_at(module: Module, offset: int) -> tuple[Place, Referent]:
    """The name under the cursor, without its sigil or colon. Raises RenameError."""
    found = referent_at(module, offset)
    if found is None or found[0].text == "comdat":
        raise RenameError("There is no name here to rename.")
    token, referent = found
    name = referent.name
    if _is_reserved(name):
        raise RenameError(f"{name} has a meaning to LLVM, so it cannot be renamed.")
    if name[0] == "@" and (name == UNNAMED or is_numbered(name)) and module.entity(UNNAMED):
        raise RenameError('@"" takes the next free number, so a rename would change its meaning.')
    entity, start, end = token.place
    is_label = token.statement.rule == "label"
    return Place(entity, start + (not is_label), end - is_label), referent


def rename(module: Module, offset: int, wanted: str) -> list[Edit]:
    """`wanted` may have a sigil and quotes, or leave them to us. Raises RenameError."""
    return renaming(module, offset, wanted).edits


def renaming(module: Module, offset: int, wanted: str) -> Renaming:
    """Likewise, with what it may do to the file's checks."""
    if variable := variable_at(module, offset):
        try:
            return Renaming(rename_variable(variable, wanted, module))
        except ValueError as error:
            raise RenameError(str(error)) from None
    place, old = renamable_at(module, offset)
    value = _value_at(offset, old, module)
    new = old._replace(name=_new_name(old, wanted, isinstance(value, Block)))
    if new == old:
        return Renaming([])
    _require_free(new, module)
    if isinstance(value, Block):
        _require_no_directive(f"{new.name[1:]}:", module)
    tokens = list(occurrences(old, module))
    own = _of_one_definition(tokens, place, old, module)
    replacements = [(token.place, _in_place_of(token, new.name)) for token in own]
    # The entity of the definition that is renamed, if another keeps the old name.
    twin = next(filter(is_definition, own), own[0]).entity if len(own) < len(tokens) else None
    if old.function:
        replacements += _implied(old.function, value, new, module)
    elif old.name[0] == "@" and twin:
        replacements += _own_comdat(twin, module)
    elif old.name[0] == "@":
        replacements += _global(old, new, module)
    if twin and old.name[0] != "@":
        checks = Respelling([])  # The old name remains, and its checks may be about either.
    else:
        checks = respell(old.name, new.name, module, old.function, twin)
    changed = {place for place, _ in replacements}  # A check may follow `; preds =` on its line.
    replacements += [each for each in checks.replacements if each[0] not in changed]
    edits = (Edit(*module.source.span_of(place), text) for place, text in replacements)
    return Renaming(sorted(edits, key=lambda edit: (edit.start, edit.end)), checks.doubt)


def _require_no_directive(label: str, module: Module) -> None:
    """lit and FileCheck would obey a label such as `RUN:`, although it is not in a comment."""
    test, prefix = lit_test_of(module), re.sub(rf"(?:{SUFFIX})?:$", "", label)
    if test.commands and (KEYWORD.search(label) or prefix in test.prefixes):
        raise RenameError(f"This test would read the label {label} as a directive.")


def _value_at(offset: int, local: Referent, module: Module) -> Definition | None:
    """The definition that the name at an offset means, even if there are several."""
    token = token_at(module, offset)
    if token is None or local.function is None or local.value is None:
        return None
    return local_owner(token, local.function, local_definitions(local.function, local.name))


def _of_one_definition(
    tokens: list[Token], cursor: Place, old: Referent, module: Module
) -> list[Token]:
    """If a name is defined twice, the occurrences that belong with the one at the cursor."""
    owners: Sequence[object]
    if old.function:
        definitions = local_definitions(old.function, old.name)
        if len(definitions) < 2:
            return tokens
        owners = [local_owner(each, old.function, definitions) for each in tokens]
    else:
        # LLVM merges attribute groups and named metadata that have one name.
        is_merged = old.name[0] in "#^" or (old.name[0] == "!" and not is_numbered(old.name))
        if is_merged or parts_of(module) or sum(map(is_definition, tokens)) < 2:
            return tokens
        owners = global_owners(tokens, module)
    pairs = list(zip(tokens, owners, strict=True))
    chosen = next(
        owner
        for token, owner in pairs
        if token.entity is cursor.entity and token.place.start <= cursor.start < token.place.end
    )
    return [token for token, owner in pairs if owner is chosen]


def own_mentions(entity: Entity, name: str, module: Module) -> Iterator[Replacement]:
    """Gives one definition a new name, also where it refers to itself. It stays in its comdat."""
    tokens = occurrences(Referent(entity.name or "@"), module)
    yield from ((token.place, name) for token in tokens if token.entity is entity)
    yield from _own_comdat(entity, module)


def _own_comdat(entity: Entity, module: Module) -> Iterator[Replacement]:
    """A bare `comdat` would follow the new name, so it gets the old one spelt out."""
    comdat = Referent(f"${(entity.name or '@')[1:]}")
    for token in occurrences(comdat, module):
        if token.entity is entity and token.text == "comdat":
            yield token.place, f"comdat({comdat.name})"


def fresh_name(name: str, module: Module) -> str:
    """`@test3` is followed by the next free number, and `@f` by `@f2`."""
    bare = bare_name(name)
    stem = bare.rstrip(digits)
    first = int(bare[len(stem) :][-9:] or 1) + 1
    names = (spell(name[0], f"{stem or 'test'}{number}") for number in count(first))
    return next(each for each in names if not module.entity(each))


def _is_reserved(name: str) -> bool:
    return name[0] in "@!" and bare_name(name).startswith("llvm.")


def _new_name(old: Referent, wanted: str, is_label: bool) -> str:
    sigil = old.name[0]
    bare = wanted.strip().removeprefix(sigil)
    if is_label:
        bare = bare.removesuffix(":")
    if bare == old.name[1:]:
        return old.name
    if sigil in _NUMBERED_ONLY and is_numbered(old.name):
        if not _NUMBER.fullmatch(bare):
            raise RenameError(f"The name of {_NUMBERED_ONLY[sigil]} must be a number.")
        return canonical(sigil + bare)
    if sigil == "!" and not _METADATA_NAME.fullmatch(bare):
        raise RenameError("Named metadata takes letters, digits and - $ . _, and no digit first.")
    if re.fullmatch(r'"[^"]*"', bare):
        bare = unquote(bare)
    if not bare:
        raise RenameError("A name cannot be empty.")
    if "\0" in bare:
        raise RenameError("A name cannot hold a NUL byte.")
    if old.function and len(to_bytes(bare)) > _LONGEST_LOCAL:
        raise RenameError(f"LLVM takes no local name of more than {_LONGEST_LOCAL} bytes.")
    if _is_reserved(name := spell(sigil, bare)):
        raise RenameError("Names that start with 'llvm.' are reserved.")
    return name


def _require_free(new: Referent, module: Module) -> None:
    if place := definition_of(new, module):
        line = module.source.position_of(place).line + 1
        raise RenameError(f"{new.name} is already defined, on line {line}.")
    # LLVM takes an undefined group for an empty one, so its users would gain attributes.
    if new.name[0] == "#" and (use := next(occurrences(new, module), None)):
        line = module.source.position_of(use.place).line + 1
        raise RenameError(f"{new.name} is already used, on line {line}.")


def _in_place_of(token: Token, name: str) -> str:
    if token.statement.rule == "label":
        return f"{name[1:]}:"
    return f"comdat({name})" if token.text == "comdat" else name


def _global(old: Referent, new: Referent, module: Module) -> Iterator[Replacement]:
    """A comdat that is named after its member goes with it: linkers rely on that."""
    comdat, renamed = Referent(f"${old.name[1:]}"), Referent(f"${new.name[1:]}")
    members = list(occurrences(comdat, module)) if module.entity(comdat.name) else []
    if any(token.entity.name == old.name for token in members):
        _require_free(renamed, module)
        yield from ((token.place, renamed.name) for token in members if token.text != "comdat")
    for entity in (each for each in module.entities if each.kind is Kind.SUMMARY):
        for base, statement in statements_of(entity):
            token = Token(entity, base, statement, 5)  # As in `^1 = gv: (name: "f"`.
            if token.neighbour(-3) == "gv:" and token.neighbour(0) == quote(bare_name(old.name)):
                yield token.place, quote(bare_name(new.name))


def _predecessor_comments(block: Block, name: str) -> Iterator[Replacement]:
    function = block.function
    entity = function.entity
    namesakes = [each for each in function.blocks if each.name == block.name]
    for comment in _PREDECESSORS.finditer(entity.text):
        successor = block_at(function, comment.start()) or block
        listed = _LOCAL.finditer(entity.text, *comment.span())
        for index, match in enumerate(each for each in listed if canonical(each[0]) == block.name):
            if len(namesakes) == 1 or predecessor(successor, namesakes, index) is block:
                yield Place(entity, *match.span()), name


def _implied(
    function: Function, value: Definition | None, new: Referent, module: Module
) -> Iterator[Replacement]:
    """What a local's name affects besides its occurrences."""
    if isinstance(value, Block):
        yield from _predecessor_comments(value, new.name)
    if value is None or not is_numbered(value.name or ""):
        return
    if not is_written(value):
        yield _written_out(value, new.name, module)
    # Implicit numbers count on from the last number, which is going. Writing one pins them all.
    definitions = function.body.definitions
    numbered = (e for e in definitions[definitions.index(value) + 1 :] if is_numbered(e.name or ""))
    implicit = list(takewhile(lambda each: not is_written(each), numbered))
    used = {canonical(name) for name in _LOCAL.findall(function.entity.text)}
    used.update(address_taken_blocks(function, module))
    if any(each.name in used for each in implicit):
        yield _written_out(implicit[0], implicit[0].name or "", module)


def _written_out(value: Definition, name: str, module: Module) -> Replacement:
    entity, start, end = value.place
    if isinstance(value, Parameter):
        return Place(entity, end, end), f" {name}"
    if isinstance(value, Item):
        return Place(entity, start, start), f"{name} = "
    indented = len(entity.text[:start].rstrip(" \t"))
    if entity.text[indented - 1] in "\r\n":
        return Place(entity, indented, indented), f"{name[1:]}:{module.source.newline}"
    return Place(entity, indented, indented), f" {name[1:]}:"
