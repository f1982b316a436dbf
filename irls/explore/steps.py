"""The passes that change a function, or a module, one by one and as they run."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from typing import NamedTuple

from irls.explore.aliases import FILTER
from irls.explore.comparison import Comparison, Section, counts
from irls.explore.errors import ExploreError, RequestError
from irls.explore.log import Dump, Invalidated, Run
from irls.explore.optimizer import Optimizer
from irls.explore.reproducers import (
    as_test,
    input_of,
    naming_the_culprit,
    spellings_of,
    without_input_name,
)
from irls.explore.subject import Subject
from irls.explore.tools import Output
from irls.syntax.names import bare_name, is_numbered
from irls.syntax.outline import Kind
from irls.syntax.passages import passage_of
from irls.syntax.source import Source

#: Characters. To print one function, LLVM numbers the metadata of the whole module.
LARGEST_MODULE = 1 << 20
#: Stands for a pass that changed the function while it ran on another.
UNREPORTED = Run("(a pass on a callee)", "[module]")


class Step(NamedTuple):
    run: Run
    #: None for a pass over several.
    function: str | None
    #: As LLVM prints them.
    before: str
    after: str

    @property
    def changes(self) -> list[Section]:
        """Empty if it has changed only metadata, or the order of a block's predecessors."""
        return Comparison.of(self.before, self.after).sections


def steps_of(subject: Subject, optimizer: Optimizer) -> Generator[Step, None, None]:
    """Those that `opt -print-changed` shows, and those that it only calls invalidated.

    Raises ExploreError, after the steps that came before the failure.
    """
    if subject.function is None and len(subject.text) > LARGEST_MODULE:
        raise RequestError(
            f"irls follows all functions at once only in a file of up to {LARGEST_MODULE >> 20} "
            "MiB. Name one with --function"
        )
    scope = "-print-loop-func-scope" if optimizer.version >= 20 else "-print-module-scope"
    tracing = "-print-changed", "-print-before-changed", scope, *optimizer.naming
    events = optimizer.tool.events(optimizer.options(*tracing, *filter_for(subject)), subject.text)
    history, before = _History(subject.function), ""
    with naming_the_culprit(optimizer, subject), closing(events):
        for event in events:
            match event:
                case Dump(_, "Start", text):
                    history.record(text)
                case Dump(_, "Before", before):
                    yield from history.catch_up(before)
                case Dump(run, "After", text):
                    yield from history.advance(run, before, text)
                case Invalidated(run):
                    history.suspect(run)
                case Output(text):
                    yield from history.catch_up(text)


def step_as_test(step: Step, subject: Subject, optimizer: Optimizer) -> str:
    """The input of that pass, with a RUN line. Raises ExploreError."""
    if step.run is UNREPORTED:
        raise RequestError("LLVM does not say which pass made this change")
    whole = input_of(step.run, optimizer, subject, *filter_for(subject))

    def distance(passes: str) -> float:
        """Of what that spelling does from what the step did, in lines."""
        try:
            result, _ = optimizer.tool.run(["-S", f"-passes={passes}"], whole)
        except ExploreError:
            return math.inf
        return sum(counts(Comparison.of(result, step.after, step.function).sections))

    spellings = spellings_of(step.run, optimizer)
    passes = min(spellings, key=distance) if spellings[1:] else spellings[0]
    return as_test(step.run, whole, step.function, passes)


def filter_for(subject: Subject) -> list[str]:
    """For a function that has only a number, we do the filtering."""
    name = subject.function
    return [] if name is None or is_numbered(name) else [FILTER + bare_name(name)]


class _History:
    """How each function last looked, so as to notice a change that LLVM does not report."""

    def __init__(self, followed: str | None) -> None:
        self._followed = followed
        self._functions: dict[str, str] = {}
        self._suspects: dict[str | None, Run] = {}

    def record(self, dump: str) -> None:
        self._functions |= self._functions_in(dump)

    def suspect(self, run: Run) -> None:
        self._suspects.setdefault(run.function, run)

    def catch_up(self, dump: str) -> Iterator[Step]:
        for name, text in self._functions_in(dump).items():
            run = self._suspects.pop(name, UNREPORTED if self._followed else None)
            last, self._functions[name] = self._functions.get(name, text), text
            if run and last != text and (step := Step(run, name, last, text)).changes:
                yield step

    def advance(self, run: Run, before: str, after: str) -> Iterator[Step]:
        now = self._functions_in(after)
        self._functions |= now
        if name := self._followed or (None if run.is_wide else run.function):
            before, after = self._functions_in(before).get(name, ""), now.get(name, "")
            if before != after:
                yield Step(run, name, before, after)
        else:
            yield Step(run, run.function, *map(without_input_name, (before, after)))

    def _functions_in(self, dump: str) -> dict[str, str]:
        source = Source.of(dump)
        passages = (
            (entity.name, passage_of(entity, source))
            for entity in source.entities
            if entity.kind is Kind.DEFINE and self._followed in (None, entity.name)
        )
        return {name: each.above.lstrip() + each.code for name, each in passages if name}
