"""From debug metadata to the line of source that it describes."""

import hashlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from irls.ide.reading.cursor import Token
from irls.ir.constants import Metadata
from irls.ir.debug_info import DIFile, DIGlobalVariableExpression, DILocation, DINode, DISubprogram
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module
from irls.syntax.names import canonical

_LAST_LINE = 10**9  # The protocol has 32 bits for one.
_CHECKSUMS = {"CSK_MD5": "md5", "CSK_SHA1": "sha1", "CSK_SHA256": "sha256"}


class SourceLine(NamedTuple):
    directory: str
    filename: str
    #: Both count from 1, and are 0 if unknown.
    line: int
    column: int
    function: str | None
    #: The name of a hash function in `hashlib`, and the file's digest when it was compiled.
    checksum: tuple[str, str] | None = None

    def __str__(self) -> str:
        return ":".join([self.filename, *(str(n) for n in (self.line, self.column) if n)])

    def find(self, near: Path | None) -> Path | None:
        """The file where it was compiled, or else the same file, moved to under `near`."""
        in_place = near / self._recorded if near else Path(self._recorded)
        if (near or in_place.is_absolute()) and _is_file(in_place):
            return in_place
        return next(filter(self._may_be, self._moved_to(near)), None) if near else None

    def why_not_found(self, near: Path | None) -> str:
        """A message that says what to do, for when `find` has failed."""
        places = self._moved_to(near) if near else []
        if namesake := next(filter(_is_file, places), None):
            return (
                f"{namesake} is not the file that was compiled: its checksum differs."
                f" Compile it again, or put the original at {self._recorded}."
            )
        beside = f", or at {places[-1]}" if places else ""
        advice = f"Put it at {self._recorded}, where it was compiled{beside}."
        return f"Cannot find {self._name.name}. {advice}"

    @property
    def _name(self) -> PurePosixPath:
        return PurePosixPath(self.filename.replace("\\", "/"))

    @property
    def _recorded(self) -> PurePosixPath:
        if _is_rooted(self._name):
            return self._name
        return self.directory.replace("\\", "/") / self._name

    def _moved_to(self, near: Path) -> list[Path]:
        """Where under `near` the file may be, the longest path first."""
        # Many files share a base name. Without a checksum, more of the path must agree.
        shortest = 1 if self.checksum else 2 if _is_rooted(self._name) else len(self._name.parts)
        parts = self._recorded.parts[1:] if _is_rooted(self._recorded) else self._recorded.parts
        return [near.joinpath(*parts[-count:]) for count in range(len(parts), shortest - 1, -1)]

    def _may_be(self, path: Path) -> bool:
        if self.checksum is None or not _is_file(path):
            return _is_file(path)
        algorithm, digest = self.checksum
        try:
            with path.open("rb") as stream:
                return hashlib.file_digest(stream, algorithm).hexdigest() == digest
        except OSError:
            return False


def _is_rooted(path: PurePosixPath) -> bool:
    """The file may have been compiled on another system than this one."""
    return path.is_absolute() or PureWindowsPath(str(path)).is_absolute()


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
        yield SourceLine(file.directory, file.filename, line, line and column, function, _sum(file))


def _sum(file: DIFile) -> tuple[str, str] | None:
    algorithm, digest = _CHECKSUMS.get(file.fields.get("checksumkind", "")), file.field("checksum")
    return (algorithm, digest.lower()) if algorithm and isinstance(digest, str) else None


def destination(node: MetadataNode | None) -> SourceLine | None:
    """Where a node leads. Line 0 is the compiler's way to say that no line is to blame."""
    found = next(source_lines(node), None)
    is_whole_file = node is not None and node.kind in ("!DIFile", "!DICompileUnit")
    return found if found and (found.line or is_whole_file) else None
