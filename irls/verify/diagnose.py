"""All of a module's diagnostics. LLVM has the last word on what is valid, and we say where."""

from collections.abc import Iterable

from irls.ir.module import Module
from irls.verify.checks import Checker
from irls.verify.diagnostic import Diagnostic
from irls.verify.llvm.inquiry import Inquiry
from irls.verify.llvm.judge import Judge


def diagnose(
    module: Module, judge: Judge | None, checker: Checker | None = None, lints: bool = True
) -> list[Diagnostic]:
    """In the order of the text. Without a judge, our own checks are all there is."""
    checker = checker or Checker()
    if judge is None:
        found = checker.check(module.entities, module)
    else:
        found = Inquiry(module, judge, checker).run()
    return in_order(found, module)


def in_order(diagnostics: Iterable[Diagnostic], module: Module) -> list[Diagnostic]:
    unique = {(each.place, each.message): each for each in diagnostics}
    return sorted(unique.values(), key=lambda each: module.source.span_of(each.place))
