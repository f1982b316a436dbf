"""The verdicts for an editor's list of the steps of one function."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing

from irls.explore.optimizer import Optimizer
from irls.explore.preview import preview_passes
from irls.explore.steps import steps_of
from irls.explore.subject import Subject
from irls.explore.trace import Trace
from irls.prover.proof import Limits
from irls.prover.prover import Prover
from irls.validation.evidence import Evidence, Validation
from irls.validation.pipeline import Pipeline

_UNCHANGED = "unchanged"


def validate_listed(
    subject: Subject, optimizer: Optimizer, limits: Limits, send: Callable[[int, str, str], None]
) -> str:
    """`send` gets each step's number, verdict and summary. Returns what they add up to.

    Raises ExploreError.
    """
    assert subject.function
    counts: Counter[str] = Counter()
    with closing(Prover()) as prover:
        waiting = dict(enumerate(steps_of(subject, optimizer), 1))
        trace = Trace(subject, optimizer, preview_passes(subject, optimizer))
        pipeline = Pipeline(trace, prover, limits, [each.run for each in waiting.values()])
        with closing(pipeline.steps()) as steps:
            for number, _, found in steps:
                if number and waiting.pop(number, None):
                    counts[found.evidence] += 1
                    send(number, found.evidence, str(found))
    for number, step in waiting.items():
        found = Validation(Evidence.NONE, "its change counts as part of another step")
        verdict = found.evidence if step.changes else _UNCHANGED
        counts[verdict] += 1
        send(number, verdict, str(found) if step.changes else f"{verdict}: only numbers shift")
    listed = ", ".join(f"{counts[each]} {each}" for each in (*Evidence, _UNCHANGED) if counts[each])
    standing = pipeline.standings.of_all()[subject.function]
    return f"{listed}. {subject.function} is {standing}.".removeprefix(". ")
