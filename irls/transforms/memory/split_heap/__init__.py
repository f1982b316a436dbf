"""Split an array of structs on the heap into one array for each field.

One internal pointer global holds the array. It starts null, and is only ever stored null or the
result of one `malloc` or `calloc`, whose size is provably a multiple of the struct's. Pointers to
the array may feed only null tests, `free`, phis of such pointers, and GEPs; what the GEPs give may
feed only accesses that stay within one field. The global may be thread-local, but assembly code may
not name it. The file needs a data layout.

If one of the new allocations fails, the others are freed and all the pointers are null. Accesses
claim no more alignment than the new strides guarantee.

An index whose offset in bytes wraps around would find another element in the new arrays. So its
GEP must be `inbounds`, or else the index must be bounded: by its type, by an earlier access, or as
for `split-global`.

Before:

    target datalayout = "e-i64:64"

    %item = type { i32, double }
    @items = internal global ptr null

    declare ptr @malloc(i64)
    declare void @free(ptr)

    define void @create() {
      %new = call ptr @malloc(i64 160)
      store ptr %new, ptr @items
      ret void
    }

    define double @weight(i64 %i) {
      %array = load ptr, ptr @items
      %field = getelementptr inbounds %item, ptr %array, i64 %i, i32 1
      %weight = load double, ptr %field
      ret double %weight
    }

After:

    target datalayout = "e-i64:64"

    %item = type { i32, double }
    @items.0 = internal global ptr null
    @items.1 = internal global ptr null

    declare ptr @malloc(i64)
    declare void @free(ptr)

    define void @create() {
      %new.0.raw = call ptr @malloc(i64 40)
      %new.1.raw = call ptr @malloc(i64 80)
      %new.0.null = icmp eq ptr %new.0.raw, null
      %new.1.null = icmp eq ptr %new.1.raw, null
      %new.failed = or i1 %new.0.null, %new.1.null
      %new.0.spare = select i1 %new.failed, ptr %new.0.raw, ptr null
      call void @free(ptr %new.0.spare)
      %new.0 = select i1 %new.failed, ptr null, ptr %new.0.raw
      %new.1.spare = select i1 %new.failed, ptr %new.1.raw, ptr null
      call void @free(ptr %new.1.spare)
      %new.1 = select i1 %new.failed, ptr null, ptr %new.1.raw
      store ptr %new.0, ptr @items.0
      store ptr %new.1, ptr @items.1
      ret void
    }

    define double @weight(i64 %i) {
      %array.1 = load ptr, ptr @items.1
      %field.1 = getelementptr inbounds double, ptr %array.1, i64 %i
      %weight = load double, ptr %field.1
      ret double %weight
    }
"""

from collections.abc import Iterator
from functools import partial

from irls.ir.module import Module
from irls.ir.symbol import Variable
from irls.ir.types import PointerType
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.memory.split_heap.plan import plan
from irls.transforms.memory.splitting.variables import variables_in


def find(query: Query) -> Iterator[Candidate]:
    for variable in variables_in(query):
        if isinstance(variable.stated_type, PointerType) and _meets_heap(variable, query.module):
            title = f"Split the array that {variable.name} holds into one for each field"
            yield Candidate(variable.place, title, partial(plan, variable, query))


def _meets_heap(variable: Variable, module: Module) -> bool:
    users = (entity.mentioned_globals for entity in module.mentions(variable.name))
    return any("@malloc" in names or "@calloc" in names for names in users)


TRANSFORMATION = Transformation("split-heap", __doc__, find)
