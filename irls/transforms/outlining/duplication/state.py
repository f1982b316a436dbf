"""The memory that checks depend on, as far as the module shows it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from irls.analysis.aliasing import Location, Origin, aliasing
from irls.analysis.summaries import is_segmented, thread_local_in
from irls.ir.constants import Global
from irls.ir.function import Function, Parameter
from irls.ir.instructions import CallBase, Dereference, Instruction, Load
from irls.ir.module import Module
from irls.ir.types import PointerType
from irls.transforms.outlining.duplication.checks import has_twin


class CheckState(NamedTuple):
    #: Pool descriptors, and the globals that a check defined here uses.
    read: set[Origin]
    #: The globals that such a check stores to.
    written: set[str]
    #: What it loads through its arguments.
    inspected: set[Location]
    thread_locals: list[tuple[Instruction, str]]


def state_of_checks(checks: Iterable[CallBase], module: Module) -> CheckState:
    state = CheckState(set(), set(), set(), [])
    by_callee: dict[str, list[CallBase]] = {}
    for check in checks:
        by_callee.setdefault(check.callee_name or "", []).append(check)
    for name, calls in by_callee.items():
        memory = aliasing(module, calls[0].function)
        code = list(_code_of([name, f"{name}.serial"], module))
        for each in code:
            state.read.update(map(Global, names := _globals_in(each, module)))
            if isinstance(each, Dereference) and not isinstance(each, Load):
                state.written.update(names)
        if has_twin(calls[0], module):  # The runtime's own checks are made for the job's thread.
            pools = (pool for call in calls for pool in call.arguments[:1])
            for pool in pools if name != "@funccheck" else ():
                state.read.update(memory.behind(pool).objects - {None})
            continue
        variables = filter(None, (thread_local_in(each, module) for each in code))
        segments = ("address space" for each in code if is_segmented(each))
        state.thread_locals.extend((calls[0], variable) for variable in (*variables, *segments))
        indices = _inspected_arguments(name, code, module)
        state.inspected.update(
            memory.behind(argument)
            for call in calls
            for index, argument in enumerate(call.arguments)
            if (None in indices or index in indices) and isinstance(argument.type, PointerType)
        )
    return state


def globals_touched(instruction: Instruction, module: Module) -> set[str]:
    """The variables that it, or the code that it calls, is seen to access."""
    called = [instruction.callee_name] if isinstance(instruction, CallBase) else []
    code = (instruction, *_code_of(called, module))
    return {name for each in code for name in _globals_in(each, module)}


def _code_of(names: Iterable[str | None], module: Module) -> Iterator[Instruction]:
    """The instructions of these functions, and of all that they call."""
    pending, seen = list(names), set[Function]()
    while pending:
        if (function := module.function(pending.pop())) and function not in seen:
            seen.add(function)
            yield from function.instructions
            pending += (call.callee_name for call in function.calls)


def _globals_in(instruction: Instruction, module: Module) -> set[str]:
    match instruction:
        case CallBase(arguments=pointers):
            pass
        case Dereference(address=address):
            pointers = [address]
        case _:
            return set()
    memory = aliasing(module, instruction.function)
    origins = (origin for pointer in pointers for origin in memory.behind(pointer).objects)
    return {each.name for each in origins if isinstance(each, Global)}


def _inspected_arguments(name: str, code: list[Instruction], module: Module) -> set[int | None]:
    """The arguments that a check accesses memory through. None stands for any of them."""
    indices: set[int | None] = set()
    for each in code:
        if isinstance(each, Dereference):
            for origin in aliasing(module, each.function).behind(each.address).objects:
                if isinstance(origin, Parameter):
                    indices.add(origin.index if each.function.name == name else None)
    return indices
