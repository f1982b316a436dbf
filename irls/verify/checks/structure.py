"""Syntax errors, and statements that stand where they may not."""

from collections.abc import Iterator, Sequence

from irls.ir.function import Function
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import Located
from irls.syntax.text import Span, abbreviate
from irls.syntax.tree import Statement, SyntaxFault
from irls.verify.diagnostic import Diagnostic, error

_BODY_RULES = ("instruction", "record", "label", "close")


def check_function_syntax(function: Function) -> Iterator[Diagnostic]:
    body, entity = function.body, function.entity
    if fault := function.statement.fault:
        yield from _syntax_error(function.at(fault.span), fault)
    elif body.close is None and not body.broken:
        brace = function.statement.token_span(-1)
        yield error(function.at(brace), "syntax", f"the body of {function.name} is never closed")
    for item in body.broken:
        fault = item.statement.fault
        if fault:
            yield from _syntax_error(item.at(fault.span), fault)
        else:
            yield error(item.name_place, "syntax", "this cannot stand inside a function")
    yield from check_top_level_syntax(entity, body.strays, defines=False)


def check_top_level_syntax(
    entity: Entity, statements: Sequence[Located], defines: bool
) -> Iterator[Diagnostic]:
    """`defines` says that the first statement is the entity's own."""
    in_lost_body = False  # After a misspelt `define` or an early `}`, one error is enough.
    for index, (offset, statement) in enumerate(statements):
        its_own = (defines and index == 0) or (
            entity.kind is Kind.METADATA and statement.text[0] == "!"
        )
        if its_own:
            in_lost_body = False
        if statement.fault and its_own:
            yield from _syntax_error(_at(entity, offset, statement.fault.span), statement.fault)
        elif statement.fault or statement.rule in _BODY_RULES:
            if not in_lost_body:
                yield _misplaced(entity, offset, statement)
            in_lost_body = statement.rule != "close"


def _syntax_error(place: Place, fault: SyntaxFault) -> Iterator[Diagnostic]:
    if not fault.is_newer:  # Then it depends on the verifier.
        yield error(place, "syntax", fault.message)


def _misplaced(entity: Entity, offset: int, statement: Statement) -> Diagnostic:
    place = _at(entity, offset, statement.token_span(0))
    if statement.rule == "close":
        return error(place, "syntax", "this brace closes nothing")
    if not statement.fault:
        return error(place, "syntax", f"this {statement.rule} is outside any function")
    if statement.fault.span.start == 0 and statement.text[0].isalpha() and statement.text.isascii():
        message = f"expected a top-level definition, found '{abbreviate(statement.tokens[0])}'"
        return error(place, "syntax", message)
    return error(_at(entity, offset, statement.fault.span), "syntax", statement.fault.message)


def _at(entity: Entity, offset: int, span: Span) -> Place:
    return entity.place(span.shifted(offset))
