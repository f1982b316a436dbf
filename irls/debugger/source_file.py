"""The program's file as the client sees it, which the user may edit while the program runs.

The lines of a frame are those of the text that was launched. Where no file holds that text, as
for bitcode or after an edit, frames point into a read-only **copy** that the adapter serves.
"""

import os
import re
import zlib
from collections.abc import Callable
from typing import NamedTuple

from irls.debugger import paths
from irls.debugger.engine.edits import is_same_text, matching_line
from irls.debugger.engine.variables import LookError
from irls.debugger.wire import Json, RequestError, field
from irls.ir.module import Module
from irls.support.caches import cached_property
from irls.syntax.outline import Place
from irls.syntax.text import to_bytes

_COPY_REFERENCE = 1
#: nvim-dap sends no `sourceReference`. It sends its buffer's name, which ends with our path.
_NVIM_DAP_COPY = re.compile(rf"dap-src://\d+/{_COPY_REFERENCE}/(.*)")


class Conventions(NamedTuple):
    """How the client counts lines and columns, and names files."""

    first_line: int = 1
    first_column: int = 1
    takes_uris: bool = False


def conventions_of(initialize: Json) -> Conventions:
    line, column = (field(initialize, f"{n}StartAt1", bool, True) for n in ("lines", "columns"))
    takes_uris = field(initialize, "pathFormat", str, "path") == "uri"
    return Conventions(int(line), int(column), takes_uris)


def name_in(source: Json) -> str | None:
    """The path or URI in one of the protocol's `Source` objects. None stands for the copy."""
    return None if source.get("sourceReference") else field(source, "path", str)


class SourceFile:
    def __init__(
        self,
        given: str,
        path: str,
        conventions: Conventions,
        read: Callable[[str], tuple[Module, bool]],
        text: str | None,
    ) -> None:
        """`given` is the client's name for the file. `text`, if any, runs in place of the file."""
        self.path, self.conventions, self._read = path, conventions, read
        #: Clients compare URIs as text, so one that the client has spelt goes back as it came.
        self._uri = given if given.lower().startswith("file:/") else paths.uri_of(path)
        self._stamp = _stamp_of(path)
        self.module, self._is_bitcode = read(path) if text is None else (_parse(text), False)
        self.is_edited = False
        #: What the client shows in place of `module`. None after an edit that we cannot see.
        self._shown: Module | None = self.module
        self._client_sends_text = False
        self._was_saved = False

    # Edits

    def take_text(self, text: str) -> None:
        """A client that sends its buffer knows better than the disk, which is no longer read."""
        self._client_sends_text = True
        self._show(_parse(text))

    def check_disk(self) -> None:
        if self._client_sends_text or (stamp := _stamp_of(self.path)) == self._stamp:
            return
        self._stamp, self._was_saved = stamp, True
        try:
            self._show(self._read(self.path)[0])
        except RequestError:
            self._show(None)

    def note_modified(self, name: str | None) -> None:
        """The client says that it has edited the file `name`, which it may not have saved."""
        is_seen = self._client_sends_text or self._was_saved
        if not is_seen and name and paths.is_same_file(name, self.path):
            self._show(None)

    def _show(self, shown: Module | None) -> None:
        self._shown = shown
        self.is_edited = not (shown and is_same_text(shown.source.text, self.module.source.text))

    # From the client's lines to those of the running text, and back. Both count from 0.

    def running_line(self, name: str | None, line: int) -> int | None:
        """None for a line that the running text lacks. Raises LookError for another file."""
        if self._is_copy(name):
            return line
        if not (name and paths.is_same_file(name, self.path)):
            raise LookError("this is not the file that is being debugged")
        if not self.is_edited:
            return line
        return matching_line(line, self._shown, self.module) if self._shown else None

    def shown_line(self, name: str | None, line: int) -> int | None:
        if self._is_copy(name) or not self.is_edited:
            return line
        return matching_line(line, self.module, self._shown) if self._shown else None

    def _is_copy(self, name: str | None) -> bool:
        if name is None:
            return True
        if buffer := _NVIM_DAP_COPY.fullmatch(name):
            return buffer[1] in ("", self._copy["path"])
        return name in (self._copy["path"], self._copy["name"])

    # The protocol's `Source` objects

    def source_named(self, name: str | None) -> Json:
        if self._is_copy(name):
            return self._copy
        path = self._uri if self.conventions.takes_uris else self.path
        return {"name": paths.base_name(self.path), "path": path}

    def locate(self, place: Place) -> Json:
        line, column = self.module.source.position_of(place)
        return {
            "source": self.source_named(None if self._is_bitcode or self.is_edited else self.path),
            "line": line + self.conventions.first_line,
            "column": column + self.conventions.first_column,
        }

    @cached_property
    def _copy(self) -> Json:
        name = paths.base_name(self.path)
        name = f"{name}.ll" if self._is_bitcode else f"{name.removesuffix('.ll')} (running).ll"
        # Clients keep a copy and its breakpoints between sessions. They must not fit another text.
        checksum = zlib.crc32(to_bytes(self.module.source.text))
        path = f"{checksum:08x}/{name}"
        if self.conventions.takes_uris:
            path = paths.uri_of(f"/{path}").replace("file://", "irls:", 1)
        return {"name": name, "path": path, "sourceReference": _COPY_REFERENCE}


def _parse(text: str) -> Module:
    return Module.of(text.removeprefix("\ufeff"))


def _stamp_of(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino
