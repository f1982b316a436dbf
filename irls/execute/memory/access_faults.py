"""Describes an access to the rules of `semantics.accesses`, and words the fault that they find."""

from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.memory.objects import (
    NULL,
    Allocation,
    Pointer,
    Storage,
    address_of,
    describe,
    in_bytes,
    located,
)
from irls.ir.effects import Access
from irls.semantics.accesses import Location, Violation, violations

VERBS = {Access.READ: "reads", Access.WRITE: "writes"}
_WITHOUT_DATA = Storage.NONE, Storage.EXTERNAL, Storage.FUNCTION, Storage.LABEL


def access_fault(pointer: Pointer, size: int, access: Access, alignment: int) -> Fault | None:
    home, offset = located(pointer)
    storage, address = home.site.storage, address_of(pointer)
    location = Location(
        has_object=storage not in _WITHOUT_DATA,
        is_alive=not home.end,
        # An object loses its slots when it is taken off the stack.
        is_on_stack=storage is Storage.STACK and bool(home.slots),
        is_in_bounds=0 <= offset <= home.size - size,
        is_constant=not home.writable,
        is_aligned=address % alignment == 0,
    )
    doing = f"this {VERBS[access]} {in_bytes(size)}"
    match next((each for each, holds in violations(access, location) if holds), None):
        case Violation.NO_OBJECT:
            return _without_object(pointer, doing)
        case Violation.DEAD_OBJECT:
            return Fault(Code.DEAD_OBJECT, outside_lifetime(home, size, access), home.history)
        case Violation.OUT_OF_BOUNDS:
            if offset >> 63 > 0:  # Show an offset that has wrapped around as a negative one.
                offset -= 1 << 64
            message = f"{doing} at offset {offset} of {home.site}, which has {in_bytes(home.size)}"
            return Fault(Code.OUT_OF_BOUNDS, message, home.history)
        case Violation.CONSTANT_WRITE:
            message = f"{doing} of {home.site}, which is constant"
            return Fault(Code.CONSTANT_WRITE, message, home.history)
        case Violation.MISALIGNED:
            message = (
                f"this {VERBS[access]} at {describe(pointer)} with `align {alignment}`,"
                f" but that is aligned only to {address & -address}"
            )
            return Fault(Code.MISALIGNED, message, home.history)
    return None


def outside_lifetime(home: Allocation, size: int, access: Access) -> str:
    assert home.end
    return f"this {VERBS[access]} {in_bytes(size)} of {home.site}, which {home.end.how}"


def _without_object(pointer: Pointer, doing: str) -> Fault:
    home, offset = located(pointer)
    if home.site.storage is Storage.EXTERNAL:
        return cannot_run(f"an access to {home.site}, which is only declared")
    if home.site.storage is not Storage.NONE:
        return Fault(Code.INVALID_POINTER, f"{doing} of the code of {home.site}", home.history)
    where = "through a null pointer" if pointer == NULL else f"at {offset:#x}, where no object is"
    return Fault(Code.INVALID_POINTER, f"{doing} {where}")
