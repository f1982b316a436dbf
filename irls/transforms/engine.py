"""Finds sites and applies them, with the rules that hold for every transformation."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from irls.analysis.refusal import Refusal, refuse
from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.llvm.verifier import Verifier
from irls.rewrite.render import RewriteError
from irls.rewrite.rewriter import Rewriter
from irls.syntax.dumps import is_pass_dump
from irls.syntax.outline import Place
from irls.syntax.source import Source
from irls.syntax.text import Edit, apply_edits, count_line_breaks
from irls.transforms.base import Candidate, Query, Site, Transformation
from irls.transforms.own_options import OptionError, read_own_options
from irls.verify.diagnostic import Diagnostic
from irls.verify.gate import GateError, pass_gate


class Outcome(NamedTuple):
    edits: list[Edit]
    module: Module
    diagnostics: list[Diagnostic]
    #: By function, the new number of each local whose number has changed.
    renumbered: Mapping[str | None, Mapping[str, str]]


def find_sites(transformations: Iterable[Transformation], query: Query) -> Iterator[Site]:
    if is_pass_dump(query.module.source):
        return
    for transformation in transformations:
        whole_file = transformation.category == "source"
        for candidate in _candidates(transformation, query):
            if whole_file or query.is_in_focus(candidate.place):
                yield _examine(transformation, candidate, query)


def _candidates(transformation: Transformation, query: Query) -> Iterable[Candidate]:
    if transformation.own_options is None or query.own_options is not None:
        return transformation.find(query)
    try:
        options = read_own_options(transformation, query.options.assignments)
    except OptionError as error:
        # An editor has checked no setting, so each site says what is wrong with this one.
        found = transformation.find(replace(query, own_options=transformation.own_options()))
        return [replace(each, plan=partial(refuse, each.place, str(error))) for each in found]
    return transformation.find(replace(query, own_options=options))


def _examine(transformation: Transformation, candidate: Candidate, query: Query) -> Site:
    place, title = candidate.place, candidate.title
    try:
        if not transformation.reads_old_ir and (star := _typed_pointer(query)):
            refuse(star, "the file has typed pointers: apply 'upgrade' first")
        if transformation.category != "source" and parts_of(query.module):
            refuse(place, "split-file cuts this file into several modules")
        if not _takes_errors(transformation):
            query.require_sound(place.entity)
    except Refusal as refusal:
        return Site(transformation, place, title, refusal=refusal)
    try:
        return Site(transformation, place, title, candidate.plan(), details=candidate.details)
    except Refusal as refusal:
        return Site(transformation, place, title, refusal=refusal, details=candidate.details)


def _takes_errors(transformation: Transformation) -> bool:
    return transformation.mends or transformation.takes_errors


def _typed_pointer(query: Query) -> Place | None:
    """Beside a syntax error a star may be a slip, as in `%a * %b`, and no sign of old IR."""
    if query.module.typed_pointer is None:
        return None
    unsure = {each.place.entity for each in query.diagnostics if each.code == "syntax"}
    sure = (entity for entity in query.module.entities if entity not in unsure)
    return next((each.place(each.typed_pointer) for each in sure if each.typed_pointer), None)


def apply_sites(sites: Sequence[Site], query: Query, verifier: Verifier | None) -> Outcome:
    """Apply eligible sites of one transformation together.

    Raises GateError, or Refusal if a transformation that mends has not mended enough.
    """
    rewriter = Rewriter(query.module)
    for site in sites:
        assert site.plan
        site.plan.apply(rewriter)
    try:
        edits = rewriter.edits()
    except RewriteError as error:
        raise RewriteError(f"{sites[0].transformation.name} has a bug: {error}") from None
    source = query.module.source
    result = Module.of(apply_edits(source.text, edits))
    transformation = sites[0].transformation
    known = [each for each in query.diagnostics if not (each.is_error and transformation.mends_all)]
    try:
        diagnostics = pass_gate(query.module, known, result, verifier)
        return Outcome(edits, result, diagnostics, rewriter.renumbered)
    except GateError as error:
        if not (_takes_errors(transformation) and any(e.is_error for e in query.diagnostics)):
            raise
        # The input's first errors can hide others, which the rewrite has only laid bare.
        line = source.position(_offset_before(error.offset, edits, source)).line
        place = _find_on_line(error.fault.place.text, line, source)
        refuse(place, f"an error would remain: {error.fault.message}")


def _find_on_line(text: str, line: int, source: Source) -> Place:
    """The whole line stands in for text that the rewrite has changed."""
    whole = source.line_text(line)
    text = text if text and text in whole else whole.strip()
    start = source.line_start(line) + whole.index(text)
    return source.place_at(start, start + len(text))


def _offset_before(offset: int, edits: list[Edit], source: Source) -> int:
    """Where an offset in the result was in the input; in changed text, to the nearest line."""
    for edit in edits:
        if offset < edit.start:
            break
        if offset < edit.start + len(edit.text):
            lines = count_line_breaks(edit.text[: offset - edit.start])
            line = source.position(edit.start).line + lines
            return min(source.line_start(line), max(edit.end - 1, edit.start))
        offset += edit.end - edit.start - len(edit.text)
    return offset


def choose_sites(transformation: Transformation, query: Query) -> tuple[list[Site], list[Refusal]]:
    """The sites to apply together, and why others were refused.

    Raises Refusal if there are none where the user named one: by the focus, or as the whole file.
    """
    sites = list(find_sites([transformation], query))
    chosen = transformation.choose([site for site in sites if site.plan])
    refusals = [site.refusal for site in sites if site.refusal]
    if not chosen and refusals and (query.focus or transformation.mends):
        raise refusals[0]
    if not chosen and query.focus and transformation.category != "source":
        refuse(query.module.source.place_at(*query.focus), "there is no such site here")
    return chosen, refusals


def explain_refusal(refusal: Refusal, module: Module) -> str:
    return f"{refusal.reason} (line {module.source.position_of(refusal.place).line + 1})"
