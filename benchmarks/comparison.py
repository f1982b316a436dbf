"""`--against REVISION`: the rows of a benchmark, for this tree and for an older one."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from subprocess import CalledProcessError
from time import perf_counter
from typing import NamedTuple

from benchmarks.trees import exported, this_tree

TOLERANCE = 1.1
#: A best figure is trusted once another run has come this close to it.
SETTLED = 0.03


class Samples(NamedTuple):
    """One figure in each run of both trees. A busy machine only adds, so the least counts."""

    new: list[float]
    old: list[float]

    @property
    def ratio(self):
        return min(self.new) / min(self.old)

    @property
    def is_worse(self):
        return self.ratio > TOLERANCE

    @property
    def noise(self):
        """How far the second best is from the best, in the tree where that is further."""
        return max(sorted(runs)[1] / min(runs) - 1 for runs in self)


def has_enough(figures, share_spent):
    """A row that looks worse gets twice the time, since a busy moment may be all that it shows."""
    runs = len(figures[0].new)
    if runs < 2:
        return False
    if any(each.is_worse for each in figures):
        return runs >= 3 and share_spent >= 2
    return share_spent >= 1 or (runs >= 3 and all(each.noise <= SETTLED for each in figures))


class Comparison:
    """Measures as `speed.BesidePeers` does, but the older tree takes the place of every peer."""

    keystrokes = 60

    def __init__(self, new, old):
        self.new, self.old = new, old
        self.worse = []

    def header(self):
        print(f"| measure | {self.new.name} | {self.old.name} | ratio | runs | noise | verdict |")
        print("| --- | --- | --- | --- | --- | --- | --- |", flush=True)

    def peer(self, action):
        return None

    def measure(self, take, *, seconds, peer=None, runs=None):
        """Samples of each figure that `take(tree)` gives, from about so many seconds of turns."""
        start, taken = perf_counter(), {self.new: [], self.old: []}
        order = list(taken)
        while True:
            for tree in order:
                taken[tree].append(take(tree))
            order.reverse()  # Neither always goes first.
            new, old = (zip(*rounds, strict=True) for rounds in taken.values())
            figures = [Samples(*pair) for pair in zip(new, old, strict=True)]
            if has_enough(figures, (perf_counter() - start) / seconds):
                return [*figures, None] if peer else figures

    def measure_sizes(self, take):
        """Sizes do not drift with the machine's speed, so both trees run once, side by side."""
        with ThreadPoolExecutor() as pool:
            new, old = pool.map(take, (self.new, self.old))
        return [Samples([ours], [theirs]) for ours, theirs in zip(new, old, strict=True)]

    def knows(self, transformation):
        try:
            self.old.irls("--apply", transformation, "-", stdin=b"")
        except CalledProcessError as error:
            if error.returncode != 2:  # Wrong usage.
                raise
            print(f"| `--apply {transformation}` | | not offered | | | | |", flush=True)
            return False
        return True

    def row(self, measure, samples, peer=None, limit=None, peer_name=None, unit="ms"):
        scale = 1000 if unit == "ms" else 1
        new, old = (f"{min(runs) * scale:,.1f} {unit}" for runs in samples)
        runs = len(samples.new)
        noise = f"{samples.noise:.0%}" if runs > 1 else ""
        verdict = "**worse**" if samples.is_worse else "ok"
        print(
            f"| {measure} | {new} | {old} | {samples.ratio:.2f} | {runs} | {noise} | {verdict} |",
            flush=True,
        )
        if samples.is_worse:
            self.worse.append(measure)


def add_option(parser):
    parser.add_argument(
        "--against", metavar="REVISION", help="measure each row beside this git revision"
    )


@contextmanager
def against(revision):
    """Exits with status 1 if a row was worse."""
    with exported(revision) as old:
        comparison = Comparison(this_tree(), old)
        yield comparison
    if comparison.worse:
        sys.exit(f"more than a tenth worse than {revision}: {'; '.join(comparison.worse)}")
