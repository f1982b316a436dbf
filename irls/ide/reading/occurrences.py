"""What a name refers to, and where else it occurs. Statements that do not parse count too."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from irls.ide.reading.cursor import Token, token_at, token_in
from irls.ide.reading.roles import Role, roles
from irls.ir.function import Block, Definition, Function, Parameter
from irls.ir.module import Module
from irls.syntax.names import bare_name, canonical, is_numbered, label_name
from irls.syntax.outline import Entity, Kind, Place

_MODULE_LEVEL = (Role.NAMED_TYPE, Role.GLOBAL, Role.COMDAT, Role.GROUP, Role.METADATA, Role.SUMMARY)
_LOCAL = (Role.VALUE, Role.RESULT, Role.PARAMETER, Role.BLOCK)


class Referent(NamedTuple):
    """Something with a name. It need not be defined."""

    name: str
    #: The function of a value or block. A `%name` without one is a type.
    function: Function | None = None

    @property
    def value(self) -> Definition | None:
        return self.function.body.values.get(self.name) if self.function else None


def referent_at(module: Module, offset: int) -> tuple[Token, Referent] | None:
    token = token_at(module, offset)
    found = referent_of(token, module) if token else None
    return (token, found) if token and found else None


def referent_of(token: Token, module: Module) -> Referent | None:
    role = roles(token.statement.tree)[token.at]
    if role in _MODULE_LEVEL:
        return Referent(canonical(token.text))
    if role is Role.ATTACHMENT and token.neighbour(1) == "=":
        return Referent(token.text)
    if token.text == "comdat" and _is_own_comdat(token):
        return Referent(f"${(token.entity.name or '@')[1:]}")
    if role is Role.FOREIGN_BLOCK or (role is Role.UNSURE and _is_in_blockaddress(token)):
        owner = module.function(canonical(token.neighbour(-2)))
        return Referent(canonical(token.text), owner) if owner else None
    function = module.function_of(token.entity)
    if role is Role.LABEL:
        return Referent(label_name(token.text), function) if function else None
    if role is Role.UNSURE or role in _LOCAL:
        name = canonical(token.text)
        is_type = role is Role.UNSURE and _is_probably_type(token, function, module)
        return Referent(name, None if is_type else function)
    return None


def _is_own_comdat(token: Token) -> bool:
    """A bare `comdat` means the one that is named like the global."""
    return token.entity.kind in (Kind.DEFINE, Kind.GLOBAL) and token.neighbour(1) != "("


def _is_in_blockaddress(token: Token) -> bool:
    return token.neighbour(-4) == "blockaddress" and len(token.neighbour(-2)) > 1


def _is_probably_type(token: Token, function: Function | None, module: Module) -> bool:
    name = canonical(token.text)
    if function is None or module.entity(name) is None:
        return function is None
    before_a_value = token.neighbour(1)[:1] in ("%", "@", "*")
    after_an_opcode = token.neighbour(-1) in ("alloca", "load", "getelementptr", "inbounds")
    return before_a_value or after_an_opcode or name not in function.body.values


def definition_of(referent: Referent, module: Module) -> Place | None:
    if referent.function is None:
        return module.definition_place(referent.name)
    return value.name_place if (value := referent.value) else None


def is_definition(token: Token) -> bool:
    if token.statement.rule == "label" or (token.at == 0 and token.neighbour(1) == "="):
        return True
    is_parameter = roles(token.statement.tree)[token.at] is Role.PARAMETER
    return is_parameter or token.place[1:] == token.entity.name_span


def is_written(value: Definition) -> bool:
    """Whether its definition spells its name, which is otherwise an implicit number."""
    if isinstance(value, Parameter):
        return value.node.rule == "LOCAL" or value.node.child("LOCAL") is not None
    if isinstance(value, Block):
        return value.label is not None
    return value.statement.text[0] == "%"


def occurrences(referent: Referent, module: Module) -> Iterator[Token]:
    """In the order of the text. Only entities that spell the name are parsed."""
    spellings = _spellings(referent.name)
    for entity in _scope(referent, module):
        for offset in _candidates(referent, spellings, entity):
            token = token_in(entity, offset)
            if token and token.place.start == offset and referent_of(token, module) == referent:
                yield token


def _scope(referent: Referent, module: Module) -> list[Entity]:
    if referent.function is None:
        return module.entities
    home = referent.function.entity
    if not isinstance(referent.value, Block):
        return [home]
    return [
        entity
        for entity in module.entities
        if entity is home or "blockaddress" in entity.text or "uselistorder_bb" in entity.text
    ]


def _spellings(name: str) -> re.Pattern[str]:
    """Matches every way to write a name, and also any other name that has escapes."""
    sigil, bare = re.escape(name[0]), re.escape(bare_name(name))
    if is_numbered(name):
        return re.compile(rf"{sigil}0*{bare}(?![0-9])")
    return re.compile(rf'{sigil}(?:{bare}(?![-\w$.])|(?="{bare}"|"[^"\\\n]*\\))', re.ASCII)


def _candidates(referent: Referent, spellings: re.Pattern[str], entity: Entity) -> list[int]:
    offsets = {match.start() for match in spellings.finditer(entity.text)}
    if referent.function and referent.function.entity is entity:
        blocks = referent.function.blocks
        offsets.update(each.offset for each in blocks if each.label and each.name == referent.name)
    elif referent.name[0] == "$" and entity.name == f"@{referent.name[1:]}":
        offsets.update(match.start() for match in re.finditer("comdat", entity.text))
    return sorted(offsets)
