"""Finds sites and applies them, with the rules that hold for every transformation."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.ir.module import Module
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import Edit, apply_edits
from irls.transforms.base import Candidate, Query, Refusal, Site, Transformation
from irls.verify.diagnostic import Diagnostic
from irls.verify.gate import pass_gate
from irls.verify.llvm.judge import Judge


class Outcome(NamedTuple):
    edits: list[Edit]
    module: Module
    diagnostics: list[Diagnostic]


def find_sites(transformations: Iterable[Transformation], query: Query) -> Iterator[Site]:
    for transformation in transformations:
        whole_file = transformation.category == "source"
        for candidate in transformation.find(query):
            if whole_file or query.is_in_focus(candidate.place):
                yield _examine(transformation, candidate, query)


def _examine(transformation: Transformation, candidate: Candidate, query: Query) -> Site:
    place, title = candidate.place, candidate.title
    try:
        if not transformation.reads_old_ir and (star := query.module.typed_pointer):
            raise Refusal("the file has typed pointers: apply 'upgrade' first", star)
        if not transformation.mends:
            query.require_sound(place.entity)
    except Refusal as refusal:
        return Site(transformation, place, title, refusal=refusal)
    try:
        return Site(transformation, place, title, candidate.plan(), details=candidate.details)
    except Refusal as refusal:
        return Site(transformation, place, title, refusal=refusal, details=candidate.details)


def apply_sites(sites: Iterable[Site], query: Query, judge: Judge | None) -> Outcome:
    """Apply eligible sites of one transformation together. Raises GateError."""
    rewriter = Rewriter(query.module)
    for site in sites:
        assert site.plan
        site.plan.apply(rewriter)
    edits = rewriter.edits()
    result = Module.of(apply_edits(query.module.source.text, edits))
    return Outcome(edits, result, pass_gate(query.module, query.diagnostics, result, judge))


def explain_refusal(refusal: Refusal, module: Module) -> str:
    return f"{refusal.reason} (line {module.source.position_of(refusal.place).line + 1})"
