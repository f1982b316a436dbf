"""Runs the source and then the target in one world."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.execute.calls.linker import link
from irls.execute.calls.signature import Signature
from irls.execute.calls.unwinding import LongJump, Unwind
from irls.execute.faults import Code, Exit, Fault, Verdict
from irls.execute.memory.objects import Storage
from irls.execute.session import FAULTS, fault_of, stack_of
from irls.execute.values.datum import Datum
from irls.execute.values.shapes import Shape
from irls.ir.function import Parameter
from irls.ir.instructions import CallBase, Instruction, Load
from irls.ir.types import VOID
from irls.ir.values import Value
from irls.prover.promises.pointers import roots_of
from irls.prover.running.calls import Event, Follower, Halted, Recorder, pointers_in
from irls.prover.running.comparison import SOURCE, TARGET, Comparison, Difference
from irls.prover.running.images import View, open_objects, view_of
from irls.prover.running.stage import Stage
from irls.prover.running.world import World

_EXCLUSIVE = "noalias", "byval", "sret"
_DEREFERENCEABLE = "dereferenceable", "dereferenceable_or_null"
#: The target may take this many times the source's steps, besides the limit for a run.
_SLOWER = 4


class Trial(NamedTuple):
    #: Whether the source was defined, and the target could be compared with it.
    counts: bool
    #: Whether the source ran to its end, and was not cut short at a call.
    is_whole: bool = False
    difference: Difference | None = None
    #: The target's instruction that has undefined behaviour.
    undefined_at: Instruction | None = None
    #: The index of a call after which nothing matters to the difference, and which need not return.
    last_call: int | None = None
    #: Whether the target has run out of steps.
    is_endless: bool = False


class _Run(NamedTuple):
    events: Sequence[Event]
    #: None if a call did not return.
    view: View | None = None
    result: Datum = None


def arguments_of(stage: Stage, source: Stage) -> list[tuple[Shape, Datum]]:
    found = []
    for own, stated in zip(stage.function.parameters, source.function.parameters, strict=True):
        shape, is_exclusive = stage.shapes[own.type], bool(stated.attributes.first_of(_EXCLUSIVE))
        found.append((shape, stage.input(own.index, shape, is_exclusive)))
    return found


def _result_shape(stage: Stage) -> Shape:
    return stage.shapes[stage.function.stated_type or VOID]


def _call(stage: Stage, arguments: Sequence[tuple[Shape, Datum]]) -> Datum:
    function = stage.function
    types = tuple(each.type for each in function.parameters)
    signature = Signature(function.stated_type or VOID, types)
    entry = link(stage, signature, stage.globals.address(function.name))
    return entry(*(value for _, value in arguments))


def try_world(source: Stage, target: Stage, world: World, steps: int) -> Trial:
    run, is_whole = _run_source(source, world, steps)
    if run is None:
        return Trial(False)
    follower = Follower(target, source, run.events)
    target.begin(world, follower, _SLOWER * source.steps_taken + steps)
    undefined_at = None
    try:
        result = _call(target, arguments_of(target, source))
        if follower.missing:
            raise Difference(f"{TARGET} returns where {SOURCE} {follower.missing}")
        _compare_ends(source, target, run, result)
    except Halted:
        # A call may have become `noreturn`, though the source's returns.
        return Trial(follower.missing is None and run.view is None, is_whole)
    except Difference as found:
        index = follower.count
        may_halt = index < len(run.events) and run.events[index].may_halt
        return Trial(True, is_whole, found.with_traceback(None), None, index if may_halt else None)
    except (*FAULTS, Exit, Unwind, LongJump) as error:
        if not isinstance(error, FAULTS):
            return Trial(False, is_whole)
        stack = stack_of(target, error)
        fault = fault_of(error, stack)
        if fault.code.verdict is not Verdict.UNDEFINED or fault.code is Code.BAD_CALL:
            return Trial(False, is_whole, is_endless=target.steps_taken > target.max_steps)
        if fault.code is Code.DEAD_OBJECT and any(_may_be_speculated(e.instruction) for e in stack):
            return Trial(False, is_whole)
        undefined_at = stack[-1].instruction if stack else None
        what = (
            f"`{' '.join(stack[0].instruction.statement.text.split())}`" if stack else "its header"
        )
        cause = f"in {what}, {fault.message}"
        difference = Difference(
            f"{TARGET} has undefined behaviour where {SOURCE} has none: {cause}"
        )
    else:
        return Trial(True, is_whole)
    return Trial(True, is_whole, difference, undefined_at)


def _may_be_speculated(op: Instruction) -> bool:
    """LLVM takes what is `dereferenceable` to stay so, even once it has been freed."""
    return isinstance(op, Load) and any(map(_is_dereferenceable, roots_of(op.address)))


def _is_dereferenceable(root: Value) -> bool:
    if isinstance(root, Parameter):
        return bool(root.attributes.first_of(_DEREFERENCEABLE))
    if isinstance(root, CallBase):
        return bool(root.result_attributes.first_of(_DEREFERENCEABLE))
    return isinstance(root, Load) and any(f"!{e}" in root.attachments for e in _DEREFERENCEABLE)


def _run_source(source: Stage, world: World, steps: int) -> tuple[_Run | None, bool]:
    recorder = Recorder(source)
    source.begin(world, recorder, steps)
    try:
        arguments = arguments_of(source, source)
        result = _call(source, arguments)
        return _Run(recorder.events, _last_view(source, arguments, result), result), True
    except Halted:
        return _Run(recorder.events), True
    except (*FAULTS, Exit, Unwind, LongJump):
        # All was well up to the last call, which need not have returned.
        halting = [index for index, each in enumerate(recorder.events) if each.may_halt]
        if not halting:
            return None, False
        world.last_call = halting[-1]
        return _Run(recorder.events[: halting[-1] + 1]), False


def _last_view(source: Stage, arguments: Sequence[tuple[Shape, Datum]], result: Datum) -> View:
    pairs = zip(arguments, source.function.parameters, strict=True)
    kept = [each for each, parameter in pairs if "byval" not in parameter.attributes]
    roots = [e[0].provenance for e in pointers_in([*kept, (_result_shape(source), result)])]
    roots += open_objects(source.memory, is_end=True)
    roots += (each for each in source.globals.initialized if each.site.storage is Storage.GLOBAL)
    return view_of(source.memory, roots, is_wide=True)


def _compare_ends(source: Stage, target: Stage, run: _Run, result: Datum) -> None:
    if run.view is None:
        raise Fault(Code.CANNOT_RUN, "a call has returned that does not in the source")
    comparison, shapes = Comparison(source, target, run.view), map(_result_shape, (source, target))
    old, new = zip(shapes, (run.result, result), strict=True)
    if not comparison.refines(old, new):
        was, now = (shape.show(value) for shape, value in (old, new))
        raise Difference(f"{TARGET} returns {now} where {SOURCE} returns {was}")
    if difference := comparison.memory_difference(is_end=True):
        raise Difference(f"at the end, {difference}")
