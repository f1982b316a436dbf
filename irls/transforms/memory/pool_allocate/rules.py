"""What keeps a structure from having a pool."""

from irls.analysis.callgraph import CallGraph
from irls.analysis.cloning import find_obstacle_to_cloning
from irls.analysis.points_to.graph import Mark, Node
from irls.analysis.points_to.solve import PointsTo
from irls.ir.function import Function, Instruction, per_function
from irls.ir.layout import layout_of
from irls.ir.module import Module
from irls.transforms.base import Refusal
from irls.transforms.memory.pool_allocate.constructors import is_extensible

_RETURN_TWICE = frozenset(
    {"@setjmp", "@_setjmp", "@sigsetjmp", "@__sigsetjmp", "@llvm.eh.sjlj.setjmp"}
    | {"@getcontext", "@vfork"}
)


def why_not_pooled(node: Node, points_to: PointsTo) -> Refusal | None:
    marks = node.marks
    if escape := points_to.escape(node):
        _, text, place = escape.witness
        if escape.holders:
            holder = name_of(escape.holders[-1])
            return Refusal(f"unknown code may reach it through {holder}: {text}", place)
        return Refusal(f"unknown code may reach it: {text}", place)
    if pinned := marks.get(Mark.PINNED):
        return Refusal(f"{pinned.text} may free it", pinned.place)
    if (freed := marks.get(Mark.FREED)) and (foreign := marks.get(Mark.FOREIGN)):
        reason = f"{freed.text} may get either it or {foreign.text}, as far as irls can tell"
        return Refusal(reason, foreign.place)
    return None


def name_of(node: Node) -> str:
    if foreign := node.marks.get(Mark.FOREIGN):
        return foreign.text
    if allocated := node.marks.get(Mark.ALLOCATED):
        return f"memory allocated in {allocated.place.entity.name}"
    return "memory that points to it"


def why_no_owner(function: Function, calls: CallGraph) -> Refusal:
    outlives = f"it outlives {function.name}"
    if exposure := calls.exposure(function):
        return Refusal(f"{outlives}, and {exposure.reason}", exposure.place)
    return Refusal(f"{outlives}, which no code in use calls", function.place)


def why_not_cloned(function: Function, module: Module) -> Refusal | None:
    needs = f"{function.name} would need the pool as an argument"
    if obstacle := find_obstacle_to_cloning(function, module):
        return Refusal(f"{needs}, but {obstacle[0]}", obstacle[1])
    if call := _musttail_call(function):
        return Refusal(f"{needs}, but a musttail call fixes its signature", call.place)
    for parameter in function.parameters:
        if attribute := parameter.attributes.first_of(("inalloca", "preallocated")):
            return Refusal(f"{needs}, but {parameter.name} is {attribute.name}", parameter.place)
    return None


def why_not_owner(function: Function | None, module: Module) -> Refusal | None:
    """Without a function, the pool is global."""
    if function is None:
        return _why_not_global(module)
    key = why_not_owner, function
    if key not in module.memo:
        module.memo[key] = _why_not_owner(function, module)
    return module.memo[key]  # type: ignore[return-value]


def _why_not_global(module: Module) -> Refusal | None:
    constructors = module.variable("@llvm.global_ctors")
    if constructors and not is_extensible(constructors):
        reason = f"it needs a global pool, but {constructors.name} is not a list to add to"
        return Refusal(reason, constructors.place)
    return None


def _why_not_owner(function: Function, module: Module) -> Refusal | None:
    owns = f"{function.name} would own the pool"
    if call := _musttail_call(function):
        return Refusal(f"{owns}, but cannot destroy it after a musttail call", call.place)
    if layout_of(module).address_spaces["A"]:
        return Refusal(f"{owns}, but the stack is in another address space", function.place)
    if "naked" in module.expand(function.attributes):
        return Refusal(f"{owns}, but it is naked", function.place)
    for call in (each for each in function.instructions if each.op.is_call):
        name = call.op.callee_name or ""
        if name in _RETURN_TWICE or "returns_twice" in module.call_attributes(call):
            return Refusal(f"{owns}, but {call.description} may return twice", call.place)
        if name.startswith("@llvm.coro.id"):
            return Refusal(f"{owns}, but it is a coroutine", call.place)
        if name.startswith("@llvm.experimental.deoptimize"):
            return Refusal(f"{owns}, but cannot destroy it after deoptimizing", call.place)
    return None


@per_function
def _musttail_call(function: Function) -> Instruction | None:
    return next((each for each in function.instructions if "musttail" in each.op.flags), None)
