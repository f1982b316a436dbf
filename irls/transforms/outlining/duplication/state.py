"""The memory that checks depend on, as far as the module shows it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.analysis.aliasing import Location, Origin, aliasing
from irls.analysis.summaries import thread_local_in
from irls.ir.function import Function, Instruction, Parameter
from irls.ir.module import Module
from irls.ir.types import PointerType
from irls.transforms.outlining.duplication.checks import WITH_TWINS


class CheckState(NamedTuple):
    #: Pool descriptors, and the globals that a check defined here uses.
    read: set[Origin]
    #: The globals that such a check stores to.
    written: set[str]
    #: What it loads through its arguments.
    inspected: set[Location]
    thread_locals: list[tuple[Instruction, str]]


def state_of_checks(checks: Iterable[Instruction], module: Module) -> CheckState:
    state = CheckState(set(), set(), set(), [])
    by_callee: dict[str, list[Instruction]] = {}
    for check in checks:
        by_callee.setdefault(check.op.callee_name or "", []).append(check)
    for name, calls in by_callee.items():
        memory = aliasing(calls[0].function, module)
        code = list(_code_of([name, f"{name}.serial"], module))
        for each in code:
            state.read.update(names := _globals_in(each, module))
            if each.op.address and each.opcode != "load":
                state.written.update(names)
        if name in WITH_TWINS:  # The runtime's own checks are made for the job's thread.
            pools = (pool for call in calls for pool in call.op.arguments[:1])
            for pool in pools if name != "@funccheck" else ():
                state.read.update(memory.behind(pool).objects - {None})
            continue
        variables = filter(None, (thread_local_in(each, module) for each in code))
        state.thread_locals.extend((calls[0], variable) for variable in variables)
        indices = _inspected_arguments(name, code, module)
        state.inspected.update(
            memory.behind(argument)
            for call in calls
            for index, argument in enumerate(call.op.arguments)
            if (None in indices or index in indices) and isinstance(argument.type, PointerType)
        )
    return state


def globals_touched(instruction: Instruction, module: Module) -> set[str]:
    """The variables that it, or the code that it calls, is seen to access."""
    code = (instruction, *_code_of([instruction.op.callee_name], module))
    return {name for each in code for name in _globals_in(each, module)}


def _code_of(names: Iterable[str | None], module: Module) -> Iterator[Instruction]:
    """The instructions of these functions, and of all that they call."""
    pending, seen = list(names), set[Function]()
    while pending:
        if (function := module.function(pending.pop())) and function not in seen:
            seen.add(function)
            yield from function.instructions
            pending += (each.op.callee_name for each in function.instructions if each.op.is_call)


def _globals_in(instruction: Instruction, module: Module) -> set[str]:
    op, memory = instruction.op, aliasing(instruction.function, module)
    pointers = op.arguments if op.is_call else filter(None, [op.address])
    origins = (origin for pointer in pointers for origin in memory.behind(pointer).objects)
    return {each for each in origins if isinstance(each, str)}


def _inspected_arguments(name: str, code: list[Instruction], module: Module) -> set[int | None]:
    """The arguments that a check accesses memory through. None stands for any of them."""
    indices: set[int | None] = set()
    for each in code:
        if address := each.op.address:
            for origin in aliasing(each.function, module).behind(address).objects:
                if isinstance(origin, Parameter):
                    indices.add(origin.index if each.function.name == name else None)
    return indices
