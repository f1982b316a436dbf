"""Compares what the model cannot check. It may stop a proof, and may cast doubt on a refutation.

`comparing/annotations.py` says which annotations those are.
"""

from collections.abc import Iterator, Sequence

import z3

from irls.ir.symbol import Variable
from irls.prover.comparing.annotations import (
    Unchecked,
    excluded_effects,
    float_environment,
    objection,
)
from irls.prover.comparing.globals import Difference
from irls.prover.smt import logic
from irls.prover.smt.lanes import has_bits_of
from irls.prover.smt.logic import TRUE, Term, all_of, any_of, both, equal, negated
from irls.prover.solving.failures import Failure, Kind
from irls.prover.symbolic.exceptions import SAME_CLAUSES
from irls.prover.symbolic.execution import Execution
from irls.prover.symbolic.frame import Capture, Frame
from irls.prover.symbolic.initial_state import LOCAL, SHARED
from irls.prover.symbolic.state import Approximation, Claim
from irls.semantics.calls import Ending

#: These only let LLVM add or remove stores.
_ON_STORES = "writable", "dead_on_unwind", "dead_on_return", "sret"


def annotation_failures(
    source: Execution, target: Execution, differences: Sequence[Difference]
) -> Iterator[Failure]:
    def failure(condition: Term, found: str) -> Failure:
        return Failure(Kind.UNCHECKED, condition, f"whether the target may {found}")

    for each in differences[:1]:
        yield Failure(Kind.UNCHECKED, TRUE, f"what follows from the change to {each.name}")
    old, new = source.frame.unchecked, target.frame.unchecked
    if target.hides_accesses:
        old, new = old | _access_attributes(source.frame), new | _access_attributes(target.frame)
    if found := objection(old, new):
        yield failure(TRUE, found)
    if found := objection(_uncaptured(source.frame), _uncaptured(target.frame)):
        yield failure(target.frame.captured(*Capture), found)
    for claim in target.state.claims:
        yield failure(_is_unbacked(claim, source), f"promise {min(claim.annotations).name}")


def _is_unbacked(claim: Claim, source: Execution) -> Term:
    return both(claim.guard, negated(any_of(_backs(each, claim) for each in source.state.claims)))


def _backs(source: Claim, target: Claim) -> Term:
    sorts = [[each.sort() for each in claim.terms] for claim in (source, target)]
    is_alike = source.subject == target.subject and sorts[0] == sorts[1]
    if not is_alike or not target.annotations <= source.annotations:
        return logic.FALSE
    has_data = (
        logic.either(a.poison, has_bits_of(a, b))
        for a, b in zip(source.data, target.data, strict=True)
    )
    return both(source.guard, all_of(map(equal, source.terms, target.terms)), *has_data)


def _access_attributes(frame: Frame) -> set[Unchecked]:
    """The attributes that restrict accesses. They are checked, but not against those of callees."""
    named = {
        Unchecked(f"{name} on parameter {p.index + 1}")
        for p in frame.function.parameters
        for name in ("readonly", "readnone", "writeonly", "noalias")
        if name in p.attributes
    }
    return named | _uncaptured(frame) | excluded_effects(frame.attributes.memory)


def _uncaptured(frame: Frame) -> set[Unchecked]:
    kept = (each for each in frame.function.parameters if each.attributes.captures_nothing)
    return {Unchecked(f"captures(none) on parameter {each.index + 1}") for each in kept}


def header_approximations(
    source: Execution, target: Execution, differences: Sequence[Difference]
) -> Iterator[Approximation]:
    """Yield the approximations that come from attributes, metadata, allocations and globals."""
    for reason in _always(source, target, differences):
        yield Approximation(TRUE, reason)
    if reasons := [*_of_callees(source, target)]:
        yield Approximation(negated(_shows_other_object(source, target)), reasons[0])
    for claim in (each for each in target.state.claims if SAME_CLAUSES in each.annotations):
        yield Approximation(_is_unbacked(claim, source), "what other clauses of a `landingpad` do")
    # Comparing an address is too common to doubt every counterexample for it.
    gives_up = any_of(each.condition for each in target.state.undefined)
    is_broken = logic.either(
        source.frame.captured(Capture.RETURNED, Capture.STORED),
        both(source.frame.captured(Capture.INSPECTED), gives_up),
    )
    yield Approximation(is_broken, "whether the source keeps to `captures(none)`")
    initial = source.frame.initial
    for lane in (each.lane for listed in initial.inputs for each in listed):
        if lane.extra is not None and not initial.null_is_valid:
            is_odd = both(lane.bits == 0, lane.block != 0)
            yield Approximation(is_odd, "an argument that is null, but has an object's provenance")
    for claim in source.state.claims:
        for each in sorted(e for e in claim.annotations if e.is_assumed)[:1]:
            yield Approximation(claim.guard, f"what {each.name} promises")


def _always(
    source: Execution, target: Execution, differences: Sequence[Difference]
) -> Iterator[str]:
    """Yield the reasons to doubt every counterexample."""
    frame = source.frame
    for each in differences:
        if not each.is_in_contents_only:
            yield f"what follows from the change to {each.name}"
    for symbol in frame.initial.symbols.values():
        is_private = isinstance(symbol, Variable) and symbol.is_internal and not symbol.is_constant
        if is_private and not target.module.symbol(symbol.name):
            yield f"what the rest of the module does with {symbol.name}"
    yield from _promises(frame, on_stores=False)
    # LLVM takes what is `dereferenceable` to stay so, even once it has been freed.
    is_promised = any("dereferenceable" in each.attributes for each in source.function.parameters)
    if is_promised and any(each.callee_name == "@free" for each in source.function.calls):
        yield "what `dereferenceable` promises after a `free`"
    modes = [float_environment(each.frame.attributes) for each in (source, target)]
    if modes[0] != modes[1]:
        yield "a change of the floating-point environment"
    symbols = frame.initial.symbols.values()
    merged = [e.name for e in symbols if isinstance(e, Variable) and "unnamed_addr" in e.attributes]
    if len(merged) > 1 and source.module is target.module:
        yield f"whether {merged[0]} is merged with another global"
    if frame.initial.has_address_spaces:
        yield "address spaces"


def _of_callees(source: Execution, target: Execution) -> Iterator[str]:
    """Yield the reasons to doubt a counterexample in which callees use memory as they please."""
    frame, parameters = source.frame, source.function.parameters
    yield from _promises(frame, on_stores=True)
    if source.calls.events and any("dereferenceable" in e.attributes for e in parameters):
        yield "what `dereferenceable` promises of a callee"
    if source.hides_accesses and (restricted := _access_attributes(frame)):
        yield f"how `{min(restricted).name}` bears on callees and `inttoptr`"
    old, new = (
        [each.is_heap for n, each in run.memory.locals.items() if n & SHARED]
        for run in (source, target)
    )
    if ((old or new) and source.calls.events) or (new and (old != new or len(new) > 1)):
        yield "which allocations of the two functions correspond, and who sees them"


def _promises(frame: Frame, on_stores: bool) -> Iterator[str]:
    for each in sorted(frame.unchecked):
        if each.is_assumed and each.name.startswith(_ON_STORES) == on_stores:
            yield f"what `{each.name}` promises"


def _shows_other_object(source: Execution, target: Execution) -> Term:
    """Whether the first callee gets an alloca from the source, and a parameter from the target.

    It can tell them apart by an address that the caller has left for it, and then end the program.
    If it may not keep the address, its attributes cast doubt of their own.
    """
    if not (source.calls.events and target.calls.events) or source.function.spells("inttoptr"):
        return logic.FALSE
    old, new = source.calls.events[0], target.calls.events[0]
    if old.signature != new.signature or "byval" in old.signature or not old.has_side_effects:
        return logic.FALSE
    differ = (
        both(negated(a.poison), source.memory.is_stack(a.block), b.tag != 0, b.block & LOCAL == 0)
        for a, b in zip(old.arguments, new.arguments, strict=False)
        if isinstance(a.extra, z3.BitVecRef)
    )
    is_last = logic.part(old.answer, 0, 2) == Ending.HALTS.value
    return logic.simplified(both(old.guard, new.guard, any_of(differ), is_last))
