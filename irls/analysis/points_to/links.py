"""Variables that only say where a pointer is kept, such as `link` in `link = &node->next`.

Such a variable may point to a list's head at one time and into a node at another, and the
optimizer makes them out of ordinary loops. Unifying its inputs would put the head, which is often
on the stack, in the class of the nodes. It is enough to unify the pointers that are kept there.
"""

from collections import defaultdict
from collections.abc import Collection, Container

from irls.analysis.callgraph import CallGraph
from irls.analysis.points_to.alignment import overaligned
from irls.ir.function import Function, per_function
from irls.ir.instructions import (
    Alloca,
    CallBase,
    Gep,
    ICmp,
    Load,
    Phi,
    Select,
    Store,
    Use,
    calls_intrinsic,
)
from irls.ir.types import PTR, NamedType, PointerType
from irls.ir.values import Value
from irls.support.cancellation import checkpoint
from irls.support.graphs import closure


def find_links(calls: CallGraph) -> set[Value]:
    """Phis, selects, GEPs and parameters; and allocas, each of which stands for the pointer in it.

    A link is never a function's result: the object that it points into could then be gone.
    """
    flows = _Flows(calls)
    found = flows.sources_of(flows.accessed) - flows.sources_of(flows.misused)
    return {each for each in found if each in flows.inputs or isinstance(each, Gep)}


class _Flows:
    def __init__(self, calls: CallGraph) -> None:
        self._calls = calls
        self.inputs: dict[Value, list[Value]] = defaultdict(list)
        #: The values through which a pointer is loaded or stored, and those with other uses.
        self.accessed: set[Value] = set()
        self.misused: set[Value] = set()
        for function in calls.functions:
            checkpoint()
            self._read(function)

    def sources_of(self, values: Collection[Value]) -> set[Value]:
        return set(closure(values, lambda value: self.inputs.get(value, ())))

    def _read(self, function: Function) -> None:
        slots = pointer_slots(function)
        # What is known of a link does not reach the objects that it points into.
        for value in overaligned(self._calls.module, function):
            self.misused.add(_named_after_slot(value, slots))
        for user in function.instructions:
            for position, value in enumerate(() if isinstance(user, ICmp) else user.operands):
                # A named type may be another name for `ptr`.
                if not isinstance(value.type, PointerType | NamedType) or value in slots:
                    continue
                value = _named_after_slot(value, slots)
                use = user.use(position)
                if value.type == PTR and (target := self._target(use, slots)):
                    self.inputs[target].append(value)
                elif _is_pointer_access(use):
                    self.accessed.add(value)
                else:
                    self.misused.add(value)

    def _target(self, use: Use, slots: Container[Value]) -> Value | None:
        """The variable that an operand flows into."""
        match user := use.user:
            case Phi() | Select():
                return user
            case Store(address=slot) if slot in slots:
                return slot
            case CallBase() if callee := self._calls.callee.get(user):
                if 0 < use.position <= len(callee.parameters):
                    parameter = callee.parameters[use.position - 1]
                    # An attribute such as `byval` makes the call itself read more than a pointer.
                    if not parameter.attributes.first_of(("byval", "inalloca", "preallocated")):
                        return parameter
        return None


@per_function
def pointer_slots(function: Function) -> dict[Value, list[Value]]:
    """The allocas that unoptimized code has for pointer-typed registers, with what they get."""
    return {
        each: [user.value for user, _ in each.uses if isinstance(user, Store)]
        for each in function.instructions
        if isinstance(each, Alloca) and each.allocated_type == PTR
        if all(
            _is_pointer_access(use) or calls_intrinsic(use.user, "lifetime.") for use in each.uses
        )
    }


def _named_after_slot(value: Value, slots: Container[Value]) -> Value:
    return value.address if isinstance(value, Load) and value.address in slots else value


def _is_pointer_access(use: Use) -> bool:
    return isinstance(use.user, Load | Store) and use.is_address and use.user.accessed_type == PTR
