"""Matches directives against the input, in FileCheck's order."""

import re
from bisect import insort
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from irls.lit.filecheck.directives import Directive
from irls.lit.filecheck.patterns import UndefinedError, Variables


class Span(NamedTuple):
    start: int
    end: int


class CheckFailedError(Exception):
    def __init__(self, directive: Directive, message: str, span: Span, is_match: bool) -> None:
        """`span` is the offending match, or else the part of the input that was searched."""
        super().__init__(message)
        self.directive, self.span, self.is_match = directive, span, is_match


class Step(NamedTuple):
    #: The `-DAG` and `-NOT` directives that come before it.
    before: Sequence[Directive]
    #: None stands for the end of the input.
    directive: Directive | None


class Matcher:
    def __init__(self, text: str, variables: Variables, scopes_variables: bool) -> None:
        self._text, self._variables, self._scopes_variables = text, variables, scopes_variables

    def failures(
        self, directives: Sequence[Directive], implicit: Sequence[Directive]
    ) -> Iterator[CheckFailedError]:
        """Labels cut the input into blocks, and each block may have one failure."""
        start = 0
        for index, steps in enumerate(_blocks(directives, implicit)):
            label, end = steps[-1].directive, len(self._text)
            try:
                if label and label.kind == "LABEL":
                    end = self._find(label, Span(start, end)).end
            except CheckFailedError as failure:
                yield failure
                return
            if index and self._scopes_variables:
                self._variables = {n: e for n, e in self._variables.items() if "$" in n}
            try:
                for step in steps:
                    start = self._step(step, Span(start, end))
            except CheckFailedError as failure:
                yield failure
            start = end

    def _step(self, step: Step, region: Span) -> int:
        """Returns where the next step begins."""
        start = region.start
        forbidden: list[Directive] = []
        for kind, group in groupby(step.before, lambda each: each.kind):
            if kind == "NOT":
                forbidden = list(group)
            else:
                matches = self._find_in_any_order(list(group), Span(start, region.end))
                self._forbid(forbidden, Span(start, matches[0].start))
                start, forbidden = matches[-1].end, []
        first = last = Span(region.end, region.end)
        if directive := step.directive:
            first = last = self._find(directive, Span(start, region.end))
            for _ in range(directive.repeats - 1):
                last = self._find(directive, Span(last.end, region.end))
            self._require_line(directive, start, first)
        self._forbid(forbidden, Span(start, first.start))
        return last.end

    def _find_in_any_order(self, directives: Sequence[Directive], region: Span) -> list[Span]:
        """Each takes its first match that overlaps none of the others'."""
        taken: list[Span] = []
        for directive in directives:
            match = self._find(directive, region)
            for other in taken:
                if match.start < other.end and other.start < match.end:
                    match = self._find(directive, Span(other.end, region.end))
            insort(taken, match)
        return taken

    def _require_line(self, directive: Directive, previous_end: int, match: Span) -> None:
        breaks = len(re.findall(r"\r\n|\n\r|[\r\n]", self._text[previous_end : match.start]))
        if directive.kind == "SAME" and breaks:
            problem = "is not on the same line as the previous match"
        elif directive.kind in ("NEXT", "EMPTY") and breaks == 0:
            problem = "is on the same line as previous match"
        elif directive.kind in ("NEXT", "EMPTY") and breaks > 1:
            problem = "is not on the line after the previous match"
        else:
            return
        raise CheckFailedError(directive, f"{directive.name}: {problem}", match, True)

    def _forbid(self, directives: Sequence[Directive], region: Span) -> None:
        # A failure is of more use on a line of the test than on `--implicit-check-not`.
        for directive in sorted(directives, key=lambda each: each.line is None):
            if match := self._search(directive, region):
                message = f"{directive.name}: excluded string found in input"
                raise CheckFailedError(directive, message, match, True)

    def _find(self, directive: Directive, region: Span) -> Span:
        if match := self._search(directive, region):
            return match
        message = f"{directive.name}: expected string not found in input"
        raise CheckFailedError(directive, message, region, False)

    def _search(self, directive: Directive, region: Span) -> Span | None:
        try:
            # A slice, since `^` also matches where the region starts.
            match = directive.pattern.search(self._text[slice(*region)], self._variables)
        except UndefinedError as name:
            raise CheckFailedError(
                directive, f"undefined variable: {name}", region, False
            ) from None
        if match is None:
            return None
        # The line break before an empty line is not part of its match.
        start = match.start + 1 if directive.kind == "EMPTY" else match.start
        return Span(region.start + start, region.start + match.end)


def _blocks(directives: Sequence[Directive], implicit: Sequence[Directive]) -> Iterator[list[Step]]:
    """The steps up to and including each label, and then the rest."""
    steps, before = list[Step](), list(implicit)
    for directive in directives:
        if directive.kind in ("DAG", "NOT"):
            before.append(directive)
            continue
        steps.append(Step(before, directive))
        before = list(implicit)
        if directive.kind == "LABEL":
            yield steps
            steps = []
    yield [*steps, Step(before, None)]
