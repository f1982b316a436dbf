"""A short run for an editor. It has a process of its own, and so can always be stopped."""

import codecs
import io
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from typing import Any, BinaryIO, NamedTuple, cast

from irls.execute.faults import Verdict
from irls.execute.machine import Streams
from irls.execute.session import Outcome, Request, run
from irls.execute.written_call import CallError
from irls.ide.running import diagnostic_of, has_main, notes_of, request_for, with_limit_named
from irls.ir.module import Module
from irls.support.process import NoAnswerError
from irls.support.serving import RequestError
from irls.support.tuning import tune_interpreter
from irls.support.worker import Worker
from irls.syntax.limits import RECURSION_LIMIT
from irls.syntax.text import Span, abbreviate
from irls.verify.diagnostic import Diagnostic, Note, error, warning

#: Seconds that the worker has beyond the limit, to start and to say what was printed.
_GRACE = 15
_WIDEST_RESULT = 2000
#: Seconds between two reports of what the program has printed.
_REPORT_INTERVAL = 0.1


class TrialError(RequestError):
    """The message is for the user."""


class Limits(NamedTuple):
    steps: int = 100_000_000
    seconds: float = 30
    #: The bytes of output that are kept. Half are from its start, and half from its end.
    output: int = 1 << 16
    #: As in `Request`.
    spread: int = 0


class Trial(NamedTuple):
    #: Both streams, in the order of writing.
    output: str
    #: One sentence on how it ended.
    summary: str
    #: None if it was stopped for taking too long.
    status: int | None
    fault: Diagnostic | None
    #: Those of the fault, or where poison in the result comes from.
    notes: Sequence[Note]


def try_out(
    module: Module,
    diagnostics: Sequence[Diagnostic],
    name: str,
    call: str | None,
    limits: Limits,
    arguments: Sequence[str] = (),
    input_: bytes = b"",
    on_output: Callable[[str], None] = lambda _: None,
) -> Trial:
    """Runs `call`, or else `@main` with `name` as its `argv[0]` and then the `arguments`.

    `on_output` is given the output while the program runs. Raises TrialError or Cancelled.
    """
    source = module.source
    for each in diagnostics:
        if each.is_error:
            line = source.position_of(each.place).line + 1
            raise TrialError(f"Only a file with no errors can be run. Line {line}: {each.message}")
    if call is None and not has_main(module):
        raise TrialError("The file defines no @main. Name a function to call, as in @f(1).")
    worker: Worker[object] = Worker("builtins:object")
    request = _Run(source.text, [name, *arguments], input_, call, limits)
    try:
        with closing(worker), worker.stream(request, seconds=limits.seconds + _GRACE) as replies:
            for reply in replies:
                if isinstance(reply, str):
                    on_output(reply)
                else:
                    told = reply
    except NoAnswerError as death:
        raise TrialError(f"The interpreter {death}.") from None
    notes = [Note(source.place_at(*span), text) for span, text in told.notes]
    fault = None
    if told.fault:
        span, code, message = told.fault
        # The program may be right where irls cannot go on.
        make = warning if told.status in (Verdict.LIMIT, Verdict.UNSUPPORTED) else error
        fault = make(source.place_at(*span), code, message, *notes)
    return Trial(told.output, told.summary, told.status, fault, notes)


# In the worker


class _Told(NamedTuple):
    """A `Trial` with spans, since a place belongs to the module of one process."""

    output: str
    summary: str
    status: int | None = None
    fault: tuple[Span, str, str] | None = None
    notes: Sequence[tuple[Span, str]] = ()


class _Run(NamedTuple):
    text: str
    argv: Sequence[str]
    input: bytes
    call: str | None
    limits: Limits

    def serve(self, _: object) -> Iterator[str | _Told]:
        """Yields pieces of the output, and at last how the run ended."""
        tune_interpreter(RECURSION_LIMIT)
        module, output = Module.of(self.text), _Output(self.limits.output)
        try:
            request = request_for(module, self.argv, self.call, self.limits.steps)
        except CallError as problem:
            raise TrialError(f"Cannot call `{self.call}`: {problem}") from None
        request = request._replace(spread=self.limits.spread)
        streams = Streams(io.BytesIO(self.input), cast(BinaryIO, output), cast(BinaryIO, output))
        outcome: Future[Outcome] = Future()

        def work() -> None:
            try:
                outcome.set_result(run(module, request, streams))
            except Exception as bug:
                outcome.set_exception(bug)

        threading.Thread(target=work, daemon=True).start()
        deadline, has_ended = time.monotonic() + self.limits.seconds, False
        while not has_ended and time.monotonic() < deadline:
            has_ended = bool(wait([outcome], _REPORT_INTERVAL).done)
            if news := output.take_news(has_ended):
                yield news
        if not has_ended:
            late = f"was stopped after {self.limits.seconds:g} s. `irls --run` has no such limit."
            yield _Told(output.text, f"{self._subject} {late}")
        elif bug := outcome.exception():
            raise TrialError(f"irls has a bug: {bug!r:.300}")
        else:
            yield self._tell(outcome.result(), request, module, output.text)

    @property
    def _subject(self) -> str:
        return abbreviate(self.call or "@main")

    def _tell(self, outcome: Outcome, request: Request, module: Module, output: str) -> _Told:
        span_of, fault = module.source.span_of, None
        notes: Sequence[Note] = list(notes_of(outcome.origins, module))
        if outcome.stop:
            stop = with_limit_named(outcome.stop, "On the command line, --max-steps")
            found = diagnostic_of(stop, request, module)
            fault, notes = (span_of(found.place), str(found.code), found.message), found.notes
            line = module.source.position_of(found.place).line + 1
            ending = f"stopped on line {line}: {found.message} [{found.code}]"
        elif outcome.result:
            ending = f"returned {abbreviate(outcome.result, _WIDEST_RESULT)}"
        else:
            ending = f"exited with status {outcome.status}"
        spanned = [(span_of(each.place), each.message) for each in notes]
        return _Told(output, f"{self._subject} {ending}", outcome.status, fault, spanned)


class _Excerpt:
    """The start and the end of a stream of bytes, and a note on how much lies between."""

    def __init__(self, size: int) -> None:
        self._half = size // 2
        self._kept = bytearray()
        self._count = 0

    def add(self, data: bytes) -> None:
        self._kept += data
        self._count += len(data)
        if len(self._kept) > 4 * self._half:
            del self._kept[self._half : -self._half]

    def __bytes__(self) -> bytes:
        kept, half = bytes(self._kept), self._half
        if (lost := self._count - 2 * half) > 0:
            return kept[:half] + f"\n[{lost:,} bytes are left out]\n".encode() + kept[-half:]
        return kept


class _Output(io.RawIOBase):
    """The program's thread writes to it while the worker's main thread reads."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._whole, self._news = _Excerpt(size), _Excerpt(size)
        self._lock = threading.Lock()
        # A piece may end in the middle of a character.
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")

    def write(self, data: Any) -> int:
        with self._lock:
            self._whole.add(data)
            self._news.add(data)
        return len(data)

    def take_news(self, is_last: bool) -> str:
        """What has been written since the last call."""
        with self._lock:
            news, self._news = self._news, _Excerpt(self._size)
        return self._decoder.decode(bytes(news), is_last)

    @property
    def text(self) -> str:
        with self._lock:
            return bytes(self._whole).decode(errors="replace")
