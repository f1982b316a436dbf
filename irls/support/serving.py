"""The inside of a worker process, and what it shares with the outside, which is `worker.py`.

Every worker waits for this module's imports, so they are few.
"""

import gc
import os
import pickle
import queue
import threading
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import IO, Any, NoReturn, Protocol, TypeVar

from irls.support.stdio import take_input, take_output
from irls.support.tuning import crash_quietly

Host_contra = TypeVar("Host_contra", contravariant=True)
Reply_co = TypeVar("Reply_co", covariant=True)

#: Each message from a worker is one of these and a value. After END, that is an error or None.
READY, REPLY, END = range(3)

_IDLE = 0.2  # Seconds.
_chores: list[Callable[[], object]] = []


class Request(Protocol[Host_contra, Reply_co]):
    """A value that can be pickled, usually a NamedTuple. So are its replies."""

    def serve(self, host: Host_contra, /) -> Iterator[Reply_co]:
        """Runs in the worker. Each reply is sent as soon as it is yielded."""
        ...


class RequestError(Exception):
    """Raised in `serve`, it is raised in the caller. Any other exception ends the worker."""


def when_idle(chore: Callable[[], object]) -> None:
    """Put off slow tidying until the worker has nothing to do, or a second chore waits."""
    _chores.append(chore)


def send(stream: IO[bytes], message: object) -> None:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    stream.write(len(data).to_bytes(8, "little"))
    stream.write(data)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises EOFError when the other side has gone."""
    size = int.from_bytes(stream.read(8), "little")
    data = stream.read(size)
    if not data or len(data) < size:
        raise EOFError
    return pickle.loads(data)


def serve(host_name: str) -> NoReturn:
    """Make the host, which is named as `module:class`, and serve requests with it."""
    incoming, replies = take_input(), take_output()
    crash_quietly()
    requests: queue.SimpleQueue[tuple[Request[Any, object], bool]] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests.put), daemon=True).start()
    module, _, name = host_name.partition(":")
    host = getattr(import_module(module), name)()
    gc.freeze()
    gc.enable()  # It was off while we loaded, as all that is loaded stays.
    send(replies, (READY, None))
    while True:
        try:
            request, is_awaited = requests.get(timeout=_IDLE if _chores else None)
        except queue.Empty:
            _do_chores()
            continue
        for message in _messages(request, host):
            if is_awaited:
                send(replies, message)
        if len(_chores) > 1:
            _do_chores()


def _messages(request: Request[Any, object], host: object) -> Iterator[tuple[int, object]]:
    try:
        for reply in request.serve(host):
            yield REPLY, reply
    except RequestError as error:
        yield END, error
    else:
        yield END, None


def _listen(stream: IO[bytes], deliver: Callable[[Any], None]) -> None:
    """Runs beside the work, so that even a hung worker ends as soon as its parent does."""
    try:
        while True:
            deliver(receive(stream))
    finally:
        os._exit(0)


def _do_chores() -> None:
    while _chores:
        _chores.pop()()
