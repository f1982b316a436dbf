"""The lark grammar, run once per shape. A shape is a statement's tokens reduced to their kinds."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import TYPE_CHECKING, NamedTuple

from irls.syntax.lalr import END
from irls.syntax.limits import MAX_NESTING
from irls.syntax.tree import Node

if TYPE_CHECKING:  # It is slow to import, and a file without faults needs no grammar.
    from pathlib import Path

Shape = tuple[str, ...]

UNKNOWN = "UNKNOWN"
TOO_DEEP_KIND = "TOO_DEEP"

_CACHED_SHAPE_LENGTH = 400


class Stop(NamedTuple):
    """Where the parser could not go on, and the kinds of token that it could have taken."""

    at: int
    expected: frozenset[str]


class Grammar:
    def __init__(self, path: "Path") -> None:
        from irls.syntax.tables import tables_for

        self._tables = tables_for(path)
        #: The kinds that have one spelling, with it.
        self.spellings = self._tables.spellings
        self._keywords = {spelling: kind for kind, spelling in self.spellings.items()}
        classes = (f"(?P<{kind}>{pattern})" for kind, pattern in self._tables.patterns.items())
        self._classes = re.compile("|".join(classes), re.ASCII)
        self.kind = lru_cache(maxsize=1 << 16)(self._kind)
        self._parse_cached = lru_cache(maxsize=1 << 13)(self._parse)
        #: The kinds of token that begin a statement.
        self.openers = self.read_on(()).expected

    def _kind(self, token: str) -> str:
        if keyword := self._keywords.get(token):
            return keyword
        match = self._classes.fullmatch(token)
        return (match and match.lastgroup) or UNKNOWN

    def shape(self, tokens: Iterable[str]) -> Shape:
        return tuple(map(self.kind, tokens))

    def parse(self, shape: Shape) -> Node | None:
        """The tree of a shape, if it is exactly one statement."""
        return (self._parse_cached if len(shape) < _CACHED_SHAPE_LENGTH else self._parse)(shape)

    def _parse(self, shape: Shape) -> Node | None:
        return self._tables.tree_of(in_context(shape))

    def read_on(self, kinds: Iterable[str]) -> Stop:
        """Take tokens, given by their kinds in context, while they can belong to one statement."""
        return Stop(*self._tables.read_on(kinds))


def in_context(kinds: Iterable[str]) -> Iterator[str]:
    """Tell apart the three kinds of token that need a look ahead, which LALR(1) cannot spare.

    A bracket past the limit on nesting becomes a kind that no rule takes.
    """
    first = (_BEFORE.get(pair, pair[0]) for pair in pairwise(chain(kinds, (END,))))
    depth = stars = 0
    for kind, following in pairwise(chain(first, (END,))):
        depth += _DEPTHS.get(kind, 0)
        stars = stars + 1 if kind == "STAR" else 0
        if max(depth, stars) > MAX_NESTING:
            yield TOO_DEEP_KIND
        else:
            yield "ATTACH" if kind == "COMMA" and following == "META_NAME" else kind


_DEPTHS = dict.fromkeys(("LPAR", "LSQB", "LBRACE", "LESSTHAN"), 1)
_DEPTHS |= dict.fromkeys(("RPAR", "RSQB", "RBRACE", "MORETHAN"), -1)
_BEFORE = {("LOCAL", "EQUAL"): "RESULT", ("META_NAME", "LPAR"): "NODE_KIND"}


@cache
def llvm_grammar() -> Grammar:
    from pathlib import Path

    return Grammar(Path(__file__).with_name("llvm.lark"))
