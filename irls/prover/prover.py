"""The prover's public interface. Queries run in a worker that is killed on timeout or cancel."""

import math
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from irls.ir.module import Module
from irls.prover.callees import with_callees
from irls.prover.pairs import Pair
from irls.prover.pool import Pool
from irls.prover.proof import Change, Limits, Proof, Verdict
from irls.support.parallel import in_order
from irls.support.process import LateError, NoAnswerError
from irls.support.serving import Request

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
    batch: Sequence[Change]

    def serve(self, host: "Host") -> Iterator[Proof | None]:
        return host.prove_changes(*self)


class Prover:
    """Proves refinement between functions. The caller must have verified the modules."""

    def __init__(self, jobs: int | None = None) -> None:
        """Up to `jobs` proofs run at once, from any threads. The default is one a core."""
        self._pool = Pool(jobs)
        self.jobs = self._pool.size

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
        proofs = self._shared_out(ask, names, before, limits)
        for pair in pairs:
            missing = Proof(Verdict.UNKNOWN, f"there is no definition of {pair.target_name}")
            yield next(proofs) if pair.target else missing
        # Read the stream to its end. A worker whose stream is abandoned gets killed.
        next(proofs, None)

    def prove_changes(
        self, changes: Sequence[Change], before: Module, after: Module, limits: Limits
    ) -> Generator[Proof, None, None]:
        """Yield a result for each changed function. If possible, prove only the changed regions."""
        ask = partial(_ProveChanges, before.source.text, after.source.text, limits, changes)
        return self._shared_out(ask, changes, before, limits)

    def _shared_out(
        self,
        ask: Callable[[Sequence[Question]], Request["Host", Proof | None]],
        questions: Sequence[Question],
        module: Module,
        limits: Limits,
    ) -> Generator[Proof, None, None]:
        if len(questions) < 2 or self.jobs < 2:
            yield from self._answers(ask, questions, module, limits)
            return

        def answer(batch: Sequence[Question]) -> list[Proof]:
            return list(self._answers(ask, batch, module, limits))

        with closing(in_order(answer, _batches(questions, self.jobs), self.jobs)) as answers:
            for batch in answers:
                yield from batch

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
                with (
                    self._pool.worker() as worker,
                    worker.stream(ask(questions), seconds=seconds) as replies,
                ):
                    for answer in (each for each in replies if each is not None):
                        questions = questions[1:]
                        yield answer
            except NoAnswerError as death:
                late = f"found no answer in {limits.seconds:g} s"
                cause = f"the solver {late if isinstance(death, LateError) else death}"
                yield from (Proof(Verdict.UNKNOWN, cause) for _ in questions[:1])
                questions = questions[1:]

    def close(self) -> None:
        self._pool.close()


def _batches(questions: Sequence[Question], jobs: int) -> Iterator[Sequence[Question]]:
    """Few, since each has the modules read anew. The last are small, so that all end together."""
    while questions:
        size = math.ceil(len(questions) / (3 * jobs))
        yield questions[:size]
        questions = questions[size:]
