"""Which checks to offer to write after a lit test has failed."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.ide.checks.reading import checks_of, lit_test_of
from irls.ir.module import Module
from irls.lit.results import CHECK_FAILED
from irls.syntax.outline import Kind
from irls.syntax.passages import owner_at
from irls.verify.diagnostic import Diagnostic


class Remedy(NamedTuple):
    #: The functions whose checks failed. Empty if it takes the whole file.
    functions: Sequence[str] = ()
    #: Whether the test has no checks yet.
    is_new: bool = False


def remedy_for(failures: Sequence[Diagnostic], module: Module) -> Remedy | None:
    """None if new checks would not help, as when `opt` has crashed on a test that has some."""
    if not checks_of(module):
        uses_filecheck = any("FileCheck" in each for each in lit_test_of(module).commands)
        return Remedy(is_new=True) if failures and uses_filecheck else None
    source = module.source
    owners = [
        owner_at(source.span_of(each.place).start, source)
        for each in failures
        if each.code == CHECK_FAILED
    ]
    if not owners:
        return None
    if any(each.kind is not Kind.DEFINE for each in owners):
        return Remedy()
    return Remedy(list(dict.fromkeys(each.name for each in owners if each.name)))
