"""Many seeds, in several processes, and what came of them."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from multiprocessing.util import Finalize
from pathlib import Path

from irls.llvm.verifier import Verifier, open_verifier
from irls.support.tuning import tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT
from irls.transforms.registry import TRANSFORMATIONS
from tools.differential.toolchain import build_runtime
from tools.differential.trial import Verdict, try_seed

_SEEDS_SHOWN = 8


def sweep(seeds: Sequence[int], jobs: int, findings: Path) -> Iterator[Verdict]:
    """In the order of the seeds."""
    with tempfile.TemporaryDirectory(prefix="irls-runtime-") as folder:
        work = partial(_try, build_runtime(Path(folder)), findings)
        pool = ProcessPoolExecutor(jobs, get_context("spawn"), tune_interpreter, (RECURSION_LIMIT,))
        try:
            yield from pool.map(work, seeds)
        finally:
            pool.shutdown(cancel_futures=True)


def _try(link: list[str], findings: Path, seed: int) -> Verdict:
    return try_seed(seed, _verifier(), link, findings)


@cache
def _verifier() -> Verifier:
    verifier = open_verifier(is_shared=True)
    Finalize(verifier, verifier.close, exitpriority=0)
    return verifier


def summary(verdicts: Sequence[Verdict]) -> str:
    programs: Counter[str] = Counter()
    sites: Counter[str] = Counter()
    skipped = defaultdict(list)
    for verdict in verdicts:
        if verdict.skipped:
            skipped[verdict.skipped].append(verdict.seed)
        else:
            programs.update(verdict.sites.keys())
            sites.update(verdict.sites)
    rows = [("transformation", "programs", "sites")]
    rows += [(name, str(programs[name]), str(sites[name])) for name in TRANSFORMATIONS]
    width = max(len(row[0]) for row in rows)
    lines = [f"{name:{width}}  {fired:>8}  {total:>7}" for name, fired, total in rows]
    found = [each.seed for each in verdicts if each.finding]
    agreeing = sum(not (each.skipped or each.finding) for each in verdicts)
    lines += ["", f"seeds: {len(verdicts)}", f"the same before and after: {agreeing}"]
    lines += [f"skipped, as {reason}: {_some(seeds)}" for reason, seeds in skipped.items()]
    return "\n".join([*lines, f"findings: {_some(found)}"])


def _some(seeds: list[int]) -> str:
    shown = [*map(str, seeds[:_SEEDS_SHOWN])]
    if len(seeds) > _SEEDS_SHOWN:
        shown.append("...")
    return f"{len(seeds)} ({', '.join(shown)})" if seeds else "0"
