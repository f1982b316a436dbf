"""What keeps a structure from having a pool."""

from typing import NoReturn

from irls.analysis.callgraph import CallGraph
from irls.analysis.cloning import require_cloneable
from irls.analysis.points_to.graph import Mark, Node
from irls.analysis.points_to.solve import PointsTo
from irls.analysis.refusal import Refusal, prefaced, refusal_of, refuse, require
from irls.ir.function import Function, per_function
from irls.ir.instructions import CallBase
from irls.ir.module import Module, per_module
from irls.rewrite.variables import CONSTRUCTORS, can_add_constructor

_RETURN_TWICE = frozenset(
    {"@setjmp", "@_setjmp", "@sigsetjmp", "@__sigsetjmp", "@llvm.eh.sjlj.setjmp"}
    | {"@getcontext", "@vfork"}
)


def require_contained(node: Node, points_to: PointsTo) -> None:
    marks = node.marks
    if escape := points_to.escape(node):
        through = f" through {name_of(escape.holders[-1])}" if escape.holders else ""
        refuse(escape.witness, f"unknown code may reach it{through}: {escape.witness.clause}")
    if pinned := marks.get(Mark.PINNED):
        refuse(pinned, f"{pinned.clause} may free it")
    if (freed := marks.get(Mark.FREED)) and (foreign := marks.get(Mark.FOREIGN)):
        reason = f"{freed.clause} may get either it or {foreign.clause}, as far as irls can tell"
        refuse(foreign, reason)


def name_of(node: Node) -> str:
    if foreign := node.marks.get(Mark.FOREIGN):
        return foreign.clause
    if allocated := node.marks.get(Mark.ALLOCATED):
        return f"memory allocated in {allocated.place.entity.name}"
    return "memory that points to it"


def refuse_ownerless(function: Function, calls: CallGraph) -> NoReturn:
    if exposure := calls.exposure(function):
        refuse(exposure, f"it outlives {function.name}, and {exposure.reason}")
    refuse(function, f"it outlives {function.name}, which no code in use calls")


def require_pool_parameter(function: Function, module: Module) -> None:
    with prefaced(f"{function.name} would need the pool as an argument, but"):
        require_cloneable(function, module)
        if call := _musttail_call(function):
            refuse(call, "a musttail call fixes its signature")
        for parameter in function.parameters:
            if attribute := parameter.attributes.first_of(("inalloca", "preallocated")):
                refuse(parameter, f"{parameter} is {attribute.name}")


@per_module
def refusal_to_own(module: Module, function: Function | None) -> Refusal | None:
    """Without a function, the pool is global."""
    if function is None:
        return refusal_of(_require_room_for_constructor, module)
    return refusal_of(_require_owner, function, module)


def _require_room_for_constructor(module: Module) -> None:
    if (listed := module.variable(CONSTRUCTORS)) and not can_add_constructor(module):
        refuse(listed, f"it needs a global pool, but {listed.name} is not a list to add to")


def _require_owner(function: Function, module: Module) -> None:
    with prefaced(f"{function.name} would own the pool, but"):
        if call := _musttail_call(function):
            refuse(call, "cannot destroy it after a musttail call")
        if module.layout.address_spaces["A"]:
            refuse(function, "the stack is in another address space")
        require("naked" not in module.expand(function.attributes), function, "it is naked")
        for call in function.calls:
            if call.callee_name in _RETURN_TWICE or "returns_twice" in module.call_attributes(call):
                refuse(call, f"{call.description} may return twice")
            if call.intrinsic.startswith("coro.id"):
                refuse(call, "it is a coroutine")
            if call.intrinsic.startswith("experimental.deoptimize"):
                refuse(call, "cannot destroy it after deoptimizing")


@per_function
def _musttail_call(function: Function) -> CallBase | None:
    return next((call for call in function.calls if call.is_musttail), None)
