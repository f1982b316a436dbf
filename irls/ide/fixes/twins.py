"""The fix for a function that is defined twice, as after pasting a copy of a test."""

from collections.abc import Iterator
from contextlib import suppress

from irls.ide.fixes.base import Fix, Problem
from irls.ide.navigation.rename import RenameError, fresh_name, rename
from irls.syntax.outline import Kind


def defined_twice(problem: Problem) -> Iterator[Fix]:
    entity, module = problem.place.entity, problem.module
    if entity.kind is Kind.DEFINE and entity.name and problem.place[1:] == entity.name_span:
        name = fresh_name(entity.name, module)
        with suppress(RenameError):
            edits = rename(module, module.source.span_of(problem.place).start, name)
            yield Fix(f"Rename this {entity.name} to {name}", edits)
