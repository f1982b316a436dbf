"""What an exception pad must not be parted from."""

from irls.analysis.cfg import control_flow
from irls.analysis.refusal import refuse
from irls.analysis.regions import Region
from irls.ir.constants import Null
from irls.ir.function import Block, Function, per_function
from irls.ir.instructions import CallBase, FuncletPad, Instruction, LandingPad, Resume


def require_whole_handlers(region: Region) -> None:
    _require_own_selectors(region)
    _require_own_resumes(region)
    _require_frameless_funclets(region)


def _require_own_selectors(region: Region) -> None:
    """Each function numbers the types that it catches in its own way."""
    for pad in (block.pad for block in region.landing_pads):
        assert pad
        typeid = _first_call(region.function, "eh.typeid.for")
        if typeid and any(clause.globals for clause in pad.operands):
            reason = (
                f"{pad.description} would number its types differently"
                f" from {typeid.description}, which stays behind"
            )
            refuse(pad, reason)


def _require_own_resumes(region: Region) -> None:
    """Code generation deletes a `resume` that no cleanup pad of its own function leads to.

    Inlining, too, leads it to a handler whose clauses it adds only to the pads beside it.
    """
    if not region.landing_pads:
        return
    pads = [block for block in region.landing_pads if not _catches_all(block)]
    ahead = _resumes_ahead(region.function)
    for block in region.reached_from(pads):
        if block not in region and (resume := ahead.get(block)):
            reason = "the resume stays behind, but its exception may land in the new function"
            refuse(resume, reason)
    unwinding, entered = map(region.reached_from, (region.landing_pads, [region.header]))
    for resume in (each for each in region.instructions if isinstance(each, Resume)):
        if resume.block in unwinding and resume.block in entered:
            reason = "the resume passes on exceptions that land both in the region and outside"
            refuse(resume, reason)


def _catches_all(block: Block) -> bool:
    pad = block.pad
    assert isinstance(pad, LandingPad)
    return not pad.is_cleanup and any(isinstance(each, Null) for each in pad.clauses)


def _require_frameless_funclets(region: Region) -> None:
    """The personality finds a catch's variable, and a filter its locals, by their frame offsets."""
    function = region.function
    for pad in (each for each in region.instructions if isinstance(each, FuncletPad)):
        for operand in (each for each in pad.arguments if each.is_local):
            reason = f"{pad.description} needs {operand.name} in its own function's frame"
            refuse(pad, reason)
        if _first_call(function, "localescape"):
            reason = f"{pad.description} may recover the escaped locals of {function.name}"
            refuse(pad, reason)


@per_function
def _first_call(function: Function, stem: str) -> CallBase | None:
    return next((call for call in function.calls if call.intrinsic.startswith(stem)), None)


@per_function
def _resumes_ahead(function: Function) -> dict[Block, Instruction]:
    """For each block, a `resume` that it can reach without unwinding."""
    predecessors = control_flow(function).predecessors
    ahead: dict[Block, Instruction] = {
        each.block: each for each in function.instructions if isinstance(each, Resume)
    }
    pending = list(ahead)
    while pending:
        block = pending.pop()
        for source in () if block.pad else predecessors[block]:
            if source not in ahead:
                ahead[source] = ahead[block]
                pending.append(source)
    return ahead
