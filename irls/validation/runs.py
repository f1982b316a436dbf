"""Compares runs of `@main` before and after a change, with no arguments and no input."""

import re
import time
from itertools import zip_longest

from irls.ide.running import has_main
from irls.ide.trial import Limits, Trial, TrialError, try_out
from irls.ir.module import Module
from irls.support.caches import cached_property
from irls.syntax.text import abbreviate
from irls.validation.evidence import Evidence, Validation

_LIMITS = Limits(output=1 << 26)
#: Fast-math flags, `llvm.fmuladd` and the flushing of denormals, which is optional, allow a correct
#: change to alter a floating-point result.
_LOOSE_ARITHMETIC = re.compile(
    r' (?:fast|reassoc|arcp|contract|afn|nsz) |@llvm\.fmuladd|"denormal-fp-math[^"]*"="p'
)


class Baseline:
    """The module before a change. It is run on first use, and that run is reused."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @cached_property
    def _run(self) -> Trial:
        return try_out(self._module, (), "a.out", None, _LIMITS)

    @cached_property
    def _is_deterministic(self) -> bool:
        """Whether a second run agrees, with the clock advanced and objects at other addresses."""
        time.sleep(1)
        again = try_out(self._module, (), "a.out", None, _LIMITS._replace(spread=432))
        return (again.output, again.status) == (self._run.output, self._run.status)

    def compare(self, after: Module) -> Validation:
        if not has_main(self._module):
            return Validation(Evidence.NONE, "there is no @main to run")
        try:
            if self._run.fault or self._run.status is None:
                return Validation(Evidence.NONE, f"before the change, {self._run.summary}")
            return self._compare(try_out(after, (), "a.out", None, _LIMITS))
        except TrialError as error:
            return Validation(Evidence.NONE, str(error).removesuffix("."))

    def _compare(self, new: Trial) -> Validation:
        old = self._run
        if new.fault or new.status is None:
            is_undefined = new.fault is not None and new.fault.is_error
            evidence = Evidence.WRONG if is_undefined else Evidence.NONE
            return Validation(evidence, f"after the change, {new.summary}")
        if (new.output, new.status) == (old.output, old.status):
            return Validation(Evidence.SAME_RUN, "@main prints and returns the same")
        difference = f"@main exits with {new.status}, and no longer with {old.status}"
        lines = zip_longest(*(each.output.splitlines(keepends=True) for each in (old, new)))
        for number, pair in enumerate(lines, 1):
            if pair[0] != pair[1]:
                was, now = (repr(abbreviate(each)) if each else "missing" for each in pair)
                difference = f"line {number} of what @main prints is {now}, and was {was}"
                break
        if _LOOSE_ARITHMETIC.search(self._module.source.text):
            return Validation(Evidence.NONE, f"{difference}, which its fast-math may allow")
        if not self._is_deterministic:
            return Validation(Evidence.NONE, "what @main does depends on addresses or the time")
        return Validation(Evidence.WRONG, difference)
