"""The requests that follow a function through LLVM: see docs/exploring.md."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException

from irls.explore.assembly import TARGETS, Machine, listing_of, processors_of
from irls.explore.comparison import counts, sides
from irls.explore.errors import (
    CrashError,
    ExploreError,
    NeedsOptError,
    RequestError,
    UnreadableError,
)
from irls.explore.extraction import extract
from irls.explore.fates import Tracker
from irls.explore.optimizer import Optimizer
from irls.explore.preview import notes_on, preview_passes
from irls.explore.remarks import remarks_on
from irls.explore.steps import Step, step_as_test, steps_of
from irls.explore.subject import Subject, subject_of
from irls.ide.navigation.reachable import code_of
from irls.ir.function import Function
from irls.llvm.installed import opt_on_path
from irls.llvm.passes import PASSES
from irls.server.core import Server
from irls.server.parameters import Json, answer, field, offset_of, optional
from irls.server.view import View
from irls.syntax.passages import owner_at
from irls.syntax.text import Span
from irls.validation.listing import validate_listed

_Send = Callable[[Json], None]

_NO_FUNCTION = "Put the cursor in the definition of a function."


def register(server: Server) -> None:
    handlers = {
        "irls/extract": _extract,
        "irls/runPasses": _run_passes,
        "irls/stepTest": _step_test,
        "irls/remarks": _remarks,
        "irls/assembly": _assembly,
        "irls/targets": _targets,
    }
    for method, handler in handlers.items():
        answer(server, method, partial(_explaining, handler))

    @server.feature("irls/passes")
    def passes(*_: object) -> list[Json]:
        return [{"name": each.name, "summary": each.summary} for each in PASSES.values()]

    _streaming(server, "irls/steps", _steps, "irls/step")
    _streaming(server, "irls/validateSteps", _validate_steps, "irls/stepVerdict")


def _streaming(
    server: Server, method: str, handler: Callable[[_Send | None, View, Any], Json], news: str
) -> None:
    """If the request has a token, each part of its result is sent at once, as `news`."""

    @server.feature(method)
    async def _(params: Any) -> object:
        view = server.view(field(params, "textDocument.uri", str))
        token = optional(params, "token", str)

        def send(part: Json) -> None:
            server.notify_from_thread(news, {"token": token} | part)

        work = partial(handler, send if token else None)
        return await server.in_thread(partial(_explaining, work, view, params)) if view else None


def _explaining(handler: Callable[[View, Any], object], view: View, params: Any) -> object:
    data: Json | None = None
    try:
        return handler(view, params)
    except NeedsOptError as error:
        message, data = error.reason, {"opt": error.offer} if error.offer else None
        message += "" if error.offer else " Name an opt in the setting irls.opt."
    except (UnreadableError, CrashError) as error:
        work = "compiles only" if handler is _assembly else "runs passes only on"
        message = _first_fault(view, work) or str(error)
        if isinstance(error, CrashError) and message == str(error):
            data = {"test": error.test}
    except ExploreError as error:
        message = str(error)
    raise JsonRpcException(message, lsp.LSPErrorCodes.RequestFailed, data)


def _first_fault(view: View, work: str) -> str | None:
    for fault in view.snapshot.settled(view.verifier).diagnostics:
        if fault.is_error:
            line = view.module.source.position_of(fault.place).line + 1
            return f"LLVM {work} a file with no errors. Line {line}: {fault.message}"
    return None


def _function(view: View, params: Any) -> Function | None:
    """The one that is named, or else the one at the position."""
    module = view.module
    if name := optional(params, "function", str):
        if not ((function := module.function(name)) and function.is_definition):
            raise RequestError(f"{name} is no longer defined.")
        return function
    if getattr(params, "position", None) is None:
        return None
    function = module.function_of(owner_at(offset_of(view, params), module.source))
    return function if function and function.is_definition else None


def _required_function(view: View, params: Any) -> Function:
    if function := _function(view, params):
        return function
    raise RequestError(_NO_FUNCTION)


def _optimizer(view: View, params: Any) -> Optimizer:
    opt = view.settings.opt or (opt_on_path() if optional(params, "takesOffer", bool) else None)
    return Optimizer.of(field(params, "pipeline", str), opt)


def _with_notes(result: Json, notes: list[str]) -> Json:
    return result | {"note": " ".join(notes)} if notes else result


def _extract(view: View, params: Any) -> Json:
    module = view.module
    start, end = sorted(offset_of(view, params, f"range.{each}") for each in ("start", "end"))
    first, last = (owner_at(each, module.source) for each in (start, max(start, end - 1)))
    span = Span(*map(module.source.start_of, (first, last)))
    found = filter(None, map(module.function_of, module.source.entities_in(span)))
    if not (functions := [each for each in found if each.is_definition]):
        raise RequestError(_NO_FUNCTION)
    return {"functions": [each.name for each in functions], "text": extract(module, functions)}


def _run_passes(view: View, params: Any) -> Json:
    optimizer = _optimizer(view, params)
    subject = subject_of(view.module, _function(view, params))
    before, after = sides(preview_passes(subject, optimizer).changes(subject.function))
    result: Json = {"before": before, "after": after}
    result |= {"function": subject.function} if subject.function else {}
    return _with_notes(result, notes_on(subject))


def _steps(send: _Send | None, view: View, params: Any) -> Json:
    function, optimizer = _required_function(view, params), _optimizer(view, params)
    tracker = _tracker(view, params, function) if optional(params, "tracks", bool) else None
    subject = subject_of(view.module, function)
    origin: Json = {"function": function.name, "version": view.snapshot.version}
    listed: list[Json] = []
    with closing(steps_of(subject, optimizer)) as steps:
        for number, step in enumerate(steps, 1):
            record = {"number": number} | origin | _step(step)
            if tracker and (fate := tracker.fate_in(step)):
                record["fate"] = str(fate)
            (send or listed.append)(record)
    return _with_notes(origin | {"steps": listed}, notes_on(subject))


def _tracker(view: View, params: Any, function: Function) -> Tracker:
    source, line = view.module.source, field(params, "position.line", int)
    start, end = (
        source.line_start(each) - source.start_of(function.entity) for each in (line, line + 1)
    )
    for instruction in function.instructions:
        if (
            instruction.place.start < end
            and start < instruction.place.end
            and not instruction.is_debug
        ):
            return Tracker(instruction)
    raise RequestError("Put the cursor on an instruction.")


def _step(step: Step) -> Json:
    changes = step.changes
    before, after = sides(changes) if changes else (step.after, step.after)
    added, removed = counts(changes)
    return {
        "pass": step.run.name,
        "added": added,
        "removed": removed,
        "before": before,
        "after": after,
    }


def _subject_of_steps(view: View, params: Any) -> Subject:
    if field(params, "version", int) != view.snapshot.version:
        raise RequestError("The file has changed since these steps were made. Ask for them again.")
    return subject_of(view.module, _required_function(view, params))


def _validate_steps(send: _Send | None, view: View, params: Any) -> Json:
    subject, listed = _subject_of_steps(view, params), list[Json]()

    def note(number: int, verdict: str, summary: str) -> None:
        (send or listed.append)({"number": number, "verdict": verdict, "summary": summary})

    summary = validate_listed(subject, _optimizer(view, params), view.limits, note)
    return {"verdicts": listed, "summary": summary}


def _step_test(view: View, params: Any) -> Json:
    subject = _subject_of_steps(view, params)
    optimizer, number = _optimizer(view, params), field(params, "number", int)
    with closing(steps_of(subject, optimizer)) as steps:
        step = next(islice(steps, number - 1, None), None) if number else None
    if step is None:
        raise RequestError(f"There is no step {number}.")
    return {"text": step_as_test(step, subject, optimizer)}


def _remarks(view: View, params: Any) -> Json:
    function = _function(view, params)
    remarks, notes = remarks_on(view.module, function, _optimizer(view, params))
    listed = [
        {"range": view.positions.range(place), "pass": name, "kind": kind, "message": message}
        for place, name, kind, message in remarks
    ]
    result: Json = {"version": view.snapshot.version, "remarks": listed}
    return _with_notes(result | ({"function": function.name} if function else {}), notes)


def _assembly(view: View, params: Any) -> Json | None:
    if (function := _function(view, params)) is None:
        return None
    machine = Machine(optional(params, "target", str), optional(params, "cpu", str))
    lines = [
        {"text": text} | ({} if origin is None else {"line": origin - 1})
        for text, origin in listing_of(view.module, function, machine)
    ]
    return {
        "function": function.name,
        "range": view.positions.range(code_of(function)),
        "version": view.snapshot.version,
        "lines": lines,
    }


def _targets(view: View, params: Any) -> Json:
    return {
        "targets": [{"name": name, "summary": summary} for name, summary in TARGETS.items()],
        "cpus": processors_of(optional(params, "target", str) or view.module.triple),
    }
