"""Hover on a `getelementptr`: what it selects, and at which byte offset."""

from collections.abc import Iterator

from irls.ide.wording.markdown import Section, code
from irls.ir.gep import Offset, Step, offset, steps
from irls.ir.layout import layout_of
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
                yield Section(place, _describe(Operation(statement, node), module))
                return


def _statements(entity: Entity, cursor: int, module: Module) -> Iterator[Located]:
    if (function := module.function_of(entity)) is None:
        return parse_statements(entity.text)
    block = next((each for each in reversed(function.blocks) if each.offset <= cursor), None)
    return ((item.offset, item.statement) for item in (block.items if block else ()))


def _describe(gep: Operation, module: Module) -> str:
    path = steps(gep, module.types)
    parts = [abbreviate(str(gep.stated_type)), *map(_selection, path[1:])]
    if len(path) < len(gep.operands) - 1:
        wrong = gep.operands[len(path) + 1]
        return f"{code(', '.join(parts))}, in which the index {code(wrong.text)} selects nothing"
    if (distance := offset(gep, module.types, layout_of(module))) is None:
        return f"{code(', '.join(parts))}, at an offset that is not known before run time"
    text = code(", ".join([*parts, _formula(distance)]))
    if module.data_layout is None:
        return f"{text} bytes, by LLVM's defaults: the file has no data layout"
    return f"{text} bytes"


def _selection(step: Step) -> str:
    index = step.operand.integer if step.is_field else abbreviate(step.operand.text)
    return f"{'field' if step.is_field else 'element'} {index} ({abbreviate(str(step.selected))})"


def _formula(distance: Offset) -> str:
    terms = [f"{stride} * {abbreviate(index.text)}" for index, stride in distance.scaled]
    return " + ".join([f"{distance.constant:+}", *terms])
