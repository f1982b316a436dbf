"""What the optimizer did and missed, and why, on the lines of the IR.

LLVM's text of a remark names neither its pass nor its kind. The pass is the one that last said it
had started. For the kind there are two runs: both give the analyses, one what was done, and the
other what was missed.
"""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from irls.analysis.loops import loop_forest
from irls.explore.errors import CrashError
from irls.explore.located import FILE, Locator
from irls.explore.log import Message, Run
from irls.explore.optimizer import Optimizer
from irls.explore.preview import notes_on, preview_passes
from irls.explore.subject import subject_of
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.module import Module
from irls.support.cancellation import side_by_side
from irls.syntax.outline import Place

_REMARK = re.compile(r"(?:remark|warning): (?:\S+?:(\d+):\d+: )?(.*)", re.DOTALL)
_LOCATION = re.compile(rf"{re.escape(FILE)}:(\d+):\d+")
#: It counts lines from the start of the caller, and the remark stands on that call anyway.
_CALL_SITE = re.compile(r" at callsite [^;]*;")
_ABOUT_LOOPS = "loop-", "transform-warning", "simple-loop-unswitch"


class Remark(NamedTuple):
    place: Place
    name: str
    #: `passed`, `missed` or `analysis`, as LLVM calls them.
    kind: str
    message: str


def remarks_on(
    module: Module, function: Function | None, optimizer: Optimizer
) -> tuple[list[Remark], list[str]]:
    """In the order of the text, with notes for the user. Raises ExploreError."""
    locator = Locator(module, "NoDebug")
    subject = subject_of(module, function, locator.revise)
    text = locator.complete(subject.text)

    def said(option: str) -> dict[tuple[Run, str], None]:
        options = optimizer.options(option, "-pass-remarks-analysis=.", *optimizer.naming)
        return dict.fromkeys(_remarks(optimizer.tool.run([*options, "-disable-output"], text)[1]))

    try:
        done, missed = side_by_side(
            *(partial(said, f"-pass-remarks{each}=.") for each in ("", "-missed"))
        )
    except CrashError:
        # The input to offer is the user's text, and not our copy.
        preview_passes(subject_of(module, function), optimizer)
        raise
    found: dict[Remark, int] = {}
    for run, words in done | missed:
        is_shared = (run, words) in done and (run, words) in missed
        kind = "analysis" if is_shared else "passed" if (run, words) in done else "missed"
        match = _REMARK.fullmatch(words)
        assert match
        instruction = locator.instructions.get(int(match[1] or 0))
        owner = module.function(run.function) or (instruction and instruction.function)
        if owner and function in (None, owner):
            place = _place_of(instruction, run) if instruction else owner.name_place
            message = _LOCATION.sub(r"line \1", _CALL_SITE.sub("", " ".join(match[2].split())))
            kind = "missed" if words.startswith("warning") else kind
            found.setdefault(Remark(place, run.name, kind, message), run.ordinal)
    in_order = sorted(
        found, key=lambda each: (module.source.span_of(each.place).start, found[each])
    )
    return in_order, notes_on(subject)


def _remarks(messages: list[Message]) -> Iterator[tuple[Run, str]]:
    return ((run, text) for run, text in messages if run and _REMARK.match(text))


def _place_of(instruction: Instruction, run: Run) -> Place:
    """LLVM puts a remark about a loop on a branch, most often the one that leads into it."""
    block = instruction.block
    if instruction is not block.terminator or not run.name.startswith(_ABOUT_LOOPS):
        return instruction.place
    loops = loop_forest(instruction.function)
    entered = (loops.headed_by(each) for each in loops.cfg.successors[block])
    loop = next((each for each in entered if each and block not in each), loops.innermost(block))
    return loop.header.head if loop else instruction.place
