"""Symbols of the open documents, and of the `.ll` files in the workspace's folders."""

import os
import time
from collections.abc import Iterable, Iterator
from heapq import nsmallest
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types as lsp
from pygls.uris import to_fs_path

from irls.ide.navigation.structure import match_rank, symbols
from irls.ir.module import Module
from irls.server.client import Client
from irls.server.core import Server
from irls.server.features.structure import SYMBOL_KINDS
from irls.server.positions import Positions
from irls.server.view import View
from irls.syntax.outline import Kind
from irls.syntax.text import from_bytes

_MOST = 500
#: Seconds that one search spends on files that it has not seen. The next search reads on.
_READING_TIME = 2.0
_LARGEST_FILE = 64 << 20
_SEARCHED = (Kind.DEFINE, Kind.DECLARE, Kind.GLOBAL, Kind.TYPE)


class _Entry(NamedTuple):
    name: str
    kind: Kind | None
    uri: str
    range: lsp.Range


def register(server: Server) -> None:
    index = _Index()

    @server.feature(lsp.WORKSPACE_SYMBOL)
    async def search(params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
        workspace = server.workspace
        views = list(filter(None, map(server.view, server.documents)))
        roots = [folder.uri for folder in workspace.folders.values()] or [workspace.root_uri]
        folders = [path for uri in roots if uri and (path := to_fs_path(uri))]
        encoding = workspace.position_encoding or "utf-16"
        entries = index.entries(views, folders, encoding)
        return await server.in_thread(lambda: _best(params.query, entries, server.client))


def _best(query: str, entries: Iterable[_Entry], client: Client) -> list[lsp.SymbolInformation]:
    ranked = ((match_rank(query, entry.name), entry) for entry in entries)
    matches = ((rank, entry) for rank, entry in ranked if rank is not None)
    best = nsmallest(_MOST, matches, key=lambda match: (match[0], match[1].kind is Kind.DECLARE))
    return [
        lsp.SymbolInformation(
            lsp.Location(uri, where), name, client.workspace_symbol_kind(SYMBOL_KINDS[kind])
        )
        for _, (name, kind, uri, where) in best
    ]


class _Index:
    def __init__(self) -> None:
        self._files: dict[Path, tuple[object, list[_Entry]]] = {}

    def entries(self, views: list[View], folders: list[str], encoding: str) -> Iterator[_Entry]:
        for view in views:
            yield from _entries(view.module, view.uri, view.positions)
        seen = {Path(name) for view in views if (name := to_fs_path(view.uri))}
        paths = [path for path in dict.fromkeys(_ir_files(folders)) if path not in seen]
        deadline = time.monotonic() + _READING_TIME
        for path in paths:
            try:
                yield from self._of_file(path, encoding, may_read=time.monotonic() < deadline)
            except OSError:  # It is unreadable, or has just been removed.
                continue

    def _of_file(self, path: Path, encoding: str, may_read: bool) -> list[_Entry]:
        status = path.stat()
        stamp = status.st_mtime_ns, status.st_size
        if (known := self._files.get(path)) and known[0] == stamp:
            return known[1]
        if not may_read or not path.is_file() or status.st_size > _LARGEST_FILE:
            return []
        module = Module.of(from_bytes(path.read_bytes()))
        found = list(_entries(module, path.as_uri(), Positions(module.source, encoding)))
        self._files[path] = stamp, found
        return found


def _entries(module: Module, uri: str, positions: Positions) -> Iterator[_Entry]:
    for symbol in symbols(module):
        if symbol.kind in _SEARCHED:
            yield _Entry(symbol.name, symbol.kind, uri, positions.range(symbol.name_place))


def _ir_files(folders: list[str]) -> Iterator[Path]:
    for folder in folders:
        for parent, children, names in os.walk(folder):
            children[:] = sorted(c for c in children if c[0] != "." and c != "node_modules")
            yield from (Path(parent, name) for name in sorted(names) if name.endswith(".ll"))
