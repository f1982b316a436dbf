"""The prover as others see it: a worker that is killed when a query overruns or is cancelled."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from irls.ir.module import Module
from irls.prove.pairs import Pair
from irls.prove.proof import Limits, Proof, Verdict
from irls.support.process import LateError, NoAnswerError
from irls.support.worker import Worker

if TYPE_CHECKING:
    from irls.prove.solving.host import Host

#: Seconds beyond the solver's own limit, for building the query and for reading the modules.
_GRACE, _BYTES_A_SECOND = 3, 1e6


class _Prove(NamedTuple):
    before: str
    #: None if it is the same module.
    after: str | None
    names: Sequence[tuple[str, str]]
    limits: Limits

    def serve(self, host: "Host") -> Iterator[Proof]:
        return host.prove(self.before, self.after, self.names, self.limits)


class Prover:
    def __init__(self) -> None:
        self._worker: Worker[Host] = Worker("irls.prove.solving.host:Host")

    def prove(
        self, pairs: Sequence[Pair], before: Module, after: Module, limits: Limits
    ) -> Iterator[Proof]:
        """A proof for each pair, in order. Both modules must be valid."""
        proofs = self._proofs(
            [(p.source.name, p.target.name) for p in pairs if p.target], before, after, limits
        )
        for pair in pairs:
            missing = Proof(Verdict.UNKNOWN, f"there is no definition of {pair.target_name}")
            yield next(proofs) if pair.target else missing
        next(proofs, None)  # Or the worker would be taken to owe more, and be killed.

    def _proofs(
        self, names: list[tuple[str, str]], before: Module, after: Module, limits: Limits
    ) -> Iterator[Proof]:
        text, other = before.source.text, None if after is before else after.source.text
        seconds = limits.seconds + _GRACE + len(text) / _BYTES_A_SECOND
        while names:
            try:
                with self._worker.stream(
                    _Prove(text, other, names, limits), seconds=seconds
                ) as proofs:
                    for proof in proofs:
                        names = names[1:]
                        yield proof
            except NoAnswerError as death:
                names, late = names[1:], f"found no answer in {limits.seconds:g} s"
                yield Proof(
                    Verdict.UNKNOWN, f"the solver {late if isinstance(death, LateError) else death}"
                )

    def close(self) -> None:
        self._worker.close()
