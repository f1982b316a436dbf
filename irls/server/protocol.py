"""The base protocol, where pygls falls short of it: every request gets a reply."""

import json
import logging
from collections.abc import Sequence
from enum import Enum
from json import JSONDecodeError
from typing import Any, NamedTuple, NoReturn

from cattrs import Converter, transform_error
from lsprotocol import types as lsp
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInternalError,
    JsonRpcInvalidParams,
    JsonRpcInvalidRequest,
    JsonRpcParseError,
    JsonRpcServerNotInitialized,
)
from pygls.protocol import LanguageServerProtocol, default_converter, lsp_method

from irls.support.cancellation import checkpoint

#: The elements from which a list is encoded in its thread.
_LONG = 200
_log = logging.getLogger(__name__)


def tolerant_converter() -> Converter:
    """A newer client may send a value of an enumeration that we do not know. It stays as it is."""

    def member(value: object, enumeration: type[Enum]) -> object:
        return next((each for each in enumeration if each.value == value), value)

    converter: Converter = default_converter()  # type: ignore[no-untyped-call]
    for each in lsp.ALL_TYPES_MAP.values():
        if isinstance(each, type) and issubclass(each, Enum):
            converter.register_structure_hook(each, member)
    return converter


class Encoded(NamedTuple):
    """A long result that a thread has turned into JSON, which would hold up the event loop."""

    pieces: Sequence[bytes]


class _Unreadable(NamedTuple):
    data: dict[str, Any]
    error: JsonRpcException


class Protocol(LanguageServerProtocol):
    #: The request whose reply is being written.
    _answering: int | str | None = None

    def structure_message(self, data: dict[str, Any]) -> Any:
        """It is given every object of a message, from the inside out."""
        if "jsonrpc" not in data:
            return data
        method = data.get("method", "")
        is_reply = "result" in data or "error" in data
        if (
            data["jsonrpc"] != self.VERSION
            or not isinstance(method, str)
            or not (method or is_reply)
        ):
            return _Unreadable(data, JsonRpcInvalidRequest())
        if method and not self.get_message_type(method):
            data.setdefault("params", {})  # pygls needs them for a method that it does not know.
        try:
            message = super().structure_message(dict(data))
        except JsonRpcException as error:
            causes = "; ".join(transform_error(error.__cause__ or error))
            return _Unreadable(data, JsonRpcInvalidParams(f"Invalid params: {causes}"))
        if "id" in data and not hasattr(message, "id"):
            return _Unreadable(data, JsonRpcInvalidRequest(f"{method} is a notification"))
        return message

    def handle_message(self, message: Any) -> None:
        if isinstance(message, _Unreadable):
            data, error = message
            if "id" in data and "result" not in data and "error" not in data:
                self._refuse(data["id"], self._untimely(data.get("method")) or error)
            else:
                _log.error("A message is ignored (%s). %s", data.get("method", "a reply"), error)
        elif not hasattr(message, "jsonrpc"):
            number = message.get("id") if isinstance(message, dict) else None
            self._refuse(number, JsonRpcInvalidRequest())
        elif hasattr(message, "method") and (untimely := self._untimely(message.method)):
            if hasattr(message, "id"):
                self._refuse(message.id, untimely)
        else:
            super().handle_message(message)

    def _untimely(self, method: object) -> JsonRpcException | None:
        if method == lsp.EXIT:
            return None
        if self._shutdown:
            return JsonRpcInvalidRequest("The server has been shut down")
        if self._workspace is None:
            return None if method == lsp.INITIALIZE else JsonRpcServerNotInitialized()
        is_repeated = method == lsp.INITIALIZE
        return JsonRpcInvalidRequest("The server is already initialized") if is_repeated else None

    def _refuse(self, number: object, error: JsonRpcException) -> None:
        reason = {"code": error.code, "message": error.message}
        self._send_data({"jsonrpc": self.VERSION, "id": number, "error": reason})

    def report(self, error: Exception) -> bool:
        """Returns whether it is a bug. A refusal is only for the client, which has had it."""
        if isinstance(error, JSONDecodeError | UnicodeDecodeError):
            self._refuse(None, JsonRpcParseError(f"Parse error: {error}"))
            return False
        if isinstance(error, JsonRpcException) and error.code != JsonRpcInternalError.CODE:
            return False
        _log.exception("irls has a bug")
        if (number := self._answering) is not None:  # Its result cannot be written as JSON.
            self._answering = None
            self._refuse(number, JsonRpcInternalError(f"irls has a bug: {error!r}"))
        return True

    def _send_response(self, msg_id: int | str, result: Any = None, error: Any = None) -> None:
        self._answering = msg_id
        try:
            if isinstance(result, Encoded):
                self._send_encoded(msg_id, result)
            else:
                super()._send_response(msg_id, result, error)
        finally:
            self._answering = None

    def encoded(self, result: object) -> object:
        """For any thread. One call of the encoder would keep the interpreter to itself."""
        if not isinstance(result, list) or len(result) < _LONG:
            return result
        pieces = []
        for each in result:
            checkpoint()
            pieces.append(json.dumps(each, default=self._serialize_message).encode())
        return Encoded([b"[", b",".join(pieces), b"]"])

    def _send_encoded(self, number: int | str, result: Encoded) -> None:
        self._result_types.pop(number, None)
        pieces = [b'{"id": %s, "jsonrpc": "2.0", "result": ' % json.dumps(number).encode()]
        pieces += *result.pieces, b"}"
        header = b"Content-Length: %d\r\n\r\n" % sum(map(len, pieces))
        try:
            if self.writer:
                self.writer.write(b"".join([header, *pieces]))
        except OSError:
            self.writer = None

    def _send_data(self, data: Any) -> None:
        try:
            super()._send_data(data)
        except OSError:  # The client has gone, and the end of our input will follow.
            self.writer = None

    @lsp_method(lsp.EXIT)
    def lsp_exit(self, *_: object) -> NoReturn:
        """pygls closes the stream, and then writes to it for ever about its failure to."""
        self.writer = None
        raise SystemExit
