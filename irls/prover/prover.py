"""The prover's public interface. Queries run in a worker that is killed on timeout or cancel."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from irls.ir.module import Module
from irls.prover.callees import with_callees
from irls.prover.pairs import Pair
from irls.prover.proof import Change, Limits, Proof, Verdict
from irls.support.process import LateError, NoAnswerError
from irls.support.serving import Request
from irls.support.worker import Worker

if TYPE_CHECKING:
    from irls.prover.solving.host import Host

Question = TypeVar("Question")

#: The worker gets this much time beyond the solver's limit: a few seconds to build the query, and
#: more to parse a large module.
_GRACE, _BYTES_A_SECOND = 3, 1e6


class _Prove(NamedTuple):
    before: str
    #: None if it is the same module.
    after: str | None
    limits: Limits
    names: Sequence[tuple[str, str]]

    def serve(self, host: "Host") -> Iterator[Proof]:
        return host.prove(*self)


class _ProveChanges(NamedTuple):
    before: str
    after: str
    limits: Limits
    changes: Sequence[Change]

    def serve(self, host: "Host") -> Iterator[Proof | None]:
        return host.prove_changes(*self)


class Prover:
    """Proves refinement between functions. The caller must have verified the modules."""

    def __init__(self) -> None:
        self._worker: Worker[Host] = Worker("irls.prover.solving.host:Host")

    def prove(
        self, pairs: Sequence[Pair], before: Module, after: Module, limits: Limits
    ) -> list[Proof]:
        """Return one result for each pair, in order."""
        proofs = list(self._each_alone(pairs, before, after, limits))
        return proofs if after is before else with_callees(pairs, proofs, before, after)

    def _each_alone(
        self, pairs: Sequence[Pair], before: Module, after: Module, limits: Limits
    ) -> Iterator[Proof]:
        other = None if after is before else after.source.text
        names = [(each.source.name, each.target.name) for each in pairs if each.target]
        ask = partial(_Prove, before.source.text, other, limits)
        proofs = self._answers(ask, names, before, limits)
        for pair in pairs:
            missing = Proof(Verdict.UNKNOWN, f"there is no definition of {pair.target_name}")
            yield next(proofs) if pair.target else missing
        # Read the stream to its end. A worker whose stream is abandoned gets killed.
        next(proofs, None)

    def prove_changes(
        self, changes: Sequence[Change], before: Module, after: Module, limits: Limits
    ) -> Generator[Proof, None, None]:
        """Yield a result for each changed function. If possible, prove only the changed regions."""
        ask = partial(_ProveChanges, before.source.text, after.source.text, limits)
        return self._answers(ask, changes, before, limits)

    def _answers(
        self,
        ask: Callable[[Sequence[Question]], Request["Host", Proof | None]],
        questions: Sequence[Question],
        module: Module,
        limits: Limits,
    ) -> Generator[Proof, None, None]:
        """Yield an answer to each question. A reply of None is a heartbeat, and is skipped.

        If the worker dies or times out, the current question is `unknown`, and a new worker gets
        the rest.
        """
        seconds = limits.seconds + _GRACE + len(module.source) / _BYTES_A_SECOND
        while questions:
            try:
                with self._worker.stream(ask(questions), seconds=seconds) as replies:
                    for answer in (each for each in replies if each is not None):
                        questions = questions[1:]
                        yield answer
            except NoAnswerError as death:
                late = f"found no answer in {limits.seconds:g} s"
                cause = f"the solver {late if isinstance(death, LateError) else death}"
                yield from (Proof(Verdict.UNKNOWN, cause) for _ in questions[:1])
                questions = questions[1:]

    def close(self) -> None:
        self._worker.close()
