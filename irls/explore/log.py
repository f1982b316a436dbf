"""What LLVM writes to standard error about its passes, as events."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.llvm.passes import PASSES
from irls.syntax.names import spell

_BISECT = re.compile(r"BISECT: running pass \(\d+\) (.*?) on (.*)")
_RUNNING = re.compile(r" Running pass (\d+) (.*?) on (.*)")
_BANNER = re.compile(r"\*\*\* IR (?:Dump|Deleted) (Before|After) (?:\d+-)?(.*?) on (.*) \*\*\*")
_NUMBERED = re.compile(r"; \*\*\* IR Dump Before ")
_INVALIDATED = re.compile(r"\*\*\* IR Pass (\w+) invalidated \*\*\*")
_NO_DUMP = " omitted because no change", " filtered out"
_HEADINGS = "BISECT: ", " Running pass ", "*** IR ", "; *** IR ", "remark: ", "warning: "
_UNLIKE_THEIR_CLASS = {
    "AlwaysInliner": "always-inline",
    "CorrelatedValuePropagation": "correlated-propagation",
    "DeadArgumentElimination": "deadargelim",
    "EntryExitInstrumenter": "ee-instrument",
    "IndVarSimplify": "indvars",
    "InferFunctionAttrs": "inferattrs",
    "Inliner": "inline",
    "LoopFullUnroll": "loop-unroll-full",
    "LoopIdiomRecognize": "loop-idiom",
    "LoopSimplifyCFG": "loop-simplifycfg",
    "LowerExpectIntrinsic": "lower-expect",
    "PostOrderFunctionAttrs": "function-attrs",
    "Promote": "mem2reg",
    "WarnMissedTransformations": "transform-warning",
}
_IN_ONE_WORD = {name.replace("-", ""): name for name in (*PASSES, "instsimplify", "float2int")}


class Run(NamedTuple):
    """One pass on one module, function, loop or cycle of calls."""

    #: As `opt` calls it.
    name: str
    #: In LLVM's words, such as `[module]` or `loop %body in function f`.
    unit: str
    #: For `-print-before-pass-number`, if this LLVM has that.
    number: int | None = None
    #: Unique, unlike `number`: the embedded LLVM counts anew for each pass of a list.
    ordinal: int = 0
    #: The name of its function, if `unit` may have an alias in its place.
    real_name: str | None = None

    @property
    def is_wide(self) -> bool:
        """Whether it may look into other functions."""
        return self.unit.startswith(("[module]", "("))

    @property
    def function(self) -> str | None:
        if self.real_name:
            return self.real_name
        if self.unit.startswith("[module]") or (self.is_wide and ", " in self.unit):
            return None
        bare = self.unit[1:-1] if self.is_wide else self.unit.rpartition(" in function ")[2]
        return spell("@", bare) if bare else None


class Dump(NamedTuple):
    run: Run
    #: `Start`, `Before`, `After`, or `Input` for the dump that a pass's number has asked for.
    moment: str
    text: str


class Invalidated(NamedTuple):
    """The pass has deleted or replaced what it ran on, so LLVM shows nothing of it."""

    run: Run


class Message(NamedTuple):
    run: Run | None
    text: str


Event = Run | Dump | Invalidated | Message


def read_events(lines: Iterable[str]) -> Iterator[Event]:
    """A `Run` comes when the pass starts, and may come again with more to it."""
    run: Run | None = None
    named, ordinal = None, 0
    for heading, body in _paragraphs(lines):
        name, named = named, None
        if match := _BISECT.fullmatch(heading):
            named = match.groups()
            ordinal += 1
            yield (run := Run(_name_of(match[1]), match[2], None, ordinal))
        elif match := _RUNNING.fullmatch(heading):
            # A pass that cannot be skipped has no line of the other kind.
            said = name[0] if name and name[1] == match[3] else match[2]
            ordinal += 1
            yield (run := Run(_name_of(said), match[3], int(match[1]), ordinal))
        elif (match := _BANNER.fullmatch(heading)) and not match[3].endswith(_NO_DUMP):
            is_known = run and (run.number or run.name == _name_of(match[2]))
            run = run if run and is_known else Run(_name_of(match[2]), match[3], None, ordinal)
            yield Dump(run, match[1], re.sub(r"\A.*\(loop: .*\)\n", "", body))
            continue
        elif run and _NUMBERED.match(heading):
            yield Dump(run, "Input", body)
            continue
        elif run and _INVALIDATED.fullmatch(heading) and not heading.count("Adaptor"):
            yield Invalidated(run)
        elif heading.startswith("*** IR Dump At Start"):
            yield Dump(Run("", "[module]"), "Start", body)
            continue
        elif not heading.startswith("*** IR "):
            yield Message(run, f"{heading}\n{body}".strip())
            continue
        if body.strip():
            yield Message(run, body.strip())


def _paragraphs(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Each heading, with the lines up to the next."""
    heading: str | None = None
    body: list[str] = []
    for line in lines:
        if heading is None or line.startswith(_HEADINGS):
            if heading is not None:
                yield heading, "".join(body)
            heading, body = line.rstrip("\r\n"), []
        else:
            body.append(line)
    if heading is not None:
        yield heading, "".join(body)


def _name_of(said: str) -> str:
    """Older LLVMs, and passes that cannot be skipped, give the name of a C++ class."""
    if said[:1].islower():
        return said
    stem = said.removesuffix("Pass")
    hyphenated = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", stem).lower()
    return _UNLIKE_THEIR_CLASS.get(stem) or _IN_ONE_WORD.get(stem.lower(), hyphenated)
