"""A finding as the user sees it: a title, a diagnostic, and values beside the lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from irls.ide.annotations.inlay_hints import Hint
from irls.ide.proving.findings import Finding, Rewrite
from irls.ir.function import Function
from irls.prover.proof import VACUOUS, Counterexample, Executed
from irls.syntax.outline import Place
from irls.syntax.text import abbreviate
from irls.verify.diagnostic import Diagnostic, Note, error, warning

WRONG = "wrong"
#: How many of its values an instruction in a loop shows.
_MOST_ROUNDS = 10
#: How many objects and calls of a counterexample its diagnostic describes.
_MOST_NOTES = 12
_AFTER_A_CRASH = "If that repeats, lower irls.unroll or use narrower types"


def title_of(rewrite: Rewrite, finding: Finding | None, has_errors: bool) -> str:
    if finding is None:
        return "no verdict until the file's errors are fixed" if has_errors else "proving…"
    verdict, reason, *_ = finding.proof
    if finding.is_crash:
        reason += f". {_AFTER_A_CRASH}"
    elif reason.startswith("the solver found no answer"):
        reason += ". The setting irls.timeout gives it longer"
    return f"{verdict}: {reason or f'it may replace {rewrite.source.name}'}"


def diagnostic_of(rewrite: Rewrite, finding: Finding) -> Diagnostic:
    (source, target), (_, reason, counterexample, is_vacuous) = rewrite, finding.proof
    if is_vacuous:
        return warning(source.name_place, VACUOUS, reason)
    assert counterexample
    pairs = zip(target.parameters, _arguments(target, counterexample), strict=True)
    listed = ", ".join(f"{parameter.name} = {value}" for parameter, value in pairs)
    notes = [Note(source.name_place, f"{target.name} is to replace this function")]
    notes += (Note(target.name_place, each) for each in counterexample.surroundings[:_MOST_NOTES])
    notes += (
        Note(cure.place(target), f"it is proved if you {cure}") for cure in finding.cures or ()
    )
    return error(target.name_place, WRONG, reason + (f" (with {listed})" if listed else ""), *notes)


def hints_of(rewrite: Rewrite, finding: Finding) -> Iterator[Hint]:
    counterexample = finding.proof.counterexample
    assert counterexample
    for function, run in zip(rewrite, (counterexample.source, counterexample.target), strict=True):
        arguments = _arguments(function, counterexample)
        for parameter, value in zip(function.parameters, arguments, strict=True):
            yield _hint(parameter.place, f"= {value}")
        yield from _hints_of_run(function, run)


def _arguments(function: Function, counterexample: Counterexample) -> Iterator[str]:
    for parameter, value in zip(
        function.parameters, counterexample.arguments.values(), strict=True
    ):
        yield _untyped(value, parameter.type)


def _hints_of_run(function: Function, run: Sequence[Executed]) -> Iterator[Hint]:
    rounds = defaultdict(list)
    for each in run:
        rounds[each.offset].append(each)
    for op in function.instructions:
        values = [_untyped(each.value, op.type) for each in rounds[op.offset] if each.value]
        if len(values) > _MOST_ROUNDS:
            values[_MOST_ROUNDS:] = ["…"]
        parts = [f"→ {', '.join(values)}"] if values else []
        parts += ("undefined behaviour" for each in rounds[op.offset] if each.is_undefined)
        if parts:
            yield _hint(op.place, ", then ".join(parts))


def _untyped(value: str, type_: object) -> str:
    return abbreviate(value.removeprefix(f"{type_} "))


def _hint(after: Place, text: str) -> Hint:
    return Hint(after._replace(start=after.end), text, "value")
