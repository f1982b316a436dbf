"""The caller's part in passing an argument `byval`. The callee makes the copy."""

from collections.abc import Callable

from irls.execute.faults import Code, Fault
from irls.execute.machine import Machine
from irls.execute.memory.objects import Allocation, Site, Storage, address_of, describe
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.instructions import Use


def passing(machine: Machine, use: Use, outlives_frame: bool) -> Callable[[Datum], Datum]:
    """Return a function that checks the pointer's alignment, and gives the pointer to pass.

    A guaranteed tail call is made after its caller's frame is gone, so it needs an earlier copy.
    """
    type_, alignment = use.attributes["byval"].type, use.attributes.integer("align") or 1
    assert type_
    size = machine.layout.size(type_)
    site = Site(Storage.STACK, "`byval` argument", use.user, 16)

    def pass_(pointer: Datum) -> Datum:
        if type(pointer) is not UndefOrPoison and (address := address_of(pointer)) % alignment:
            message = (
                f"this passes {describe(pointer)} as `byval` with `align {alignment}`,"
                f" but that is aligned only to {address & -address}"
            )
            raise Fault(Code.MISALIGNED, message, pointer[0].provenance.history)
        if not outlives_frame:
            return pointer
        copy = Allocation(site, machine.memory.next_address + 15 & -16, size).renewed(), 0
        machine.memory.copy(copy, pointer, size)
        return copy

    return pass_
