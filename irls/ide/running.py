"""Running a module, and its outcome as a diagnostic."""

from collections.abc import Iterable, Iterator, Sequence

from irls.execute.faults import Remark
from irls.execute.frames import Frame
from irls.execute.session import Request, Stop
from irls.execute.written_call import CallError, defined_function, read_call
from irls.ide.navigation.sources import source_lines
from irls.ir.instructions import Instruction
from irls.ir.module import Module
from irls.verify.diagnostic import Diagnostic, Note, error

#: How many frames of a deep stack are shown from each end.
_SHOWN_FRAMES = 8


def request_for(
    module: Module, arguments: Sequence[str], call: str | None, max_steps: int | None = None
) -> Request:
    """Raises CallError."""
    if call is not None:
        return Request(arguments, read_call(call, module), max_steps)
    if not has_main(module):
        raise CallError(
            "the module defines no @main. Name a function to call, as in --call '@f(1)'"
        )
    return Request(arguments, None, max_steps)


def has_main(module: Module) -> bool:
    return defined_function(module, "@main") is not None


def with_limit_named(stop: Stop, setter: str) -> Stop:
    """For a front end in which something else than the flag sets the limit on steps."""
    return stop._replace(message=stop.message.replace("--max-steps", setter))


def diagnostic_of(stop: Stop, request: Request, module: Module) -> Diagnostic:
    notes = [*notes_of(stop.remarks, module), *_callers(stop.stack, module)]
    if stop.stack:
        at = stop.stack[0].instruction
        place, message = at.place, stop.message + in_source(at, module)
    else:  # It is in the call that started the run, or in the value of a global.
        entry = request.call.function if request.call else defined_function(module, "@main")
        assert entry
        place, message = entry.name_place, stop.message
    return error(place, stop.code or "abort", message, *notes)


def notes_of(remarks: Iterable[Remark], module: Module) -> Iterator[Note]:
    for at, text, more in remarks:
        if at:
            yield Note(at.place, text + in_source(at, module))
        yield from notes_of(more, module)


def in_source(at: object, module: Module) -> str:
    """Such as ` (list.c:12:3, inlined at list.c:40:9)`. Empty without debug info."""
    lines = source_lines(module.node(at.location)) if isinstance(at, Instruction) else ()
    listed = ", inlined at ".join(str(each) for each in lines if each.line)
    return f" ({listed})" if listed else ""


def _callers(stack: Sequence[Frame], module: Module) -> Iterator[Note]:
    hidden = range(_SHOWN_FRAMES + 1, len(stack) - _SHOWN_FRAMES)
    for depth in range(1, len(stack)):
        if depth not in hidden or len(hidden) == 1:
            callee, at = stack[depth - 1].function, stack[depth].instruction
            skipped = (
                f", after {len(hidden):,} more calls"
                if depth == hidden.stop and len(hidden) > 1
                else ""
            )
            text = f"{callee.name} was called from {at.function.name}{skipped}"
            yield Note(at.place, text + in_source(at, module))
