"""`malloc`, `free` and the other heap functions."""

from functools import lru_cache

from irls.execute.faults import Code, Fault
from irls.execute.library.errors import Errno, set_errno
from irls.execute.machine import Machine
from irls.execute.memory.address_space import can_grow
from irls.execute.memory.objects import (
    NULL,
    Allocation,
    LifetimeEnd,
    Pointer,
    Site,
    Storage,
    describe,
    located,
)
from irls.execute.models import Size, model
from irls.execute.monitors.base import Effect
from irls.ir.instructions import Instruction
from irls.ir.types import PTR

FREE = "free"
ALIGNMENT = 16
#: No system gives this much, so a program may ask for it to see an allocation fail.
_IMPOSSIBLE = 1 << 47


def allocate(
    machine: Machine, size: int, family: object = FREE, alignment: int = ALIGNMENT
) -> Pointer:
    """Allocate a heap object. Only `family` may free it, and messages print that as its name."""
    if _is_impossible(machine, size):
        set_errno(machine, Errno.ENOMEM)
        return NULL
    if machine.memory.guard:
        machine.monitors.see_effect(Effect.ALLOCATION)
    site = machine.heap_sites.get((machine.at, family, alignment))
    return machine.memory.allocate(site or _site(machine, family, alignment), size), 0


def _is_impossible(machine: Machine, size: int) -> bool:
    return size >= _IMPOSSIBLE or size >> machine.memory.width - 1 > 0


def _site(machine: Machine, family: object, alignment: int) -> Site:
    sites, key = machine.heap_sites, (machine.at, family, alignment)
    if key not in sites:
        sites[key] = Site(Storage.HEAP, "heap object", machine.at, alignment, family)
    return sites[key]


def owned(pointer: Pointer, family: object = FREE) -> Allocation:
    """Return the object that `pointer` starts, or fault if `family` may not free it."""
    target, offset = pointer
    if target.site.family == family and not (offset or target.end or target.out_of_bounds_of):
        return target
    home, offset = located(pointer)
    site = home.site
    if site.storage is not Storage.HEAP:
        problem = f"{describe(pointer)}, which is not on the heap"
    elif home.end:
        problem = f"{site} a second time"
    elif offset:
        problem = f"a pointer at offset {offset} of {site}, and not to its start"
    else:
        problem = f"{site} with {family}, but it needs {site.family}"
    history = home.history if site.storage is not Storage.NONE else ()
    raise Fault(Code.BAD_FREE, f"this frees {problem}", history)


@lru_cache
def _freed(at: Instruction | None) -> LifetimeEnd:
    return LifetimeEnd(at, "was freed")


def release(machine: Machine, pointer: Pointer, family: object = FREE) -> None:
    if pointer != NULL:
        target = owned(pointer, family)
        if machine.memory.guard:
            machine.monitors.see_free(pointer)
        machine.memory.release(target, _freed(machine.at))


def cleared(machine: Machine, pointer: Pointer) -> Pointer:
    machine.memory.fill(pointer, 0, pointer[0].size)
    return pointer


def resize(
    machine: Machine, old: Pointer, size: int, family: object = FREE, alignment: int = ALIGNMENT
) -> Pointer:
    """`realloc`. It always moves the object, so that a use of the old pointer is caught."""
    kept = 0 if old == NULL else min(owned(old, family).size, size)
    if 0 < kept < size and can_grow(old[0], size, alignment) and not _is_impossible(machine, size):
        if machine.memory.guard:
            machine.monitors.see_effect(Effect.ALLOCATION)
            machine.monitors.see_free(old)
        site = _site(machine, family, alignment)
        return machine.memory.grow(old[0], site, size, _freed(machine.at)), 0
    new = allocate(machine, size, family, alignment) if size or old == NULL else NULL
    if new != NULL or not size:
        machine.memory.copy(new, old, kept)
        release(machine, old, family)
    return new


def copy_of(machine: Machine, text: bytes) -> Pointer:
    made = allocate(machine, len(text) + 1)
    machine.memory.write(made, text + b"\0")
    return made


@model()
def malloc(machine: Machine, size: Size) -> Pointer:
    return allocate(machine, size)


@model()
def calloc(machine: Machine, count: Size, size: Size) -> Pointer:
    return cleared(machine, allocate(machine, count * size))


@model()
def realloc(machine: Machine, old: Pointer, size: Size) -> Pointer:
    return resize(machine, old, size)


@model()
def reallocarray(machine: Machine, old: Pointer, count: Size, size: Size) -> Pointer:
    return resize(machine, old, count * size)


@model("aligned_alloc", "memalign")
def aligned_alloc(machine: Machine, alignment: Size, size: Size) -> Pointer:
    if alignment.bit_count() != 1:
        set_errno(machine, Errno.EINVAL)
        return NULL
    return allocate(machine, size, FREE, max(alignment, ALIGNMENT))


@model()
def posix_memalign(machine: Machine, result: Pointer, alignment: Size, size: Size) -> int:
    if alignment.bit_count() != 1 or alignment < machine.word:
        return Errno.EINVAL
    if (made := aligned_alloc(machine, alignment, size)) == NULL:
        return Errno.ENOMEM
    machine.store(PTR, result, made)
    return 0


@model()
def free(machine: Machine, pointer: Pointer) -> None:
    release(machine, pointer)


@model()
def strdup(machine: Machine, text: Pointer) -> Pointer:
    return copy_of(machine, machine.memory.string(text))


@model()
def strndup(machine: Machine, text: Pointer, limit: Size) -> Pointer:
    return copy_of(machine, machine.memory.string(text, limit))
