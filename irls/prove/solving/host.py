"""What the prover's worker keeps from one request to the next."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from irls.ir.authority import Intrinsic, authorities
from irls.ir.module import Module
from irls.llvm.judge import EmbeddedLLVM
from irls.llvm.worker import has_embedded_llvm
from irls.prove.proof import Change, Limits, Offer, Proof
from irls.prove.regions.context import keeps_context
from irls.prove.solving.changes import Changes
from irls.prove.solving.check import check
from irls.prove.solving.world import Subject
from irls.support.tuning import tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT


class Host:
    """It also stands in for LLVM, which few proofs need, until one asks."""

    def __init__(self) -> None:
        tune_interpreter(RECURSION_LIMIT)
        if has_embedded_llvm():
            authorities.append(self)

    @cached_property
    def _llvm(self) -> EmbeddedLLVM:
        return EmbeddedLLVM()

    def data_layout(self, triple: str) -> str | None:
        return self._llvm.data_layout(triple)

    def intrinsics(self, declarations: Sequence[str]) -> list[Intrinsic | None]:
        return self._llvm.intrinsics(declarations)

    def prove(
        self, before: str, after: str | None, limits: Limits, names: Sequence[tuple[str, str]]
    ) -> Iterator[Proof]:
        old = Module.of(before)
        new = old if after is None else Module.of(after)
        for source, target in names:
            yield check(_subject(source, old), _subject(target, new), limits)

    def prove_changes(
        self, before: str, after: str, limits: Limits, changes: Sequence[Change]
    ) -> Iterator[Proof | None]:
        old, new = Module.of(before), Module.of(after)
        prover, is_kept = Changes(new, limits), keeps_context(old, new)
        for name, renumbered in changes:
            subjects = _subject(name, old), _subject(name, new)
            yield (yield from prover.verdict(*subjects, renumbered if is_kept else None))

    def find_harmless(
        self, text: str, limits: Limits, offers: Sequence[Offer]
    ) -> Iterator[list[bool] | None]:
        module = Module.of(text)
        prover = Changes(module, limits)
        for name, options in offers:
            yield (yield from prover.harmless(_subject(name, module).function, options))


def _subject(name: str, module: Module) -> Subject:
    function = module.function(name)
    assert function
    return Subject(function, module)
