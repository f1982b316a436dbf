"""Outlining must leave a recurring sibling call a jump, or the program would overflow its stack."""

from irls.analysis.aliasing import aliasing
from irls.analysis.callgraph import CallGraph
from irls.analysis.refusal import refuse
from irls.analysis.regions import Region
from irls.analysis.sibling_calls import SiblingCalls, TailPositions
from irls.ir.function import Block, Function
from irls.ir.instructions import Alloca, Br, Call, CallBase, Ret, Switch
from irls.ir.module import Module, per_module
from irls.support.caches import kept_once
from irls.support.graphs import closure
from irls.syntax.outline import Entity
from irls.transforms.base import Query


def require_sibling_calls_kept(region: Region, query: Query) -> None:
    """Refuse a region that holds such a call, or lies between one and its `ret`."""
    function = region.function
    for call, blocks in _ways_to_return(query.module, function).items():
        is_affected = any(block in region for block in blocks)
        if is_affected and call in _sibling_calls(query).recurring_in(function):
            reason = f"{call.description} is a sibling call that may recur"
            refuse(call, f"{reason}, and it would take stack if code followed it")


@per_module
def _ways_to_return(module: Module, function: Function) -> dict[CallBase, list[Block]]:
    """For each call that outlining could harm, the blocks from there to its `ret`."""
    # Otherwise LLVM inlines the new function again before it looks for unmarked sibling calls.
    stays_outlined = "noinline" in module.expand(function.attributes)
    tail = TailPositions(function, module, may_vanish=lambda _: False)
    harmed = (call for call in tail.calls() if call.is_tail or stays_outlined)
    return {call: _way_to_return(call, tail) for call in harmed}


def _way_to_return(call: CallBase, tail: TailPositions) -> list[Block]:
    """A call that is marked `tail` has been optimized, so any choice that follows it is to stay."""

    def following(block: Block) -> list[Block]:
        end = block.terminator
        if not isinstance(end, Br | Switch) or (call.is_tail and len(end.successors) > 1):
            return []
        return [each for each in end.successors if each in tail.blocks]

    blocks = closure([call.block], following)
    return blocks if any(isinstance(each.terminator, Ret) for each in blocks) else []


def calls_to_mark_tail(function: Function, query: Query) -> list[CallBase]:
    """The calls that LLVM would mark `tail` itself, unless an alloca of `function` escaped."""
    endangered = _sibling_calls(query).unmarked_around(function)
    return [each for each in endangered if _leaves_frame_alone(each, query.module)]


def _leaves_frame_alone(call: CallBase, module: Module) -> bool:
    """Whether it cannot reach its caller's allocas or arguments in memory, as `tail` promises."""
    function = call.function
    if not isinstance(call, Call) or not function.function_type or function.function_type.vararg:
        return False
    in_memory = "byval", "inalloca", "preallocated"
    if any(each.attributes.first_of(in_memory) for each in function.parameters):
        return False
    objects = aliasing(module, function)
    allocas = {each for each in function.instructions if isinstance(each, Alloca)}
    passed = (origin for each in call.arguments for origin in objects.behind(each).objects)
    return allocas.isdisjoint(passed) and not any(map(objects.escapes, allocas))


def _sibling_calls(query: Query) -> SiblingCalls:
    return _analysed(query.module, query.faulty, query.options.whole_program)


@kept_once
def _analysed(module: Module, faulty: frozenset[Entity], whole_program: bool) -> SiblingCalls:
    return SiblingCalls(CallGraph(module, faulty, whole_program))
