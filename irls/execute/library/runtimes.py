"""Models of irls's own two runtimes, so that transformed programs can run.

There is only one thread, so a job runs to its end as soon as it is started, before its loop.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field

from irls.execute.faults import Code, Fault, aborted
from irls.execute.library import allocation
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Allocation, LifetimeEnd, Pointer, address_of, describe
from irls.execute.models import Size, model
from irls.execute.values.datum import Datum
from irls.ir.types import PTR, VOID

_DESCRIPTOR_WORDS = 16


@dataclass(eq=False)
class _Pool:
    descriptor: Pointer
    alignment: int
    nodes: dict[Allocation, None] = field(default_factory=dict)

    def __str__(self) -> str:
        return f"poolfree on {describe(self.descriptor)}"


@per_machine
def _pools(_: Machine) -> dict[Pointer, _Pool]:
    return {}


def _pool(machine: Machine, descriptor: Pointer) -> _Pool:
    machine.memory.read(descriptor, _DESCRIPTOR_WORDS * machine.word)
    if (pool := _pools(machine).get(descriptor)) is None:
        message = f"{describe(descriptor)} is not a pool that `poolinit` has set up"
        raise Fault(Code.BAD_CALL, message, descriptor[0].history)
    return pool


@model()
def poolinit(machine: Machine, descriptor: Pointer, _: int, alignment: int) -> None:
    machine.memory.fill(descriptor, 0, _DESCRIPTOR_WORDS * machine.word)
    _pools(machine)[descriptor] = _Pool(descriptor, max(alignment, allocation.ALIGNMENT))
    _registries(machine).pop(descriptor, None)


@model()
def pooldestroy(machine: Machine, descriptor: Pointer) -> None:
    for node in _pool(machine, descriptor).nodes:
        machine.memory.release(node, LifetimeEnd(machine.at, "was destroyed with its pool"))
    del _pools(machine)[descriptor]
    _registries(machine).pop(descriptor, None)


@model()
def poolalloc(machine: Machine, descriptor: Pointer, size: Size) -> Pointer:
    return poolrealloc(machine, descriptor, NULL, size)


@model()
def poolcalloc(machine: Machine, descriptor: Pointer, count: Size, size: Size) -> Pointer:
    return allocation.cleared(machine, poolalloc(machine, descriptor, count * size))


@model()
def poolrealloc(machine: Machine, descriptor: Pointer, old: Pointer, size: Size) -> Pointer:
    """A null descriptor stands for the system's heap."""
    if descriptor == NULL:
        return allocation.resize(machine, old, size)
    pool = _pool(machine, descriptor)
    new = allocation.resize(machine, old, size, pool, pool.alignment)
    if old[0].end:
        del pool.nodes[old[0]]
    if new != NULL:
        pool.nodes[new[0]] = None
    return new


@model()
def poolfree(machine: Machine, descriptor: Pointer, node: Pointer) -> None:
    if node != NULL:
        poolrealloc(machine, descriptor, node, 0)


# Checks


@per_machine
def _registries(_: Machine) -> dict[Pointer, list[tuple[int, int]]]:
    """For each pool, the sorted start and end addresses of its registered objects."""
    return {}


def _find(machine: Machine, pool: Pointer, address: int) -> range | None:
    objects = _registries(machine).get(pool, [])
    index = bisect_right(objects, address, key=lambda each: each[0])
    start, end = objects[index - 1] if index else (0, -1)
    return range(start, end) if address < end or address == start == end else None


@model()
def poolregister(machine: Machine, pool: Pointer, pointer: Pointer, size: Size) -> None:
    objects, start = _registries(machine).setdefault(pool, []), address_of(pointer)
    if pointer != NULL:
        first = bisect_right(objects, start, key=lambda each: max(each[1], each[0] + 1))
        last = bisect_right(objects, start + max(size, 1) - 1, key=lambda each: each[0])
        objects[first:last] = [(start, start + size)]


@model()
def poolunregister(machine: Machine, pool: Pointer, pointer: Pointer) -> None:
    if (found := _find(machine, pool, address_of(pointer))) is not None:
        _registries(machine)[pool].remove((found.start, found.stop))


def _require(holds: object, problem: str) -> None:
    if not holds:
        raise aborted(f"a run-time check fails: {problem}")


def _define_checks(suffix: str, is_complete: bool) -> None:
    def with_twin(name: str) -> Callable[[Callable[..., Datum]], object]:
        return model(name + suffix, f"{name}{suffix}.serial")

    def locate(machine: Machine, pool: Pointer, pointer: Pointer) -> range | None:
        found = _find(machine, pool, address_of(pointer))
        _require(pointer != NULL, "the pointer is null")
        _require(found or not is_complete, f"{describe(pointer)} is in no object of its pool")
        return found

    @with_twin("poolcheck")
    def poolcheck(machine: Machine, pool: Pointer, pointer: Pointer) -> None:
        locate(machine, pool, pointer)

    @with_twin("poolcheckalign")
    def poolcheckalign(machine: Machine, pool: Pointer, pointer: Pointer, offset: Size) -> None:
        if found := locate(machine, pool, pointer):
            problem = f"{describe(pointer)} is not {offset} bytes into its object"
            _require(address_of(pointer) - found.start == offset, problem)

    @with_twin("boundscheck")
    def boundscheck(machine: Machine, pool: Pointer, source: Pointer, result: Pointer) -> Pointer:
        start, to = address_of(source), address_of(result)
        inside, before = _find(machine, pool, start), _find(machine, pool, start - 1)
        homes = [inside, before if before and before.stop == start else None]
        is_within = any(each is not None and each.start <= to <= each.stop for each in homes)
        problem = f"{describe(result)} is not in the registered object of {describe(source)}"
        _require(is_within or (inside is None and not is_complete), problem)
        return result


_define_checks("", is_complete=True)
_define_checks("ui", is_complete=False)


@model("funccheck", "funccheck.serial")
def funccheck(machine: Machine, count: Size, function: Pointer, *allowed: Pointer) -> None:
    _require(function in allowed[:count], f"{describe(function)} may not be called here")


@model()
def exactcheck(machine: Machine, index: int, length: int, result: Datum) -> Datum:
    _require(0 <= index < length, f"index {index} is outside an array of {length}")
    return result


@model()
def exactcheck2(machine: Machine, base: Pointer, result: Pointer, size: Size) -> Pointer:
    is_within = 0 <= address_of(result) - address_of(base) < size
    _require(is_within, f"{describe(result)} is not within {size} bytes of {describe(base)}")
    return result


@model("__sc_par_enqueue_code_dup")
def enqueue(machine: Machine, job: Pointer, arguments: Datum) -> None:
    machine.callback(job, VOID, PTR)(arguments)


@model("__sc_par_wait_for_completion")
def wait(machine: Machine) -> None:
    return
