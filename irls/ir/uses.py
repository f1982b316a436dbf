"""The names that a statement uses, at any depth."""

from functools import lru_cache

from irls.syntax.names import canonical
from irls.syntax.tree import CACHED_STATEMENTS, Statement


@lru_cache(CACHED_STATEMENTS)
def module_level_uses(statement: Statement) -> tuple[tuple[str, int], ...]:
    """The globals, types, comdats and metadata nodes that it uses, each with its token's index."""
    tree, tokens = statement.tree, statement.tokens
    if statement.fault:
        return ()
    nodes = [*tree.descendants("global"), *tree.descendants("named_type")]
    nodes += tree.descendants("reference")
    if tree.rule != "comdat_definition":
        nodes += tree.descendants("COMDAT_NAME")
    return tuple([(canonical(tokens[node.first]), node.first) for node in nodes])


@lru_cache(CACHED_STATEMENTS)
def local_uses(statement: Statement) -> tuple[tuple[str, int, bool], ...]:
    """The values and labels that it uses, each with its token's index and whether it is a label."""
    nodes = *statement.tree.descendants("local"), *statement.tree.descendants("block")
    return tuple([(canonical(statement.token(n)), n.first, n.rule == "block") for n in nodes])
