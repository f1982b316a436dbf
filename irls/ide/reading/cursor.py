"""From an offset to the statement and token there, parsing no more than one entity."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import wraps
from operator import attrgetter, itemgetter
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from irls.ir.function import Block, Function
from irls.ir.module import Module
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import Located, parse_statements
from irls.syntax.text import Span
from irls.syntax.tree import Statement

T = TypeVar("T")

PUNCTUATION = frozenset(",=()[]{}<>*|")


def per_entity(compute: Callable[[Entity], T]) -> Callable[[Entity], T]:
    """Keep a result for as long as its entity lives. The result must not refer to the entity."""
    results: WeakKeyDictionary[Entity, T] = WeakKeyDictionary()

    @wraps(compute)
    def cached(entity: Entity) -> T:
        if (known := results.get(entity)) is None:
            known = results[entity] = compute(entity)
        return known

    return cached


class Token(NamedTuple):
    entity: Entity
    #: Where its statement starts in the entity.
    base: int
    statement: Statement
    #: Its index in `statement.tokens`.
    at: int

    @property
    def text(self) -> str:
        return self.statement.tokens[self.at]

    @property
    def place(self) -> Place:
        return self.entity.place(self.statement.token_span(self.at).shifted(self.base))

    def neighbour(self, distance: int) -> str:
        """Empty past either end of the statement."""
        index, tokens = self.at + distance, self.statement.tokens
        return tokens[index] if 0 <= index < len(tokens) else ""


@per_entity
def statements_of(entity: Entity) -> list[Located]:
    return list(parse_statements(entity.text))


def statements_in(entity: Entity, span: Span) -> Sequence[Located]:
    """Those that start in a span, and the last one that starts before it."""
    if entity.kind is Kind.METADATA:
        starts = [0, *(offset for _, offset in entity.definitions), len(entity.text)]
        start = starts[bisect_right(starts, span.start, hi=len(starts) - 1) - 1]
        end = starts[bisect_right(starts, span.end, hi=len(starts) - 1)]
        found = [(start + at, each) for at, each in parse_statements(entity.text[start:end])]
    else:
        found = statements_of(entity)
    first = max(bisect_right(found, span.start, key=itemgetter(0)) - 1, 0)
    return found[first : bisect_right(found, span.end, key=itemgetter(0))]


def token_in(entity: Entity, offset: int) -> Token | None:
    """The token under an offset, or the word that ends there."""
    for base, statement in statements_in(entity, Span(offset, offset)):
        token = Token(entity, base, statement, bisect_right(statement.starts, offset - base) - 1)
        if token.at and token.text in PUNCTUATION:
            before = token._replace(at=token.at - 1)
            token = before if before.place.end == offset else token
        if offset <= token.place.end:
            return token
    return None


def token_at(module: Module, offset: int) -> Token | None:
    place = module.source.place_at(offset)
    return token_in(place.entity, place.start)


def block_at(function: Function, offset: int) -> Block | None:
    """The last block that starts at or before an offset in the function."""
    index = bisect_right(function.blocks, offset, key=attrgetter("offset"))
    return function.blocks[index - 1] if index else None
