"""The fixes for a name that is defined twice, as after pasting a line or a copy of a test."""

from collections.abc import Iterator
from contextlib import suppress

from irls.ide.fixes import base
from irls.ide.fixes.base import Fix, Problem
from irls.ide.navigation.rename import RenameError, fresh_name, rename
from irls.syntax.names import bare_name, canonical, is_numbered, label_name
from irls.syntax.outline import Kind


def defined_twice(problem: Problem) -> Iterator[Fix]:
    entity, module, text = problem.place.entity, problem.module, problem.place.text
    if entity.name and problem.place[1:] == entity.name_span:
        if entity.kind not in (Kind.DEFINE, Kind.GLOBAL, Kind.TYPE):
            return
        name = fresh_name(entity.name, module)
        title = f"Rename this {entity.name} to {name}"
    elif problem.function and not is_numbered(old := _local_name(text)):
        name = base.fresh_name(problem.function, bare_name(old))
        title = f"Rename this {old} and its uses to {name}"
    else:
        return
    with suppress(RenameError):
        yield Fix(title, rename(module, module.source.span_of(problem.place).start, name))


def _local_name(text: str) -> str:
    return label_name(text) if text.endswith(":") else canonical(text)
