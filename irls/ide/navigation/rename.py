"""Rename. Every other name keeps its spelling, numbers included."""

import re
from collections.abc import Iterator
from itertools import count, takewhile
from string import digits
from typing import NamedTuple

from irls.ide.checks.reading import lit_test_of
from irls.ide.checks.respelling import respell
from irls.ide.checks.variables import rename_variable, variable_at
from irls.ide.reading.cursor import Token, statements_of
from irls.ide.reading.occurrences import (
    Referent,
    definition_of,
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
    new = old._replace(name=_new_name(old, wanted))
    if new == old:
        return Renaming([])
    _require_free(new, module)
    if isinstance(old.value, Block):
        _require_no_directive(f"{new.name[1:]}:", module)
    twin = place.entity if _is_one_of_several(place, old, module) else None
    if twin:
        replacements = list(own_mentions(twin, new.name, module))
    elif old.function:
        replacements = [*_respelled(old, new, module), *_implied(old.function, old, new, module)]
    elif old.name[0] == "@":
        replacements = list(_global(old, new, module))
    else:
        replacements = list(_respelled(old, new, module))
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


def _is_one_of_several(place: Place, old: Referent, module: Module) -> bool:
    """Whether the cursor is in a definition of a global that the file defines more than once."""
    if old.name[0] != "@" or place.entity.name != old.name or parts_of(module):
        return False
    return sum(each.name == old.name for each in module.entities) > 1


def own_mentions(entity: Entity, name: str, module: Module) -> Iterator[Replacement]:
    """Gives one definition a new name, also where it refers to itself. It stays in its comdat."""
    old = entity.name or "@"
    for referent in (Referent(old), Referent(f"${old[1:]}")):
        for token in (each for each in occurrences(referent, module) if each.entity is entity):
            if token.text[0] != "$":
                yield token.place, f"comdat({referent.name})" if token.text == "comdat" else name


def fresh_name(name: str, module: Module) -> str:
    """`@test3` is followed by the next free number, and `@f` by `@f2`."""
    bare = bare_name(name)
    stem = bare.rstrip(digits)
    first = int(bare[len(stem) :][-9:] or 1) + 1
    names = (spell("@", f"{stem or 'test'}{number}") for number in count(first))
    return next(each for each in names if not module.entity(each))


def _is_reserved(name: str) -> bool:
    return name[0] in "@!" and bare_name(name).startswith("llvm.")


def _new_name(old: Referent, wanted: str) -> str:
    sigil = old.name[0]
    bare = wanted.strip().removeprefix(sigil)
    if isinstance(old.value, Block):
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


def _respelled(old: Referent, new: Referent, module: Module) -> Iterator[Replacement]:
    return ((token.place, _in_place_of(token, new.name)) for token in occurrences(old, module))


def _in_place_of(token: Token, name: str) -> str:
    if token.statement.rule == "label":
        return f"{name[1:]}:"
    return f"comdat({name})" if token.text == "comdat" else name


def _global(old: Referent, new: Referent, module: Module) -> Iterator[Replacement]:
    """A comdat that is named after its member goes with it: linkers rely on that."""
    yield from _respelled(old, new, module)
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


def _implied(
    function: Function, old: Referent, new: Referent, module: Module
) -> Iterator[Replacement]:
    """What a local's name affects besides its occurrences."""
    value = old.value
    if isinstance(value, Block):
        for comment in _PREDECESSORS.finditer(function.entity.text):
            for match in _LOCAL.finditer(function.entity.text, *comment.span()):
                if canonical(match[0]) == old.name:
                    yield Place(function.entity, *match.span()), new.name
    if value is None or not is_numbered(old.name):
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
