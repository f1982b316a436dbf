"""`irls/disassemble`, with which an editor shows a bitcode file as text: see docs/editors.md."""

from functools import partial
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.uris import to_fs_path

from irls.llvm.bitcode import BitcodeError, disassemble, is_bitcode
from irls.llvm.verifier import Verifier
from irls.server.core import Server
from irls.server.parameters import Json, field
from irls.syntax.limits import MAX_SIZE
from irls.verify.unreadable import TOO_LARGE

_ADVICE = "If a newer LLVM wrote it, name that LLVM's llvm-as in the setting irls.llvm."


def register(server: Server) -> None:
    @server.feature("irls/disassemble")
    async def _(params: Any) -> Json:
        uri = field(params, "textDocument.uri", str)
        if not (uri.startswith("file:") and (path := to_fs_path(uri))):
            raise JsonRpcInvalidParams("it takes the URI of a file")
        verifier = server.projects.verifier(server.projects.settings(uri).llvm)
        if uri not in server.documents:
            server.projects.forget(uri)
        return {"text": await server.in_thread(partial(_disassembly_of, Path(path), verifier))}


def _disassembly_of(path: Path, verifier: Verifier) -> str:
    try:
        if not path.is_file():  # Reading a pipe would never end.
            cause = "there is no such file"
        elif path.stat().st_size > MAX_SIZE:
            cause = TOO_LARGE
        elif is_bitcode(data := path.read_bytes()):
            return disassemble(data, verifier)
        else:
            cause = "this is not LLVM bitcode"
    except OSError as error:
        cause = str(error.strerror)
    except BitcodeError as error:
        cause = f"{error}. {_ADVICE}"
    raise JsonRpcException(f"{path.name}: {cause}", lsp.LSPErrorCodes.RequestFailed)
