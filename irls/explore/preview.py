"""What a whole pipeline makes of a module or of one function. Nothing here changes a file."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from irls.explore.comparison import Comparison, Section
from irls.explore.errors import RequestError
from irls.explore.log import Dump
from irls.explore.optimizer import Optimizer
from irls.explore.reproducers import naming_the_culprit, without_input_name
from irls.explore.subject import Subject
from irls.explore.tools import Output
from irls.support.cancellation import side_by_side

_OPTNONE = re.compile(r"^(?:attributes|define) [^;\n]* optnone ", re.MULTILINE)
#: Characters. LLVM writes the whole module for each stage, and their number grows with it.
LARGEST_STAGED = 256 << 10


class Stage(NamedTuple):
    """The module after a pass that has changed it."""

    name: str
    #: What the pass was run on, if that was one function or a loop in it.
    function: str | None
    text: str


class Preview(NamedTuple):
    """Both texts are as LLVM prints them, so that they differ only by what the passes did."""

    before: str
    after: str
    #: Only if they were asked for. The last has the text `after`.
    stages: Sequence[Stage] = ()

    def changes(self, function: str | None) -> list[Section]:
        return Comparison.of(self.before, self.after, function).sections


def preview_passes(subject: Subject, optimizer: Optimizer, *, in_stages: bool = False) -> Preview:
    """Raises ExploreError."""
    if in_stages and len(subject.text) > LARGEST_STAGED:
        raise RequestError(
            f"irls validates passes only on up to {LARGEST_STAGED >> 10} KiB of IR"
            + (". Name one function with --function" if subject.function is None else "")
        )
    staging = (
        ("-print-changed=quiet", "-print-module-scope", *optimizer.naming) if in_stages else ()
    )
    stages: list[Stage] = []

    def optimized() -> str:
        for event in optimizer.tool.events(optimizer.options(*staging), subject.text):
            if isinstance(event, Dump) and event.text.startswith("; ModuleID"):
                function = None if event.run.is_wide else event.run.function
                stages.append(Stage(event.run.name, function, without_input_name(event.text)))
        assert isinstance(event, Output)
        return event.text

    with naming_the_culprit(optimizer, subject):
        texts = side_by_side(optimized, lambda: optimizer.tool.run(["-S"], subject.text)[0])
    after, before = map(without_input_name, texts)
    if in_stages and after != (stages[-1].text if stages else before):
        stages.append(Stage(optimizer.pipeline, None, after))  # No pass has owned up to the rest.
    return Preview(before, after, stages)


def notes_on(subject: Subject) -> list[str]:
    """Why a result may surprise."""
    notes = [subject.note] if subject.note else []
    if _OPTNONE.search(subject.text):
        notes.append(
            "Most passes skip the functions marked optnone. "
            "clang leaves that out with -Xclang -disable-O0-optnone."
        )
    return notes
