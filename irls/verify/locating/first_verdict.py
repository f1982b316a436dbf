"""Asks LLVM about a module once. The code that locates faults is loaded only if there are any."""

from collections.abc import Iterator
from queue import SimpleQueue
from threading import Thread

from irls.ir.module import Module
from irls.llvm.requests.reading import VERSION_FLAG
from irls.llvm.verdict import Verdict
from irls.llvm.verifier import Verifier
from irls.support.cancellation import Cancelled, checkpoint, on_our_behalf
from irls.support.patterns import regex
from irls.syntax.outline import Kind, Place
from irls.syntax.tokens import find_in_code
from irls.verify.checks import Checker
from irls.verify.diagnostic import Diagnostic, warning
from irls.verify.locating.copy import Copy
from irls.verify.unreadable import not_a_module

_VERSION_IS_3 = regex(rf"{VERSION_FLAG}\s*,\s*i32\s+3\b")


class FirstVerdict:
    """It sets LLVM to work at once, so that the caller can do something else in the meantime."""

    def __init__(self, module: Module, verifier: Verifier, checker: Checker) -> None:
        self._module = module
        self._verifier = verifier
        self._checker = checker
        self._copy = Copy(module)
        self._answer: SimpleQueue[Verdict | BaseException] = SimpleQueue()
        Thread(target=on_our_behalf(self._ask), daemon=True).start()

    def _ask(self) -> None:
        try:
            checkpoint()
            self._answer.put(self._verifier.verify(self._copy.text))
        except (Exception, Cancelled) as error:
            self._answer.put(error)

    def diagnostics(self) -> list[Diagnostic]:
        """Wait for the verdict, and locate each fault if LLVM has found any."""
        module = self._module
        found = self._checker.check((e for e in module.entities if e.kind is Kind.SUMMARY), module)
        found += _missing_debug_version(module)
        if isinstance(verdict := self._answer.get(), BaseException):
            raise verdict
        if verdict.parse_error and (mistake := not_a_module(module)):
            return [mistake]
        message = "LLVM's tools reject a form feed outside a comment"
        found += [warning(place, "encoding", message) for place in self._copy.form_feeds[:1]]
        if verdict.accepts and not verdict.warnings:
            return found
        from irls.verify.locating.inquiry import Inquiry

        return [*found, *Inquiry(module, self._verifier, self._checker, self._copy).run(verdict)]


def _missing_debug_version(module: Module) -> Iterator[Diagnostic]:
    runs = [entity for entity in module.entities if entity.kind is Kind.METADATA]
    if not runs or any(_VERSION_IS_3.search(run.text) for run in runs):
        return
    for entity in module.entities:
        uses = r"!dbg\b(?!\.)|#dbg_\w+|!llvm\.dbg\.\w+"
        for match in find_in_code(uses, entity.text) if "dbg" in entity.text else ():
            message = f"LLVM drops this debug info: no module flag sets {VERSION_FLAG} to 3"
            yield warning(Place(entity, *match.span()), "debug-info", message)
            return
