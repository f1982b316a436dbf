"""What the requests of our own share.

pygls hands over their parameters as named tuples, with the names that they have in JSON.
"""

from collections.abc import Callable
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcInvalidParams

from irls.server.core import Server
from irls.server.view import View

Json = dict[str, Any]


def answer(server: Server, method: str, handler: Callable[[View, Any], object]) -> None:
    """In a thread, and with null if the document is not open."""

    @server.feature(method)
    async def _(params: Any) -> object:
        view = server.view(field(params, "textDocument.uri", str))
        return await server.reply_from_thread(lambda: handler(view, params)) if view else None


def field(params: Any, path: str, kind: type) -> Any:
    for name in path.split("."):
        params = getattr(params, name, None)
    if not isinstance(params, kind) or (isinstance(params, int) and params < 0):
        raise JsonRpcInvalidParams(f"{path} is missing or not valid")
    return params


def optional(params: Any, name: str, kind: type) -> Any:
    return None if getattr(params, name, None) is None else field(params, name, kind)


def offset_of(view: View, params: Any, path: str = "position") -> int:
    cursor = (field(params, f"{path}.{name}", int) for name in ("line", "character"))
    return view.positions.offset(lsp.Position(*cursor))
