"""From debug metadata to the line of source that it describes."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from irls.ide.reading.cursor import Token
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module
from irls.syntax.names import canonical, unquote
from irls.syntax.outline import Place

_DEEPEST = 200  # Scopes can form a cycle.


class SourceLine(NamedTuple):
    directory: str
    filename: str
    #: Both count from 1, and are 0 if unknown.
    line: int
    column: int
    function: str | None

    def __str__(self) -> str:
        return ":".join([self.filename, *(str(n) for n in (self.line, self.column) if n)])

    def find(self, near: Path | None) -> Path | None:
        """The file where it was compiled, or else with a tail of its path under `near`."""
        recorded = PurePosixPath(*(p.replace("\\", "/") for p in (self.directory, self.filename)))
        candidates = [Path(recorded)] if Path(recorded).is_absolute() else []
        if near:
            parts = recorded.parts[recorded.is_absolute() :]
            candidates += [near.joinpath(*parts[skip:]) for skip in range(len(parts))]
        return next(filter(_is_file, candidates), None)


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False


def described_node(token: Token, module: Module) -> MetadataNode | None:
    """The debug node of the token's statement: its `!dbg`, a record's location, or itself."""
    statement = token.statement
    tokens = statement.tokens
    if statement.rule == "metadata_definition":
        return module.metadata(canonical(tokens[0]))
    if statement.rule == "record":
        return _node(tokens[-2], module)
    if "!dbg" not in tokens[:-1]:
        return None
    at = token.at if token.text == "!dbg" else tokens.index("!dbg")
    inline = (node for node in statement.tree.descendants("node") if node.first == at + 1)
    if node := next(inline, None):
        return MetadataNode(statement, node, token.place)
    return _node(token._replace(at=at).neighbour(1), module)


def source_lines(node: MetadataNode | None, module: Module) -> Iterator[SourceLine]:
    """Where a node points, and then each call that this was inlined at."""
    if node and node.kind == "!DIGlobalVariableExpression":
        node = _node(node.fields.get("var"), module)
    for current in _chain(node, "inlinedAt", module):
        file = function = None
        for scope in _chain(current, "scope", module):
            fields = scope.fields
            file = file or (scope if scope.kind == "!DIFile" else _node(fields.get("file"), module))
            if scope.kind == "!DISubprogram":
                function = _string(scope, "name")
                break
        if file is None or not (filename := _string(file, "filename")):
            return
        line, column = _number(current, "line"), _number(current, "column")
        yield SourceLine(_string(file, "directory"), filename, line, line and column, function)


def _chain(node: MetadataNode | None, field: str, module: Module) -> Iterator[MetadataNode]:
    seen: set[Place] = set()
    while node and node.place not in seen and len(seen) < _DEEPEST:
        yield node
        seen.add(node.place)
        node = _node(node.fields.get(field), module)


def _node(text: str | None, module: Module) -> MetadataNode | None:
    is_reference = text and text[0] == "!" and text[1:].isdigit()
    return module.metadata(canonical(text)) if text and is_reference else None


def _string(node: MetadataNode, field: str) -> str:
    text = node.fields.get(field, "")
    return unquote(text) if text.startswith('"') else ""


def _number(node: MetadataNode, field: str) -> int:
    text = node.fields.get(field, "")
    return int(text) if text.isdigit() and len(text) < 10 else 0
