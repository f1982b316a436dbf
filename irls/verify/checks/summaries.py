"""What ThinLTO summary entries refer to. llvmlite mishandles them, so LLVM is never shown one."""

from collections.abc import Iterator

from irls.ir.module import Module
from irls.syntax.names import canonical
from irls.syntax.outline import Entity
from irls.syntax.statements import parse_statements
from irls.verify.diagnostic import Diagnostic, error


def check_summary(entity: Entity, module: Module) -> Iterator[Diagnostic]:
    offset, statement = next(parse_statements(entity.text))
    tokens = statement.tokens
    if statement.fault:
        return
    uses = {node.first: tokens[node.first] for node in statement.tree.descendants("SUMMARY_ID")}
    if list(tokens[2:5]) == ["gv:", "(", "name:"] and tokens[5][0] == '"':
        uses[5] = f"@{tokens[5]}"
    for index, token in uses.items():
        if not module.entity(name := canonical(token)):
            place = entity.place(statement.token_span(index).shifted(offset))
            yield error(place, "undefined", f"{name} is not defined")
