"""Our own checks. Each looks at one entity and reports every fault in it, at its token."""

from collections.abc import Iterable, Iterator

from irls.ir.function import Function
from irls.ir.module import Module, per_module
from irls.ir.parts import parts_of
from irls.support.cancellation import checkpoint
from irls.syntax.outline import Entity, Kind
from irls.syntax.statements import parse_statements
from irls.verify.checks.flow import check_flow
from irls.verify.checks.half_typed import without_half_typed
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


@per_module
def _check_parts(module: Module) -> list[Diagnostic]:
    return [
        each.moved(part.module.source, module.source, part.start)
        for part in parts_of(module)
        if part.is_ir
        for entity in part.module.entities
        for each in check_entity(entity, part.module)
    ]


_Result = tuple[object, object, list[Diagnostic]]


def _is_current(result: _Result | None, module: Module) -> bool:
    return result is not None and result[0] is module.names and result[1] is module.types


class Checker:
    """Remembers each entity's result for as long as the module's names and types stay the same."""

    def __init__(self) -> None:
        self._results: dict[Entity, _Result] = {}

    def check(self, entities: Iterable[Entity], module: Module) -> list[Diagnostic]:
        return without_half_typed(self.faults(entities, module))

    def faults(self, entities: Iterable[Entity], module: Module) -> list[Diagnostic]:
        """Also those that only follow from another, at which LLVM would stop all the same."""
        if parts_of(module):
            asked = set(entities)
            return [each for each in _check_parts(module) if each.place.entity in asked]
        found = []
        keep = entities is not module.entities
        for entity in entities:
            known = self._results.get(entity)
            if not known or not _is_current(known, module):
                checkpoint()
                known = module.names, module.types, check_entity(entity, module, keep)
                self._results[entity] = known
            found += known[2]
        return found

    def unchecked(self, entities: Iterable[Entity], module: Module) -> list[Entity]:
        return [each for each in entities if not _is_current(self._results.get(each), module)]

    def suspects(self, module: Module) -> list[Entity]:
        """The entities of the module that had errors when they were last checked."""
        faulty = {entity for entity, known in self._results.copy().items() if known[2]}
        return [entity for entity in module.entities if entity in faulty] if faulty else []

    def forget(self, entities: Iterable[Entity]) -> None:
        for entity in entities:
            self._results.pop(entity, None)

    def forget_all_but(self, module: Module) -> None:
        """Drop what is stale, which would keep old versions of the module alive."""
        live = set(module.entities)
        results = self._results.copy().items()
        self.forget([e for e, known in results if e not in live or known[0] is not module.names])
