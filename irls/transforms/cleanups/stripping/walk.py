"""Goes through a module's statements, and finds all that is to be cut."""

import re
from collections.abc import Callable, Iterator

from irls.ir.module import Module
from irls.ir.operation import read_operation
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.tree import Node, Statement
from irls.transforms.cleanups.stripping.cuts import (
    attachments_of,
    statements_of,
    with_its_line,
    with_separators,
)
from irls.transforms.cleanups.stripping.sweep import Sweep, Unwanted
from irls.verify.lints.intrinsics import DEBUG_INTRINSICS

DEBUG_INFO = Unwanted(
    attachments="!dbg|!DIAssignID|!heapallocsite",
    lists=r"!llvm\.(?:dbg\.|gcov).*",
    flags=r"Debug Info Version|Dwarf Version|DWARF64|CodeView\w*|debug-info-[-\w]+",
    intrinsics=frozenset(DEBUG_INTRINSICS),
)

_ATTRIBUTES_COMMENT = re.compile(r"(?:^\r?\n)?^; Function Attrs:.*\n\Z", re.MULTILINE)


def find_cuts(
    module: Module,
    unwanted: Unwanted,
    screen: str = "!|#dbg_",
    attributes: Callable[[Entity, Statement], list[Node]] = lambda *_: [],
) -> Iterator[Place]:
    """Only entities that match `screen` are parsed. `attributes` picks those that go too."""
    sweep = Sweep(module, unwanted)
    before = None
    for entity in module.entities:
        if entity.kind is Kind.DECLARE and entity.name in unwanted.intrinsics:
            offset, statement = statements_of(entity)[0]
            yield with_its_line(Place(entity, offset, offset + len(statement.text)))
            if before and (comment := _ATTRIBUTES_COMMENT.search(before.text)):
                yield Place(before, *comment.span())
        elif entity.kind not in (Kind.METADATA, Kind.ATTRIBUTES) and re.search(screen, entity.text):
            for offset, statement in statements_of(entity):
                whole = Place(entity, offset, offset + len(statement.text))
                if _goes_whole(statement, unwanted.intrinsics):
                    sweep.note_removed(statement)
                    yield with_its_line(whole)
                else:
                    detached = sweep.detach(statement, attachments_of(statement))
                    gone = [*attributes(entity, statement), *detached]
                    yield from with_separators(gone, statement, whole)
        before = entity
    yield from sweep.cuts()


def _goes_whole(statement: Statement, intrinsics: frozenset[str]) -> bool:
    if statement.fault:
        first, *others = statement.tokens
        is_call = first in ("call", "tail") and not intrinsics.isdisjoint(others)
        return is_call or first.startswith("#dbg_")
    if statement.rule != "instruction" or "llvm." not in statement.text:
        return statement.rule == "record"
    return read_operation(statement).callee_name in intrinsics
