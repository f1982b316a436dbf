"""What a call is known to do, from its attributes or else from its callee's body."""

from typing import NamedTuple

from irls.analysis.aliasing import aliasing
from irls.analysis.effects import call_effects, may_not_return, memory_access
from irls.analysis.linkage import require_fixed_body
from irls.analysis.loops import loop_forest
from irls.analysis.refusal import refusal_of
from irls.ir.constants import Global
from irls.ir.effects import Access
from irls.ir.function import Function, Parameter
from irls.ir.instructions import (
    Alloca,
    CallBase,
    CallBr,
    Dereference,
    Fence,
    Instruction,
    Invoke,
    MemoryAccess,
    Resume,
    VaArg,
)
from irls.ir.module import Module, per_module
from irls.ir.types import PTR, PointerType, scalar
from irls.ir.values import Value

#: The index of an argument that is written through, or the name of a global.
Target = int | str


class Summary(NamedTuple):
    returns: bool = False
    may_free: bool = True
    may_read: bool = True
    #: None if it may write anywhere.
    writes: frozenset[Target] | None = None

    @property
    def is_pure(self) -> bool:
        return self.returns and not self.may_read and self.writes == frozenset()

    def within(self, other: "Summary") -> "Summary":
        """What follows from two summaries that are both true."""
        known = [each for each in (self.writes, other.writes) if each is not None]
        return Summary(
            self.returns or other.returns,
            self.may_free and other.may_free,
            self.may_read and other.may_read,
            min(known, key=len, default=None),
        )


_HINTS = ("assume", "donothing", "experimental.noalias.", "prefetch", "pseudoprobe")
_FILLS = ("memcpy.", "memmove.", "memset.")


def summary_of(call: CallBase, module: Module) -> Summary:
    if callee := _known_callee(call, module):
        _summarize_bodies(callee, module)
    return _summary_so_far(call, module)


def _summary_so_far(call: CallBase, module: Module) -> Summary:
    callee = _known_callee(call, module)
    body = _bodies(module).get(callee, Summary()) if callee else Summary()
    return _declared(call, module).within(body)


def _declared(call: CallBase, module: Module) -> Summary:
    name, arguments = call.intrinsic, call.arguments
    if name.startswith(_HINTS):
        return Summary(True, False, True, frozenset())
    if name.startswith("lifetime."):
        return Summary(True, False, True, frozenset([len(arguments) - 1]))
    if name.startswith(_FILLS):
        is_plain = arguments[-1].unsigned == 0  # It is the volatile flag, or an atomic's size.
        return Summary(True, False, True, frozenset([0]) if is_plain else None)
    effects = call_effects(call, module)
    writes: frozenset[Target] | None = frozenset()
    if Access.WRITE in effects.inaccessible | effects.other:
        writes = None
    elif Access.WRITE in effects.arguments:
        writes = frozenset(_writable_arguments(call, module))
    may_free = Access.WRITE in effects.overall and "nofree" not in module.call_attributes(call)
    may_read = effects.overall is not Access.NONE
    return Summary(not may_not_return(call, module), may_free, may_read, writes)


def _writable_arguments(call: CallBase, module: Module) -> list[int]:
    return [
        index
        for index, argument in enumerate(call.arguments)
        if isinstance(scalar(module.types.resolve(argument.type)), PointerType)
        and not module.argument_attributes(call, index).first_of(("readonly", "readnone"))
    ]


def _known_callee(call: CallBase, module: Module) -> Function | None:
    callee = module.callee(call)
    if not callee or not callee.is_definition or refusal_of(require_fixed_body, callee, module):
        return None
    return callee if callee.function_type == call.function_type else None


@per_module
def _bodies(_: Module) -> dict[Function, Summary]:
    return {}


def _summarize_bodies(root: Function, module: Module) -> None:
    """Callees first. A recursive call finds the worst summary, which stands in meanwhile."""
    bodies = _bodies(module)
    pending = [(root, False)]
    while pending:
        function, has_callees_done = pending.pop()
        if has_callees_done:
            bodies[function] = _of_body(function, module)
        elif function not in bodies:
            bodies[function] = Summary()
            if _is_tame(function):
                pending.append((function, True))
                callees = (_known_callee(call, module) for call in function.calls)
                pending += ((callee, False) for callee in callees if callee)


def _is_tame(function: Function) -> bool:
    """Whether we can read it all, and it only computes, loads, stores and calls."""
    return not function.body.broken and not any(
        isinstance(each, Invoke | CallBr | Resume | Fence | VaArg)
        or (isinstance(each, MemoryAccess) and (each.is_volatile or each.ordering))
        for each in function.instructions
    )


def _of_body(function: Function, module: Module) -> Summary:
    forest = loop_forest(function)
    returns, may_free, may_read = not forest.loops and not forest.irreducible, False, False
    targets: set[Target | None] = set()
    for each in function.instructions:
        if isinstance(each, CallBase):
            called = _summary_so_far(each, module)
            returns &= called.returns
            may_free |= called.may_free
            may_read |= called.may_read
            for target in [None] if called.writes is None else called.writes:
                written = each.arguments[target] if isinstance(target, int) else None
                targets |= _targets(written, function, module) if written else {target}
        elif isinstance(each, Dereference):
            if memory_access(each, module) is Access.READ:
                may_read |= bool(_targets(each.address, function, module))
            else:
                targets |= _targets(each.address, function, module)
    writes = frozenset(each for each in targets if each is not None)
    return Summary(returns, may_free, may_read, None if None in targets else writes)


def _targets(pointer: Value, function: Function, module: Module) -> set[Target | None]:
    """What a pointer may lead to, as the caller sees it. The function's own allocas are nothing."""
    targets: set[Target | None] = set()
    for origin in aliasing(module, function).behind(pointer).objects:
        if isinstance(origin, Parameter):
            targets.add(origin.index)
        elif isinstance(origin, Global):
            targets.add(origin.name)
        elif not isinstance(origin, Alloca):
            targets.add(None)
    return targets


def thread_local_in(instruction: Instruction, module: Module) -> str | None:
    """A thread-local variable that it names."""
    variables = (module.variable(name) for each in instruction.operands for name in each.globals)
    return next((v.name for v in variables if v and "thread_local" in v.attributes), None)


def is_segmented(instruction: Instruction) -> bool:
    """Whether it accesses an address space such as x86's `fs`, in which each thread has its own."""
    return isinstance(instruction, Dereference) and instruction.address.type != PTR


def depends_on_thread(call: CallBase, module: Module) -> bool:
    """Whether a pure call may give one thread another result than the next."""
    pending: list[Instruction] = [call]
    seen = set()
    while pending:
        if thread_local_in(each := pending.pop(), module):
            return True
        if not isinstance(each, CallBase):
            continue
        callee = _known_callee(each, module)
        if callee and callee not in seen:
            seen.add(callee)
            pending += callee.instructions
        elif not callee and _asks_about_thread(each):
            return True
    return False


def _asks_about_thread(call: CallBase) -> bool:
    """A pure function of nothing, like `__errno_location` or `pthread_self`, can only do that."""
    if call.callee_name is None:  # Assembly, or any function at all.
        return True
    if call.type == PTR and not call.intrinsic:  # It may find a thread-local variable by a key.
        return True
    return not call.arguments and not call.intrinsic.startswith("vscale")
