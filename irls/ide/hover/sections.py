"""Hover: each provider adds its sections about the place under the cursor."""

import re
from collections.abc import Callable, Iterable, Iterator

from irls.ide.checks import variables
from irls.ide.hover import geps, loops
from irls.ide.hover.names import describe, describe_location, is_large_constant
from irls.ide.reading.cursor import token_at
from irls.ide.reading.occurrences import Referent, referent_of
from irls.ide.wording.glossary import explain
from irls.ide.wording.markdown import Section, code, prose
from irls.syntax.names import NAME, canonical
from irls.syntax.outline import Place
from irls.transforms.base import Query, Site
from irls.transforms.engine import explain_refusal, find_sites
from irls.transforms.registry import TRANSFORMATIONS

_NAME = re.compile(f"[@%]{NAME}")
_LONGEST_NAME = 2000


def hover(query: Query) -> Section | None:
    """`query.focus` is the cursor."""
    providers = (_name,) if any(map(is_large_constant, query.entities)) else _PROVIDERS
    sections = [section for provider in providers for section in provider(query)]
    if not sections:
        return None
    return Section(sections[0].place, "\n\n---\n\n".join(each.markdown for each in sections))


def _token(query: Query) -> Iterator[Section]:
    module = query.module
    if query.focus is None or (token := token_at(module, query.focus.start)) is None:
        return
    referent = referent_of(token, module)
    paragraphs = list(describe(referent, module)) if referent else []
    if token.text == "!dbg":
        paragraphs += describe_location(token, module)
    if entry := explain(token):
        paragraphs.append(f"{code(token.text)}: {entry.markdown}")
    if paragraphs:
        yield Section(token.place, "\n\n".join(paragraphs))


def _name(query: Query) -> Iterator[Section]:
    """In a constant that would take seconds to parse, only its names are told."""
    assert query.focus
    entity, at, _ = query.module.source.place_at(query.focus.start)
    for match in _NAME.finditer(entity.text, max(at - _LONGEST_NAME, 0), at + _LONGEST_NAME):
        paragraphs = describe(Referent(canonical(match[0])), query.module)
        if match.start() <= at <= match.end() and (text := "\n\n".join(paragraphs)):
            yield Section(Place(entity, *match.span()), text)


def _sites(query: Query) -> Iterator[Section]:
    local = (each for each in TRANSFORMATIONS.values() if each.category != "source")
    for site in find_sites(local, query):
        yield Section(site.place, _describe(site, query))


def _describe(site: Site, query: Query) -> str:
    name = site.transformation.name
    if site.refusal:
        verdict = (
            f"**{name}** does not apply: {prose(explain_refusal(site.refusal, query.module))}."
        )
    else:
        verdict = f"**{name}** applies: {prose(site.title)}."
    details = "\n".join(f"- {prose(line)}" for line in site.details())
    return f"{verdict}\n\n{details}".rstrip()


_PROVIDERS: tuple[Callable[[Query], Iterable[Section]], ...] = (
    _token,
    variables.sections,
    geps.sections,
    loops.sections,
    _sites,
)
