"""Throwing, catching and terminating."""

from dataclasses import dataclass, field
from typing import NoReturn

from irls.execute.calls.unwinding import InFlight
from irls.execute.faults import Code, Fault, aborted
from irls.execute.library.allocation import allocate, owned, release
from irls.execute.library.cxx.names import type_name
from irls.execute.library.cxx.records import Dynamic, Field, Record, function, symbol
from irls.execute.library.cxx.typeinfo import caught_as, read_type
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import NULL, Pointer, describe
from irls.execute.models import Size, model
from irls.execute.values.datum import Datum
from irls.ir.types import PTR, VOID

_FAMILY = "__cxa_free_exception"
#: The size of the unwind header. Clang expects a pointer caught by reference right after it.
_HEADER = 32


@dataclass
class _Object:
    at: Pointer
    type_info: Pointer
    destructor: Pointer
    #: The reference count: one for each throw whose handler has not ended, and for each
    #: `exception_ptr`.
    uses: int = 0
    handles: list[Pointer] = field(default_factory=list)


class Thrown(InFlight):
    def __init__(self, machine: Machine, handle: Pointer, object_: _Object) -> None:
        super().__init__(handle)
        self._machine, self.object = machine, object_
        #: The pointer for the handler that matched last, adjusted to the type that it catches.
        self.adjusted = object_.at
        object_.handles.append(handle)

    def is_caught_by(self, type_info: Pointer) -> bool:
        machine, found = self._machine, self.object.at
        if type_info != NULL:
            wanted, thrown = (
                read_type(machine, type_info),
                read_type(machine, self.object.type_info),
            )
            if (converted := caught_as(machine, wanted, thrown, found)) is None:
                return False
            found = converted
        self.adjusted = found
        return True

    def uncaught(self) -> NoReturn:
        begin_catch(self._machine, self.handle)
        _terminate(self._machine, "nothing catches")


class _State:
    def __init__(self, machine: Machine) -> None:
        self.objects: dict[Pointer, _Object] = {}
        #: The exceptions whose handlers are running, innermost last.
        self.caught: list[Thrown] = []
        self.uncaught = 0
        self.handlers = {
            "terminate": function(machine, _DEFAULT_HANDLER),
            "unexpected": symbol(machine, "_ZSt9terminatev"),
        }


@per_machine
def _state(machine: Machine) -> _State:
    return _State(machine)


def _header(machine: Machine, at: Pointer) -> Pointer:
    return machine.memory.moved(at, -_HEADER)


def _throw(machine: Machine, thrown: Thrown) -> NoReturn:
    thrown.object.uses += 1
    _state(machine).uncaught += 1
    machine.unwinder.throw(thrown)


def _let_go(machine: Machine, object_: _Object) -> None:
    object_.uses -= 1
    if not object_.uses:
        del _state(machine).objects[object_.at]
        if object_.destructor != NULL:
            machine.callback(object_.destructor, VOID, PTR)(object_.at)
        for handle in object_.handles:
            machine.unwinder.in_flight.pop(handle, None)
            if handle[0] is not object_.at[0]:
                release(machine, handle, _FAMILY)
        free_exception(machine, object_.at)


def _in_flight(machine: Machine, handle: Pointer) -> Thrown:
    if not isinstance(thrown := machine.unwinder.in_flight.get(handle), Thrown):
        raise Fault(Code.BAD_CALL, f"{describe(handle)} is not an exception that C++ has thrown")
    return thrown


@model("__cxa_allocate_exception")
def allocate_exception(machine: Machine, size: Size) -> Pointer:
    return machine.memory.moved(allocate(machine, _HEADER + size, _FAMILY), _HEADER)


@model("__cxa_free_exception")
def free_exception(machine: Machine, at: Pointer) -> None:
    release(machine, _header(machine, at), _FAMILY)


@model("__cxa_init_primary_exception")
def adopt(machine: Machine, at: Pointer, type_info: Pointer, destructor: Pointer) -> Pointer:
    owned(_header(machine, at), _FAMILY)
    _state(machine).objects[at] = _Object(at, type_info, destructor)
    return _header(machine, at)


@model("__cxa_throw")
def throw(machine: Machine, at: Pointer, type_info: Pointer, destructor: Pointer) -> NoReturn:
    handle = adopt(machine, at, type_info, destructor)
    _throw(machine, Thrown(machine, handle, _state(machine).objects[at]))


@model("__cxa_rethrow")
def rethrow(machine: Machine) -> NoReturn:
    if not (caught := _state(machine).caught):
        terminate(machine)
    _throw(machine, caught[-1])


@model("_Unwind_Resume")
def resume(machine: Machine, handle: Pointer) -> NoReturn:
    machine.unwinder.resume((handle, 0))


@model("__cxa_get_exception_ptr")
def adjusted(machine: Machine, handle: Pointer) -> Pointer:
    return _in_flight(machine, handle).adjusted


@model("__cxa_begin_catch")
def begin_catch(machine: Machine, handle: Pointer) -> Pointer:
    state, thrown = _state(machine), _in_flight(machine, handle)
    state.caught.append(thrown)
    state.uncaught -= 1
    return thrown.adjusted


@model("__cxa_end_catch")
def end_catch(machine: Machine) -> None:
    if caught := _state(machine).caught:
        _let_go(machine, caught.pop().object)


def swallow(machine: Machine, exception: InFlight) -> None:
    begin_catch(machine, exception.handle)
    end_catch(machine)


@model("uncaught_exceptions()")
def uncaught_exceptions(machine: Machine) -> int:
    return _state(machine).uncaught


@model("uncaught_exception()")
def uncaught_exception(machine: Machine) -> bool:
    return _state(machine).uncaught > 0


@model("__cxa_current_exception_type")
def current_type(machine: Machine) -> Pointer:
    caught = _state(machine).caught
    return caught[-1].object.type_info if caught else NULL


# Giving up

_DEFAULT_HANDLER = "::__gnu_cxx::__verbose_terminate_handler()"


def _define_handler(kind: str) -> None:
    @model(f"get_{kind}()")
    def get(machine: Machine) -> Pointer:
        return _state(machine).handlers[kind]

    @model(f"set_{kind}(void(void)*)")
    def set_(machine: Machine, handler: Pointer) -> Pointer:
        old = get(machine)
        _state(machine).handlers[kind] = (
            _State(machine).handlers[kind] if handler == NULL else handler
        )
        return old


_define_handler("terminate")
_define_handler("unexpected")


def _terminate(machine: Machine, doing: str) -> NoReturn:
    handler = _state(machine).handlers["terminate"]
    if handler == function(machine, _DEFAULT_HANDLER):
        report(machine, doing)
    machine.unwinder.attempt(machine.callback(handler, VOID))
    raise aborted("the handler of `std::terminate` does not end the program")


@model(_DEFAULT_HANDLER)
def report(machine: Machine, doing: Datum = "`std::terminate` is called with") -> NoReturn:
    if not (caught := _state(machine).caught):
        raise aborted("`std::terminate` is called")
    thrown = caught[-1]
    name = type_name(read_type(machine, thrown.object.type_info).name)
    cause = f"{doing} an exception of the type `{name}`"
    if thrown.is_caught_by(symbol(machine, "_ZTISt9exception")):
        text = machine.memory.string(Dynamic(machine, thrown.adjusted).virtual(2, PTR))
        cause += f": {text.decode(errors='replace')}"
    raise aborted(cause)


@model("terminate()")
def terminate(machine: Machine) -> NoReturn:
    _terminate(machine, "`std::terminate` is called with")


@model("unexpected()")
def unexpected(machine: Machine) -> NoReturn:
    machine.callback(_state(machine).handlers["unexpected"], VOID)()
    terminate(machine)


@model("__cxa_call_unexpected")
def call_unexpected(machine: Machine, handle: Pointer) -> NoReturn:
    """The handler may throw what the function's `throw(...)` allows."""
    allowed = _in_flight(machine, handle).allowed
    begin_catch(machine, handle)
    other = machine.unwinder.attempt(lambda: unexpected(machine))
    if not any(map(other.is_caught_by, allowed)):
        begin_catch(machine, other.handle)
        substitute = machine.callback(symbol(machine, "_ZSt21__throw_bad_exceptionv"), VOID)
        if not any(map((bad := machine.unwinder.attempt(substitute)).is_caught_by, allowed)):
            terminate(machine)
        end_catch(machine)
        other = bad
    end_catch(machine)
    machine.unwinder.throw(other)


@model("__cxa_pure_virtual", "__cxa_deleted_virtual")
def pure_virtual(machine: Machine, *_: Datum) -> NoReturn:
    if _state(machine).handlers["terminate"] != function(machine, _DEFAULT_HANDLER):
        terminate(machine)
    raise Fault(Code.BAD_CALL, "this calls a virtual function that is pure or deleted")


# exception_ptr

_POINTER = "__exception_ptr::exception_ptr"


class ExceptionPointer(Record):
    target = Field[Pointer](PTR, 0)

    @property
    def object(self) -> _Object:
        if (found := _state(self.machine).objects.get(self.target)) is None:
            raise Fault(Code.BAD_CALL, "this `exception_ptr` holds no live exception")
        return found


@model(f"{_POINTER}::_M_addref()")
def add_use(machine: Machine, this: ExceptionPointer) -> None:
    if this.target != NULL:
        this.object.uses += 1


@model(f"{_POINTER}::_M_release()")
def drop_use(machine: Machine, this: ExceptionPointer) -> None:
    if this.target != NULL:
        _let_go(machine, this.object)
        this.target = NULL


@model(f"{_POINTER}::exception_ptr(void*)")
def point_at(machine: Machine, this: ExceptionPointer, target: Pointer) -> None:
    this.target = target
    add_use(machine, this)


@model(f"{_POINTER}::__cxa_exception_type()")
def exception_type(machine: Machine, this: ExceptionPointer) -> Pointer:
    return this.object.type_info


@model("current_exception()")
def current_exception(machine: Machine, result: ExceptionPointer) -> None:
    caught = _state(machine).caught
    point_at(machine, result, caught[-1].object.at if caught else NULL)


@model(f"rethrow_exception({_POINTER})")
def rethrow_exception(machine: Machine, pointer: ExceptionPointer) -> NoReturn:
    """Each rethrow gets a new handle, because the same object may already be in flight."""
    _throw(machine, Thrown(machine, allocate(machine, _HEADER, _FAMILY), pointer.object))
