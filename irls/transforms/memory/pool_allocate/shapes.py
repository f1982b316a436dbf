"""What the compiler can tell the runtime about a pool, and a `malloc` cannot know."""

from collections.abc import Callable, Iterable, Sequence
from enum import IntFlag
from typing import NamedTuple

from irls.analysis.points_to.alignment import LEAST_ALIGNMENT
from irls.analysis.points_to.graph import Mark
from irls.analysis.points_to.heap import asked_alignment, called, constant_size
from irls.ir.instructions import CallBase
from irls.support.graphs import closure
from irls.transforms.memory.pool_allocate.structures import Pool, Structures
from irls.transforms.memory.pool_allocate.teardown import Teardown

_MALLOC_ALIGNMENT = 16
#: Code that sees the bits of an address may count on the lowest being zero.
_RELYING_ON_ALIGNMENT = {Mark.ALIGNED, Mark.CAST, Mark.READ, Mark.ESCAPED}
_STARTING_THREADS = (
    "@pthread_create",
    "@thrd_create",
    "@_ZNSt6thread",
    "@_ZNSt3__16thread",
    "@__kmpc_",
)


class Promise(IntFlag):
    """`irls/runtime/pool.c` has the same."""

    NEVER_FREES = 1
    ONE_THREAD = 2
    NEVER_ENDS = 4


class Shape(NamedTuple):
    #: That of the first allocation whose size is a constant, or else 0.
    node_size: int
    alignment: int
    #: Only those that the runtime can gain from.
    promises: Promise


class Shapes:
    def __init__(self, pools: Sequence[Pool], structures: Structures) -> None:
        self._points_to = structures.points_to
        owners = {e.function for e in pools if e.function and not e.is_parameter}
        teardown = Teardown(pools, structures)
        #: The calls to drop.
        self.needless = {call for owner in owners for call in teardown.needless_calls(owner)}
        in_use = set(closure((e for e in pools if not e.is_parameter), self._parameters))
        #: Without those that only needless calls would be passed.
        self.pools = [pool for pool in pools if pool in in_use]

        self._freeing = self._above(lambda site: called(site).frees)
        self._mixed = set(closure(filter(self._has_other_size, self.pools), self._callers))
        self._aligned: dict[Pool, int] = {}
        for asked in sorted({asked_alignment(site) for e in self.pools for site in e.sites} - {0}):
            asking = self._above(lambda site: asked_alignment(site) == asked)  # noqa: B023
            self._aligned |= dict.fromkeys(asking, asked)
        names = (function.name for function in structures.calls.module.functions)
        self._has_threads = any(name.startswith(_STARTING_THREADS) for name in names)

    def of(self, structure: Pool) -> Shape:
        node = structure.node
        relies = _RELYING_ON_ALIGNMENT & node.marks.keys() or self._points_to.escape(node)
        alignment = _MALLOC_ALIGNMENT if relies else LEAST_ALIGNMENT
        promises = Promise(0)
        if structure in self._mixed and structure not in self._freeing:
            promises |= Promise.NEVER_FREES
        if self._has_threads:  # Only a global could take a node to another thread unseen.
            promises |= Promise.ONE_THREAD if structure.function else Promise.NEVER_ENDS
        return Shape(structure.node_size, max(alignment, self._aligned.get(structure, 0)), promises)

    def _parameters(self, pool: Pool) -> Iterable[Pool]:
        return (parameter for call, parameter in pool.passed_for if call not in self.needless)

    def _callers(self, pool: Pool) -> Iterable[Pool]:
        return (passed for call, passed in pool.arguments.items() if call not in self.needless)

    def _above(self, holds: Callable[[CallBase], bool]) -> set[Pool]:
        """The pools that lead to a site of that kind."""
        found = (e for e in self.pools if any(map(holds, set(e.sites) - self.needless)))
        return set(closure(found, self._callers))

    def _has_other_size(self, pool: Pool) -> bool:
        sizes = {constant_size(site) for site in pool.sites if called(site).allocates}
        sizes |= {each.node_size for each in pool.parameters if each.node_size}
        return bool(sizes - {pool.node_size})
