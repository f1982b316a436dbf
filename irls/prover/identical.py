"""Recognizes two functions that differ only in their names, which need no solver."""

from collections.abc import Iterator

from irls.ir.function import Function
from irls.ir.module import Module
from irls.syntax.names import canonical


def are_identical(source: tuple[Function, Module], target: tuple[Function, Module]) -> bool:
    follows = source[1] is not target[1]
    if follows and (source[1].triple, source[1].layout.description) != (
        target[1].triple,
        target[1].layout.description,
    ):
        return False
    return list(_normalized_tokens(*source, follows)) == list(_normalized_tokens(*target, follows))


def _normalized_tokens(function: Function, module: Module, follows_names: bool) -> Iterator[str]:
    """Yield the function's tokens, with locals numbered and debug info left out.

    Across two modules, one name may stand for different things. With `follows_names`, the
    definition of each name is therefore included too. For a callee, that is only its header.
    """
    numbers = {
        name: f"%{n}" for n, name in enumerate(each.name for each in function.body.definitions)
    }
    header = [
        token
        for token in function.statement.tokens
        if token[0] != "@" or canonical(token) != function.name
    ]
    items = (item for block in function.blocks for item in block.items)
    pending = [header, *(item.statement.tokens for item in items if not item.is_debug)]
    yield from (str(len([e for e in block.items if not e.is_debug])) for block in function.blocks)
    seen: dict[str, int] = {}
    for tokens in pending:
        for position, token in enumerate(tokens):
            name = canonical(token) if token[0] in "%@#!$" and token[1:] else None
            if name is None:
                yield token
            elif position and tokens[position - 1] == "!dbg":
                continue
            elif name in numbers and not module.entity(name):
                yield numbers[name]
            elif not follows_names or not (definition := module.definition(name)):
                yield name
            else:
                if name not in seen:
                    seen[name] = len(seen)
                    pending.append(definition.tokens)
                yield name if name[0] == "@" else f"^{seen[name]}"
