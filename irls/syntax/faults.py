"""Words a syntax error, and picks the token to blame."""

import unicodedata

from irls.support.patterns import regex
from irls.syntax.grammar import TOO_DEEP_KIND, UNKNOWN, Grammar, Stop
from irls.syntax.lalr import END
from irls.syntax.limits import TOO_DEEP
from irls.syntax.text import abbreviate
from irls.syntax.tree import Statement, SyntaxFault

BYTE_TYPE = regex("b[1-9][0-9]*")

# If all the kinds on the left may come next, the phrase stands for whatever else may.
_PHRASES = (
    ({"RESULT"}, "an instruction or a definition"),
    ({"STORE"}, "an opcode"),
    ({"META_ID", "BANG"}, "metadata"),
    ({"GLOBAL", "INTEGER", "SPLAT"}, "a value"),
    ({"TYPE"}, "a type"),
)
_KIND_NAMES = {
    "LOCAL": "a name that starts with %",
    "GLOBAL": "a name that starts with @",
    "INTEGER": "an integer",
    "STRING": "a string",
    "STORAGE": "'global' or 'constant'",
    "META_NAME": "a metadata name",
    "GROUP": "an attribute group such as #0",
    "WORD": "a keyword",
    "LABEL": "a field name and a colon",
}
# Any type may go on with these, so they are never the likely reading.
_TYPE_SUFFIXES = {"STAR", "LPAR", "ADDRSPACE"}
_REPAIRED_LENGTH = 200


def describe_fault(statement: Statement, stop: Stop, grammar: Grammar) -> SyntaxFault:
    tokens = statement.tokens
    if newer := _byte_type(statement, grammar):
        return newer
    if blamed := _word_in_place_of_something(statement, stop, grammar):
        return blamed
    expected = _describe(stop.expected, grammar)
    if stop.at >= len(tokens):
        message = f"expected {expected} after '{abbreviate(tokens[-1])}'"
        return SyntaxFault(statement.token_span(len(tokens) - 1), message)

    token = tokens[stop.at]
    kind = grammar.kind(token)
    if statement.tree.children[stop.at].rule == TOO_DEEP_KIND:
        message = TOO_DEEP
    elif token == "/*":
        message = "this comment is never closed"
    elif '"' in tokens[stop.at : stop.at + 2] and (token in '"%@$c'):
        message = "this string is never closed"
    elif token == "\x1b":
        message = "this is a terminal's colour code: save the output without colours"
    elif kind == UNKNOWN and not token.isascii():
        name = unicodedata.name(token[0], "a byte that is not UTF-8").lower()
        message = f"only comments and quotes can hold this character ({name})"
    elif kind == "WORD" and "STORE" in stop.expected:
        message = f"'{abbreviate(token)}' is not an instruction"
    else:
        message = f"expected {expected}, found '{abbreviate(token)}'"
    return SyntaxFault(statement.token_span(stop.at), message)


def _byte_type(statement: Statement, grammar: Grammar) -> SyntaxFault | None:
    """If the statement would parse with integers in place of LLVM 23's byte types."""
    tokens = statement.tokens
    first = next((index for index, token in enumerate(tokens) if BYTE_TYPE.fullmatch(token)), None)
    if first is None:
        return None
    if grammar.parse(grammar.shape("i8" if BYTE_TYPE.fullmatch(each) else each for each in tokens)):
        message = f"'{tokens[first]}' is a byte type, from LLVM 23"
        return SyntaxFault(statement.token_span(first), message, is_newer=True)
    return None


def _word_in_place_of_something(
    statement: Statement, stop: Stop, grammar: Grammar
) -> SyntaxFault | None:
    """An unknown word passes for a flag or attribute, so the parser stops some way after it."""
    if len(statement.tokens) > _REPAIRED_LENGTH:
        return None
    shape = grammar.shape(statement.tokens)
    for index in range(min(stop.at, len(shape) - 1), -1, -1):
        if shape[index] != "WORD":
            continue
        word = abbreviate(statement.tokens[index])
        for kind, message in (
            ("TYPE", f"'{word}' is not a type"),
            ("GLOBAL", f"'{word}' is not a value: a name starts with % or @"),
        ):
            if grammar.parse((*shape[:index], kind, *shape[index + 1 :])):
                return SyntaxFault(statement.token_span(index), message)
    return None


def _describe(expected: frozenset[str], grammar: Grammar) -> str:
    for kinds, phrase in _PHRASES:
        if kinds <= expected:
            return phrase
    likely = expected - _TYPE_SUFFIXES if "STAR" in expected else expected
    if END in likely:
        return (
            "',' or the end of the statement" if "COMMA" in likely else "the end of the statement"
        )
    if "WORD" in likely and len(likely) > 1:  # Attributes are optional wherever they may stand.
        likely -= {"WORD", "STRING", "ALIGN", "CC", "COMDAT", "GROUP", "ADDRSPACE", "META_NAME"}
    names = sorted(
        f"'{grammar.spellings[kind]}'" if kind in grammar.spellings else _KIND_NAMES[kind]
        for kind in likely
        if kind in grammar.spellings or kind in _KIND_NAMES
    )
    return " or ".join(names[:4]) or "something else"
