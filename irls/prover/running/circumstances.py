"""What the callers on the stack have promised, and so what an unknown callee may do."""

from itertools import islice
from typing import NamedTuple

from irls.execute.faults import Code, Fault, cannot_run
from irls.execute.machine import Machine, per_machine
from irls.ir.effects import Effects
from irls.ir.instructions import CallBase
from irls.prover.running.callees import is_observable
from irls.semantics.calls import forbids_callers_frame

#: Each unknown call looks at the whole stack, which would take quadratic time.
_DEEPEST = 32
_ON_POINTERS = "noalias", "readnone", "writeonly", "initializes"
_ON_ACCESSES = frozenset({"!noalias", "!alias.scope", "!tbaa"})


class Circumstances(NamedTuple):
    uses_memory: bool
    uses_stack: bool
    may_halt: bool


def circumstances(machine: Machine) -> Circumstances:
    """Those of the call that is being made."""
    calls = [each.instruction for each in islice(machine.call_stack.frames(), _DEEPEST)]
    if len(calls) == _DEEPEST:
        raise Fault(Code.RUN_LIMIT, "calls nest too deeply")
    found = [
        _of_frame(machine, op, depth == 0, depth == len(calls) - 1)
        for depth, op in enumerate(calls)
        if isinstance(op, CallBase)
    ]
    # A guaranteed tail call has left no frame.
    return Circumstances(*map(all, zip(*found, strict=True))) if found else _NOTHING


_NOTHING = Circumstances(False, False, False)


@per_machine
def _of_frame(
    machine: Machine, op: CallBase, is_innermost: bool, is_outermost: bool
) -> Circumstances:
    """The outermost function's `noalias` arguments need no care: they have their own objects."""
    stated = [machine.module.expand(op.function.attributes)]
    pointers = [] if is_outermost else [each.attributes for each in op.function.parameters]
    if not is_innermost:
        stated.append(machine.module.expand(op.attributes))
        pointers += (each.attributes for each in op.argument_uses)
    if not all(is_observable(each.memory) for each in stated):
        raise cannot_run("a call with more effects than its caller has")
    uses_memory = (
        all(each.memory == Effects() for each in stated)
        and not any(each.first_of(_ON_POINTERS) for each in pointers)
        and _ON_ACCESSES.isdisjoint(op.attachments)
    )
    may_halt = not any("willreturn" in each for each in stated)
    return Circumstances(uses_memory, not forbids_callers_frame(op), may_halt)
