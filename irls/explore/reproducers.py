"""One run of a pass as a test of its own: for a step that the user picks, or for a crash."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from irls.explore.errors import CrashError, ExploreError, RequestError
from irls.explore.extraction import extract
from irls.explore.linkage import exported
from irls.explore.lit_tests import lit_test
from irls.explore.log import Dump, Run
from irls.explore.optimizer import Optimizer
from irls.explore.subject import Subject, subject_of
from irls.ir.module import Module

_NAME_OF_INPUT = re.compile(
    r"""\A(?:; ModuleID = '.*'\n)?(?:source_filename = "<(?:string|stdin)>"\n)?\n*"""
)
#: Alone, it would insist on reaching a fixed point in one round. In a pipeline it does not.
_AS_IN_A_PIPELINE = {"instcombine": "instcombine<no-verify-fixpoint>"}


def without_input_name(printed: str) -> str:
    return _NAME_OF_INPUT.sub("", printed)


def input_of(run: Run, optimizer: Optimizer, subject: Subject, *options: str) -> str:
    """The module just before that pass. `options` are those that bore on its number."""
    if run.number is None:
        raise RequestError("only an opt of LLVM 18 or later can give the input of one pass")
    asking = f"-print-before-pass-number={run.number}", "-print-module-scope"
    events = optimizer.tool.events(
        optimizer.options(*optimizer.naming, *asking, *options), subject.text
    )
    with closing(events):
        for event in events:
            if isinstance(event, Dump) and event.run.ordinal == run.ordinal:
                # What LLVM says as it dies would follow without a heading.
                return without_input_name(_LAST_WORDS.split(event.text)[0])
    raise ExploreError(f"{optimizer.tool.name} did not run the same passes a second time")


_LAST_WORDS = re.compile(
    r"^(?=LLVM ERROR|PLEASE submit|Stack dump|UNREACHABLE|\S+: \S+:\d+: .*Assertion)", re.MULTILINE
)


def as_test(run: Run, whole: str, function: str | None, passes: str) -> str:
    """Cut down to the function, with its callees if the pass may look into them."""
    module = Module.of(whole)
    if (found := module.function(function)) and found.is_definition:
        if run.is_wide:
            whole = subject_of(module, found).text
        else:
            whole = extract(
                module,
                [found],
                lambda name, code: exported(name, code) if name == function else code,
            )
    return lit_test(["opt", "-S", f"-passes={passes}"], whole, has_checks=True)


def spellings_of(run: Run, optimizer: Optimizer) -> list[str]:
    """A pipeline may have a pass with several sets of parameters. Only an `opt` tells them."""
    plain = _AS_IN_A_PIPELINE.get(run.name, run.name)
    if optimizer.is_embedded:
        return [plain]
    listed, _ = optimizer.tool.run(optimizer.options("-print-pipeline-passes"), "")
    variants = re.findall(rf"(?<![-\w]){re.escape(run.name)}<[^<>]*>", listed)
    return list(dict.fromkeys([plain, *variants]))


@contextmanager
def naming_the_culprit(optimizer: Optimizer, subject: Subject) -> Iterator[None]:
    """After a crash it runs the pipeline again, to learn the pass and to get its input."""
    try:
        yield
    except CrashError as crash:
        raise _explained(crash, optimizer, subject) from None


def _explained(crash: CrashError, optimizer: Optimizer, subject: Subject) -> CrashError:
    last = None
    try:
        for event in optimizer.tool.events(optimizer.options(*optimizer.naming), subject.text):
            last = event if isinstance(event, Run) else last
        last = None  # It went well this time.
    except ExploreError:
        pass
    if last is None:
        test = lit_test(["opt", *optimizer.options()], subject.text)
        return CrashError(f"{crash} while it ran {optimizer.pipeline}", test)
    message = f"{crash} in {last.name}" + (f" on {last.function}" if last.function else "")
    passes = _AS_IN_A_PIPELINE.get(last.name, last.name)
    try:
        return CrashError(
            message, as_test(last, input_of(last, optimizer, subject), last.function, passes)
        )
    except ExploreError:
        return CrashError(message, as_test(last, subject.text, None, optimizer.passes))
