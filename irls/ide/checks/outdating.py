"""Tells when an edit of ours may have left a test's checks behind."""

from irls.ide.checks.reading import checks_of, lit_test_of
from irls.ir.module import Module
from irls.syntax.source import Source
from irls.syntax.text import Edit
from irls.syntax.tokens import split_tokens


def has_checks(module: Module) -> bool:
    """Whether any RUN line checks anything."""
    return bool(lit_test_of(module).commands and checks_of(module))


def outdates_checks(before: Module, after: Module) -> bool:
    """Only a run could tell for sure, so any change to the code counts."""
    return has_checks(before) and split_tokens(before.source.text) != split_tokens(
        after.source.text
    )


def changes_code(edit: Edit, source: Source) -> bool:
    """Not if it only changes comments or layout."""
    start = source.line_start(source.position(edit.start).line)
    before = source.slice(start, source.line_start(source.position(edit.end).line + 1))
    after = before[: edit.start - start] + edit.text + before[edit.end - start :]
    return split_tokens(before) != split_tokens(after)


def notice(reason: str | None = None) -> str:
    return "The CHECK lines may be out of date" + (f": {reason}." if reason else ".")
