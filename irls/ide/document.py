"""An open file: its versions, and what is known to be wrong with each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from irls.ir.module import Module
from irls.syntax.outline import Entity, Kind
from irls.syntax.text import Edit, Span
from irls.transforms.base import Options, Query
from irls.verify.checks import Checker
from irls.verify.codes import OWN_CODES
from irls.verify.diagnose import diagnose, in_order
from irls.verify.diagnostic import Diagnostic
from irls.verify.llvm.judge import Judge


@dataclass(frozen=True)
class Snapshot:
    """One version of a document. It is immutable, so any thread may work on it."""

    module: Module
    version: int
    checker: Checker
    diagnostics: Sequence[Diagnostic] = ()
    #: Whether LLVM has judged this version. Until then only what was edited has been checked.
    is_settled: bool = False
    #: Whether it was last judged not to be today's IR at all, so that our checks would be noise.
    is_foreign: bool = False

    @classmethod
    def opened(cls, text: str, version: int) -> "Snapshot":
        return cls(Module.of(text), version, Checker())

    def edited(self, edit: Edit, version: int) -> "Snapshot":
        """The next version, with the diagnostics that take no longer than a keystroke to find."""
        module, (_, old, new) = self.module.edited(edit)
        self.checker.forget(old)
        gone = set(old)
        kept = [each for each in self.diagnostics if gone.isdisjoint(_entities_of(each))]
        if self.is_foreign:
            return Snapshot(module, version, self.checker, kept, is_foreign=True)
        ours = dict.fromkeys(each.place.entity for each in kept if each.code in OWN_CODES)
        found = self.checker.check([*ours, *new], module)
        # What LLVM said of the rest still holds only if nothing changed that the rest can see.
        if module.names is self.module.names and all(each.kind is Kind.DEFINE for each in old):
            found += [each for each in kept if each.code not in OWN_CODES]
        return Snapshot(module, version, self.checker, in_order(found, module))

    def settled(self, judge: Judge | None) -> "Snapshot":
        """This version with all its diagnostics. It waits for LLVM."""
        if self.is_settled:
            return self
        found = diagnose(self.module, judge, self.checker)
        is_foreign = any(each.code in ("not-ir", "old-syntax", "limit") for each in found)
        return replace(self, diagnostics=found, is_settled=True, is_foreign=is_foreign)

    def query(self, options: Options, focus: Span | None, is_selection: bool = False) -> Query:
        query = Query(self.module, self.diagnostics, options, focus, is_selection)
        if self.is_settled:
            return query
        unchecked = self.checker.check(query.entities, self.module)
        return replace(query, diagnostics=[*self.diagnostics, *unchecked])


def _entities_of(diagnostic: Diagnostic) -> Iterable[Entity]:
    return diagnostic.place.entity, *(note.place.entity for note in diagnostic.notes)
