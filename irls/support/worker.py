"""A child process that serves typed requests, for work that may crash, hang or be cancelled.

A worker makes one *host* when it starts: an object with what is costly to load, or must last from
one request to the next. A request is a class whose `serve` takes the host and yields replies:

    class Factors(NamedTuple):
        number: int

        def serve(self, sieve: Sieve) -> Iterator[int]:
            yield from sieve.factors(self.number)

    worker: Worker[Sieve] = Worker("primes:Sieve")
    with worker.stream(Factors(91), seconds=5) as factors:
        for factor in factors:
            print(factor)
"""

import os
import threading
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, Generic, TypeVar

from irls.support.cancellation import is_cancelled, stop_if_cancelled
from irls.support.family import Role
from irls.support.process import (
    POLL,
    Child,
    LateError,
    NoAnswerError,
    Watch,
    describe_death,
    python_command,
)
from irls.support.serving import REPLY, Request, receive, send

Host = TypeVar("Host")
Reply = TypeVar("Reply")

_START = "from irls.support.serving import serve; serve(sys.argv[1])"
#: Seconds that a cancelled request leaves a worker to finish loading. The next one needs it too.
_GRACE_TO_LOAD = 2.0
_KILLED = (-9, -15)


class CrashError(NoAnswerError):
    """The worker died."""


class _BlamelessError(CrashError):
    """The worker died before its first reply, and perhaps not of this request."""


class _Life:
    """One process of a worker."""

    def __init__(self, host: str, environment: Mapping[str, str]) -> None:
        self.child = Child(
            python_command(_START, host),
            environment={**environment, **os.environ},
            role=Role.WORKER,
        )
        #: Whether a request has been sent whose last message has not been read.
        self.owes_replies = False
        self._is_ready = False
        self._has_posts = False
        self._has_replied = False

    def post(self, request: Request[Any, object]) -> None:
        self._has_posts = True
        with suppress(OSError):
            send(self.child.input, (request, False))

    def replies(
        self, request: Request[Any, Reply], seconds: float, grace: float
    ) -> Generator[Reply, None, None]:
        self._has_replied = False
        if not self._is_ready:
            with Watch(self.child, _GRACE_TO_LOAD) as watch:
                self._next_message(watch, seconds)
            self._is_ready = True
        stop_if_cancelled()
        self.owes_replies = True
        with Watch(self.child, grace) as watch:
            with watch.limit(seconds), suppress(OSError):  # Reading will tell why it has gone.
                send(self.child.input, (request, True))
            kind, value = self._next_message(watch, seconds)
            self._has_replied, self._has_posts = True, False
            while kind == REPLY:
                if not is_cancelled():
                    yield value
                kind, value = self._next_message(watch, seconds)
        self.owes_replies = False
        stop_if_cancelled()
        if value:
            raise value

    def _next_message(self, watch: Watch, seconds: float) -> Any:
        with watch.limit(seconds):
            with suppress(EOFError, OSError):
                return receive(self.child.output)
            status = self.child.wait()
        stop_if_cancelled()
        if watch.is_late:
            raise LateError(seconds)
        is_blameless = not self._has_replied and (status in _KILLED or self._has_posts)
        death = describe_death(status, self.child.errors()[-4000:])
        raise _BlamelessError(death) if is_blameless else CrashError(death)


class Worker(Generic[Host]):
    """Serves one request at a time, from any thread. A process that dies is replaced when needed.

    The first one starts at once. `host` is `module:class`, so that only the worker imports it.
    `environment` has variables for it, which those of the user override. A cancelled request gets
    `grace` seconds to end by itself before the process is killed, which may spare a restart.
    """

    def __init__(
        self, host: str, environment: Mapping[str, str] | None = None, grace: float = 0
    ) -> None:
        self._start = partial(_Life, host, environment or {})
        self._grace = grace
        self._lock = threading.Lock()
        self.is_closed = False
        self._life = self._start()

    def ask(self, request: Request[Host, Reply], *, seconds: float) -> Reply:
        """The reply to a request that has just one."""
        with self.stream(request, seconds=seconds) as replies:
            (reply,) = replies
        return reply

    @contextmanager
    def stream(self, request: Request[Host, Reply], *, seconds: float) -> Iterator[Iterator[Reply]]:
        """The replies as they arrive, each within `seconds`. Leaving early kills the process.

        Iterating raises NoAnswerError, Cancelled, or the request's own RequestError.
        """
        with self._turn():
            try:
                with closing(self._replies(request, seconds)) as replies:
                    yield replies
            finally:
                if self._life.owes_replies:
                    self._life.child.close()

    def post(self, request: Request[Host, object]) -> None:
        """Have a request served without waiting for it. Its replies are dropped."""
        with self._turn():
            self._living().post(request)

    def close(self) -> None:
        self.is_closed = True
        self._life.child.kill()  # This also ends a request that holds the lock.
        with self._lock:
            self._life.child.close()

    def _replies(
        self, request: Request[Host, Reply], seconds: float
    ) -> Generator[Reply, None, None]:
        try:
            yield from self._living().replies(request, seconds, self._grace)
        except _BlamelessError:
            yield from self._living().replies(request, seconds, self._grace)

    @contextmanager
    def _turn(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=POLL):
            stop_if_cancelled()
        try:
            stop_if_cancelled()
            yield
        finally:
            self._lock.release()

    def _living(self) -> _Life:
        if self.is_closed:
            raise NoAnswerError("has been shut down")
        if not self._life.child.is_alive:
            self._life.child.close()
            self._life = self._start()
        return self._life
