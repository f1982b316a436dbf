"""Quick fixes. Each looks at one diagnostic, and works in a file that has other faults too."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from irls.ide.checks.reading import lit_test_of
from irls.ide.fixes import declarations, flow, numbering, operands, spelling, twins, values
from irls.ide.fixes.base import Fix, Problem
from irls.ide.fixes.trial import cures
from irls.ir.module import Module, per_module
from irls.ir.parts import parts_of
from irls.llvm.verifier import Verifier
from irls.syntax.text import Edit, Span
from irls.verify.diagnostic import Diagnostic
from irls.verify.silencing import expects_errors

#: A selection can span thousands of diagnostics, and a menu cannot.
_MOST_DIAGNOSTICS = 20
#: Fixes are tried for this many, the nearest first.
_MOST_TRIED = 3
_EDITS_ITSELF = re.compile(r"\b(?:sed|awk|grep|cpp|m4|tr|python3?)\b[^|]*%s")
_MISSING = ("undefined", "undefined-attributes")

#: For each code, in the order in which their fixes are offered.
_FIXERS: dict[str, tuple[Callable[[Problem], Iterable[Fix]], ...]] = {
    "syntax": (spelling.broken_statement, spelling.unclosed_function),
    "undefined": (
        spelling.misspelt_name,
        flow.phi_entries,
        flow.missing_block,
        declarations.missing_declaration,
    ),
    "undefined-attributes": (declarations.missing_declaration,),
    "unknown-intrinsic": (spelling.misspelt_intrinsic,),
    "llvm-parser": (spelling.misspelt_intrinsic, values.wrong_constant),
    "redefinition": (twins.defined_twice,),
    "numbering": (numbering.wrong_numbering,),
    "type": (
        values.wrong_constant,
        operands.wrong_operands,
        values.void_result,
        spelling.misspelt_predicate,
    ),
    "return-type": (operands.wrong_operands, values.missing_result),
    "terminator": (flow.missing_terminator,),
    "phi": (flow.phi_entries,),
    "call-type": (values.wrong_call, operands.wrong_operands),
    "call-convention": (values.wrong_call,),
    "alloca-in-loop": (flow.alloca_in_loop,),
}


class Offer(NamedTuple):
    fix: Fix
    diagnostic: Diagnostic
    #: Whether it is the `only_reading` of its diagnostic.
    is_preferred: bool


def diagnostics_at(
    focus: Span, diagnostics: Iterable[Diagnostic], module: Module
) -> list[Diagnostic]:
    """Those on the lines in focus, with the ones that it touches first."""
    source = module.source
    start, end = _lines_of(focus, module)
    spans = {each: source.span_of(each.place) for each in diagnostics}
    near = [each for each, span in spans.items() if span.start <= end and start <= span.end]
    near.sort(key=lambda each: spans[each].start > focus.end or spans[each].end < focus.start)
    return near[:_MOST_DIAGNOSTICS]


def _lines_of(focus: Span, module: Module) -> Span:
    source = module.source
    start = source.line_start(source.position(focus.start).line)
    last = source.position(focus.end).line
    return Span(start, source.line_start(last) + len(source.line_text(last)))


def _numbering_errors_from(
    focus: Span, diagnostics: Iterable[Diagnostic], module: Module
) -> Iterator[Diagnostic]:
    """The numbering errors below the lines in focus that those lines may have caused."""
    source, lines = module.source, _lines_of(focus, module)
    entity = source.place_at(focus.start).entity
    errors = (e for e in diagnostics if e.code == "numbering" and e.place.entity is entity)
    below = (each for each in errors if source.span_of(each.place).start > lines.end)
    for fault in islice(below, _MOST_DIAGNOSTICS):
        causes = map(source.span_of, numbering.likely_causes(fault, module))
        if any(each.start <= lines.end and lines.start <= each.end for each in causes):
            yield fault


def quick_fixes(
    focus: Span,
    known: Sequence[Diagnostic],
    module: Module,
    verifier: Verifier | None = None,
    ignore: Container[str] = (),
) -> list[Offer]:
    offers: dict[tuple[Edit, ...], Offer] = {}
    diagnostics = [each for each in known if each.code not in ignore]
    chosen = diagnostics_at(focus, diagnostics, module)
    if all(each.code != "numbering" for each in chosen):
        chosen += islice(_numbering_errors_from(focus, diagnostics, module), 1)
    first_missing = next((each for each in chosen if each.code in _MISSING), None)
    for diagnostic in chosen:
        missing = (
            [d for d in diagnostics if d.code in _MISSING] if diagnostic is first_missing else []
        )
        fixes = list(_fixes_in_part(diagnostic, missing, module))
        is_tried = diagnostic in chosen[:_MOST_TRIED]
        if is_tried and (best := _only_cure(fixes, diagnostic, known, module, verifier)):
            offers[tuple(best.edits)] = Offer(best, diagnostic, is_preferred=True)
        for fix in fixes:
            offers.setdefault(tuple(fix.edits), Offer(fix, diagnostic, is_preferred=False))
    return list(offers.values())


def only_reading(
    fault: Diagnostic, known: Sequence[Diagnostic], module: Module, verifier: Verifier | None
) -> Fix | None:
    """The fix that needs no human to choose it: of the readings of the text, the one that cures."""
    return _only_cure(_fixes_in_part(fault, [], module), fault, known, module, verifier)


def readings_of(fault: Diagnostic, module: Module) -> list[Fix]:
    """The fixes that only spell what the text says. They have not been tried."""
    return _readings(_fixes_in_part(fault, [], module), fault, module)


def _readings(fixes: Iterable[Fix], fault: Diagnostic, module: Module) -> list[Fix]:
    if _may_pass_as_it_is(module) or (not fault.is_error and lit_test_of(module).commands):
        return []  # The test's checks may expect just this text.
    return list({tuple(fix.edits): fix for fix in fixes if fix.is_reading}.values())


def _only_cure(
    fixes: Iterable[Fix],
    fault: Diagnostic,
    known: Sequence[Diagnostic],
    module: Module,
    verifier: Verifier | None,
) -> Fix | None:
    curing = [
        fix for fix in _readings(fixes, fault, module) if cures(fix, fault, known, module, verifier)
    ]
    return curing[0] if len(curing) == 1 else None


def _fixes_in_part(
    diagnostic: Diagnostic, missing: list[Diagnostic], module: Module
) -> Iterator[Fix]:
    """In a file that `split-file` cuts up, a fix sees only the part that it is in."""
    source = module.source

    def is_within(each: Diagnostic, start: int, inner: Module) -> bool:
        return 0 <= source.span_of(each.place).start - start < len(inner.source)

    for _, start, inner in parts_of(module):
        if is_within(diagnostic, start, inner):
            own = [diagnostic, *(each for each in missing if is_within(each, start, inner))]
            moved = [each.moved(source, inner.source, -start) for each in own]
            for fix in _fixes(moved[0], moved[1:], inner):
                edits = [Edit(e.start + start, e.end + start, e.text) for e in fix.edits]
                yield fix._replace(edits=edits)
            return
    yield from _fixes(diagnostic, missing, module)


def _fixes(diagnostic: Diagnostic, missing: list[Diagnostic], module: Module) -> Iterator[Fix]:
    problem = Problem(diagnostic, module)
    if diagnostic.suggestion is not None:
        # It is no reading: a line that FileCheck passes over may have been switched off on purpose.
        yield problem.change_to(diagnostic.suggestion)
        return
    for fixer in _FIXERS.get(diagnostic.code, ()) if diagnostic.place.text else ():
        yield from fixer(problem)
    if entities := sorted({each.place.entity for each in missing}, key=module.source.index_of):
        yield from declarations.everything_missing(problem, entities)


@per_module
def _may_pass_as_it_is(module: Module) -> bool:
    """Whether it is a test that expects errors, or that edits its text before LLVM reads it."""
    commands = lit_test_of(module).commands
    if not commands:
        return False
    is_edited = any(map(_EDITS_ITSELF.search, commands))
    return is_edited or "XFAIL:" in module.source.text or expects_errors(module.source)
