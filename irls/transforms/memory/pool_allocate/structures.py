"""Data structures: which functions need each one's pool, who owns it, and if it may have one."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from irls.analysis.callgraph import CallGraph
from irls.analysis.points_to.closed import never_frees
from irls.analysis.points_to.graph import Node
from irls.analysis.points_to.heap import called, constant_size
from irls.analysis.points_to.solve import PointsTo
from irls.analysis.refusal import Refusal, refusal_of, uphold
from irls.analysis.sibling_calls import SiblingCalls
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.support.caches import kept_once
from irls.support.graphs import closure
from irls.syntax.outline import Entity
from irls.transforms.base import Query
from irls.transforms.memory.pool_allocate import rules
from irls.transforms.memory.pool_allocate.ownership import Ownership


@dataclass(eq=False)
class Pool:
    """A class of objects as one function sees it: a pool that it would own, or be passed.

    The links between callers' and callees' pools lead up from a `malloc` to each structure that it
    serves, and down from a structure's owner to all its sites.
    """

    #: None for a global pool.
    function: Function | None
    node: Node
    is_parameter: bool
    #: The calls of heap functions that use it directly.
    sites: list[CallBase] = field(default_factory=list)
    #: For a parameter, what each call passes.
    arguments: dict[CallBase, "Pool"] = field(default_factory=dict)
    #: The calls that pass it on, each with the parameter.
    passed_for: list[tuple[CallBase, "Pool"]] = field(default_factory=list)
    node_size: int = 0
    refusal: Refusal | None = None
    #: For a global pool that no global reaches, why no function owns it.
    why_global: str | None = None

    @property
    def parameters(self) -> list["Pool"]:
        return [parameter for _, parameter in self.passed_for]

    @property
    def callers(self) -> Iterable["Pool"]:
        return self.arguments.values()

    @property
    def users(self) -> list[CallBase]:
        return [*self.sites, *(call for call, _ in self.passed_for)]


def upwards(pools: Iterable[Pool]) -> list[Pool]:
    return closure(pools, lambda pool: pool.callers)


def downwards(pools: Iterable[Pool]) -> list[Pool]:
    return closure(pools, lambda pool: pool.parameters)


class Structures:
    def __init__(self, points_to: PointsTo) -> None:
        self.points_to = points_to
        self.calls = points_to.calls
        self._siblings = SiblingCalls(self.calls)
        self._ownership = Ownership(self.calls, self._siblings)
        self._pools: dict[tuple[Function | None, Node], Pool] = {}
        self._unlinked: list[Pool] = []
        self._by_site: dict[CallBase, Pool] = {}
        for function in self.calls.functions:
            for call, node in points_to.heap_calls(function).items():
                pool = self._by_site[call] = self._pool(function, node)
                pool.sites.append(call)
                pool.node_size = pool.node_size or constant_size(call) or 0
        self._link()
        self._check_rules()

    @property
    def pools(self) -> Iterable[Pool]:
        return self._pools.values()

    def pool_at(self, call: CallBase) -> Pool | None:
        return self._by_site.get(call)

    def require_poolable(self, allocation: CallBase) -> None:
        """Refuse unless it serves a structure that may have a pool."""
        self.calls.require_known(allocation.function)
        if (pool := self._by_site[allocation]) not in self._poolable:
            assert pool.refusal
            uphold(pool.refusal)

    def poolable_allocations(self) -> list[CallBase]:
        pairs = self._by_site.items()
        return [call for call, pool in pairs if pool in self._poolable and called(call).allocates]

    def to_pool(self, allocations: Iterable[CallBase]) -> list[Pool]:
        """All pools of the eligible structures that these allocations serve."""
        served = upwards(self._by_site[call] for call in allocations)
        chosen = set(downwards(filter(_is_eligible_structure, served)))
        return [pool for pool in self._pools.values() if pool in chosen]

    def _pool(self, function: Function, node: Node) -> Pool:
        is_parameter = self.points_to.is_in_interface(node, function)
        is_local = not (is_parameter or node.is_shared)
        why_global = self._ownership.why_global(function) if is_local else None
        key = None if node.is_shared or why_global else function, node
        if key not in self._pools:
            pool = self._pools[key] = Pool(*key, is_parameter, why_global=why_global)
            if pool.is_parameter:
                self._unlinked.append(pool)
        return self._pools[key]

    def _link(self) -> None:
        for pool in self._unlinked:  # It grows as we go.
            assert pool.function
            for call in self.calls.calls_of[pool.function]:
                passed = self._pool(call.function, self.points_to.in_caller(pool.node, call))
                pool.arguments[call] = passed
                passed.passed_for.append((call, pool))

    def _check_rules(self) -> None:
        pools = list(self._pools.values())
        for pool, source in _spread([each for each in pools if each.node_size], upward=True):
            pool.node_size = source.node_size

        # A callee that cannot be cloned spoils every structure that it would allocate or free.
        added = Counter(pool.function for pool in pools if pool.is_parameter)
        for pool in pools:
            if pool.function and pool.is_parameter and pool.arguments:
                pool.refusal = refusal_of(self._require_parameter, pool, added[pool.function])
        for pool, source in _spread([each for each in pools if each.refusal], upward=True):
            pool.refusal = source.refusal
        may_escape = never_frees(self.calls)  # What escapes is shared, so its pool never ends.
        for pool in (each for each in pools if not each.is_parameter):
            if not may_escape:
                loose = refusal_of(rules.require_contained, pool.node, self.points_to)
                pool.refusal = loose or pool.refusal
            pool.refusal = pool.refusal or self._refusal_to_own(pool)
        self._poolable = set(downwards(filter(_is_eligible_structure, pools)))
        self._explain([each for each in pools if each not in self._poolable])

    def _require_parameter(self, pool: Pool, added: int) -> None:
        """`added` is the most pools that its function may have to take."""
        assert pool.function
        rules.require_pool_parameter(pool.function, self.calls.module)
        for call, passed in pool.arguments.items():
            # A function that calls itself becomes a loop, or else leaves its own pool in place.
            is_loop = call.function is pool.function and (passed is pool or not call.is_tail)
            if not is_loop and call in self._siblings.recurring_in(call.function):
                rules.require_registers_for_pools(call, added, self.calls.module)

    def _refusal_to_own(self, pool: Pool) -> Refusal | None:
        refusal = rules.refusal_to_own(self.calls.module, pool.function)
        if refusal and pool.why_global:
            return Refusal(f"{pool.why_global}, so {refusal.reason}", refusal.place)
        return refusal

    def _explain(self, refused: list[Pool]) -> None:
        """Give each parameter the reason of a structure that it serves, or else of having none."""
        self._pass_down([pool for pool in refused if pool.refusal])
        for must_be_outermost in (True, False):
            sources = []
            for pool in refused:
                function = pool.function
                if pool.refusal is None and function:
                    is_outermost = self.calls.exposure(function) or not pool.arguments
                    if is_outermost or not must_be_outermost:
                        pool.refusal = refusal_of(rules.refuse_ownerless, function, self.calls)
                        sources.append(pool)
            self._pass_down(sources)

    def _pass_down(self, sources: list[Pool]) -> None:
        for pool, source in _spread(sources, upward=False):
            if pool not in self._poolable:
                pool.refusal = pool.refusal or source.refusal


def _is_eligible_structure(pool: Pool) -> bool:
    return not pool.is_parameter and pool.refusal is None


def _spread(sources: list[Pool], upward: bool) -> list[tuple[Pool, Pool]]:
    """Every other pool that the sources lead to, each with the nearest of them."""
    nearest = {source: source for source in sources}
    for pool in (upwards if upward else downwards)(sources):
        for each in pool.callers if upward else pool.parameters:
            nearest.setdefault(each, nearest[pool])
    return [(pool, source) for pool, source in nearest.items() if pool is not source]


def structures_of(query: Query) -> Structures:
    """Computed once for a version of the module, however many threads ask."""
    return _structures(query.module, query.faulty, query.options.whole_program)


@kept_once
def _structures(module: Module, faulty: frozenset[Entity], whole_program: bool) -> Structures:
    return Structures(PointsTo(CallGraph(module, faulty, whole_program)))
