"""All of a module's diagnostics. LLVM has the last word on what is valid, and we say where."""

from collections.abc import Iterable

from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.llvm.verifier import Verifier
from irls.syntax.filecheck import command_texts
from irls.verify.checks import Checker
from irls.verify.checks.half_typed import without_half_typed
from irls.verify.diagnostic import Diagnostic
from irls.verify.lints import lint, unexplained_by
from irls.verify.locating.first_verdict import FirstVerdict
from irls.verify.old_ir import explain_old_ir
from irls.verify.unreadable import past_a_limit


def diagnose(
    module: Module, verifier: Verifier | None, checker: Checker | None = None, lints: bool = True
) -> list[Diagnostic]:
    """In the order of the text. Without a verifier, our own checks are all there is."""
    about_lit = _lint_lit_test(module) if lints else []
    if parts := parts_of(module):
        found = [
            each.moved(part.module.source, module.source, part.start)
            for part in parts
            if part.is_ir
            for each in _diagnose_module(part.module, verifier, Checker(), lints)
        ]
    else:
        found = _diagnose_module(module, verifier, checker or Checker(), lints)
    return in_order(found if _is_unreadable(found) else [*found, *about_lit], module)


def _diagnose_module(
    module: Module, verifier: Verifier | None, checker: Checker, lints: bool
) -> list[Diagnostic]:
    if excess := past_a_limit(module):
        return [excess]
    verdict = FirstVerdict(module, verifier, checker) if verifier else None
    # LLVM is at work meanwhile, so this is the time for whatever does not need its verdict.
    advice = lint(module) if lints else []
    _ = module.typed_pointer
    found = (
        without_half_typed(verdict.diagnostics())
        if verdict
        else checker.check(module.entities, module)
    )
    if _is_unreadable(found):
        return found
    found = explain_old_ir(module, found)
    if any(each.code == "old-syntax" for each in found):
        return found
    if lints and verifier and not any(each.code == "llvm-unavailable" for each in found):
        advice += _unknown_intrinsics(module, verifier)
    return [*found, *unexplained_by(found, advice)]


def _lint_lit_test(module: Module) -> Iterable[Diagnostic]:
    """Loads these lints only for a file with a RUN line."""
    if not any(command_texts(module.source)):
        return []
    from irls.verify.lints.lit import lint_lit_test

    return lint_lit_test(module.source)


def _unknown_intrinsics(module: Module, verifier: Verifier) -> Iterable[Diagnostic]:
    """Loads this lint only for a file that defines or declares a name like an intrinsic's."""
    if not any((each.name or "").startswith("@llvm.") for each in module.entities):
        return []
    from irls.verify.lints.intrinsics import unknown_intrinsics

    return unknown_intrinsics(module, verifier)


def _is_unreadable(found: list[Diagnostic]) -> bool:
    return any(each.code in ("not-ir", "limit") for each in found)


def in_order(diagnostics: Iterable[Diagnostic], module: Module) -> list[Diagnostic]:
    unique = {(each.place, each.message): each for each in diagnostics}
    return sorted(unique.values(), key=lambda each: module.source.span_of(each.place))
