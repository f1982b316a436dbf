"""Checks `!alias.scope` and `!noalias`.

The metadata is read only for two accesses that do overlap, so a correct program rarely pays for it.
"""

from irls.analysis.dominators import dominators
from irls.execute.calls.signature import Callee
from irls.execute.faults import Remark
from irls.execute.machine import Machine, per_machine
from irls.execute.memory.objects import Pointer
from irls.execute.monitors.base import Event, Monitor
from irls.execute.monitors.budget import Account
from irls.execute.monitors.log import AccessLog
from irls.execute.monitors.noalias import RELOCATION
from irls.execute.values.datum import Datum
from irls.ir.effects import Access
from irls.ir.function import Block, Function
from irls.ir.instructions import CallBase, Instruction, calls_intrinsic
from irls.ir.metadata import MetadataNode
from irls.semantics.accesses import Scopes, breaks_noalias, is_from_versioning, scopes_in

DECLARATION = "experimental.noalias.scope.decl"
#: The units of the budget that recording an access costs.
_COST = 5
#: What starts a new instance of a scope: a declaration, or the entry into a vectorized loop.
_Start = CallBase | Block


def has_scopes(op: Instruction) -> bool:
    return "!alias.scope" in op.attachments or "!noalias" in op.attachments


def is_vector_loop(block: Block, machine: Machine) -> bool:
    """Whether a block is the whole body of a loop that the vectorizer has made."""
    branch = block.terminator
    if branch is None or block not in branch.successors:
        return False
    loop = machine.module.node(branch.attachments.get("!llvm.loop"))
    return any(
        isinstance(each, MetadataNode) and "llvm.loop.isvectorized" in each.elements[:1]
        for each in (loop.elements if loop else ())
    )


class History:
    """The accesses with scopes that one activation of a function has made."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._clock = machine, 0
        #: With each access, the instruction whose scopes apply to it, and the time.
        self._log = AccessLog[tuple[Instruction, int]]()
        self._started: dict[_Start, int] = {}

    def start_instance(self, start: _Start) -> None:
        self._started[start] = self._clock = self._clock + 1

    def record(self, op: Instruction, event: Event) -> None:
        for earlier, (other, time) in self._log.overlapping(event):
            if other is not op and breaks_noalias(earlier.access, event.access, True, True):
                for starts in _claims(self._machine, other, op):
                    if all(self._started.get(each, 0) <= time for each in starts):
                        raise event.fault(
                            ", but its alias scopes claim that an earlier access is elsewhere",
                            *_remarks(earlier, other, event, op),
                        )
        self._log.add(event, (op, self._clock), op)


def _remarks(earlier: Event, other: Instruction, event: Event, op: Instruction) -> list[Remark]:
    remarks = [Remark(earlier.at, f"this {earlier}, earlier in the same scope")]
    if other is not earlier.at:
        remarks.append(Remark(other, "that access has the scopes of this call"))
    if op is not event.at:
        remarks.append(Remark(op, "the later access has the scopes of this call"))
    return remarks


@per_machine
def _claims(machine: Machine, one: Instruction, other: Instruction) -> list[list[_Start]]:
    """For each claim that two instructions do not alias, what starts a new instance of it."""
    claims: list[list[_Start]] = []
    for scopes in _scopes(machine, one).separating(_scopes(machine, other)):
        if any(map(_is_of_relocation, scopes)):
            continue
        declared = _declarations(machine, one.function)
        if any(map(is_from_versioning, scopes)):
            if one.block is other.block and is_vector_loop(one.block, machine):
                claims.append([one.block])
        # LLVM may hoist an access above its declaration, where it is not in the last instance.
        elif all(_follows(declared.get(each, []), op) for each in scopes for op in (one, other)):
            claims.append([call for each in scopes for call in declared.get(each, [])])
    return claims


def _is_of_relocation(scope: MetadataNode) -> bool:
    """The inliner names a scope after the function whose parameter it stands for."""
    return any(isinstance(each, str) and each.startswith(RELOCATION) for each in scope.elements)


def _follows(declarations: list[CallBase], op: Instruction) -> bool:
    tree = dominators(op.function)
    return not declarations or any(
        each.index < op.index if each.block is op.block else tree.dominates(each.block, op.block)
        for each in declarations
    )


@per_machine
def _scopes(machine: Machine, op: Instruction) -> Scopes:
    return Scopes.of(op, machine.module)


@per_machine
def _declarations(machine: Machine, function: Function) -> dict[MetadataNode, list[CallBase]]:
    found: dict[MetadataNode, list[CallBase]] = {}
    for call in function.calls:
        if calls_intrinsic(call, DECLARATION):
            for scope in scopes_in(machine.module.node(call.arguments[0])):  # type: ignore[arg-type]
                found.setdefault(scope, []).append(call)
    return found


def record_access(
    machine: Machine,
    op: Instruction,
    size: int,
    access: Access,
    account: Account,
    history: History | None,
    pointer: Pointer,
) -> History:
    """Record a load or a store that has been made. The first one makes the history."""
    history = history or History(machine)
    if pointer[0].size < 0:  # The access has found its object by the address.
        pointer = machine.memory.pointer_at(pointer[0].base)
    history.record(op, Event(pointer, size, access, op))
    account.spend(_COST)
    return history


class _ScopedCall(Monitor):
    """The scopes of a call apply to each access during it."""

    def __init__(self, call: CallBase, history: History) -> None:
        self._call, self._history = call, history

    def see(self, event: Event) -> None:
        if not event.frees:
            self._history.record(self._call, event)


def with_scopes(
    machine: Machine, call: CallBase, account: Account, callee: Callee, history: History
) -> Callee:
    def monitored(*arguments: Datum) -> Datum:
        machine.monitors.start(monitor := _ScopedCall(call, history), account)
        return machine.monitors.during([monitor], callee, arguments)

    return monitored
