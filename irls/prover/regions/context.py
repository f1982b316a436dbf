"""Checks that global names mean the same in two versions of a module."""

from collections.abc import Iterable

from irls.ir.module import Module
from irls.syntax.outline import Entity, Kind
from irls.syntax.statements import parse_statements


def keeps_context(before: Module, after: Module) -> bool:
    """Whether only the bodies of functions have changed. Metadata may have been added."""
    old, new = ({each.text: each for each in module.entities} for module in (before, after))
    gone = _statements(entity for text, entity in old.items() if text not in new)
    come = _statements(entity for text, entity in new.items() if text not in old)
    return gone <= come and all(kind is Kind.METADATA for kind, _ in come - gone)


def _statements(entities: Iterable[Entity]) -> set[tuple[Kind, tuple[str, ...]]]:
    found = set()
    for entity in entities:
        for _, statement in parse_statements(entity.text):
            if statement.rule != "use_order":
                found.add((entity.kind, tuple(statement.tokens)))
            if entity.kind is Kind.DEFINE:
                break
    return found
