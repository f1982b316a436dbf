"""The outline of a file: its symbols, and the regions that fold."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from irls.ide.reading.cursor import per_entity
from irls.ide.wording.demangling import demangled
from irls.ir.module import Module
from irls.support.cancellation import checkpoint
from irls.syntax.names import bare_name, is_numbered, label_name
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.source import Source
from irls.syntax.statements import parse_statements
from irls.syntax.text import Span, split_lines

_COMMENT_LINES = re.compile(r"[\r\n]([ \t]*+;[^\r\n]*+(?:(?:\r\n?|\n)[ \t]*+;[^\r\n]*+)+)")
_PRINTED_LABEL = re.compile(r"\n([-\w$.]++:)( *+;[^:\r\n]*+)?(?=\r?\n)", re.ASCII)


class Symbol(NamedTuple):
    name: str
    #: None for a block.
    kind: Kind | None
    whole: Place
    name_place: Place


class Fold(NamedTuple):
    first_line: int
    last_line: int
    is_comment: bool = False


def symbols(module: Module) -> Iterator[Symbol]:
    """What the file defines, apart from numbered metadata. This parses nothing."""
    for entity in module.entities:
        checkpoint()
        if entity.kind is Kind.METADATA:
            for name, span in _named_metadata(entity):
                yield Symbol(name, entity.kind, entity.place(span), entity.place(span))
        elif entity.name and entity.kind is not Kind.SUMMARY:
            yield symbol_of(entity)


def symbol_of(entity: Entity) -> Symbol:
    whole, name = entity.place(_code_span(entity)), entity.place(entity.name_span)
    return Symbol(entity.name or "@", entity.kind, whole, name)


def blocks(entity: Entity) -> Iterator[Symbol]:
    """Those with a label."""
    if entity.kind is Kind.DEFINE:
        for name, whole, label in _blocks(entity):
            yield Symbol(name, None, entity.place(whole), entity.place(label))


def match_rank(query: str, name: str) -> int | None:
    """How well a name, or its demangled form, fits a search: 0 is best, and None not at all."""
    wanted, bare = query.lower().removeprefix(name[0]), bare_name(name).lower()
    if wanted in bare:
        return 0 if wanted == bare else 1 if bare.startswith(wanted) else 2
    # Demangling is slow, and a mangled name spells most words of its source name.
    words = re.findall(r"\w+", wanted)
    if words and any(word in bare for word in words) and wanted in (demangled(name) or "").lower():
        return 2
    letters = iter(bare)
    return 3 if len(bare) < 60 and all(letter in letters for letter in wanted) else None


def folds(module: Module) -> list[Fold]:
    """Functions, blocks, comments, and each run of one kind of definition, such as metadata."""
    source = module.source
    found = []
    for kind, run in groupby(source.entities, key=lambda entity: entity.kind):
        entities = list(run)
        if kind not in (Kind.DEFINE, Kind.PREAMBLE, Kind.PROPERTY):
            first = _line(source, entities[0], _code_span(entities[0]).start)
            found.append(Fold(first, _line(source, entities[-1], _code_span(entities[-1]).end)))
        for entity in entities:
            checkpoint()
            if inner := _inner_folds(entity):
                base = _line(source, entity, 0)
                found += [Fold(base + first, base + last, mark) for first, last, mark in inner]
    return [fold for fold in found if fold.first_line < fold.last_line]


def _line(source: Source, entity: Entity, offset: int) -> int:
    return source.position(source.start_of(entity) + offset).line


@per_entity
def _inner_folds(entity: Entity) -> list[Fold]:
    """Their lines count from the entity's first."""
    code = [_code_span(entity)] if entity.kind is Kind.DEFINE else []
    code += [Span(block.whole.start, block.whole.end) for block in blocks(entity)]
    comments = _COMMENT_LINES.finditer(f"\n{entity.text}") if ";" in entity.text else ()
    spans = [(span, False) for span in code] + [
        (Span(*each.span(1)).shifted(-1), True) for each in comments
    ]
    starts = entity.line_starts
    return sorted(
        Fold(bisect_right(starts, start), bisect_right(starts, end), is_comment)
        for (start, end), is_comment in spans
    )


@per_entity
def _code_span(entity: Entity) -> Span:
    """Without the blank lines and comments that follow it, which belong to the next."""
    text, end = entity.text, len(entity.text)
    for line in _lines_backwards(text):
        if line.strip()[:1] not in ("", ";"):
            end -= len(line) - len(line.rstrip())
            break
        end -= len(line)
    start = len(text) - len(text.lstrip(" \t"))
    return Span(start, max(start, entity.name_span.end, end))


def _lines_backwards(text: str) -> Iterator[str]:
    end = len(text)
    while end:
        start = text.rfind("\n", 0, end - 1) + 1
        yield from reversed(split_lines(text[start:end]))
        end = start


@per_entity
def _named_metadata(entity: Entity) -> list[tuple[str, Span]]:
    if all(map(is_numbered, entity.names)):
        return []
    named = (each for each in entity.definitions if not is_numbered(each[0]))
    return [(name, Span(start, start + len(name))) for name, start in named]


@per_entity
def _blocks(entity: Entity) -> list[tuple[str, Span, Span]]:
    """Each block's name, span and label."""
    if (printed := _printed_blocks(entity.text)) is not None:
        return printed
    found: list[tuple[str, Span, Span]] = []
    for start, statement in parse_statements(entity.text):
        end = start + len(statement.text)
        if statement.rule == "close":
            break
        if statement.rule == "label":
            found.append((label_name(statement.text), Span(start, end), Span(start, end)))
        elif found:
            name, whole, label = found[-1]
            found[-1] = name, Span(whole.start, end), label
    return found


def _printed_blocks(text: str) -> list[tuple[str, Span, Span]] | None:
    """Without the parser, if each colon and comment of the body is that of a label's line."""
    start, end = text.find("{\n") if "\r" not in text else text.find("{\r\n"), text.find("\n}")
    if not 0 <= start < end or "/*" in text:
        return None
    labels = list(_PRINTED_LABEL.finditer(text, start, end + 1))
    comments = sum(bool(each[2]) for each in labels)
    if (text.count(":", start, end), text.count(";", start, end)) != (len(labels), comments):
        return None
    limits = [*(each.start() for each in labels[1:]), end]
    return [
        (label_name(each[1]), Span(each.start(1), _end_of(each, limit)), Span(*each.span(1)))
        for each, limit in zip(labels, limits, strict=False)
    ]


def _end_of(label: re.Match[str], limit: int) -> int:
    code = label.string[label.end() : limit].rstrip()
    return label.end() + len(code) if code else label.end(1)


def start_with_comment(entity: Entity, source: Source) -> int:
    """The offset at which the comment directly above an entity starts, or else the entity."""
    start = source.start_of(entity)
    line, column = source.position(start)
    while not column and line and source.line_text(line - 1).lstrip().startswith(";"):
        line -= 1
    return start if column else source.line_start(line)
