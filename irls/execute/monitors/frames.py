"""Checks that the callee of a `tail` call does not access its caller's frame."""

from irls.execute.calls.signature import Callee
from irls.execute.faults import Remark
from irls.execute.machine import Machine
from irls.execute.monitors.base import Event, Monitor
from irls.execute.monitors.budget import Account
from irls.ir.instructions import CallBase


class _CallersFrame(Monitor):
    def __init__(self, machine: Machine, call: CallBase, height: int) -> None:
        self._call, self._objects = call, set(machine.memory.stack[height:])

    def see(self, event: Event) -> None:
        if (target := event.pointer[0]) in self._objects:
            call, marker = self._call, "musttail" if self._call.is_musttail else "tail"
            raise event.fault(
                f", in the frame of {call.function.name}, during a `{marker}` call from there",
                Remark(call, f"this call is `{marker}`"),
                *target.history,
            )


def without_frame(
    machine: Machine, call: CallBase, account: Account, callee: Callee, height: int
) -> Callee:
    """Wrap the callee of one call. The caller's objects are those on the stack above `height`."""

    def monitored(*arguments: object) -> object:
        machine.monitors.start(monitor := _CallersFrame(machine, call, height), account)
        return machine.monitors.during([monitor], callee, arguments)

    return monitored
