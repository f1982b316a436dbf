"""Asks LLVM about a module until every fault that it can see has a place."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from irls.ir.function import Function
from irls.ir.module import Module
from irls.llvm.verdict import Complaint, ParseError, Verdict
from irls.llvm.verifier import EmbeddedLLVM, Verifier
from irls.support.cancellation import checkpoint
from irls.syntax.names import canonical
from irls.syntax.outline import Entity
from irls.verify.checks import Checker
from irls.verify.checks.names import repeated_names
from irls.verify.diagnostic import Diagnostic, Note, Severity, warning
from irls.verify.locating.consequences import follows_from_stub
from irls.verify.locating.copy import STUB, Copy
from irls.verify.locating.crashes import CrashSearch
from irls.verify.locating.locate import Locator, blamed_token
from irls.verify.locating.unknown_words import explain_parse_error
from irls.verify.newer_ir import newer_forms, newer_warnings

#: LLVM reads the whole module again for each error that only its parser finds.
MAX_ROUNDS = 200

#: How often LLVM is asked for the next faulty function, before we check them all.
_SUSPECTS = 3
#: LLVM's parser joins two blocks that have one label, so only its verifier objects to those.
_FOUND_BY_VERIFIER = ("terminator", "phi", "dominance", "redefinition")


class Inquiry:
    """Follows up a verdict with complaints. `copy` holds the text that LLVM has been shown."""

    def __init__(self, module: Module, verifier: Verifier, checker: Checker, copy: Copy) -> None:
        self._module = module
        self._verifier = verifier
        self._checker = checker
        self._copy = copy
        self._rounds = MAX_ROUNDS - 1  # The first verdict took one.
        # An outside LLVM is the user's choice, and what it rejects is an error.
        self._may_hide_newer = isinstance(verifier, EmbeddedLLVM)

    def run(self, verdict: Verdict) -> list[Diagnostic]:
        module = self._module
        found: list[Diagnostic] = []
        if newer := self._hide_newer_syntax(verdict):
            found += newer
            verdict = self._ask()
        if verdict.accepts and not verdict.warnings:
            return found
        if not verdict.accepts:
            few = self._few_errors(verdict)
            ours = few or self._own_errors(verdict, module.entities)
            found += ours
            if verdict.parse_error:
                found += self._earlier_than_ours(verdict.parse_error, ours)
            if few:
                return found
            for each in ours:
                self._copy.stub(each.place)
        if verdict.failure and not (verdict.has_crashed or self._copy.has_stubs):
            return [*found, self._unavailable(verdict)]
        return [*found, *self._ask_until_it_parses()]

    def _ask(self, text: str | None = None) -> Verdict:
        checkpoint()
        self._rounds -= 1
        return self._verifier.verify(self._copy.text if text is None else text)

    def _hide_newer_syntax(self, verdict: Verdict) -> list[Diagnostic]:
        """Only once LLVM has stopped near some, as the search would slow down every other slip."""
        module, fault = self._module, verdict.parse_error
        if not (fault and self._may_hide_newer):
            return []
        if not any(newer_forms(self._copy.place_of(fault).entity, module)):
            return []
        self._may_hide_newer = False
        forms = [form for entity in module.entities for form in newer_forms(entity, module)]
        self._copy.respell([(form.place, form.stand_in) for form in forms])
        hidden = dict.fromkeys(form.place.entity for form in forms if form.stand_in is None)
        return [*newer_warnings(forms), *self._checker.check(hidden, module)]

    def _few_errors(self, verdict: Verdict) -> list[Diagnostic]:
        """Our errors in a few suspects, if LLVM accepts the rest. That spares parsing the rest."""
        trial = self._copy.fork()
        suspects = self._checker.suspects(self._module)
        ours: list[Diagnostic] = []
        latest = verdict
        for _ in range(_SUSPECTS):
            if latest.parse_error:
                suspects.append(trial.place_of(latest.parse_error).entity)
            found = self._own_errors(verdict, dict.fromkeys(suspects))
            if len(found) == len(ours):
                break
            for each in found[len(ours) :]:
                trial.stub(each.place)
            ours, latest = found, self._ask(trial.text)
            if latest.accepts and not latest.warnings and not trial.replaced:
                return ours
        return []

    def _own_errors(self, verdict: Verdict, entities: Iterable[Entity]) -> list[Diagnostic]:
        """Our errors, but for those about text that LLVM has shown it can read."""
        ours = self._checker.faults(entities, self._module)
        if verdict.errors:
            return [each for each in ours if each.code in _FOUND_BY_VERIFIER]
        if not verdict.parse_error:
            return ours
        index_of = self._module.source.index_of
        read = index_of(self._copy.place_of(verdict.parse_error).entity) - 1
        return [
            each for each in ours if each.code != "syntax" or index_of(each.place.entity) >= read
        ]

    def _earlier_than_ours(self, fault: ParseError, ours: list[Diagnostic]) -> Iterator[Diagnostic]:
        """A function with errors of ours is about to be stubbed, and LLVM's would go with it."""
        theirs = self._parse_error(fault)
        entity, source = theirs.place.entity, self._module.source
        if theirs.place.start < entity.name_span.start:
            return  # At its first word, LLVM is still reading what went before.
        function, word = self._module.function_of(entity), theirs.place.text
        if (
            function
            and word[:1] == "%"
            and word[1:]
            and canonical(word) in repeated_names(function)
        ):
            return  # It has taken the name for its other definition.
        lines = [
            source.position_of(each.place).line for each in ours if each.place.entity is entity
        ]
        if lines and source.position_of(theirs.place).line < min(lines):
            yield theirs

    def _parse_error(self, fault: ParseError) -> Diagnostic:
        if fault.line:
            place = blamed_token(self._copy.place_of(fault), fault.message, self._module)
        else:
            locator = Locator(self._module, self._copy)
            place = locator.by_words(Complaint(fault.message, []))
        return explain_parse_error(place, fault.message, self._module, self._verifier)

    def _ask_until_it_parses(self) -> Iterator[Diagnostic]:
        self._copy.tag_instructions()
        verdict = self._ask()
        while verdict.parse_error or verdict.has_crashed:
            if self._rounds <= 0:
                yield self._out_of_rounds(verdict)
                return
            if newer := self._hide_newer_syntax(verdict):
                yield from newer
            elif verdict.parse_error:
                found = self._parse_error(verdict.parse_error)
                follows = follows_from_stub(found.place, self._copy, self._module)
                if not self._copy.stub(found.place):
                    return
                if not follows:
                    yield found
            else:
                before = self._copy.fork()
                search = CrashSearch(self._module, self._copy, self._ask)
                cause = search.explain(verdict.failure or "")
                if cause is None or self._copy.text == before.text:
                    break
                if not follows_from_stub(cause.place, before, self._module):
                    yield cause
            verdict = self._ask()
        if verdict.failure:
            yield self._unavailable(verdict)
        locator = Locator(self._module, self._copy)
        yield from self._located(verdict.errors, Severity.ERROR, locator)
        if not self._copy.replaced:
            yield from self._located(verdict.warnings, Severity.WARNING, locator)

    def _out_of_rounds(self, verdict: Verdict) -> Diagnostic:
        fault = verdict.parse_error
        place = self._parse_error(fault).place if fault else self._module.source.place_at(0)
        message = (
            f"irls has asked LLVM {MAX_ROUNDS} times, which is its limit, and there are more "
            "errors: mend those shown, and check again"
        )
        return warning(place, "too-many-errors", message)

    def _located(
        self, complaints: Sequence[Complaint], severity: Severity, locator: Locator
    ) -> Iterator[Diagnostic]:
        code = "llvm-verifier" if severity is Severity.ERROR else "debug-info"
        located = [(complaint, locator.places(complaint)) for complaint in complaints]
        lost = Counter(complaint.message for complaint, places in located if not places)
        culprits = self._culprits(lost, list(self._module.definitions)) if lost else {}
        for complaint, places in located:
            if any(STUB in subject for subject in complaint.subjects):
                continue
            if not places:
                bodies = culprits.get(complaint.message)
                places = [locator.by_words(complaint, bodies.pop(0) if bodies else None)]
            if places[0] in self._copy.replaced_items:
                continue
            if not follows_from_stub(places[0], self._copy, self._module):
                notes = tuple(Note(place, "LLVM also names this") for place in places[1:4])
                yield Diagnostic(places[0], code, complaint.message, notes, severity)

    def _culprits(
        self, messages: Counter[str], suspects: list[Function]
    ) -> dict[str, list[Function]]:
        """The functions that draw complaints which name nothing, by stubbing halves of them."""
        if self._rounds <= 0 or not suspects:
            return {}
        verdict = self._ask(self._copy.text_without(suspects))
        left = Counter(each.message for each in (*verdict.errors, *verdict.warnings))
        gone = messages - left if not (verdict.parse_error or verdict.failure) else Counter()
        if not gone or len(suspects) == 1:
            return {message: suspects * count for message, count in gone.items()}
        middle = len(suspects) // 2
        first, second = (
            self._culprits(messages, half) for half in (suspects[:middle], suspects[middle:])
        )
        return {message: [*first.get(message, ()), *second.get(message, ())] for message in gone}

    def _unavailable(self, verdict: Verdict) -> Diagnostic:
        message = f"LLVM {verdict.failure}, so only irls's own checks have run"
        found = warning(self._module.source.place_at(0), "llvm-unavailable", message)
        return replace(found, is_timeout=verdict.is_late)
