"""The caller's part in passing an argument `byval`. The callee makes the copy."""

from collections.abc import Callable

from irls.execute.faults import Code, Fault
from irls.execute.machine import Machine
from irls.execute.memory.objects import Allocation, Site, Storage, address_of, describe
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.ir.effects import Access
from irls.ir.instructions import Use


def passing(machine: Machine, use: Use, copies_now: bool) -> Callable[[Datum], Datum]:
    """Return a function that checks the pointer's alignment, and gives the pointer to pass.

    With `copies_now` that is a copy. A guaranteed tail call needs one, since it is made after its
    caller's frame is gone. So does a variadic callee, which copies only at its `va_start`.
    """
    type_, alignment = use.attributes["byval"].type, use.attributes.integer("align") or 1
    assert type_
    memory, size = machine.memory, machine.layout.size(type_)
    site = Site(Storage.STACK, "`byval` argument", use.user, 16)

    def pass_(pointer: Datum) -> Datum:
        if type(pointer) is not UndefOrPoison and (address := address_of(pointer)) % alignment:
            message = (
                f"this passes {describe(pointer)} as `byval` with `align {alignment}`,"
                f" but that is aligned only to {address & -address}"
            )
            raise Fault(Code.MISALIGNED, message, pointer[0].provenance.history)
        # The read is the caller's, so its monitors must see it.
        if not (size and (copies_now or memory.guard)):
            return pointer
        original = memory.check_access(pointer, size, Access.READ, at=use.user)
        # Nothing frees the copy, so it is not allocated. Its address only marks it as a new object.
        copy = Allocation(site, memory.next_address + (1 << 40) & -16, size).renewed(), 0
        memory.cells.copy(*copy, *original, size)
        return copy

    return pass_
