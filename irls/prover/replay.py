"""Confirms a counterexample in the interpreter, which has its own model of memory and calls."""

import io

from irls.execute.faults import Verdict
from irls.execute.machine import Streams
from irls.execute.session import Outcome, Request, run
from irls.execute.written_call import CallError, read_call
from irls.ir.function import Function
from irls.ir.module import Module
from irls.prover.proof import Counterexample

_STEPS = 100_000


def call_of(function: str, counterexample: Counterexample, of_source: bool = False) -> str:
    """Spell the counterexample as an argument for `--call`."""
    if counterexample.calls:
        return counterexample.calls[0 if of_source else 1]
    return f"{function}({', '.join(counterexample.arguments.values())})"


def shows_difference(
    source: tuple[Function, Module], target: tuple[Function, Module], counterexample: Counterexample
) -> bool | None:
    """Whether the target returns another result than the source, or alone is undefined.

    Returns None if the runs cannot tell, as when the interpreter cannot take the arguments.
    """
    try:
        old, new = (_run(*each, counterexample) for each in (source, target))
    except CallError:
        return None
    if {old.status, new.status} - {0, Verdict.UNDEFINED} or "undef" in f"{old.result}{new.result}":
        return None
    if old.status or new.status or old.result is None or new.result is None:
        return not old.status and bool(new.status)
    pairs = zip(old.result.split(), new.result.split(), strict=False)
    return any(one != other and not one.startswith("poison") for one, other in pairs)


def _run(function: Function, module: Module, counterexample: Counterexample) -> Outcome:
    request = Request(
        call=read_call(call_of(function.name, counterexample), module), max_steps=_STEPS
    )
    return run(module, request, Streams(io.BytesIO(), io.BytesIO(), io.BytesIO()))
