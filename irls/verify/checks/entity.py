"""Runs all of our own checks on one entity."""

from collections.abc import Iterator

from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.outline import Entity, Kind
from irls.syntax.statements import parse_statements
from irls.verify.checks.flow import check_flow
from irls.verify.checks.names import check_globals, check_locals, check_redefinition
from irls.verify.checks.operands import check_initializer, check_operands
from irls.verify.checks.structure import check_function_syntax, check_top_level_syntax
from irls.verify.checks.summaries import check_summary
from irls.verify.diagnostic import Diagnostic


def check_entity(entity: Entity, module: Module, keep: bool = True) -> list[Diagnostic]:
    """`keep` says that a function's parsed body is likely to be needed again."""
    found = list(check_redefinition(entity, module))
    function = module.function_of(entity)
    if function and function.is_definition:
        found += _check_definition(function if keep else function.transient(), module)
    else:
        statements = list(parse_statements(entity.text))
        found += check_top_level_syntax(
            entity, statements, defines=entity.kind is not Kind.PREAMBLE
        )
        found += check_globals(entity, statements, module)
        if entity.kind is Kind.SUMMARY:
            found += check_summary(entity, module)
        if variable := module.variable(entity.name if entity.kind is Kind.GLOBAL else None):
            found += check_initializer(variable) if variable.entity is entity else ()
    # Of several complaints about one token, the first is the cause.
    return list({each.place: each for each in reversed(found)}.values())[::-1]


def _check_definition(function: Function, module: Module) -> Iterator[Diagnostic]:
    yield from check_function_syntax(function)
    statements = [(function.place.start, function.statement)]
    statements += [
        (item.offset, item.statement) for block in function.blocks for item in block.items
    ]
    yield from check_globals(function.entity, statements, module)
    yield from check_locals(function)
    yield from check_operands(function)
    yield from check_flow(function)
