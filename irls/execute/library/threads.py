"""The parts of `pthread.h` that a program with only one thread can use."""

from collections import Counter

from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.library.errors import Errno
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer
from irls.execute.models import model, variable
from irls.execute.values.datum import Datum
from irls.ir.types import I32, VOID

#: The offset of a mutex's kind in glibc on 64-bit targets, and the value for a recursive mutex.
_KIND, _RECURSIVE = 16, 1


@variable("__libc_single_threaded")
def single_threaded(machine: Machine, _: str) -> list[Datum]:
    return [int.from_bytes(b"\1" * machine.word, "little")]


@per_machine
def _locks(_: Machine) -> Counter[Pointer]:
    return Counter()


@model()
def pthread_mutex_init(machine: Machine, mutex: Pointer, attributes: Pointer) -> int:
    if attributes != NULL:
        raise cannot_run("code that gives a mutex attributes")
    machine.memory.fill(mutex, 0, _KIND + 4)
    _locks(machine)[mutex] = 0
    return 0


@model()
def pthread_mutex_destroy(machine: Machine, mutex: Pointer) -> int:
    return Errno.EBUSY if _locks(machine)[mutex] else 0


@model()
def pthread_mutex_trylock(machine: Machine, mutex: Pointer) -> int:
    if machine.load_noundef(I32, mutex, _KIND) != _RECURSIVE and _locks(machine)[mutex]:
        return Errno.EBUSY
    _locks(machine)[mutex] += 1
    return 0


@model()
def pthread_mutex_lock(machine: Machine, mutex: Pointer) -> int:
    if pthread_mutex_trylock(machine, mutex):
        raise Fault(Code.BAD_CALL, "this locks a mutex that the only thread holds already")
    return 0


@model()
def pthread_mutex_unlock(machine: Machine, mutex: Pointer) -> int:
    if not _locks(machine)[mutex]:
        raise Fault(Code.BAD_CALL, "this unlocks a mutex that is not locked")
    _locks(machine)[mutex] -= 1
    return 0


@model()
def pthread_once(machine: Machine, is_done: Pointer, action: Pointer) -> int:
    if not machine.load_noundef(I32, is_done):
        machine.callback(action, VOID)()
        machine.store(I32, is_done, 2)
    return 0


@model()
def pthread_self(machine: Machine) -> int:
    return 1
