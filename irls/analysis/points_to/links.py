"""Variables that only say where a pointer is kept, such as `link` in `link = &node->next`.

Such a variable may point to a list's head at one time and into a node at another, and the
optimizer makes them out of ordinary loops. Unifying its inputs would put the head, which is often
on the stack, in the class of the nodes. It is enough to unify the pointers that are kept there.
"""

from collections import defaultdict
from collections.abc import Collection

from irls.analysis.callgraph import CallGraph
from irls.ir.function import Function, Instruction
from irls.ir.operation import Operand
from irls.ir.types import PTR, NamedType, PointerType
from irls.support.cancellation import checkpoint

#: A phi, select or parameter; or an alloca, which stands for the pointer in it.
Variable = tuple[Function, str | None]


def find_links(calls: CallGraph) -> set[Variable]:
    """A link is never a function's result: the object that it points into could then be gone."""
    flows = _Flows(calls)
    return (flows.sources_of(flows.accessed) - flows.sources_of(flows.misused)) & set(flows.inputs)


class _Flows:
    def __init__(self, calls: CallGraph) -> None:
        self._calls = calls
        self.inputs: dict[Variable, list[Variable]] = defaultdict(list)
        #: The values through which a pointer is loaded or stored, and those with other uses.
        self.accessed: set[Variable] = set()
        self.misused: set[Variable] = set()
        for function in calls.functions:
            checkpoint()
            self._read(function)

    def sources_of(self, values: Collection[Variable]) -> set[Variable]:
        found, pending = set(values), list(values)
        for value in pending:
            for source in self.inputs.get(value, ()):
                if source not in found:
                    found.add(source)
                    pending.append(source)
        return found

    def _read(self, function: Function) -> None:
        slots = _pointer_slots(function)
        # What is loaded from a slot goes by the slot's name.
        loaded = {
            it.name: slot
            for it in (function.instructions if slots else ())
            if it.opcode == "load" and (slot := it.operands[0].name) in slots
        }
        for it in function.instructions:
            for index, operand in enumerate(it.operands if it.opcode != "icmp" else ()):
                # A named type may be another name for `ptr`.
                if operand.name in slots or not isinstance(operand.type, PointerType | NamedType):
                    continue
                value = function, loaded.get(operand.name, operand.name)
                if operand.type == PTR and (target := self._target(it, index, slots)):
                    self.inputs[target].append(value)
                elif _is_pointer_access(it, operand):
                    self.accessed.add(value)
                else:
                    self.misused.add(value)

    def _target(self, it: Instruction, index: int, slots: set[str | None]) -> Variable | None:
        """The variable that an operand flows into."""
        if it.opcode in ("phi", "select"):
            return it.function, it.name
        if it.opcode == "store" and it.operands[1].name in slots:
            return it.function, it.operands[1].name
        if (callee := self._calls.callee.get(it)) and 0 < index <= len(callee.parameters):
            parameter = callee.parameters[index - 1]
            # An attribute such as `byval` makes the call itself read more than a pointer.
            if not parameter.attributes.first_of(("byval", "inalloca", "preallocated")):
                return callee, parameter.name
        return None


def _pointer_slots(function: Function) -> set[str | None]:
    """The allocas that unoptimized code has in place of pointer-typed registers."""
    return {
        it.name
        for it in function.instructions
        if it.opcode == "alloca" and it.op.stated_type == PTR
        if all(
            _is_pointer_access(user, operand)
            or (user.op.callee_name or "").startswith("@llvm.lifetime.")
            for user, operand in function.uses(it)
        )
    }


def _is_pointer_access(it: Instruction, address: Operand) -> bool:
    if it.opcode == "load":
        return it.type == PTR
    return it.opcode == "store" and address is it.operands[1] and it.operands[0].type == PTR
