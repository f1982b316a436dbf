"""`irls --passes`."""

import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import islice

from irls.cli.commands import Invocation
from irls.cli.handlers.pipelines import Request, explore
from irls.cli.inputs.one_file import deliver
from irls.cli.status import Status, UsageError, plural, tell
from irls.explore.comparison import unified
from irls.explore.optimizer import Optimizer
from irls.explore.preview import notes_on, preview_passes
from irls.explore.steps import Step, step_as_test, steps_of
from irls.explore.subject import Subject, subject_of
from irls.llvm.verifier import Verifier
from irls.verify.findings import printable


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    return explore(invocation, verifier, _passes)


def _passes(request: Request) -> Status:
    settings = request.settings
    optimizer = Optimizer.of(request.operand, settings.opt)
    subject = subject_of(request.module, request.function)
    preview = None
    if settings.validate or not (settings.each or settings.step):
        preview = preview_passes(subject, optimizer)
    if settings.step:
        has_changed = _print_test(request, subject, optimizer, settings.step)
    elif settings.each or preview is None:
        has_changed = _print_steps(request, subject, optimizer)
    else:
        after = f"{request.path} after {request.operand}"
        diff = unified(preview.changes(subject.function), request.path, after)
        has_changed = bool(diff)
        if settings.format == "json":
            step = {"pass": optimizer.pipeline, "function": subject.function, "diff": diff}
            request.deliver_json(steps=[step] if has_changed else [])
        else:
            deliver(diff, settings)
    if not has_changed:
        what = "nothing"
        if preview and preview.before != preview.after:
            what = (
                f"nothing in the code of {subject.function}"
                if subject.function
                else "only metadata"
            )
        tell(printable(f"{request.path}: {request.operand} changes {what}"))
    for note in notes_on(subject):
        tell(printable(note))
    if settings.validate and preview and (has_changed or not subject.function):
        from irls.cli.handlers.validate import validate_passes

        return validate_passes(subject, optimizer, preview, request.path, settings)
    return Status.OK


def _print_steps(request: Request, subject: Subject, optimizer: Optimizer) -> bool:
    settings = request.settings
    is_live = settings.format == "text" and settings.output in (None, "-")
    records = []
    with closing(steps_of(subject, optimizer)) as steps:
        for record in _records(steps, request.path):
            records.append(record)
            if is_live:
                deliver(_as_text(len(records), record), settings)
                sys.stdout.flush()
    if settings.format == "json":
        request.deliver_json(steps=records)
    elif not is_live:
        deliver("".join(_as_text(*each) for each in enumerate(records, 1)), settings)
    return bool(records)


def _records(steps: Iterator[Step], path: str) -> Iterator[dict[str, str | None]]:
    for step in steps:
        name = step.run.name
        diff = unified(step.changes, f"{path} before {name}", f"{path} after {name}")
        yield {"pass": name, "function": step.function, "diff": diff}


def _as_text(number: int, record: dict[str, str | None]) -> str:
    on = f" on {record['function']}" if record["function"] else ""
    diff = record["diff"] or "It changes only metadata, attribute groups or the order of uses.\n"
    gap = "\n" if number > 1 else ""
    return f"{gap}Step {number}: {record['pass']}{on}\n{diff}"


def _print_test(request: Request, subject: Subject, optimizer: Optimizer, number: int) -> bool:
    with closing(steps_of(subject, optimizer)) as steps:
        found = list(islice(steps, number))
    if len(found) < number:
        raise UsageError(f"--step {number}: {request.operand} takes {plural(len(found), 'step')}")
    deliver(step_as_test(found[-1], subject, optimizer), request.settings)
    return True
