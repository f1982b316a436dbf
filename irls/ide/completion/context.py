"""What has been typed of the statement at the cursor, and what the grammar lets follow."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from irls.ide.reading.cursor import statements_in
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.opcodes import FAMILIES
from irls.ir.types import TYPE_RULES, Type, read_type
from irls.support.caches import cached_property
from irls.syntax.grammar import Shape, in_context, llvm_grammar
from irls.syntax.outline import Entity, Place
from irls.syntax.text import Span
from irls.syntax.tokens import COMMENT, scan, split_tokens
from irls.syntax.tree import Statement

_WORD_CHARACTERS = re.compile(r"[-\w$.]*", re.ASCII)
_NAME_AFTER_SIGIL = re.compile(rf'"[^"]*"|{_WORD_CHARACTERS.pattern}', re.ASCII)
# In a line up to the cursor, the last of these tells what the cursor is in.
_LEXEME = re.compile(
    rf'(?P<comment>{COMMENT})|(?P<word>[%@$]"[^"]*+\Z|[%@!#]?[-\w$.]*+\Z)'
    r'|(?P<string>"[^"]*+\Z)|[%@$]?"[^"]*+"|[-\w$.]++',
    re.ASCII,
)
_OPENERS, _CLOSERS = ("(", "[", "{", "<"), (")", "]", "}", ">")
_TYPE_STARTS = ("TYPE", "PTR", "VOID", "LOCAL", "LSQB", "LBRACE", "LESSTHAN", "TARGET")
_LONGEST_PREFIX = 20_000  # Tokens. Nobody types into a longer initializer.


@dataclass(frozen=True)
class Context:
    module: Module
    #: The part of a word that lies before the cursor. It may be empty.
    word: Place
    #: The statement's tokens before that word, and where the statement starts in its entity.
    tokens: Sequence[str]
    start: int

    @cached_property
    def function(self) -> Function | None:
        """The function in whose body the cursor is."""
        function = self.module.function_of(self.word.entity)
        if function is None or not function.is_definition or self.start <= function.place.start:
            return None
        close = function.body.close
        return function if close is None or self.word.start <= close else None

    @cached_property
    def expected(self) -> frozenset[str]:
        """The kinds of token that can come next. None can after a syntax error."""
        return _expected(llvm_grammar().shape(self.tokens))

    @property
    def previous(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    @cached_property
    def opcode(self) -> str | None:
        return next((token for token in self.tokens[:4] if token in FAMILIES), None)

    @property
    def rest_of_line(self) -> str:
        match = re.compile(r"[^\r\n]*").match(self.word.entity.text, self.word.end)
        return match[0] if match else ""

    @property
    def whole_word(self) -> Place:
        """With the part after the cursor."""
        word, rest = self.word.text, self.rest_of_line
        if word[1:2] == '"':  # With an even number of quotes to come, this name is not closed yet.
            length = rest.index('"') + 1 if rest.count('"') % 2 else 0
        else:
            tail = (_NAME_AFTER_SIGIL if word in ("%", "@", "$") else _WORD_CHARACTERS).match(rest)
            length = tail.end() if tail else 0
        return self.word._replace(end=self.word.end + length)

    @property
    def replaced(self) -> Place:
        """What a completion takes the place of. A word that only follows the cursor stays."""
        return self.whole_word if self.word.text else self.word

    @cached_property
    def open_lists(self) -> list[list[int]]:
        """For the statement and each open bracket: the index at which each element starts."""
        lists = [[0]]
        for index, token in enumerate(self.tokens):
            if token in _OPENERS:
                lists.append([index + 1])
            elif token in _CLOSERS and len(lists) > 1:
                lists.pop()
            elif token == ",":
                lists[-1].append(index + 1)
        return lists

    @property
    def stated_type(self) -> Type | None:
        """The type of the value to come: the one before it, or else the instruction's first."""
        element = self.open_lists[-1][-1]
        return self._first_type(element) or self._first_type(0)

    def _first_type(self, start: int) -> Type | None:
        tokens, kind = self.tokens, llvm_grammar().kind
        depth = 0
        for index in range(max(start, 2 if tokens[1:2] == ["="] else 0), len(tokens)):
            if not depth and kind(tokens[index]) in _TYPE_STARTS:
                return _leading_type(tokens[index:])
            depth += (tokens[index] == "(") - (tokens[index] == ")")
        return None


def context_at(module: Module, offset: int) -> Context | None:
    """None in a comment or string."""
    source = module.source
    entity, cursor, _ = source.place_at(offset)
    line = max(cursor - source.position(offset).column, 0)
    lexemes = _LEXEME.finditer(entity.text, line, cursor)
    last = next(each for each in lexemes if each.end() == cursor and each.lastgroup)
    if last.lastgroup != "word":
        return None
    start = _statement_start(entity, line, last.start())
    tokens = split_tokens(entity.text[start : last.start()])
    if len(tokens) > _LONGEST_PREFIX:
        return None
    return Context(module, Place(entity, *last.span()), tokens, start)


def _statement_start(entity: Entity, line: int, word: int) -> int:
    """A half-typed statement may have been parsed together with a neighbour, so lines decide."""
    on_line = entity.text[line:word]
    first = next((line + start for start, _ in scan(on_line)), word)
    for start, statement in statements_in(entity, Span(word, word)):
        if start >= first:
            is_over = statement.rule in ("label", "define") and start + len(statement.text) <= word
            return word if is_over else start
        before = split_tokens(entity.text[start:word])
        is_open = sum(map(before.count, _OPENERS)) > sum(map(before.count, _CLOSERS))
        continues = "switch" in before[:1] and is_open
        if first < word and not _expected(llvm_grammar().shape(split_tokens(on_line))):
            continues = True
        if continues and _expected(llvm_grammar().shape(before)):
            return start
    return first


@lru_cache(maxsize=1 << 10)
def _expected(shape: Shape) -> frozenset[str]:
    stop = llvm_grammar().read_on(in_context(shape))
    return stop.expected if stop.at == len(shape) else frozenset()


def _leading_type(tokens: Sequence[str]) -> Type | None:
    """The longest type with which the tokens begin."""
    grammar, definition = llvm_grammar(), ["%T", "=", "type", *tokens]
    shape = grammar.shape(definition)
    longest = grammar.read_on(in_context(shape)).at
    for end in range(longest, max(3, longest - 50), -1):
        if (tree := grammar.parse(shape[:end])) and (node := tree.child(*TYPE_RULES)):
            return read_type(Statement("", definition[:end], tree), node)
    return None
