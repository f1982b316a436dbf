"""The text of a symbol that has lost its surroundings: its body, or all that used it."""

from irls.ir.attributes import LINKAGES
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.symbol import Symbol, Variable
from irls.ir.types import FunctionType
from irls.syntax.names import UNNAMED, is_numbered
from irls.syntax.outline import Entity
from irls.syntax.text import Edit, apply_edits
from irls.syntax.tree import Statement

_OF_A_BODY = frozenset({*LINKAGES, "comdat", "partition", "dllexport"})
_OF_AN_ADDRESS = "dso_local", "hidden", "protected", "thread_local"
#: The nearest linkage under which a definition stays, though nothing uses it.
_LASTING = {
    "private": "dso_local",
    "internal": "dso_local",
    "linkonce": "weak",
    "linkonce_odr": "weak_odr",
    "available_externally": "weak_odr",
}


def declaration_of(function: Function) -> str:
    """Its header as a declaration, in the author's spelling."""
    header = function.statement
    parameters = header.tree.child("parameters")
    if parameters is None:
        return function.entity.text.rstrip()
    gone = [each.node for name, each in function.attributes.items() if name in _OF_A_BODY]
    gone += header.tree.each("attachment", "function_data")
    names = (each.child("LOCAL") for each in parameters.each("parameter"))
    gone += (each for each in names if each and is_numbered(header.token(each)))
    last = len(header.tokens) - 1
    edits = [_removal(header, each.first, each.last) for each in gone]
    keyword = "declare dso_local" if _is_local_by_linkage(function) else "declare"
    edits += Edit(*header.token_span(0), keyword), _removal(header, last, last)
    return apply_edits(header.text, edits)


def stand_in_for(alias: Variable, module: Module) -> str:
    """An alias needs the body of its target. Without that, it is as good as a declaration."""
    kept = [str(alias.attributes[name]) for name in _OF_AN_ADDRESS if name in alias.attributes]
    words = " ".join(["", *(["dso_local"] if _is_local_by_linkage(alias) else []), *kept])
    target = alias.initializer_syntax
    space = str(target.type).removeprefix("ptr") if target else ""
    if not isinstance(signature := alias.stated_type, FunctionType):
        return f"{alias.name} = external{words}{space} global {signature}"
    if not space and module.layout.address_spaces["P"]:
        space = " addrspace(0)"
    parameters = [*map(str, signature.parameters), *(["..."] if signature.vararg else [])]
    return f"declare{words} {signature.result} {alias.name}({', '.join(parameters)}){space}"


def implicit_numbers(module: Module) -> dict[str, Entity]:
    """Each `@""` by the number that it takes, which would be another without its neighbours."""
    found, number = {}, 0
    for entity in module.entities if module.entity(UNNAMED) else ():
        if entity.name == UNNAMED:
            found[f"@{number}"] = entity
            number += 1
        elif entity.name and entity.name[0] == "@" and is_numbered(entity.name):
            number = int(entity.name[1:]) + 1
    return found


def exported(name: str, code: str) -> str:
    """A definition, so that passes neither delete it nor take all of its uses to be in sight."""
    symbol = Module.of(code).symbol(name)
    if symbol is None or not (lasting := _LASTING.get(symbol.linkage)):
        return code
    _, start, end = symbol.at(symbol.attributes[symbol.linkage].span)
    return code[:start] + (lasting if lasting not in symbol.attributes else "") + code[end:]


def _is_local_by_linkage(symbol: Symbol) -> bool:
    return symbol.is_internal and "dso_local" not in symbol.attributes


def _removal(statement: Statement, first: int, last: int) -> Edit:
    return Edit(statement.token_span(first - 1).end, statement.token_span(last).end, "")
