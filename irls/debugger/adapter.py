"""One session. One loop owns its state, and waits for neither the loader nor the program."""

import io
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import BinaryIO, TypeVar

from irls.debugger.breakpoints import Breakpoints
from irls.debugger.console import Console
from irls.debugger.engine.breakpoints import BadOptionError
from irls.debugger.engine.control import Control, Halt, Move, viewer_of
from irls.debugger.inspection import Inspection
from irls.debugger.paths import base_name
from irls.debugger.program import Files, InvalidProgramError, Program, load
from irls.debugger.source_file import Conventions, conventions_of, name_in
from irls.debugger.wire import FramingError, Json, RequestError, Wire, field, requests
from irls.execute.machine import Streams
from irls.execute.session import Outcome, run
from irls.ide.running import diagnostic_of, notes_of, with_limit_named

T = TypeVar("T")

#: Seconds between two deliveries of the program's output.
_TICK = 0.03
_THREAD = 1
_CAPABILITIES = (
    "supportsConfigurationDoneRequest",
    "supportsConditionalBreakpoints",
    "supportsHitConditionalBreakpoints",
    "supportsFunctionBreakpoints",
    "supportsLogPoints",
    "supportsEvaluateForHovers",
    "supportsExceptionInfoRequest",
    "supportsDelayedStackTraceLoading",
    "supportsTerminateRequest",
)
_MOVES = {"continue": Move.CONTINUE, "stepIn": Move.INTO, "next": Move.OVER, "stepOut": Move.OUT}
_INSPECTIONS = {
    "stackTrace": Inspection.stack_trace,
    "scopes": Inspection.scopes,
    "variables": Inspection.variables,
    "evaluate": Inspection.evaluate,
}
#: These are answered even while the program loads. The others wait for that.
_URGENT = ("pause", "terminate", "disconnect", "threads")


class Adapter:
    def __init__(self, output: BinaryIO, files: Files) -> None:
        self._wire, self._files = Wire(output), files
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._console, self._breakpoints = Console(), Breakpoints(self._reject_breakpoint)
        self._control = Control(
            lambda halt: self._jobs.put(partial(self._halted, halt)), self._console.say
        )
        self._conventions = Conventions()
        self._program: Program | None = None
        #: While the program loads, the requests that wait for it.
        self._postponed: list[Json] | None = None
        self._is_configured = self._is_started = self._has_ended = self._is_over = False
        #: Where the program waits, or else how it has died, and the view of either.
        self._stop: Halt | Outcome | None = None
        self._inspection: Inspection | None = None
        self._failure: FramingError | None = None
        self._has_warned_of_edit = False

    def serve(self, input_: BinaryIO) -> None:
        """Until the client disconnects or goes. Raises FramingError."""
        # nvim-dap ends every session with SIGINT, and reports any status but 0 as a failure.
        signal.signal(signal.SIGINT, lambda *_: self._jobs.put(self._leave))
        threading.Thread(target=self._listen, args=(input_,), daemon=True).start()
        while not self._is_over:
            is_running = self._is_started and not (self._stop or self._has_ended)
            with suppress(Empty):
                self._jobs.get(timeout=_TICK if is_running else None)()
            self._deliver()
        if self._failure:
            raise self._failure

    def _listen(self, stream: BinaryIO) -> None:
        try:
            for request in requests(stream):
                self._jobs.put(partial(self._handle, request))
        except FramingError as error:
            self._failure = error
        finally:
            self._jobs.put(self._leave)

    def _leave(self) -> None:
        self._is_over = True

    def _in_background(self, work: Callable[[], T], then: Callable[[T | Exception], None]) -> None:
        def attempt() -> None:
            try:
                self._jobs.put(partial(then, work()))
            except Exception as error:
                self._jobs.put(partial(then, error))

        threading.Thread(target=attempt, daemon=True).start()

    # Requests

    def _handle(self, request: Json) -> None:
        command = str(request.get("command"))
        if self._postponed is not None and command not in _URGENT:
            self._postponed.append(request)
            return
        try:
            if request.get("arguments") == []:  # Lua encodes an empty table as a list.
                del request["arguments"]
            self._watch_file()
            self._answer(command, field(request, "arguments", dict, {}), request)
        except Exception as error:  # The user must hear of it, and the session must go on.
            self._wire.refuse(request, _message_of(error))

    def _answer(self, command: str, arguments: Json, request: Json) -> None:
        respond = partial(self._wire.respond, request)
        match command:
            case "initialize":
                self._conventions = conventions_of(arguments)
                respond(dict.fromkeys(_CAPABILITIES, True))
                self._wire.event("initialized")
            case "launch":
                if self._program:
                    raise RequestError("a program has been launched already")
                self._postponed = []
                work = partial(load, arguments, self._files, self._conventions)
                self._in_background(work, partial(self._loaded, request))
            case "configurationDone":
                self._is_configured = True
                respond()
                self._start()
            case "setBreakpoints":
                if self._program and field(arguments, "sourceModified", bool, False):
                    self._program.file.note_modified(name_in(field(arguments, "source", dict)))
                    self._watch_file()
                respond(self._arm(self._breakpoints.set_on_lines(arguments, self._conventions)))
            case "setFunctionBreakpoints":
                respond(self._arm(self._breakpoints.set_on_functions(arguments)))
            case "setExceptionBreakpoints":  # A fault always stops the program.
                respond()
            case "threads":
                respond({"threads": [{"id": _THREAD, "name": "main"}]})
            case "source" if self._program:
                respond({"content": self._program.module.source.text})
            case "irls/edited" if self._program:
                self._program.file.take_text(field(arguments, "text", str))
                self._watch_file()
                respond()
            case "exceptionInfo":
                respond(self._exception_info())
            case "pause":
                if self._program and not self._program.is_debugged:
                    raise RequestError("a program that runs without debugging cannot be paused")
                self._control.interrupt("pause")
                respond()
            case "terminate" | "disconnect":
                respond()
                self._end(None)
                self._is_over = command == "disconnect"
            case _ if command in _MOVES:
                self._stopped()
                respond({"allThreadsContinued": True} if command == "continue" else None)
                self._move(_MOVES[command])
            case _ if command in _INSPECTIONS:
                respond(_INSPECTIONS[command](self._stopped(), arguments))
            case _:
                raise RequestError(f"irls does not support the request `{command}`")

    def _arm(self, answers: list[Json]) -> Json:
        self._control.set_breakpoints(self._breakpoints.placed)
        return {"breakpoints": answers}

    def _reject_breakpoint(self, where: str, error: BadOptionError) -> None:
        """An editor shows a breakpoint's own message only to those who hover on its dot."""
        self._print("console", f"{where}: `{error.text:.200}`: {error}\n")
        self._warn(f"The breakpoint on {where} is off. It has a {error}")

    def _watch_file(self) -> None:
        """Warn once that the file is no longer the program that runs."""
        if not self._program or not self._program.is_debugged or self._has_ended:
            return
        file = self._program.file
        file.check_disk()
        if file.is_edited and not self._has_warned_of_edit:
            self._has_warned_of_edit = True
            # It is short, since Neovim waits for a key after a message of two lines.
            name = base_name(file.path)
            self._warn(f"{name} has changed. Until a restart, stops show in a copy.")

    def _stopped(self) -> Inspection:
        if self._inspection is None:
            state = "has ended" if self._has_ended else "is not stopped"
            raise RequestError(f"the program {state}")
        return self._inspection

    def _move(self, move: Move) -> None:
        stop, self._stop, self._inspection = self._stop, None, None
        if isinstance(stop, Halt):
            self._control.resume(stop, move)
        elif stop:
            self._end(stop.status)

    def _exception_info(self) -> Json:
        program, stop = self._program, isinstance(self._stop, Outcome) and self._stop.stop
        if not (program and stop):
            raise RequestError("the program has not stopped at a fault")
        fault = diagnostic_of(stop, program.request, program.module)
        position_of = program.module.source.position_of
        notes = (f"line {position_of(each.place).line + 1}: {each.message}" for each in fault.notes)
        return {
            "exceptionId": fault.code,
            "description": fault.message,
            "breakMode": "always",
            "details": {"message": fault.message, "stackTrace": "\n".join(notes)},
        }

    # The life of the program

    def _loaded(self, request: Json, program: Program | Exception) -> None:
        postponed, self._postponed = self._postponed or [], None
        if isinstance(program, Exception):
            if isinstance(program, InvalidProgramError):
                self._print("stderr", program.report)
            self._wire.refuse(request, _message_of(program))
        else:
            self._program = program
            self._wire.respond(request)
            for each in self._arm([*self._breakpoints.attach(program)])["breakpoints"]:
                self._wire.event("breakpoint", reason="changed", breakpoint=each)
        for each in postponed:
            self._handle(each)
        self._start()

    def _start(self) -> None:
        program = self._program
        if not (program and self._is_configured) or self._is_started or self._has_ended:
            return
        self._is_started = True
        if program.stops_on_entry:
            self._control.interrupt("entry")
        output, errors = map(self._console.stream, ("stdout", "stderr"))
        streams = Streams(io.BytesIO(program.input), output, errors)
        watcher = self._control if program.is_debugged else None
        work = partial(run, program.module, program.request, streams, watcher)
        self._in_background(work, partial(self._finished, program))

    def _halted(self, halt: Halt) -> None:
        assert self._program
        if self._has_ended:
            return
        self._stop = halt
        self._inspection = Inspection(self._program, viewer_of(halt.machine), halt.stack)
        on_function = any(isinstance(each.wish.where, str) for each in halt.breakpoints)
        reason = "function breakpoint" if on_function else halt.reason
        details: Json = {"hitBreakpointIds": [each.number for each in halt.breakpoints]}
        for each in halt.breakpoints:
            if each.failure:
                self._deliver()
                self._warn(f"Stopped, since the breakpoint's condition failed: {each.failure}")
                details |= {
                    "description": "Paused on a condition that failed",
                    "text": each.failure,
                }
        self._announce(reason, **details)

    def _finished(self, program: Program, outcome: Outcome | Exception) -> None:
        if self._has_ended:
            return
        self._deliver(is_last=True)
        if isinstance(outcome, Exception):
            self._print("stderr", f"{_message_of(outcome)}\n")
            self._end(None)
            return
        for each in self._breakpoints.placed:
            if warning := each.never_decided:
                self._warn(warning)
        if outcome.result:
            self._print("stdout", f"{outcome.result}\n")
        for note in notes_of(outcome.origins, program.module):
            self._print("console", f"note: {note.message}\n", **program.file.locate(note.place))
        if outcome.stop:
            stop = with_limit_named(outcome.stop, "`maxSteps` in the launch configuration")
            fault = diagnostic_of(stop, program.request, program.module)
            report = self._files.report(fault, program.file.path, program.module)
            self._print("stderr", report)
            if program.is_debugged and stop.stack:
                self._stop = outcome._replace(stop=stop)
                self._inspection = Inspection(program, viewer_of(outcome.machine), stop.stack)
                self._announce("exception", description=fault.code, text=fault.message)
                return
        self._end(outcome.status)

    def _announce(self, reason: str, **details: object) -> None:
        self._deliver()
        self._watch_file()
        self._wire.event(
            "stopped", reason=reason, threadId=_THREAD, allThreadsStopped=True, **details
        )

    def _end(self, status: int | None) -> None:
        """Without a status, the program is abandoned where it is."""
        if self._has_ended:
            return
        self._control.interrupt("pause")
        self._deliver()
        self._has_ended, self._stop, self._inspection = True, None, None
        if status is not None:
            self._print("console", f"The program exited with status {status}.\n")
            self._wire.event("exited", exitCode=status)
        self._wire.event("terminated")

    def _deliver(self, is_last: bool = False) -> None:
        for category, text in () if self._has_ended else self._console.take(is_last):
            self._print(category, text)

    def _warn(self, message: str) -> None:
        """Editors show this category as a notification, since the console may well be hidden."""
        # VS Code would make a link of `[text](command:name)` in a quoted name.
        self._print("important", message.replace("](", "] (") + "\n")

    def _print(self, category: str, text: str, **place: object) -> None:
        self._wire.event("output", category=category, output=text, **place)


def _message_of(error: Exception) -> str:
    is_ours = not isinstance(error, RequestError)
    return f"irls has a bug: {error!r:.300}" if is_ours else str(error)
