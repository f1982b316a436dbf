"""Messages: their framing, and their fields."""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any, BinaryIO, TypeVar

Json = dict[str, Any]
T = TypeVar("T")

_LARGEST = 1 << 30
_KINDS = {str: "a string", int: "an integer", bool: "true or false", list: "a list"}


class RequestError(Exception):
    """The message is for the user."""


class FramingError(Exception):
    """Nothing more can be read."""


def field(arguments: object, name: str, kind: type[T], default: T | None = None) -> T:
    """One without a default is required."""
    value = arguments.get(name) if isinstance(arguments, dict) else None
    value = default if value is None else value
    if type(value) is not kind:
        raise RequestError(f"`{name}` must be {_KINDS.get(kind, 'an object')}")
    return value


def requests(stream: BinaryIO) -> Iterator[Json]:
    """Until the stream ends. What is framed well but is no request is passed over."""
    size = None
    while header := stream.readline(1 << 12):
        name, _, value = header.strip().partition(b":")
        if name.lower() == b"content-length" and value.strip().isdigit():
            size = int(value)
        elif not name:
            if size is None or size > _LARGEST:
                raise FramingError("a message has no valid Content-Length")
            try:
                message = json.loads(stream.read(size))
            except (ValueError, RecursionError):
                message = None
            if isinstance(message, dict) and message.get("type") == "request":
                yield message
            size = None


class Wire:
    """For one thread."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._numbers = count(1)

    def event(self, name: str, **body: object) -> None:
        self._send({"type": "event", "event": name, "body": body})

    def respond(self, request: Json, body: Json | None = None) -> None:
        self._send(_response(request) | {"success": True, "body": body or {}})

    def refuse(self, request: Json, message: str) -> None:
        # A hover that fails is no news, and the console shows its own failures.
        is_shown = request.get("command") == "launch"
        # The message is no variable of the format, since nvim-dap would read a `%7` in one as a
        # capture of its pattern. Clients leave braces alone that name no variable.
        shown = {"id": 1, "format": message, "showUser": is_shown}
        body = {"error": shown}
        self._send(_response(request) | {"success": False, "message": message, "body": body})

    def _send(self, message: Json) -> None:
        data = json.dumps({"seq": next(self._numbers), **message}).encode()
        self._stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(data), data))
        self._stream.flush()


def _response(request: Json) -> Json:
    command = request.get("command")
    return {"type": "response", "request_seq": request.get("seq"), "command": command}
