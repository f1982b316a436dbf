"""Whether another thread can replay a loop's checks while the loop itself runs."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from irls.analysis.aliasing import Location, aliasing, is_made_from_integer
from irls.analysis.effects import is_pure_intrinsic
from irls.analysis.inlining import is_always_inlined
from irls.analysis.loops import Loop
from irls.analysis.passing import is_storable, is_swifterror, stack_pointer
from irls.analysis.refusal import refuse, require
from irls.analysis.regions import Region
from irls.analysis.slices import backward_slice, data_operands
from irls.analysis.summaries import depends_on_thread, is_segmented, summary_of, thread_local_in
from irls.analysis.ties import Act, ties
from irls.ir.constants import Global
from irls.ir.instructions import (
    Alloca,
    CallBase,
    CallBr,
    CatchRet,
    CleanupRet,
    Fence,
    IndirectBr,
    Instruction,
    Invoke,
    Load,
    MemoryAccess,
    Pad,
    Store,
    VaArg,
)
from irls.ir.module import Module
from irls.ir.types import PTR, FloatType, scalar
from irls.transforms.base import Query
from irls.transforms.outlining.duplication.checks import (
    is_movable,
    is_pure,
    is_trusted_check,
    may_differ,
    require_some_movable,
    was_made_with,
)
from irls.transforms.outlining.duplication.state import CheckState, globals_touched, state_of_checks
from irls.transforms.outlining.loop_sites import require_one_entrance


class Job(NamedTuple):
    region: Region
    checks: list[CallBase]
    #: The checks, the branches, and all that they are computed from within the loop.
    slice: list[Instruction]


def plan_job(loop: Loop, query: Query) -> Job:
    region, module = Region(loop.blocks), query.module
    if not loop.exits:
        reason = "the loop has no exit at which to wait for its checks"
        refuse(loop.latches[0].instructions[-1], reason)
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


def _movable_checks(region: Region, query: Query) -> list[CallBase]:
    checks = [each for each in region.instructions if is_trusted_check(each, query)]
    require(checks, region.header.head, "the loop has no run-time check")
    require_some_movable(checks, "loop")
    return [each for each in checks if is_movable(each, query)]


def _require_splittable_edges(loop: Loop) -> None:
    require_one_entrance(loop)
    for branch in (block.instructions[-1] for block in loop.entering):
        if isinstance(branch, IndirectBr | CallBr):
            reason = f"the {branch.opcode} enters the loop, so it can get no preheader"
            refuse(branch, reason)


def _require_plain_function(region: Region, module: Module) -> None:
    function, spaces = region.function, module.layout.address_spaces
    if was_made_with(function, ".codedup"):
        refuse(function.name_place, f"{function.name} already runs on the checking thread")
    ties(module, function).allow(Act.DELEGATE)
    if stack_pointer(module) != PTR or spaces["P"]:
        reason = "the runtime cannot take a job or its arguments in this target's address spaces"
        refuse(region.header.head, reason)


def _require_allowed(each: Instruction, query: Query) -> None:
    match each:
        case (
            Invoke()
            | CallBr()
            | IndirectBr()
            | CatchRet()
            | CleanupRet()
            | Pad()
            | Alloca()
            | VaArg()
        ):
            refuse(each, f"the loop holds {each.description}")
        case Fence(ordering=ordering) | MemoryAccess(ordering=ordering) if ordering:
            refuse(each, f"{each.description} is atomic")
        case MemoryAccess(is_volatile=True):
            refuse(each, f"{each.description} is volatile")
        case CallBase() if not is_trusted_check(each, query):
            summary, what = summary_of(each, query.module), each.description
            require(summary.returns, each, f"{what} is not known to return")
            require(not summary.may_free, each, f"{what} may free memory")
            if summary.writes is None:
                refuse(each, f"{what} may write the state that the checks read")


def _require_repeatable(job: Job, query: Query) -> None:
    module, moved = query.module, set(job.checks)
    for each in job.slice:
        call = each if isinstance(each, CallBase) and each not in moved else None
        if name := thread_local_in(each, module):
            refuse(each, f"the job would take another thread's address of {name}")
        if is_segmented(each):
            refuse(each, f"{each.description} is in an address space that may be the thread's own")
        if call and _needs_host(call, module):
            reason = f"{call.description} may need target features that only inlining gives it"
            refuse(each, reason)
        if call and is_trusted_check(call, query):
            refuse(each, f"the job would need {each}, the result of a check that stays")
        if call and not is_pure(call, module):
            refuse(each, f"the job would repeat {each.description}, which is not pure")
        if each not in moved and _depends_on_denormal_mode(each, module):
            refuse(each, f"{each.description} may treat denormal numbers otherwise in the job")
        if may_differ(each) or (call and depends_on_thread(call, module)):
            refuse(each, f"{each.description} may give another result in the job")
    for value in job.region.from_outside(o for each in job.slice for o in data_operands(each)):
        if is_swifterror(value) or not is_storable(value.type, module.types, True):
            refuse(value, f"the job needs {value.name}, which no struct can hold")


def _depends_on_denormal_mode(each: Instruction, module: Module) -> bool:
    """Each thread has its own, and a function that names one may run after it has been set."""
    attributes = module.expand(each.function.attributes)
    modes = (attributes.string(f'"denormal-fp-math{width}"') for width in ("", "-f32"))
    is_named = "denormal_fpenv" in attributes or any(
        mode not in (None, "ieee", "ieee,ieee") for mode in modes
    )
    types = (scalar(module.types.resolve(operand.type)) for operand in each.operands)
    return is_named and any(isinstance(type_, FloatType) for type_ in types)


def _needs_host(call: CallBase, module: Module) -> bool:
    """A job is never inlined, as an `alwaysinline` function without a target of its own is."""
    function = call.function
    if '"target-features"' in module.expand(function.attributes) or is_pure_intrinsic(call):
        return False
    is_special = call.intrinsic or "alwaysinline" in module.call_attributes(call)
    return bool(is_special) and is_always_inlined(function, module)


def _require_undisturbed(job: Job, state: CheckState, query: Query) -> None:
    """The job may run any number of iterations ahead of the loop, or behind it."""
    memory = aliasing(query.module, job.region.function)
    # Loads that differ only in offset form a group, which most writes miss as a whole.
    groups: dict[Location, dict[Location, Load]] = {}
    for load in (each for each in job.slice if isinstance(each, Load)):
        if not memory.is_constant(read := memory.accessed_by(load)):
            groups.setdefault(read.at_any_offset(), {}).setdefault(read, load)

    @cache
    def reads_near(written: Location) -> list[tuple[Location, Load]]:
        near = (each for each in groups if memory.may_overlap(each, written, job.region))
        return [pair for each in near for pair in groups[each].items()]

    for writer, written in _writes(job.region, query):
        inspected = (memory.may_overlap(each, written, job.region) for each in state.inspected)
        if state.read & written.objects or any(inspected):
            reason = f"{writer.description} may write the state that the checks read"
            refuse(writer, reason)
        for read, load in reads_near(written.at_any_offset()):
            if memory.may_overlap(read, written, job.region):
                reason = f"{writer.description} may change what the job would load as {load.name}"
                refuse(writer, reason)


def _require_private_state(job: Job, state: CheckState, query: Query) -> None:
    """A check that is defined here shows what it does, and that must suit another thread."""
    for check, name in state.thread_locals:
        reason = f"{check.description} would use another thread's {name} in the job"
        refuse(check, reason)
    for each in job.region.instructions if state.written else ():
        if not is_trusted_check(each, query):
            for name in sorted(globals_touched(each, query.module) & state.written):
                reason = f"{each.description} uses {name}, which the checks write"
                refuse(each, reason)


def _writes(region: Region, query: Query) -> Iterator[tuple[Instruction, Location]]:
    memory = aliasing(query.module, region.function)
    for each in region.instructions:
        pointers = []
        if isinstance(each, Store):
            pointers = [(each.address, memory.accessed_by(each))]
        elif isinstance(each, CallBase) and not is_trusted_check(each, query):
            targets = summary_of(each, query.module).writes or ()
            yield from (
                (each, Location(frozenset([Global(name)])))
                for name in targets
                if isinstance(name, str)
            )
            written = (each.arguments[index] for index in targets if isinstance(index, int))
            pointers = [(pointer, memory.behind(pointer)) for pointer in written]
        for pointer, location in pointers:
            if is_made_from_integer(pointer, region.function):
                reason = (
                    f"{each.description} writes through a pointer made from an integer,"
                    " which may reach the state that the checks read"
                )
                refuse(each, reason)
            yield each, location
