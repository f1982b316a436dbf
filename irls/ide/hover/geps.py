"""Hover on a `getelementptr`: what it selects, and at which byte offset."""

from collections.abc import Iterator

from irls.ide.wording.markdown import Section, code
from irls.ir.instructions import Gep, GepIndex, Instruction, Offset
from irls.ir.module import Module
from irls.ir.operation import Operation
from irls.syntax.outline import Entity, Place
from irls.syntax.statements import Located, parse_statements
from irls.syntax.text import abbreviate
from irls.transforms.base import Query


def sections(query: Query) -> Iterator[Section]:
    """About the innermost GEP under the cursor, be it an instruction or a constant."""
    if query.focus is None:
        return
    module = query.module
    entity, cursor, _ = module.source.place_at(query.focus.start)
    if "getelementptr" not in entity.text:
        return
    for start, statement in _statements(entity, cursor, module):
        if not start <= cursor <= start + len(statement.text):
            continue
        tree = statement.tree
        for node in reversed([*tree.descendants("operation"), *tree.descendants("expression")]):
            whole = tree if node.rule == "operation" else node
            place = Place(entity, *statement.span(whole).shifted(start))
            if statement.token(node) == "getelementptr" and place.start <= cursor <= place.end:
                gep = Instruction.unplaced(Operation(statement, node), module.types)
                assert isinstance(gep, Gep)
                yield Section(place, _describe(gep, module))
                return


def _statements(entity: Entity, cursor: int, module: Module) -> Iterator[Located]:
    if (function := module.function_of(entity)) is None:
        return parse_statements(entity.text)
    block = next((each for each in reversed(function.blocks) if each.offset <= cursor), None)
    return ((item.offset, item.statement) for item in (block.items if block else ()))


def _describe(gep: Gep, module: Module) -> str:
    path = gep.steps
    parts = [abbreviate(str(gep.source_type)), *map(_selection, path[1:])]
    if len(path) < len(gep.indices):
        wrong = gep.indices[len(path)]
        return f"{code(', '.join(parts))}, in which the index {code(str(wrong))} selects nothing"
    if (distance := gep.distance(module.layout)) is None:
        return f"{code(', '.join(parts))}, at an offset that is not known before run time"
    text = code(", ".join([*parts, _formula(distance)]))
    if not module.layout.is_known:
        return f"{text} bytes, by LLVM's defaults: the file has no data layout"
    return f"{text} bytes"


def _selection(step: GepIndex) -> str:
    index = step.by.unsigned if step.is_field else abbreviate(str(step.by))
    return f"{'field' if step.is_field else 'element'} {index} ({abbreviate(str(step.selected))})"


def _formula(distance: Offset) -> str:
    terms = [f"{term.stride} * {abbreviate(str(term.by))}" for term in distance.terms]
    return " + ".join([f"{distance.constant:+}", *terms])
