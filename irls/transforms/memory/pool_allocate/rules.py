"""What keeps a structure from having a pool."""

import re
from typing import NoReturn

from irls.analysis.callgraph import CallGraph
from irls.analysis.linkage import sections_of
from irls.analysis.points_to.graph import Mark, Node
from irls.analysis.points_to.solve import PointsTo
from irls.analysis.refusal import Refusal, prefaced, refusal_of, refuse, require
from irls.analysis.sibling_calls import fits_in_registers
from irls.analysis.ties import Act, comdat_of_clone, ties
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module, per_module
from irls.ir.symbol import Variable
from irls.ir.types import PTR
from irls.rewrite.variables import CONSTRUCTORS, can_add_constructor

#: The loader runs what these sections list, some of it before any constructor of ours.
_EARLY_SECTION = re.compile(r"\.(?:preinit_array|init_array|ctors|init\b|CRT\$)|__mod_init_func")


def require_contained(node: Node, points_to: PointsTo) -> None:
    marks = node.marks
    if escape := points_to.escape(node):
        through = f" through {name_of(escape.holders[-1])}" if escape.holders else ""
        refuse(escape.witness, f"unknown code may reach it{through}: {escape.witness.clause}")
    if pinned := marks.get(Mark.PINNED):
        refuse(pinned, f"{pinned.clause} may free it")
    # The head of a C++ container is a node on the stack or in a global. To delete it is undefined.
    foreign = marks.get(Mark.FOREIGN if Mark.FREED_BY_LIBC in marks else Mark.ALIEN)
    if foreign and (freed := marks.get(Mark.FREED_BY_LIBC) or marks.get(Mark.FREED)):
        reason = f"{freed.clause} may get either it or {foreign.clause}, as far as irls can tell"
        refuse(foreign, reason)


def name_of(node: Node) -> str:
    if foreign := node.marks.get(Mark.FOREIGN):
        return foreign.clause
    if allocated := node.marks.get(Mark.ALLOCATED):
        return f"memory allocated in {allocated.place.entity.name}"
    if distance := node.marks.get(Mark.DISTANCE):
        return f"{distance.clause}, which is its address if the other end is null"
    return "memory that points to it"


def refuse_ownerless(function: Function, calls: CallGraph) -> NoReturn:
    if exposure := calls.exposure(function):
        refuse(exposure, f"it outlives {function.name}, and {exposure.reason}")
    refuse(function, f"it outlives {function.name}, which no code in use calls")


def require_pool_parameter(function: Function, module: Module) -> None:
    with prefaced(f"{function.name} would need the pool as an argument, but"):
        ties(module, function).allow(Act.COPY | Act.ADD_PARAMETER)
        if comdat := comdat_of_clone(function, module):
            refuse(function, f"it uses what is private to the comdat {comdat}")


def require_registers_for_pools(call: CallBase, pools: int, module: Module) -> None:
    """For a sibling call that may recur. With an argument on the stack, it would not be a jump."""
    if not fits_in_registers([*(each.type for each in call.arguments), *[PTR] * pools], module):
        reason = f"{call.description} is a sibling call that may recur"
        refuse(call, f"{reason}, and it may have no register left for the pool")


@per_module
def refusal_to_own(module: Module, function: Function | None) -> Refusal | None:
    """Without a function, the pool is global."""
    if function is None:
        return refusal_of(_require_room_for_constructor, module)
    return refusal_of(_require_owner, function, module)


def _require_room_for_constructor(module: Module) -> None:
    if (listed := module.variable(CONSTRUCTORS)) and not can_add_constructor(module):
        refuse(listed, f"it needs a global pool, but {listed.name} is not a list to add to")
    too_early = "it needs a global pool, but {} may run code before that is initialized".format
    for symbol in (*module.variables, *module.definitions):
        is_resolved = isinstance(symbol, Variable) and symbol.keyword == "ifunc"
        if is_resolved or any(map(_EARLY_SECTION.search, sections_of(symbol, module))):
            refuse(symbol, too_early(symbol.name))
    for code, place in module.assembly:
        require(not _EARLY_SECTION.search(code), place, too_early("assembly code"))


def _require_owner(function: Function, module: Module) -> None:
    with prefaced(f"{function.name} would own the pool, but"):
        ties(module, function).allow(Act.WRAP)
        if module.layout.address_spaces["A"]:
            refuse(function, "the stack is in another address space")
