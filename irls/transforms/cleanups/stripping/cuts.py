"""Finds the text to cut in a statement, which may be broken or old."""

import re
from collections.abc import Iterator
from itertools import pairwise

from irls.ir.old_forms import old_grammar
from irls.rewrite.rewriter import removal
from irls.syntax.names import canonical
from irls.syntax.outline import Entity, Place
from irls.syntax.statements import Located, parse_statements
from irls.syntax.text import Span
from irls.syntax.tokens import COMMENT
from irls.syntax.tree import Node, Statement

_REFERENCE = re.compile(rf'(![0-9]++)|"[^"]*+"|{COMMENT}')


def with_its_line(place: Place) -> Place:
    """The whole line, if nothing else is on it."""
    return Place(place.entity, *removal(place.entity.text, place.start, place.end)[:2])


def references_in(text: str) -> list[str]:
    return [canonical(name) for name in _REFERENCE.findall(text) if name]


def references_outside(gone: list[Node], statement: Statement) -> list[str]:
    return [
        canonical(statement.token(node))
        for node in statement.tree.descendants("META_ID" if statement.fault else "reference")
        if not any(each.first <= node.first <= each.last for each in gone)
    ]


def statements_of(entity: Entity) -> list[Located]:
    statements = list(parse_statements(entity.text))
    if any(statement.fault for _, statement in statements):
        old = list(parse_statements(entity.text, old_grammar()))
        return statements if any(statement.fault for _, statement in old) else old
    return statements


def attachments_of(statement: Statement) -> list[Node]:
    """In a statement that does not parse, those that are at most a name and a number."""
    if not statement.fault:
        return statement.tree.each("attachment")
    leaves = [*statement.tree.children, Node("end", 0, 0)]
    return [
        Node("attachment", name.first, name.first + (value.rule == "META_ID"), [name, value])
        for name, value in pairwise(leaves)
        if name.rule == "META_NAME" and value.rule in ("META_ID", "ATTACH", "LBRACE", "end")
    ]


def with_separators(gone: list[Node], statement: Statement, start: Place) -> Iterator[Place]:
    """The text of each node, with the comma or space that sets it off, but without comments."""
    opening = None  # The index of the first token that is left after a tuple's brace.
    for node in gone:
        before = node.first - 1
        if statement.tokens[before] == "{" or node.first == opening:
            opening = node.last + 1 + (statement.tokens[node.last + 1] == ",")
            tokens = range(node.first, opening)
            whole = Span(statement.starts[node.first], statement.starts[opening])
        else:
            before -= statement.tokens[before] == ","
            tokens = range(before + 1, node.last + 1)
            whole = Span(statement.token_span(before).end, statement.span(node).end)
        has_comment = re.search(COMMENT, statement.text[whole.start : whole.end])
        for begin, end in map(statement.token_span, tokens) if has_comment else [whole]:
            yield Place(start.entity, start.start + begin, start.start + end)
