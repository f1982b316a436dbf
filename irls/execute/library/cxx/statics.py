"""Guards of local statics, `call_once`, clocks, and constants that programs take the address of."""

from irls.execute.faults import Code, Fault
from irls.execute.library.clocks import MONOTONIC, REALTIME, clocks
from irls.execute.library.cxx.records import Field, Record, symbol
from irls.execute.machine import Machine
from irls.execute.models import model, variable
from irls.execute.values.datum import Datum
from irls.ir.types import I8, PTR, VOID


class Guard(Record):
    is_done = Field[int](I8, 0)
    is_busy = Field[int](I8, 1)


@model("__cxa_guard_acquire")
def acquire(machine: Machine, guard: Guard) -> int:
    if guard.is_busy:
        raise Fault(Code.BAD_CALL, "the initializer of this static variable needs the variable")
    guard.is_busy = int(not guard.is_done)
    return guard.is_busy


@model("__cxa_guard_release")
def release(machine: Machine, guard: Guard) -> None:
    guard.is_done, guard.is_busy = 1, 0


@model("__cxa_guard_abort")
def abort(machine: Machine, guard: Guard) -> None:
    guard.is_busy = 0


@variable(r"_ZSt11__once_call|_ZSt15__once_callable|_ZNSt12placeholders\d_\d+E")
def zeros(machine: Machine, _: str) -> list[Datum]:
    return []


@model("__once_proxy")
def once_proxy(machine: Machine) -> None:
    machine.callback(machine.load_noundef(PTR, symbol(machine, "_ZSt11__once_call")), VOID)()


@model("chrono::_V2::system_clock::now()")
def system_time(machine: Machine) -> int:
    return clocks(machine).now(REALTIME)


@model("chrono::_V2::steady_clock::now()")
def steady_time(machine: Machine) -> int:
    return clocks(machine).now(MONOTONIC)
