"""Rewords LLVM's parse errors about words that it does not know.

Of an unknown attribute it only says what it expected instead, such as the end of the group.
"""

import re
from weakref import WeakKeyDictionary

from irls.ir.module import Module
from irls.ir.types import FLOAT_BITS
from irls.llvm.verifier import Verifier
from irls.support.process import NoAnswerError
from irls.syntax.outline import Place
from irls.syntax.statements import parse_statements
from irls.syntax.text import abbreviate
from irls.syntax.tokens import split_tokens
from irls.verify.diagnostic import Diagnostic, error
from irls.verify.newer_ir import ASK_ANOTHER, newer_forms

#: A keyword that the grammar takes for an attribute makes a difference in one of these places.
_PROBES = (
    "declare void @f() {}",
    "declare {} void @f()",
    "@g = {} global i8 0",
    "@g = global i8 0, {}",
)
_NO_KEYWORD = "irls_stub"

_answers: WeakKeyDictionary[Verifier, dict[str, bool]] = WeakKeyDictionary()


def explain_parse_error(
    place: Place, message: str, module: Module, verifier: Verifier
) -> Diagnostic:
    for form in newer_forms(place.entity, module):
        if form.place.start <= place.start < form.place.end:
            message = f"{form.description} is from LLVM 23, and {_name(verifier)} cannot read it"
            return error(form.place, "newer-syntax", f"{message}: {ASK_ANOTHER}")
    if what := _unknown(place, message, verifier):
        message = f"{_name(verifier)} does not know {what}: check its spelling, or {ASK_ANOTHER}"
    elif message.startswith("floating point constant") and _is_decimal_of_float(place):
        message += f": LLVM 23 rounds a decimal to any floating-point type, so {ASK_ANOTHER}"
    return error(place, "llvm-parser", message)


def _unknown(place: Place, message: str, verifier: Verifier) -> str | None:
    word = place.text
    if field := re.fullmatch(r"invalid field '(\w+)'", message):
        return f"the field '{field[1]}' here"
    if message == "expected metadata type" and word.startswith("!"):
        return f"the kind of node {abbreviate(word)}"
    if _starts_attribute(place) and _is_unknown(word, verifier):
        return f"the attribute '{abbreviate(word)}'"
    return None


def _is_decimal_of_float(place: Place) -> bool:
    """As far as its line shows. LLVM says the same of `i32 1.0`."""
    before = place.entity.text[: place.start].rpartition("\n")[2]
    return "." in place.text and not FLOAT_BITS.keys().isdisjoint(split_tokens(before))


def _starts_attribute(place: Place) -> bool:
    if not place.text.isidentifier():
        return False
    entity = place.entity
    return any(
        offset + statement.starts[node.first] == place.start
        for offset, statement in parse_statements(entity.text)
        if offset <= place.start < offset + len(statement.text)
        for node in statement.tree.descendants("attribute")
    )


def _is_unknown(word: str, verifier: Verifier) -> bool:
    """The verifier is asked, so this needs no table and is right for any release."""
    answers = _answers.setdefault(verifier, {})
    if word not in answers:
        answers[word] = all(
            verifier.verify(probe.format(word)) == verifier.verify(probe.format(_NO_KEYWORD))
            for probe in _PROBES
        )
    return answers[word]


def _name(verifier: Verifier) -> str:
    try:
        major = re.match("[0-9]+", verifier.version())
    except NoAnswerError:
        major = None
    return f"LLVM {major[0]}" if major else "this LLVM"
