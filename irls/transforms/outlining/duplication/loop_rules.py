"""Whether another thread can replay a loop's checks while the loop itself runs."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from irls.analysis.aliasing import Location, aliasing, is_made_from_integer
from irls.analysis.loops import Loop
from irls.analysis.regions import Region
from irls.analysis.slices import backward_slice, data_operands
from irls.analysis.summaries import depends_on_thread, summary_of, thread_local_in
from irls.ir.function import Instruction
from irls.ir.layout import layout_of
from irls.ir.module import Module
from irls.ir.opcodes import Family
from irls.ir.types import PTR
from irls.rewrite.outlining import is_storable, is_swifterror, stack_pointer
from irls.transforms.base import Query, Refusal
from irls.transforms.loop_sites import head_of, require_one_entrance
from irls.transforms.outlining.duplication.checks import (
    is_check,
    is_movable,
    is_pure,
    may_differ,
    was_made_with,
    why_kept,
)
from irls.transforms.outlining.duplication.state import CheckState, globals_touched, state_of_checks


class Job(NamedTuple):
    region: Region
    checks: list[Instruction]
    #: The checks, the branches, and all that they are computed from within the loop.
    slice: list[Instruction]


def plan_job(loop: Loop, query: Query) -> Job:
    region, module = Region(loop.blocks), query.module
    if not loop.exits:
        reason = "the loop has no exit at which to wait for its checks"
        raise Refusal(reason, loop.latches[0].instructions[-1].place)
    checks = _movable_checks(region, query)
    _require_splittable_edges(loop)
    _require_plain_function(region, module)
    for instruction in region.instructions:
        _require_allowed(instruction, query)
    branches = (block.instructions[-1] for block in loop.blocks)
    job = Job(region, checks, backward_slice([*checks, *branches], lambda e: e.block in loop))
    _require_repeatable(job, query)
    state = state_of_checks(checks, module)
    _require_private_state(job, state, query)
    _require_undisturbed(job, state, query)
    return job


def _movable_checks(region: Region, query: Query) -> list[Instruction]:
    if checks := [each for each in region.instructions if is_movable(each, query)]:
        return checks
    for kept in (each for each in region.instructions if is_check(each, query)):
        reason = f"the loop has no movable check: {kept.description} {why_kept(kept)}"
        raise Refusal(reason, kept.place)
    raise Refusal("the loop has no run-time check", head_of(region.header))


def _require_splittable_edges(loop: Loop) -> None:
    require_one_entrance(loop)
    for branch in (block.instructions[-1] for block in loop.entering):
        if branch.opcode in ("indirectbr", "callbr"):
            reason = f"the {branch.opcode} enters the loop, so it can get no preheader"
            raise Refusal(reason, branch.place)


def _require_plain_function(region: Region, module: Module) -> None:
    function, spaces = region.function, layout_of(module).address_spaces
    if was_made_with(function, ".codedup"):
        raise Refusal(f"{function.name} already runs on the checking thread", function.name_place)
    for name in module.expand(function.attributes):
        if name.startswith('"aarch64_'):  # Streaming mode and matrix state.
            reason = f"{function.name} is {name}, which the checking thread is not"
            raise Refusal(reason, function.name_place)
    if stack_pointer(module) != PTR or spaces["P"]:
        reason = "the runtime cannot take a job or its arguments in this target's address spaces"
        raise Refusal(reason, head_of(region.header))


def _require_allowed(instruction: Instruction, query: Query) -> None:
    op, what = instruction.op, instruction.description
    unrepeatable = ("invoke", "callbr", "indirectbr", "catchret", "cleanupret", "alloca", "va_arg")
    if op.opcode in unrepeatable or op.family is Family.PAD:
        raise Refusal(f"the loop holds {what}", instruction.place)
    if op.opcode in ("fence", "cmpxchg", "atomicrmw") or "atomic" in op.flags:
        raise Refusal(f"{what} is atomic", instruction.place)
    if "volatile" in op.flags:
        raise Refusal(f"{what} is volatile", instruction.place)
    if not op.is_call or is_check(instruction, query):
        return
    summary = summary_of(instruction, query.module)
    if not summary.returns:
        raise Refusal(f"{what} is not known to return", instruction.place)
    if summary.may_free:
        raise Refusal(f"{what} may free memory", instruction.place)
    if summary.writes is None:
        raise Refusal(f"{what} may write the state that the checks read", instruction.place)


def _require_repeatable(job: Job, query: Query) -> None:
    module, moved = query.module, set(job.checks)
    for each in job.slice:
        is_repeated_call = each.op.is_call and each not in moved
        if name := thread_local_in(each, module):
            raise Refusal(f"the job would take another thread's address of {name}", each.place)
        if is_repeated_call and is_check(each, query):
            reason = f"the job would need {each.name}, the result of a check that stays"
            raise Refusal(reason, each.place)
        if is_repeated_call and not is_pure(each, module):
            raise Refusal(f"the job would repeat {each.description}, which is not pure", each.place)
        if may_differ(each) or (is_repeated_call and depends_on_thread(each, module)):
            raise Refusal(f"{each.description} may give another result in the job", each.place)
    for value in job.region.from_outside(o for each in job.slice for o in data_operands(each)):
        if is_swifterror(value) or not (value.type and is_storable(value.type, module.types, True)):
            raise Refusal(f"the job needs {value.name}, which no struct can hold", value.place)


def _require_undisturbed(job: Job, state: CheckState, query: Query) -> None:
    """The job may run any number of iterations ahead of the loop, or behind it."""
    memory = aliasing(job.region.function, query.module)
    # Loads that differ only in offset form a group, which most writes miss as a whole.
    groups: dict[Location, dict[Location, Instruction]] = {}
    for load in (each for each in job.slice if each.opcode == "load"):
        if not memory.is_constant(read := memory.accessed_by(load)):
            groups.setdefault(read.at_any_offset(), {}).setdefault(read, load)

    @cache
    def reads_near(written: Location) -> list[tuple[Location, Instruction]]:
        near = (each for each in groups if memory.may_overlap(each, written, job.region))
        return [pair for each in near for pair in groups[each].items()]

    for writer, written in _writes(job.region, query):
        inspected = (memory.may_overlap(each, written, job.region) for each in state.inspected)
        if state.read & written.objects or any(inspected):
            reason = f"{writer.description} may write the state that the checks read"
            raise Refusal(reason, writer.place)
        for read, load in reads_near(written.at_any_offset()):
            if memory.may_overlap(read, written, job.region):
                reason = f"{writer.description} may change what the job would load as {load.name}"
                raise Refusal(reason, writer.place)


def _require_private_state(job: Job, state: CheckState, query: Query) -> None:
    """A check that is defined here shows what it does, and that must suit another thread."""
    for check, name in state.thread_locals:
        reason = f"{check.description} would use another thread's {name} in the job"
        raise Refusal(reason, check.place)
    for each in job.region.instructions if state.written else ():
        if not is_check(each, query):
            for name in sorted(globals_touched(each, query.module) & state.written):
                reason = f"{each.description} uses {name}, which the checks write"
                raise Refusal(reason, each.place)


def _writes(region: Region, query: Query) -> Iterator[tuple[Instruction, Location]]:
    memory = aliasing(region.function, query.module)
    for each in region.instructions:
        pointers = []
        if each.opcode == "store":
            pointers = [(each.operands[1], memory.accessed_by(each))]
        elif each.op.is_call and not is_check(each, query):
            targets = summary_of(each, query.module).writes or ()
            yield from (
                (each, Location(frozenset([name]))) for name in targets if isinstance(name, str)
            )
            written = (each.op.arguments[index] for index in targets if isinstance(index, int))
            pointers = [(pointer, memory.behind(pointer)) for pointer in written]
        for pointer, location in pointers:
            if is_made_from_integer(pointer, region.function):
                reason = (
                    f"{each.description} writes through a pointer made from an integer,"
                    " which may reach the state that the checks read"
                )
                raise Refusal(reason, each.place)
            yield each, location
