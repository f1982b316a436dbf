"""Cuts text into statements. It never fails: what does not parse becomes a broken statement.

One statement to a line is the fast path. Anything else is read token by token.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import tee

from irls.support.patterns import regex
from irls.syntax.faults import describe_fault
from irls.syntax.grammar import Grammar, in_context, llvm_grammar
from irls.syntax.text import LINE_BREAK
from irls.syntax.tokens import TRIVIA, scan, split_tokens
from irls.syntax.tree import CACHED_STATEMENTS, Node, Statement

# A line, with the further lines that LLVM prints for `invoke`, `landingpad` and `switch`.
_LINE = regex(
    TRIVIA.pattern
    + r"([^\r\n]*+(?:\r?\n[ \t]*+"
    + r"(?:to |catch |filter |cleanup(?![-\w$.:])|i[0-9]++ |\])[^\r\n]*+)*+)",
    re.ASCII,
)
_CACHED_LINE_LENGTH = 2000
_KEYWORDS = "define", "declare", "attributes", "target", "source_filename", "module"

Located = tuple[int, Statement]


def parse_statements(text: str, grammar: Grammar | None = None) -> Iterator[Located]:
    """Each statement of the text with its offset, lazily."""
    grammar = grammar or llvm_grammar()
    held: Located | None = None  # The next line may yet turn out to continue this one.
    position = 0
    while True:
        for line in _LINE.finditer(text, position):
            start, code = line.start(1), line[1]
            recurs = len(code) < _CACHED_LINE_LENGTH and code[:1] != "!"  # No two nodes are alike.
            parse = _parse_cached_line if recurs else _parse_line
            if (statement := parse(code, grammar)) is None:
                break
            if held:
                yield held
            held = start, statement
        line_end = line.end()
        if not code:
            break
        if held and not held[1].fault and _Reader(text, start, grammar).opens_nothing():
            longer = _Reader(text, held[0], grammar).statement()
            if not longer.fault and held[0] + len(longer.text) > start:
                held = held[0], longer
                start = _skip_trivia(text, held[0] + len(longer.text))
        while start < line_end:
            if held:
                yield held
            held = start, _Reader(text, start, grammar).statement()
            start = _skip_trivia(text, start + len(held[1].text))
        position = start
    if held:
        yield held
    if (comment := _unclosed_comment(text, held)) is not None:
        yield comment, _Reader(text[: comment + 2], comment, grammar).statement()


def parse_statement(text: str) -> Statement:
    """The statement that makes up `text`, which a program wrote: anything else is its bug."""
    grammar = llvm_grammar()
    parse = _parse_cached_line if len(text) < _CACHED_LINE_LENGTH else _parse_line
    if (statement := parse(text, grammar)) is None:
        raise ValueError(f"not one statement: {text!r}")
    return statement


def begins_keyword(word: str) -> bool:
    """Whether it may be a top-level keyword that is being typed. No attribute is spelt so."""
    return any(keyword.startswith(word) for keyword in _KEYWORDS)


def _parse_line(line: str, grammar: Grammar) -> Statement | None:
    tokens = split_tokens(line)
    tree = grammar.parse(grammar.shape(tokens))
    if tree is None:
        return None
    if ";" in line or "/*" in line:
        *_, (start, token) = scan(line)
        return Statement(line[: start + len(token)], tokens, tree)
    return Statement(line.rstrip(" \t\f\v\0"), tokens, tree)


_parse_cached_line = lru_cache(CACHED_STATEMENTS)(_parse_line)


def _skip_trivia(text: str, position: int) -> int:
    trivia = TRIVIA.match(text, position)
    assert trivia
    return trivia.end()


def _unclosed_comment(text: str, last: Located | None) -> int | None:
    end = last[0] + len(last[1].text) if last else 0
    return next((start for start, token in scan(text, end) if token == "/*"), None)


class _Reader:
    """Reads the one statement that starts at an offset, wherever its lines break."""

    def __init__(self, text: str, start: int, grammar: Grammar) -> None:
        self._text = text
        self._grammar = grammar
        located, ahead = tee(scan(text, start))
        self._source = zip(located, in_context(grammar.kind(t) for _, t in ahead), strict=False)
        self._starts: list[int] = []
        self._tokens: list[str] = []
        self._kinds: list[str] = []

    def opens_nothing(self) -> bool:
        return self._has(0) and not self._opens(0) and not begins_keyword(self._tokens[0])

    def statement(self) -> Statement:
        stop = self._grammar.read_on(self._each_kind())
        at_boundary = not self._has(stop.at) or self._begins_line(stop.at) or self._opens(stop.at)
        last_break = next((i for i in range(stop.at - 1, 0, -1) if self._begins_line(i)), 0)
        for end in (stop.at if at_boundary else 0, last_break):
            if end and (tree := self._grammar.parse(self._grammar.shape(self._tokens[:end]))):
                return Statement(self._text_before(end), self._tokens[:end], tree)

        start = self._starts[0]
        for index, token in enumerate(self._tokens[: stop.at + 1]):
            # A string that runs on into a statement which then fails was never closed.
            if line_break := LINE_BREAK.search(token):
                line = self._text[start : self._starts[index] + line_break.start()]
                return _Reader(line, 0, self._grammar).statement()
        end = self._end_of_broken(stop.at)
        leaves = [Node(kind, index, index) for index, kind in enumerate(self._kinds[:end])]
        broken = Statement(
            self._text_before(end), self._tokens[:end], Node("broken", 0, end - 1, leaves)
        )
        broken.fault = describe_fault(broken, stop, self._grammar)
        return broken

    def _end_of_broken(self, stop: int) -> int:
        """The token at which to resume: the next that clearly begins another statement."""
        depth = 0
        index = 0
        while self._has(index):
            kind = self._kinds[index]
            if index and index >= stop:
                if kind == "RESULT" or (kind == "RBRACE" and depth == 0):
                    break
                if self._begins_line(index) and self._opens(index):
                    break
                if index > stop and LINE_BREAK.search(self._tokens[index]):
                    break
            depth += (kind == "LBRACE") - (kind == "RBRACE")
            index += 1
        return index

    def _has(self, index: int) -> bool:
        while len(self._tokens) <= index:
            if (item := next(self._source, None)) is None:
                return False
            (start, token), kind = item
            self._starts.append(start)
            self._tokens.append(token)
            self._kinds.append(kind)
        return True

    def _each_kind(self) -> Iterator[str]:
        index = 0
        while self._has(index):
            yield self._kinds[index]
            index += 1

    def _opens(self, index: int) -> bool:
        return self._kinds[index] in self._grammar.openers

    def _end(self, index: int) -> int:
        return self._starts[index] + len(self._tokens[index])

    def _begins_line(self, index: int) -> bool:
        if index == 0:
            return True
        return bool(LINE_BREAK.search(self._text, self._end(index - 1), self._starts[index]))

    def _text_before(self, end: int) -> str:
        return self._text[self._starts[0] : self._end(end - 1)]
