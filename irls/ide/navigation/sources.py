"""From debug metadata to the line of source that it describes."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from irls.ide.reading.cursor import Token
from irls.ir.constants import Metadata
from irls.ir.debug_info import DIFile, DIGlobalVariableExpression, DILocation, DINode, DISubprogram
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module
from irls.syntax.names import canonical

_LAST_LINE = 10**9  # The protocol has 32 bits for one.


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
        return module.node(Metadata(tokens[-2]))
    if "!dbg" not in tokens[:-1]:
        return None
    at = token.at if token.text == "!dbg" else tokens.index("!dbg")
    inline = (node for node in statement.tree.descendants("node") if node.first == at + 1)
    if node := next(inline, None):
        return MetadataNode.read(module, statement, node)
    return module.node(Metadata(token._replace(at=at).neighbour(1)))


def source_lines(node: MetadataNode | None) -> Iterator[SourceLine]:
    """Where a node points, and then each call that this was inlined at."""
    if isinstance(node, DIGlobalVariableExpression):
        node = node.variable
    if not isinstance(node, DINode):
        return
    for frame in node.frames if isinstance(node, DILocation) else [node]:
        file = function = None
        for scope in frame.scopes:
            file = file or (scope if isinstance(scope, DIFile) else scope.file)
            if isinstance(scope, DISubprogram):
                function = scope.name
                break
        if file is None or not file.filename:
            return
        line, column = (n if n < _LAST_LINE else 0 for n in (frame.line, frame.column))
        yield SourceLine(file.directory, file.filename, line, line and column, function)
