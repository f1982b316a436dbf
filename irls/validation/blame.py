"""What runs of `@main` say about the steps of a pipeline. Runs are slow, so they are few."""

from bisect import bisect_left
from functools import cache

from irls.explore.steps import UNREPORTED
from irls.explore.trace import Moment, Trace
from irls.ir.module import Module
from irls.support.caches import cached_property
from irls.validation.evidence import Evidence, Validation
from irls.validation.runs import Baseline
from irls.validation.steps import Step

_LEFT_TO_LLVM = "@llvm.is.constant", "@llvm.objectsize"


class Blame:
    """It runs the pipeline's input and output, and bisects only if those differ."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        baseline = Baseline(Module.of(trace.ends.before))
        self._compare = cache(lambda text: baseline.compare(Module.of(text)))
        #: The number of the first step of each moment so far.
        self._numbers: dict[int, int] = {}

    def note(self, step: Step, number: int | None) -> None:
        if number and step.run is not UNREPORTED:
            self._numbers.setdefault(step.moment, number)

    def of(self, step: Step) -> Validation:
        found = self._at(step.moment)
        # An unreported change came at some time before its moment, so no run shows it at fault.
        if step.run is UNREPORTED and found.evidence is Evidence.WRONG:
            return found._replace(evidence=Evidence.NONE)
        return found

    def _at(self, index: int) -> Validation:
        if not self._differs(self._trace.ends.after):
            return self._compare(self._trace.ends.after)
        first, moment = self._first_to_differ
        if index < first:
            return self._compare(self._last_to_agree)
        # With one function followed, or a loop deleted, other passes may have had their share.
        if moment is None or not moment.is_exact or self._differs(moment.before):
            return Validation(Evidence.NONE, "some pass by then has changed what @main does")
        if index > first:
            culprit = f"step {self._numbers[first]}" if first in self._numbers else moment.run.name
            return Validation(Evidence.NONE, f"{culprit} already changed what @main does")
        found = self._compare(moment.after)
        if _makes_a_choice(moment):
            return Validation(Evidence.NONE, f"{found.reason}, which LLVM may choose")
        return found

    def _differs(self, text: str) -> bool:
        return self._compare(text).evidence is Evidence.WRONG

    @cached_property
    def _first_to_differ(self) -> tuple[int, Moment | None]:
        trace = self._trace
        count = trace.count()
        first = bisect_left(range(count), True, key=lambda n: self._differs(trace.moment(n).after))
        return first, trace.moment(first) if first < count else None

    @cached_property
    def _last_to_agree(self) -> str:
        return self._trace.moment(self._first_to_differ[0] - 1).after


def _makes_a_choice(moment: Moment) -> bool:
    """Whether a step settles something that a program can see, but that is left to LLVM."""
    is_settled = any(moment.after.count(each) < moment.before.count(each) for each in _LEFT_TO_LLVM)
    return is_settled or moment.run.name in ("constmerge", "mergefunc")
