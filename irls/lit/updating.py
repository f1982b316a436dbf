"""Writing a test's CHECK lines from what its RUN lines print.

An update changes only what was asked for, and never checks less than before. `drafts.py` has a
writer draft checks for the whole test, `revision.py` decides which of them replace the old ones,
and the test then runs with the result.
"""

from collections.abc import Sequence
from typing import NamedTuple

from irls.ir.module import Module
from irls.lit.drafts import Drafter
from irls.lit.results import CHECK_FAILED, Result, Status, run_test
from irls.lit.revision import HandWrittenError, Revision
from irls.lit.running import Case, LitError
from irls.settings.options import Settings
from irls.syntax.filecheck import read_lit_test
from irls.syntax.source import Source

NO_RUN_LINE = (
    "there is no RUN line. Add one such as ; RUN: opt -S -passes=instcombine < %s | FileCheck %s"
)
_KEEP_OUT = "NOTE: Do not autogenerate"


class Update(NamedTuple):
    text: str
    notes: Sequence[str]
    #: The functions whose hand-written checks have stayed, and None for those outside any.
    spared: Sequence[str | None]
    #: How the test goes with its new checks.
    result: Result
    #: The text, as the places of that result know it.
    source: Source


def update_checks(
    test: Case, module: Module, settings: Settings, function: str | None = None
) -> Update:
    """`module` is that of the test's text. Raises LitError."""
    if not read_lit_test(module.source).commands:
        raise LitError(NO_RUN_LINE)
    if _KEEP_OUT in module.source.line_text(0) and not settings.replace_checks:
        raise HandWrittenError("the first line forbids generated checks")
    drafter = Drafter(test, module, settings)
    draft = drafter.draft(function)
    revision = Revision(draft, drafter.outputs_of, function, settings.replace_checks)
    text = revision.text()
    source = Source.of(text)
    result = run_test(test._replace(text=text), source, settings)
    if result.failures and text != test.text:
        before = run_test(test, module.source, settings)
        if before.status is Status.PASSED and _has_failed_check(result):
            if revision.spared:
                raise HandWrittenError("new checks would get in the way of the hand-written ones")
            cause = result.failures[-1].diagnostic.message
            raise LitError(f"the test passes, but would fail with new checks: {cause}")
        if before.status is Status.EXPECTED_FAILURE:
            raise LitError("the checks are meant to fail. To replace them, remove the XFAIL line")
    if draft.is_by_script and not _has_failed_check(result):
        # Unsaved text runs without the build's configuration, which its RUN lines may need.
        result = result._replace(failures=())
    return Update(text, revision.notes, revision.spared, result, source)


def _has_failed_check(result: Result) -> bool:
    return any(each.diagnostic.code == CHECK_FAILED for each in result.failures)
