"""What a whole pipeline makes of a module or of one function. Nothing here changes a file."""

import re
from typing import NamedTuple

from irls.explore.comparison import Comparison, Section
from irls.explore.optimizer import Optimizer
from irls.explore.reproducers import naming_the_culprit, without_input_name
from irls.explore.subject import Subject
from irls.support.cancellation import side_by_side

_OPTNONE = re.compile(r"^(?:attributes|define) [^;\n]* optnone ", re.MULTILINE)


class Preview(NamedTuple):
    """Both texts are as LLVM prints them, so that they differ only by what the passes did."""

    before: str
    after: str

    def changes(self, function: str | None) -> list[Section]:
        return Comparison.of(self.before, self.after, function).sections


def preview_passes(subject: Subject, optimizer: Optimizer) -> Preview:
    """Raises ExploreError."""
    with naming_the_culprit(optimizer, subject):
        after, before = side_by_side(
            lambda: optimizer.tool.run(optimizer.options(), subject.text)[0],
            lambda: optimizer.tool.run(["-S"], subject.text)[0],
        )
    return Preview(without_input_name(before), without_input_name(after))


def notes_on(subject: Subject) -> list[str]:
    """Why a result may surprise."""
    notes = [subject.note] if subject.note else []
    if _OPTNONE.search(subject.text):
        notes.append(
            "Most passes skip the functions marked optnone. "
            "clang leaves that out with -Xclang -disable-O0-optnone."
        )
    return notes
