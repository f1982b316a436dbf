"""lark's parser, fed with kinds of token. Loading it takes longer than checking a clean file."""

from collections.abc import Iterable
from pathlib import Path

import platformdirs
from lark import Lark, Token, Transformer, UnexpectedToken

from irls import __version__
from irls.support.cancellation import checkpoint
from irls.syntax.tree import Node


class _TreeBuilder(Transformer[Token, Node]):
    def __default__(self, rule: str, children: list[Node | Token], _meta: object) -> object:
        if rule.startswith("_"):  # lark splices these into their parent.
            return super().__default__(rule, children, _meta)  # type: ignore[no-untyped-call]
        nodes = [
            child if isinstance(child, Node) else Node(child.type, child.value, child.value)
            for child in children
        ]
        return Node(str(rule), nodes[0].first, nodes[-1].last, nodes)


class Tables:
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
        self.terminals = sorted(self._lark.terminals, key=lambda terminal: -terminal.priority)

    def tree_of(self, kinds: Iterable[str], end: str) -> Node | None:
        parser = self._lark.parse_interactive()
        try:
            for index, kind in enumerate(kinds):
                checkpoint()  # A constant can have a million tokens.
                parser.feed_token(Token(kind, index))
            tree: Node = parser.feed_token(Token(end, ""))
        except UnexpectedToken:
            return None
        return tree

    def read_on(self, kinds: Iterable[str]) -> tuple[int, frozenset[str]]:
        """How many it takes, and the kinds that could come next."""
        parser = self._lark.parse_interactive()
        taken = 0
        try:
            for kind in kinds:
                parser.feed_token(Token(kind, taken))
                taken += 1
        except UnexpectedToken:
            pass
        return taken, frozenset(parser.accepts())  # type: ignore[no-untyped-call]


def _table_cache(grammar: Path) -> str | bool:
    """Where lark keeps its tables, which take a second to build. It checks their age."""
    try:
        folder = platformdirs.user_cache_path("irls", ensure_exists=True)
    except OSError:
        return False
    return str(folder / f"{grammar.stem}-{__version__}.tables")
