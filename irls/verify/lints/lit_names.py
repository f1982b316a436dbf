"""Functions, FileCheck variables and passes that a lit test names, but that do not exist."""

import re
from collections.abc import Iterator, Sequence

from irls.support.patterns import regex
from irls.syntax.check_variables import resolve_uses
from irls.syntax.filecheck import Directive, LitTest
from irls.syntax.names import NAME, bare_name
from irls.syntax.outline import Kind, Place
from irls.syntax.pass_names import ANALYSES, PASSES
from irls.syntax.passages import owner_at
from irls.syntax.pipelines import names_in, pipelines
from irls.syntax.source import Source
from irls.syntax.spelling import near_misses
from irls.verify.diagnostic import Diagnostic, warning

_IN_IR = regex(rf"[^@]*+(?:\[\^@\][^@]*+)?(?P<name>@{NAME})(?:\(|\s*+$)")
_IN_ASSEMBLY = regex(r"(?:\{\{[^}]*+\}\})?_?(?P<name>[A-Za-z][\w$]*+):")
#: Matches a command that reads other input, so that its output may have other functions.
_OTHER_INPUT = regex(r"%[Sp]\b|\b(?:sed|cat|echo|llvm-link)\b|%python")
_PASS_NAMES = [each.partition("<")[0] for each in PASSES]
_PLUGIN = regex(r"-load|%load")
_EXPECTS_FAILURE = regex(r"\bnot\s")


def lint_names(checks: Sequence[Directive], source: Source, test: LitTest) -> Iterator[Diagnostic]:
    yield from _missing_functions(checks, source, test)
    yield from _undefined_variables(checks, source, test)
    yield from _misspelt_passes(source, test)


def _missing_functions(
    checks: Sequence[Directive], source: Source, test: LitTest
) -> Iterator[Diagnostic]:
    labels = [each for each in checks if each.suffix == "LABEL"]
    if not labels or any(map(_OTHER_INPUT.search, test.commands)):
        return
    kinds = (Kind.DEFINE, Kind.DECLARE, Kind.GLOBAL)
    symbols = {bare_name(each.name) for each in source.entities if each.kind in kinds and each.name}
    compiles = all("llc" in each for each in test.commands if "FileCheck" in each)
    labelled = {word for each in labels for word in re.findall(r"[-\w$.]+", each.pattern.text)}
    for label in labels:
        entity, start, end = label.pattern
        match = _IN_IR.match(entity.text, start, end) or (
            _IN_ASSEMBLY.match(entity.text, start, end) if compiles else None
        )
        if match is None:
            continue
        place = Place(entity, *match.span("name"))
        is_ir = place.text[0] == "@"
        name = bare_name(place.text) if is_ir else place.text
        is_open = is_ir and not match[0].endswith("(")
        if name in symbols or f"_{name}" in symbols:
            continue
        if is_open and any(each.startswith(name) for each in symbols):
            continue
        owner = owner_at(source.span_of(place).start, source)
        own = bare_name(owner.name) if owner.kind is Kind.DEFINE and owner.name else None
        # If the function beside this label has no label of its own, it was probably renamed.
        orphan = own if own and labelled.isdisjoint([own, f"_{own}"]) else None
        if _may_be_made(name, symbols, orphan) or _is_spelt_elsewhere(name, source):
            continue
        if not is_ir and (not orphan or f"\n{name}:" in owner.text):  # Blocks have labels too.
            continue
        message = f"this file has no function {place.text}"
        if orphan and owner.name:
            meant = owner.name if is_ir else orphan
            message += f"; did you mean {meant}?"
            yield warning(place, "filecheck-label", message).suggesting(meant)
        else:
            yield warning(place, "filecheck-label", message)


def _may_be_made(name: str, symbols: set[str], orphan: str | None) -> bool:
    """Whether a pass may create a function of this name.

    Passes number their functions, name them after existing ones, or use names that C reserves.
    """
    if not name or name.isdigit() or "." in name or name.startswith(("__", "OUTLINED", "outlined")):
        return True
    # The orphan is left out: with `@test` beside the label `@test2`, the label is just stale.
    stems = (each for each in symbols if each and each in name)
    return any(
        re.search(rf"(?:^|[_$]){re.escape(each)}(?:[_$]|$)", name)
        for each in stems
        if each != orphan
    )


def _is_spelt_elsewhere(name: str, source: Source) -> bool:
    """Whether a string, a RUN line or an expected call names it, so that a pass may create it."""
    word = re.escape(name)
    spelt = re.compile(rf'"[^"\n]*\b{word}\b|RUN:.*\b{word}\b|(?:call|invoke)\b.*@{word}\(')
    return any(name in each.text and spelt.search(each.text) for each in source.entities)


def _undefined_variables(
    checks: Sequence[Directive], source: Source, test: LitTest
) -> Iterator[Diagnostic]:
    if not test.knows_all_prefixes or not any("[[" in each.pattern.text for each in checks):
        return
    reported = set()
    for use in resolve_uses(checks, source, test):
        place = use.mention.place
        if use.definition or not use.call.is_plain or place in reported:
            continue
        reported.add(place)
        message = f"no earlier check defines {place.text}"
        if len(test.calls) > 1:
            message += f" when FileCheck runs with {','.join(sorted(use.call.prefixes))}"
        near = near_misses(place.text, use.known) if len(place.text) > 2 else []
        found = warning(place, "filecheck-variable", message)
        yield found.suggesting(near[0]) if near else found


def _misspelt_passes(source: Source, test: LitTest) -> Iterator[Diagnostic]:
    if any(map(_PLUGIN.search, test.commands)):
        return
    for pipeline, command in pipelines(source):
        for place, inside in () if _EXPECTS_FAILURE.search(command) else names_in(pipeline):
            name = place.text
            if inside is None:
                known = _PASS_NAMES
            elif inside in ("require", "invalidate"):
                known = [*ANALYSES, "all"]
            else:
                continue
            if name in known or not re.fullmatch(r"[-\w]{3,}", name):
                continue
            for meant in near_misses(name, known, most=1 + (len(name) >= 10))[:1]:
                kind = "analysis" if inside else "pass"
                message = f"LLVM 22 has no {kind} {name}; did you mean {meant}?"
                yield warning(place, "misspelt-pass", message).suggesting(meant)
