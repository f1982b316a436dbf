"""The whole module before and after each pass that changes it.

LLVM's print of one function names attribute groups and metadata only by numbers, which shift as
passes run. So only a print of the whole module says what a function means at that moment.
"""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from irls.explore.aliases import Aliases
from irls.explore.log import Dump, Event, Invalidated, Run
from irls.explore.optimizer import Optimizer
from irls.explore.preview import Preview
from irls.explore.reproducers import naming_the_culprit, without_input_name
from irls.explore.steps import filter_for
from irls.explore.subject import Subject
from irls.explore.tools import Output
from irls.support.process import as_text
from irls.support.scratch import require_room, scratch_folder

#: Characters. Up to here, printing the module around every pass is as quick as a survey.
_SMALL = 16 << 10
#: From this version, LLVM prints before each pass of a list of numbers.
_PRINTS_BY_NUMBERS = 22
_BANNER = re.compile(r"\A; \*\*\* .*\n")


class Moment(NamedTuple):
    run: Run
    before: str
    after: str
    #: False if LLVM did not print them right at this pass, so that others may have a share.
    is_exact: bool = True


class Trace:
    """Each method runs the pipeline anew, and raises ExploreError."""

    def __init__(self, subject: Subject, optimizer: Optimizer, ends: Preview) -> None:
        self.subject, self.optimizer, self.ends = subject, optimizer, ends
        self._surveyed: list[Run] | None = None

    @property
    def expected(self) -> int | None:
        """How many moments there are, if the survey has told."""
        return None if self._surveyed is None else len(self._surveyed)

    def survey(self) -> Iterator[Run]:
        """Find the passes that change something, so that `moments` can print at those alone.

        That is over ten times quicker. It does nothing where it would not help.
        """
        is_worth_it = len(self.subject.text) > _SMALL and not filter_for(self.subject)
        if not is_worth_it or self.optimizer.version < _PRINTS_BY_NUMBERS:
            return
        # The embedded LLVM counts anew for each pass of a list.
        if self.optimizer.is_embedded and "," in self.optimizer.passes:
            return
        found: dict[Run, None] = {}
        for event in self._events("-print-changed"):
            match event:
                case Dump(run, "After") | Invalidated(run) if run.number:
                    found[run] = None
                    yield run
        self._surveyed = list(found)

    def moments(self) -> Generator[Moment, None, None]:
        return self._as_reported() if self._surveyed is None else self._at(self._surveyed)

    def count(self) -> int:
        return sum(1 for _ in self.moments()) if self._surveyed is None else len(self._surveyed)

    def moment(self, index: int) -> Moment:
        if self._surveyed is not None:
            return [*self._at(self._surveyed[max(index - 1, 0) : index + 1])][-1]
        with closing(self.moments()) as moments:
            return next(islice(moments, index, None))

    def _events(self, *options: str) -> Generator[Event | Output, None, None]:
        optimizer, subject = self.optimizer, self.subject
        listed = optimizer.options(*optimizer.naming, *options, *filter_for(subject))
        with naming_the_culprit(optimizer, subject):
            yield from optimizer.tool.events(listed, subject.text, is_paced=True)

    def _as_reported(self) -> Generator[Moment, None, None]:
        """After a pass that deletes what it ran on, LLVM prints nothing until the next change."""
        last = self.ends.before
        silent: dict[str | None, Run] = {}
        options = "-print-changed", "-print-before-changed", "-print-module-scope"
        with closing(self._events(*options)) as events:
            for event in events:
                match event:
                    case Invalidated(run):
                        silent.setdefault(run.function, run)
                    case Dump(_, "Before", text) | Output(text):
                        earlier, last = last, without_input_name(text)
                        yield from (Moment(each, earlier, last, False) for each in silent.values())
                        silent.clear()
                    case Dump(run, "After", text):
                        earlier, last = last, without_input_name(text)
                        yield Moment(run, earlier, last)

    def _at(self, runs: Sequence[Run]) -> Generator[Moment, None, None]:
        last = self.ends.before
        # What a pass leaves is the next one's input. LLVM can print that even for a deleted loop.
        with closing(self._inputs([(each.number or 0) + 1 for each in runs])) as texts:
            for run, text in zip(runs, texts, strict=False):
                yield Moment(run, last, text)
                last = text

    def _inputs(self, numbers: Sequence[int]) -> Generator[str, None, None]:
        """They come through files, since LLVM would write to standard error word by word."""
        aliases, pending = Aliases(self.subject.text), list(reversed(numbers))
        with scratch_folder() as folder:
            (dumps := folder / "dumps").mkdir()
            options = _in_a_file(
                folder / "options", (f"--print-before-pass-number={each}" for each in numbers)
            )
            asking = options, "-print-module-scope", f"-ir-dump-directory={dumps}"
            with closing(self._events(*asking)) as events:
                for event in events:
                    is_over = isinstance(event, Output)
                    running = (event.number or 0) if isinstance(event, Run) else 0
                    while pending and (is_over or pending[-1] < running):
                        text = _taken(dumps, pending.pop())
                        # Only the last pass of all has none after it.
                        yield aliases.restore_module(text) if text else self.ends.after


def _in_a_file(path: Path, options: Iterable[str]) -> str:
    """For more than a command line can hold."""
    path.write_text("\n".join(options))
    return f"@{path}"


def _taken(folder: Path, number: int) -> str | None:
    for path in folder.glob(f"{number}-*"):
        require_room()
        text = as_text(path.read_bytes())
        path.unlink()
        return without_input_name(_BANNER.sub("", text, 1))
    return None
