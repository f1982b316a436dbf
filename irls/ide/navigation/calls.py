"""The call hierarchy. A call is a global before a parenthesis, so half-typed ones count."""

from collections.abc import Iterable

from irls.ide.reading.cursor import Token, statements_of
from irls.ide.reading.occurrences import Referent, is_definition, occurrences, referent_at
from irls.ide.reading.roles import Role, roles
from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.names import canonical
from irls.syntax.outline import Entity, Place

#: The other function, with the places of the calls in the caller.
Calls = dict[Entity, list[Place]]


def function_at(module: Module, offset: int) -> Function | None:
    """The function that is named at an offset, or else the one around it."""
    found = referent_at(module, offset)
    named = module.function(found[1].name) if found else None
    return named or module.function_of(module.source.place_at(offset).entity)


def incoming_calls(function: Function, module: Module) -> Calls:
    calls = filter(_is_callee, occurrences(Referent(function.name), module))
    return _grouped((token.entity, token) for token in calls)


def outgoing_calls(function: Function, module: Module) -> Calls:
    names = (
        Token(function.entity, base, statement, index)
        for base, statement in statements_of(function.entity)
        for index, role in enumerate(roles(statement.tree))
        if role is Role.GLOBAL
    )
    calls = filter(_is_callee, names)
    return _grouped((module.entity(canonical(token.text)), token) for token in calls)


def _is_callee(token: Token) -> bool:
    return token.neighbour(1) == "(" and not is_definition(token)


def _grouped(calls: Iterable[tuple[Entity | None, Token]]) -> Calls:
    grouped: Calls = {}
    for entity, token in calls:
        if entity and entity.name:
            grouped.setdefault(entity, []).append(token.place)
    return grouped
