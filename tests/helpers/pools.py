"""Running pooled programs, on the real runtime and on one that trusts nothing."""

from typing import NamedTuple

from tests.helpers.ir import apply_counting
from tests.helpers.tools import PROGRAMS, ROOT, behaviour, build, object_file, run

RUNTIME = sorted((ROOT / "irls" / "runtime").glob("*.c"))
STRICT = PROGRAMS / "pool" / "strict.c"


class Strict(NamedTuple):
    status: int
    output: str
    #: How many pools were created and how many never destroyed, and the objects that they gave.
    pools: int
    live_pools: int
    objects: int


def compiled(source):
    return object_file(source, "-O2", "-gdwarf-4")


def runtime():
    return [compiled(source) for source in RUNTIME]


def run_strictly(text, *link):
    done = run(build(text, compiled(STRICT), *link), check=False)
    assert done.returncode >= 0, f"signal {-done.returncode}: {done.stderr}"
    return Strict(done.returncode, done.stdout, *map(int, done.stderr.split()))


def pool_and_compare(before, *link, **options):
    """Pools all that can be. Returns the result and its strict run, which behaves as before."""
    after, _ = apply_counting("pool-allocate", before, **options)
    strict = run_strictly(after, *link)
    assert (strict.status, strict.output) == behaviour(before, *link)
    return after, strict
