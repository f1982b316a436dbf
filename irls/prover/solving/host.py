"""What the prover's worker keeps from one request to the next."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from irls.ir.module import Module
from irls.ir.references import blockaddress_edits
from irls.llvm.verdict import LLVMError
from irls.llvm.verifier import EmbeddedLLVM
from irls.llvm.worker import has_embedded_llvm
from irls.prover.comparing.identical import are_identical
from irls.prover.ladder import decide
from irls.prover.pairs import Subject
from irls.prover.proof import Change, Limits, Proof, Verdict
from irls.prover.regions.context import keeps_context
from irls.prover.solving.changes import ChangeProver
from irls.prover.solving.check import check
from irls.support.caches import cached_property
from irls.support.process import NoAnswerError
from irls.support.tuning import tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT
from irls.syntax.names import is_numbered
from irls.syntax.text import apply_edits


class Host:
    def __init__(self) -> None:
        tune_interpreter(RECURSION_LIMIT)

    @cached_property
    def _llvm(self) -> EmbeddedLLVM:
        return EmbeddedLLVM(is_shared=True)

    def prove(
        self, before: str, after: str | None, limits: Limits, names: Sequence[tuple[str, str]]
    ) -> Iterator[Proof]:
        old = Module.of(before)
        new = old if after is None else Module.of(after)
        reprinted = cache(self._reprinted)
        for source, target in names:
            deadline = time.monotonic() + limits.seconds
            proof = decide(_subject(source, old), _subject(target, new), limits)
            is_named = not (is_numbered(source) or is_numbered(target))
            if proof.verdict is Verdict.UNKNOWN and is_named and has_embedded_llvm():
                with suppress(NoAnswerError, LLVMError):
                    subjects = _subject(source, reprinted(old)), _subject(target, reprinted(new))
                    rest = limits._replace(seconds=deadline - time.monotonic())
                    if rest.seconds > 0 or are_identical(*subjects):
                        again = check(*subjects, rest)
                        proof = again if again.verdict is Verdict.PROVED else proof
            yield proof

    def _reprinted(self, module: Module) -> Module:
        """As LLVM reads it: with old intrinsics upgraded, and one spelling for each thing."""
        text = module.source.text.removeprefix("\ufeff")
        if module.layout.is_known and module.layout.description and "datalayout" not in text:
            text = f'target datalayout = "{module.layout.description}"\n{text}'
        return Module.of(self._llvm.reprint(text))

    def prove_changes(
        self,
        before: str,
        after: str,
        limits: Limits,
        changes: Sequence[Change],
        batch: Sequence[Change],
    ) -> Iterator[Proof | None]:
        """`batch` has those of the changes that are to be proved now."""
        # An alignment keeps to these names, so the address of a block can be told by its name.
        renaming = blockaddress_edits(before, {name: each or {} for name, each in changes})
        old, new = Module.of(apply_edits(before, renaming)), Module.of(after)
        prover, is_kept = ChangeProver(new, limits), keeps_context(old, new)
        for name, renumbered in batch:
            subjects = _subject(name, old), _subject(name, new)
            yield (yield from prover.verdict(*subjects, renumbered if is_kept else None))


def _subject(name: str, module: Module) -> Subject:
    function = module.function(name)
    assert function
    return Subject(function, module)
