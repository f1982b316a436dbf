"""`qsort` and `bsearch`."""

from collections.abc import Callable

from irls.execute.machine import Machine
from irls.execute.memory.objects import NULL, LifetimeEnd, Pointer, Site, Storage
from irls.execute.memory.tags import derived
from irls.execute.models import AnyPointer, Size, model
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.effects import Access
from irls.ir.types import I32, PTR


def _order(result: Datum) -> int:
    if type(result) is UndefOrPoison:
        raise result.fault("the result of the comparator")
    return int(result)


def _merge_sort(items: list[Pointer], compare: Callable[..., Datum]) -> list[Pointer]:
    """It makes the same comparisons as glibc's, in the same order.

    So the result is glibc's even for a comparator that is no total order, such as `a > b`.
    """
    if len(items) < 2:
        return items
    middle = len(items) // 2
    left, right = _merge_sort(items[:middle], compare), _merge_sort(items[middle:], compare)
    merged, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if _order(compare(left[i], right[j])) <= 0:
            merged.append(left[i])
            i += 1
        else:
            merged.append(right[j])
            j += 1
    return merged + left[i:] + right[j:]


def _sort(
    machine: Machine, start: Pointer, count: int, size: int, compare: Callable[..., Datum]
) -> None:
    memory = machine.memory
    target, first = memory.check_access(start, count * size, Access.WRITE)
    places = [derived(start, (target, first + index * size)) for index in range(count)]
    in_order = _merge_sort(places, compare)
    spare = memory.allocate(Site(Storage.HEAP, "copy in qsort", machine.at, 16), count * size)
    memory.copy((spare, 0), start, count * size)
    for place, (_, old) in zip(places, in_order, strict=True):
        memory.copy(place, (spare, old - first), size)
    memory.release(spare, LifetimeEnd(None, "was freed"))


@model()
def qsort(machine: Machine, start: Pointer, count: Size, size: Size, comparator: Pointer) -> None:
    if count > 1 and size:
        _sort(machine, start, count, size, machine.callback(comparator, I32, PTR, PTR))


@model()
def qsort_r(
    machine: Machine,
    start: Pointer,
    count: Size,
    size: Size,
    comparator: Pointer,
    context: AnyPointer,
) -> None:
    if count > 1 and size:
        compare = machine.callback(comparator, I32, PTR, PTR, PTR)
        _sort(machine, start, count, size, lambda one, other: compare(one, other, context))


@model()
def bsearch(
    machine: Machine, key: AnyPointer, start: Pointer, count: Size, size: Size, comparator: Pointer
) -> Pointer:
    low, high = 0, count
    while low < high:
        middle = (low + high) // 2
        element = machine.memory.moved(start, middle * size)
        if (order := _order(machine.callback(comparator, I32, PTR, PTR)(key, element))) == 0:
            return element
        low, high = (low, middle) if order < 0 else (middle + 1, high)
    return NULL
