"""Our own checks. Each looks at one entity and reports every fault in it, at its token."""

from collections.abc import Iterable

from irls.ir.module import Module, per_module
from irls.ir.parts import parts_of
from irls.support.cancellation import checkpoint
from irls.syntax.outline import Entity
from irls.verify.checks.half_typed import without_half_typed
from irls.verify.diagnostic import Diagnostic


def _check_entity(entity: Entity, module: Module, keep: bool = True) -> list[Diagnostic]:
    # A file that LLVM accepts needs none of the checks, so they are loaded on first use.
    from irls.verify.checks.entity import check_entity

    return check_entity(entity, module, keep)


@per_module
def _check_parts(module: Module) -> list[Diagnostic]:
    return [
        each.moved(part.module.source, module.source, part.start)
        for part in parts_of(module)
        if part.is_ir
        for entity in part.module.entities
        for each in _check_entity(entity, part.module)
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
                known = module.names, module.types, _check_entity(entity, module, keep)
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
