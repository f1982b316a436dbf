"""Proves the pairs of settled documents, in a thread and a worker that nothing else waits for."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from irls.ide.proving.cures import Search
from irls.ide.proving.findings import (
    Finding,
    Findings,
    Rewrite,
    basis_of,
    finding_for,
    names_of,
    refuted,
    rewrites_in,
)
from irls.prover.pairs import Pair
from irls.prover.prover import Prover
from irls.server.threads import run_in
from irls.server.view import View

#: Seconds for which news waits for more, so that a file of many pairs is not redrawn for each.
_GATHERING = 0.1


class Proofs:
    def __init__(self, announce: Callable[[str], None]) -> None:
        """`announce` is given the URI of a document that has something new to show."""
        self._announce = announce
        #: Each value is replaced and never changed, since requests read it in their threads.
        self._findings: dict[str, Findings] = {}
        self._news: dict[str, asyncio.TimerHandle] = {}
        #: For each document, the pair that was taken up last. If it is still open, it may be hard.
        self._latest: dict[str, tuple[str, str]] = {}
        self._thread = ThreadPoolExecutor(1, "proof")
        self._prover: Prover | None = None

    def of(self, uri: str) -> Findings:
        return self._findings.get(uri, {})

    async def update(self, view: View) -> None:
        """The caller cancels it when the document or the settings change."""
        if not rewrites_in(view.module):
            return
        self._tell_soon(view.uri)
        if not view.snapshot.has_errors:
            self._prover = prover = self._prover or Prover()
            await self._prove(view, prover)
            self._tell(view.uri)
            await self._cure(view, prover)

    def forget(self, uri: str) -> None:
        self._findings.pop(uri, None)
        self._latest.pop(uri, None)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        if self._prover:
            self._prover.close()

    async def _prove(self, view: View, prover: Prover) -> None:
        uri, rewrites = view.uri, rewrites_in(view.module)
        known = await run_in(self._thread, partial(_still_true, view), urgent=False)
        self._findings[uri] = known
        if any(each.is_crash for each in view.findings.values()):
            self._tell_soon(uri)
        due = [each for each in rewrites if names_of(each) not in known]
        for each in sorted(due, key=lambda each: names_of(each) == self._latest.get(uri)):
            self._latest[uri] = names_of(each)
            found = await run_in(self._thread, partial(_find, each, view, prover), urgent=False)
            self._keep(uri, each, found)

    async def _cure(self, view: View, prover: Prover) -> None:
        search = Search(view.module, view.snapshot.diagnostics, view.verifier, prover, view.limits)
        for each, found in refuted(self.of(view.uri), view.module, view.limits):
            if found.cures is None:
                cures = await run_in(self._thread, partial(search.cures, *each), urgent=False)
                self._keep(view.uri, each, found._replace(cures=cures))

    def _keep(self, uri: str, rewrite: Rewrite, finding: Finding) -> None:
        self._findings[uri] = {**self.of(uri), names_of(rewrite): finding}
        self._tell_soon(uri)

    def _tell_soon(self, uri: str) -> None:
        if uri not in self._news:
            self._news[uri] = asyncio.get_running_loop().call_later(_GATHERING, self._tell, uri)

    def _tell(self, uri: str) -> None:
        if timer := self._news.pop(uri, None):
            timer.cancel()
        self._announce(uri)


def _still_true(view: View) -> Findings:
    """A crash is no verdict, so its pair is tried again."""
    return {
        names_of(each): found
        for each in rewrites_in(view.module)
        if (found := finding_for(each, view.findings, view.module, view.limits))
        and not found.is_crash
    }


def _find(rewrite: Rewrite, view: View, prover: Prover) -> Finding:
    pair = Pair(*rewrite, rewrite.target.name)
    (proof,) = prover.prove([pair], view.module, view.module, view.limits)
    return Finding(basis_of(view.module, rewrite), view.limits, proof)
