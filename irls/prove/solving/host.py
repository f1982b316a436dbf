"""What the prover's worker keeps from one request to the next."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from irls.ir.authority import Intrinsic, authorities
from irls.ir.module import Module
from irls.llvm.judge import EmbeddedLLVM
from irls.llvm.worker import has_embedded_llvm
from irls.prove.proof import Limits, Proof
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
        self, before: str, after: str | None, names: Sequence[tuple[str, str]], limits: Limits
    ) -> Iterator[Proof]:
        old = Module.of(before)
        new = old if after is None else Module.of(after)
        for source_name, target_name in names:
            source, target = old.function(source_name), new.function(target_name)
            assert source
            assert target
            yield check(Subject(source, old), Subject(target, new), limits)
