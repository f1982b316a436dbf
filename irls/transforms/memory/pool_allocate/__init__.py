"""Give a heap data structure a pool of its own, in every function that allocates or frees it.

`malloc`, `calloc`, `realloc`, `free`, `strdup`, `aligned_alloc`, `new` and `delete` become pool
calls. The pool lives in the deepest function that the structure cannot outlive, and callees get it
as a further argument of an internal clone. A structure that an internal global reaches gets a
global pool, and so does one whose owner may recur by sibling calls or be left by `longjmp`. Nodes
are aligned no more than the code needs, and a free just before the pool's end is dropped. Link the
result with the files that `irls --runtime` prints.

A structure is a class of a points-to analysis. None of its members may reach unknown code: an
external, indirect or replaceable callee, inline assembly, an integer that becomes a pointer again,
or an exported global (unless `--whole-program` is given). Whatever frees a member must see only
members. The owner may have no `setjmp` or guaranteed tail call, and callees must be safe to copy.

Before:

    declare ptr @malloc(i64)
    declare void @free(ptr)

    define ptr @box(i32 %value) {
      %cell = call ptr @malloc(i64 4)
      store i32 %value, ptr %cell
      ret ptr %cell
    }

    define i32 @main() {
      %cell = call ptr @box(i32 7)
      %value = load i32, ptr %cell
      call void @free(ptr %cell)
      ret i32 %value
    }

After:

    declare ptr @malloc(i64)
    declare void @free(ptr)

    define ptr @box(i32 %value) {
      %cell = call ptr @malloc(i64 4)
      store i32 %value, ptr %cell
      ret ptr %cell
    }

    define internal ptr @box.pooled(i32 %value, ptr %pool) {
      %cell = call ptr @poolalloc(ptr %pool, i64 4)
      store i32 %value, ptr %cell
      ret ptr %cell
    }

    define i32 @main() {
      %pool = alloca [16 x ptr]
      call void @poolinit(ptr %pool, i64 4, i32 8)
      %cell = call ptr @box.pooled(i32 7, ptr %pool)
      %value = load i32, ptr %cell
      call void @pooldestroy(ptr %pool)
      ret i32 %value
    }

    declare void @poolinit(ptr, i64, i32)

    declare ptr @poolalloc(ptr, i64)

    declare void @pooldestroy(ptr)
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from irls.analysis.library import is_external, require_free_name
from irls.analysis.points_to.heap import (
    BASIC_FUNCTIONS,
    HEAP_FUNCTIONS,
    heap_function,
    obstacle_to_pool,
)
from irls.analysis.refusal import refuse
from irls.ir.instructions import CallBase
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.syntax.outline import Place
from irls.transforms.base import Candidate, Query, Site, Transformation
from irls.transforms.memory.pool_allocate.conversion import Conversion
from irls.transforms.memory.pool_allocate.describe import describe
from irls.transforms.memory.pool_allocate.runtime import RUNTIME
from irls.transforms.memory.pool_allocate.shapes import Shapes
from irls.transforms.memory.pool_allocate.structures import Structures, structures_of

_ALLOCATORS = [name for name, function in HEAP_FUNCTIONS.items() if function.allocates]
#: The name of each has one of these in it.
_STEMS = ("alloc", "@memalign", "@strdup", "@strndup", "@_Zn")


def find(query: Query) -> Iterator[Candidate]:
    functions = {each for stem in _STEMS for each in query.definitions(mentioning=stem)}
    for function in sorted(functions, key=lambda each: query.module.source.index_of(each.entity)):
        for call in function.calls:
            if (name := call.callee_name) in _ALLOCATORS:
                word = "new" if name.startswith("@_Zn") else name[1:]
                title = f"Pool-allocate the structure that this {word} belongs to"
                yield Candidate(
                    call.place, title, partial(_plan, call, query), partial(_details, call, query)
                )
    # Without a focus the calls themselves add up to all structures.
    for allocator in map(query.module.function, _ALLOCATORS if query.focus else ()):
        if allocator and not allocator.is_definition:
            plan = partial(_plan_all, allocator.place, query)
            yield Candidate(allocator.place, "Pool-allocate every structure", plan)


def _plan(call: CallBase, query: Query) -> "PoolAllocate":
    _require_libc_and_runtime(query)
    if not heap_function(call, query.module):
        odd = f"this is not an ordinary call of libc's {call.callee_name}"
        refuse(call, obstacle_to_pool(call, query.module) or odd)
    structures = structures_of(query)
    structures.require_poolable(call)
    return PoolAllocate(structures, (call,))


def _plan_all(place: Place, query: Query) -> "PoolAllocate":
    _require_libc_and_runtime(query)
    structures = structures_of(query)
    if not (calls := structures.poolable_allocations()):
        refuse(place, "no structure can be pooled: hover on an allocation to see why")
    return PoolAllocate(structures, tuple(calls))


def _details(call: CallBase, query: Query) -> Iterator[str]:
    return describe(call, structures_of(query))


def _require_libc_and_runtime(query: Query) -> None:
    module = query.module
    for name in BASIC_FUNCTIONS:
        if (symbol := module.symbol(name)) and not is_external(name, module):
            refuse(symbol, f"the module defines {name}, so the heap is not libc's")
    for callee in RUNTIME:
        require_free_name(callee.name, callee.type, module)


@dataclass(frozen=True, eq=False)
class PoolAllocate:
    structures: Structures
    allocations: tuple[CallBase, ...]

    def apply(self, rewriter: Rewriter) -> None:
        _convert(rewriter, self)


@per_rewrite
def _convert(rewriter: Rewriter, plan: PoolAllocate) -> None:
    pools = plan.structures.to_pool(plan.allocations)
    Conversion(Shapes(pools, plan.structures), rewriter, plan.structures.calls.faulty).run()


def _together(sites: list[Site]) -> list[Site]:
    """Structures share clones, so all sites get one plan, which takes effect once."""
    plans = [site.plan for site in sites if isinstance(site.plan, PoolAllocate)]
    if not plans:
        return []
    joint = PoolAllocate(
        plans[0].structures, tuple(call for each in plans for call in each.allocations)
    )
    return [replace(site, plan=joint) for site in sites]


TRANSFORMATION = Transformation("pool-allocate", __doc__, find, choose=_together)
