"""Transformations as code actions: offered cheaply, and worked out only when chosen."""

from collections.abc import Sequence

from irls.analysis.refusal import Refusal
from irls.llvm.verifier import Verifier
from irls.syntax.source import Source
from irls.syntax.text import Span
from irls.transforms.base import Query, Site
from irls.transforms.engine import Outcome, apply_sites, explain_refusal, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.diagnostic import Diagnostic


class ActionError(Exception):
    """The action cannot be carried out. The message is for the user."""


def is_wanted(kind: str, only: Sequence[str] | None) -> bool:
    """Kinds form a hierarchy: `refactor` takes in `refactor.rewrite.fold-phi`."""
    return not only or any(f"{kind}.".startswith(f"{prefix}.") or not prefix for prefix in only)


def past_indentation(cursor: Span, source: Source) -> Span:
    """A cursor in a line's indentation means the statement on that line."""
    line = source.position(cursor.start).line
    text = source.line_text(line)
    first = source.line_start(line) + len(text) - len(text.lstrip())
    return Span(max(cursor.start, first), max(cursor.end, first))


def offered_sites(query: Query, only: Sequence[str] | None, whole_file: bool) -> list[Site]:
    """A refused whole-file action is left out: it is no near miss of what the cursor is on."""
    wanted = (
        each
        for each in TRANSFORMATIONS.values()
        if is_wanted(each.kind, only) and (whole_file or each.category != "source")
    )
    sites = find_sites(wanted, query)
    return [site for site in sites if site.plan or site.transformation.category != "source"]


def curing_sites(diagnostic: Diagnostic, query: Query) -> list[Site]:
    """The whole-file transformation that serves as a diagnostic's quick fix, if there is one."""
    if diagnostic.code not in ("old-syntax", "typed-pointers"):
        return []
    return list(find_sites([TRANSFORMATIONS["upgrade"]], query))


def carry_out(
    name: str, offset: int, title: str, query: Query, verifier: Verifier | None
) -> tuple[Site, Outcome]:
    """The site that starts at an offset, with its outcome. Raises ActionError or GateError."""
    source, transformation = query.module.source, TRANSFORMATIONS[name]
    # A whole-file site is shown at the first reason for it, which may move with LLVM's verdict.
    is_anywhere = transformation.category == "source"
    for site in find_sites([transformation], query):
        if site.title == title and (is_anywhere or source.span_of(site.place).start == offset):
            try:
                if site.refusal:
                    raise site.refusal
                return site, apply_sites([site], query, verifier)
            except Refusal as refusal:
                raise ActionError(explain_refusal(refusal, query.module)) from None
    raise ActionError(f"{name} no longer applies here")
