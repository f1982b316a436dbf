"""The lark grammar, run once per shape. A shape is a statement's tokens reduced to their kinds."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from lark import Lark, Token, Transformer, UnexpectedToken

from irls.syntax.limits import MAX_NESTING
from irls.syntax.tree import Node

Shape = tuple[str, ...]

END = "$END"
UNKNOWN = "UNKNOWN"
TOO_DEEP_KIND = "TOO_DEEP"

_CACHED_SHAPE_LENGTH = 400


class Stop(NamedTuple):
    """Where the parser could not go on, and the kinds of token that it could have taken."""

    at: int
    expected: frozenset[str]


class _TreeBuilder(Transformer[Token, Node]):
    def __default__(self, rule: str, children: list[Node | Token], _meta: object) -> object:
        if rule.startswith("_"):  # lark splices these into their parent.
            return super().__default__(rule, children, _meta)  # type: ignore[no-untyped-call]
        nodes = [
            child if isinstance(child, Node) else Node(child.type, child.value, child.value)
            for child in children
        ]
        return Node(str(rule), nodes[0].first, nodes[-1].last, nodes)


class Grammar:
    def __init__(self, path: Path) -> None:
        self._lark = Lark.open(
            str(path),
            parser="lalr",
            lexer="basic",
            keep_all_tokens=True,
            maybe_placeholders=False,
            transformer=_TreeBuilder(),
            cache=_table_cache(path),
        )
        terminals = sorted(self._lark.terminals, key=lambda terminal: -terminal.priority)
        #: The kinds that have one spelling, with it.
        self.spellings = {t.name: t.pattern.value for t in terminals if t.pattern.type == "str"}
        self._keywords = {spelling: kind for kind, spelling in self.spellings.items()}
        self._classes = re.compile(
            "|".join(
                f"(?P<{t.name}>{t.pattern.to_regexp()})"
                for t in terminals
                if t.pattern.type == "re"
            ),
            re.ASCII,
        )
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
        parser = self._lark.parse_interactive()
        try:
            for index, kind in enumerate(in_context(shape)):
                parser.feed_token(Token(kind, index))
            tree: Node = parser.feed_token(Token(END, ""))
        except UnexpectedToken:
            return None
        return tree

    def read_on(self, kinds: Iterable[str]) -> Stop:
        """Take tokens, given by their kinds in context, while they can belong to one statement."""
        parser = self._lark.parse_interactive()
        taken = 0
        try:
            for kind in kinds:
                parser.feed_token(Token(kind, taken))
                taken += 1
        except UnexpectedToken:
            pass
        return Stop(taken, frozenset(parser.accepts()))  # type: ignore[no-untyped-call]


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


def _table_cache(grammar: Path) -> str | bool:
    """Where lark keeps its tables, which take a second to build. It checks their age."""
    import platformdirs

    from irls import __version__

    try:
        folder = platformdirs.user_cache_path("irls", ensure_exists=True)
    except OSError:
        return False
    return str(folder / f"{grammar.stem}-{__version__}.tables")


@cache
def llvm_grammar() -> Grammar:
    return Grammar(Path(__file__).with_name("llvm.lark"))
