"""An open file: its versions, and what is known to be wrong with each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from irls.ide.dumps import dump_notice
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.settings.options import Options
from irls.syntax.outline import Entity, Kind
from irls.syntax.text import Edit, Span
from irls.transforms.base import Query
from irls.verify.checks import Checker
from irls.verify.codes import OWN_CODES
from irls.verify.diagnose import diagnose, in_order
from irls.verify.diagnostic import Diagnostic
from irls.verify.silencing import Silence, silences_in

#: Characters. Checking more, after a paste or a whole-file action, is left until LLVM is asked.
_CHECKED_AT_ONCE = 500_000


@dataclass(frozen=True)
class Snapshot:
    """One version of a document. It is immutable, so any thread may work on it."""

    module: Module
    version: int
    checker: Checker
    #: Its `irls-ignore` comments, which a keystroke has no time to search for.
    silences: Sequence[Silence]
    diagnostics: Sequence[Diagnostic] = ()
    #: Whether LLVM has verified this version. Until then only what was edited has been checked.
    is_settled: bool = False
    #: Whether it was last found not to be today's IR at all, so that our checks would be noise.
    is_foreign: bool = False
    #: What our checks must look at again after the edits so far.
    due: Sequence[Entity] = ()

    @classmethod
    def opened(cls, text: str, version: int) -> "Snapshot":
        module = Module.of(text)
        return cls(module, version, Checker(), [*silences_in(module.entities)])

    @property
    def has_errors(self) -> bool:
        return any(each.is_error for each in self.diagnostics)

    def edited(self, edit: Edit, version: int) -> "Snapshot":
        """The next version, without the diagnostics that the edit may have made stale."""
        module, (_, old, new) = self.module.edited(edit)
        self.checker.forget(old)
        gone = set(old)
        kept = [each for each in self.diagnostics if gone.isdisjoint(_entities_of(each))]
        silences = [e for e in self.silences if e.place.entity not in gone] + [*silences_in(new)]
        if self.is_foreign:
            return Snapshot(module, version, self.checker, silences, kept, is_foreign=True)
        faulty = [each.place.entity for each in self.diagnostics if each.code in OWN_CODES]
        due = [each for each in dict.fromkeys([*self.due, *faulty, *new]) if each not in gone]
        # What LLVM said of the rest still holds only if nothing changed that the rest can see.
        is_local = module.names is self.module.names and all(e.kind is Kind.DEFINE for e in old)
        kept = [each for each in kept if is_local and each.code not in OWN_CODES]
        return Snapshot(module, version, self.checker, silences, kept, due=due)

    def checked(self) -> "Snapshot":
        """This version with the diagnostics that take no longer than a keystroke to find."""
        unknown = self.checker.unchecked(self.due, self.module)
        too_much = sum(len(entity.text) for entity in unknown) > _CHECKED_AT_ONCE
        due = set(self.due).difference(unknown) if too_much else self.due
        found = [*self.diagnostics, *self.checker.check(due, self.module)]
        return replace(self, diagnostics=in_order(found, self.module), due=())

    def settled(self, verifier: Verifier | None) -> "Snapshot":
        """This version with all its diagnostics. It waits for LLVM."""
        if self.is_settled:
            return self
        notice = dump_notice(self.module)
        found = [notice] if notice else diagnose(self.module, verifier, self.checker)
        is_foreign = any(each.code in ("not-ir", "old-syntax", "limit") for each in found)
        return replace(self, diagnostics=found, is_settled=True, is_foreign=is_foreign, due=())

    def query(self, options: Options, focus: Span | None, is_selection: bool = False) -> Query:
        query = Query(self.module, self.diagnostics, options, focus, is_selection)
        if self.is_settled:
            return query
        unchecked = self.checker.check(query.entities, self.module)
        return replace(query, diagnostics=[*self.diagnostics, *unchecked])


def _entities_of(diagnostic: Diagnostic) -> Iterable[Entity]:
    return diagnostic.place.entity, *(note.place.entity for note in diagnostic.notes)
