"""What ThinLTO summary entries refer to. llvmlite mishandles them, so LLVM is never shown one."""

from collections.abc import Iterator

from irls.ir.module import Module
from irls.ir.references import summarized_global
from irls.syntax.names import canonical
from irls.syntax.outline import Entity
from irls.syntax.statements import parse_statements
from irls.verify.diagnostic import Diagnostic, error


def check_summary(entity: Entity, module: Module) -> Iterator[Diagnostic]:
    offset, statement = next(parse_statements(entity.text))
    uses = [
        (canonical(statement.token(node)), entity.place(statement.span(node).shifted(offset)))
        for node in statement.tree.descendants("SUMMARY_ID")
    ]
    if not statement.fault:
        for name, place in (*uses, *summarized_global(entity)):
            if not module.entity(name):
                yield error(place, "undefined", f"{name} is not defined")
