"""Semantic tokens. They cover all of the text, since an editor may have no grammar for IR."""

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum, IntFlag
from heapq import merge

from irls.ide.reading.cursor import Token, per_entity, statements_in
from irls.ide.reading.occurrences import is_definition, referent_of
from irls.ide.reading.roles import Role, per_shape, roles
from irls.ir.function import Block, Parameter
from irls.ir.module import Module
from irls.syntax.check_variables import mentions_in
from irls.syntax.filecheck import LitTest, directives, lit_keywords, read_lit_test
from irls.syntax.names import canonical
from irls.syntax.outline import Entity, Kind
from irls.syntax.source import Source
from irls.syntax.statements import Located, parse_statements
from irls.syntax.text import Span
from irls.syntax.tokens import COMMENT
from irls.syntax.tree import Node


class Colour(IntEnum):
    """Only the protocol's standard token types, which every theme colours."""

    keyword = 0
    type = 1
    struct = 2
    function = 3
    variable = 4
    parameter = 5
    namespace = 6
    modifier = 7
    decorator = 8
    macro = 9
    property = 10
    enumMember = 11
    number = 12
    string = 13
    regexp = 14
    comment = 15


class Trait(IntFlag):
    declaration = 1
    static = 2
    defaultLibrary = 4


#: A start and end in an entity, a `Colour` and its `Trait`s. A file can have millions.
Stroke = tuple[int, int, int, int]

_COLOURS = {
    **dict.fromkeys((Role.VALUE, Role.RESULT, Role.UNSURE, Role.GLOBAL), Colour.variable),
    **dict.fromkeys((Role.BLOCK, Role.LABEL, Role.FOREIGN_BLOCK), Colour.namespace),
    **dict.fromkeys((Role.METADATA, Role.ATTACHMENT, Role.SUMMARY), Colour.macro),
    **dict.fromkeys((Role.GROUP, Role.COMDAT), Colour.decorator),
    **dict.fromkeys((Role.FLAG, Role.ATTRIBUTE), Colour.modifier),
    **dict.fromkeys((Role.NAMED_TYPE, Role.NODE_KIND), Colour.struct),
    Role.PARAMETER: Colour.parameter,
    Role.KEYWORD: Colour.keyword,
    Role.TYPE: Colour.type,
    Role.FIELD: Colour.property,
    Role.CONSTANT: Colour.enumMember,
    Role.NUMBER: Colour.number,
    Role.STRING: Colour.string,
}
_DEPEND_ON_THE_NAME = (Role.VALUE, Role.GLOBAL, Role.UNSURE)
_DEFINITIONS = ("label", "type_definition", "comdat_definition", "metadata_definition", "summary")
_COMMENT_OR_STRING = re.compile(rf'({COMMENT})|"[^"\r\n]*+"')
_LINE = re.compile(r"[^\r\n]+")


def is_function(name: str, module: Module) -> bool:
    entity = module.entity(name)
    return entity.kind is not Kind.GLOBAL if entity else name.startswith("@llvm.")


def lit_test(module: Module) -> LitTest:
    """Reads only the entities with commands, so that a keystroke costs no search of the file."""
    return read_lit_test(Source.of("".join(map(_text_if_lit, module.entities))))


@per_entity
def _text_if_lit(entity: Entity) -> str:
    return entity.text if "RUN:" in entity.text or "DEFINE:" in entity.text else ""


def strokes(
    entity: Entity, module: Module, test: LitTest, span: Span | None = None
) -> Iterator[Stroke]:
    """In order, without overlap, and each on one line. `span` must be of whole lines."""
    start, end = span or (0, len(entity.text))
    statements = statements_in(entity, span) if span else parse_statements(entity.text)
    done = start
    for stroke in merge(_code(entity, statements, module), _comments(entity, test, start, end)):
        if stroke[0] >= done and stroke[1] <= end:
            done = stroke[1]
            yield stroke


@per_shape
def _palette(tree: Node) -> list[tuple[int, int, int, Role | None]]:
    """For each coloured token: its index, colour and traits, and its role if those may differ."""
    return [
        (
            index,
            int(_COLOURS[role]),
            int(role in (Role.RESULT, Role.PARAMETER) or (not index and tree.rule in _DEFINITIONS)),
            role if role in _DEPEND_ON_THE_NAME or role is Role.STRING else None,
        )
        for index, role in enumerate(roles(tree))
        if role is not Role.PUNCTUATION
    ]


def _code(entity: Entity, statements: Iterable[Located], module: Module) -> Iterator[Stroke]:
    function = module.function_of(entity)
    parameters = {each.name for each in function.parameters} if function else set()
    for base, statement in statements:
        tokens, starts = statement.tokens, statement.starts
        for index, colour, traits, role in _palette(statement.tree):
            text, start = tokens[index], base + starts[index]
            if role is Role.VALUE:
                colour = Colour.parameter if canonical(text) in parameters else colour
            elif role is Role.GLOBAL:
                colour, traits = _global(Token(entity, base, statement, index), module)
            elif role is Role.UNSURE:
                colour = _unsure(Token(entity, base, statement, index), module)
            if '"' in text:
                for line in _LINE.finditer(text):
                    yield start + line.start(), start + line.end(), colour, traits
            else:
                yield start, start + len(text), colour, traits


def _global(token: Token, module: Module) -> tuple[int, int]:
    name = canonical(token.text)
    traits = Trait.declaration if name == token.entity.name and is_definition(token) else 0
    if name.startswith("@llvm."):
        traits |= Trait.defaultLibrary
    if is_function(name, module):
        return Colour.function, traits
    return Colour.variable, traits | Trait.static


def _unsure(token: Token, module: Module) -> Colour:
    referent = referent_of(token, module)
    if referent and referent.function is None:
        return Colour.struct
    match referent.value if referent else None:
        case Block():
            return Colour.namespace
        case Parameter():
            return Colour.parameter
    return Colour.variable


def _comments(entity: Entity, test: LitTest, start: int, end: int) -> Iterator[Stroke]:
    text = entity.text
    if ";" not in text and "/*" not in text:
        return
    marks = sorted((each for each in _marks(entity, test) if each[0] >= start), reverse=True)
    # Only a block comment can have begun on an earlier line.
    for match in _COMMENT_OR_STRING.finditer(text, 0 if "/*" in text else start, end):
        for line in _LINE.finditer(text, *match.span()) if match[1] else ():
            done = line.start()
            while marks and marks[-1][0] < line.end():
                mark = marks.pop()
                if mark[0] > done:
                    yield done, mark[0], Colour.comment, 0
                if mark[0] >= done:
                    yield mark
                    done = mark[1]
            if done < line.end():
                yield done, line.end(), Colour.comment, 0


def _marks(entity: Entity, test: LitTest) -> Iterator[Stroke]:
    """What stands out in the comments of a lit test."""
    if test.commands:
        yield from ((each.start, each.end, Colour.keyword, 0) for each in lit_keywords(entity))
    for directive in directives(entity, test):
        yield directive.keyword.start, directive.keyword.end, Colour.keyword, 0
        defining = {each.whole for each in mentions_in(directive) if each.is_definition}
        for kind, place in directive.pattern_parts():
            colour = Colour.regexp if kind == "regex" else Colour.macro
            yield (
                place.start,
                place.end,
                colour,
                Trait.declaration if place in defining else Trait(0),
            )
