"""The instructions that only pick or rearrange values, and so have no rule in `semantics`."""

from collections.abc import Sequence

import z3

from irls.ir.instructions import (
    BitCast,
    ExtractElement,
    ExtractValue,
    Freeze,
    InsertElement,
    InsertValue,
    Instruction,
    OnAggregate,
    Select,
    ShuffleVector,
)
from irls.ir.layout import DataLayout
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.encoding import as_type
from irls.prover.smt.lanes import (
    NO_PROVENANCE,
    Lane,
    Lanes,
    poisoned,
    reread,
    scalars_of,
    selected,
    undefs_of,
)
from irls.prover.smt.logic import FALSE, TRUE, Term, constant, is_set
from irls.prover.symbolic.state import State


def moved(op: Instruction, operands: Sequence[Lanes], state: State, layout: DataLayout) -> Lanes:
    match op:
        case Select():
            return select(*operands)
        case Freeze():
            return tuple(_frozen(each, state) for each in operands[0])
        case BitCast():
            return as_type(operands[0], op.type, layout)
        case ExtractValue():
            return operands[0][_span(op, layout)]
        case InsertValue():
            span = _span(op, layout)
            return (*operands[0][: span.start], *operands[1], *operands[0][span.stop :])
        case ExtractElement():
            hits, is_bad = _lane_tests(operands[1][0], len(operands[0]))
            picked = operands[0][0]
            for hit, lane in zip(hits, operands[0], strict=True):
                picked = selected(hit, lane, picked)
            return (_propagate_poison(picked, is_bad, operands[1][0]),)
        case InsertElement():
            hits, is_bad = _lane_tests(operands[2][0], len(operands[0]))
            lanes = (
                selected(hit, operands[1][0], old)
                for hit, old in zip(hits, operands[0], strict=True)
            )
            return tuple(_propagate_poison(each, is_bad, operands[2][0]) for each in lanes)
        case ShuffleVector():
            both, hole = (
                operands[0] + operands[1],
                poisoned(scalars_of(op.type, layout)[0]),
            )
            picks = (
                None if e.poison is TRUE or e.undefs else logic.number_of(e.bits)
                for e in operands[2]
            )
            # Each element of the result is a use of its own.
            return tuple(hole if pick is None else reread([both[pick]], state)[0] for pick in picks)
    raise NotModelled(f"`{op.opcode}`")


def select(conditions: Lanes, if_true: Lanes, if_false: Lanes) -> Lanes:
    if len(conditions) == 1:
        conditions *= len(if_true)
    return tuple(
        _propagate_poison(
            selected(logic.simplified(is_set(condition.bits)), one, other), FALSE, condition
        )
        for condition, one, other in zip(conditions, if_true, if_false, strict=True)
    )


def _frozen(lane: Lane, state: State) -> Lane:
    """Freeze a lane: fix its `undef` choices, and replace poison by an arbitrary value.

    A frozen poison pointer has no provenance.
    """
    state.frozen.update(map(id, lane.undefs))
    if lane.poison is FALSE:
        return lane._replace(undefs=())
    is_pointer = isinstance(lane.extra, z3.BitVecRef)
    other = Lane(
        state.choose("freeze", lane.bits.size()),
        FALSE,
        NO_PROVENANCE if is_pointer else None,
    )
    return selected(lane.poison, other, lane)._replace(poison=FALSE, undefs=())


def _span(op: OnAggregate, layout: DataLayout) -> slice:
    """The lanes of the aggregate that the instruction's indices select."""
    type_, start = op.aggregate.type, 0
    for index in op.indices:
        *before, type_ = (layout.types.element(type_, n) or type_ for n in range(index + 1))
        start += sum(len(scalars_of(each, layout)) for each in before)
    return slice(start, start + len(scalars_of(type_, layout)))


def _lane_tests(index: Lane, count: int) -> tuple[list[Term], Term]:
    """Return, for each lane, whether `index` selects it, and also whether it is out of range."""
    width = index.bits.size()
    hits = [
        logic.equal(index.bits, constant(n, width)) if n >> width == 0 else FALSE
        for n in range(count)
    ]
    return hits, logic.negated(logic.any_of(hits))


def _propagate_poison(lane: Lane, is_poison: Term, by: Lane) -> Lane:
    """Make `lane` poison where `is_poison` holds, and let it inherit poison and undef from `by`."""
    return lane._replace(
        poison=logic.either(lane.poison, is_poison, by.poison), undefs=undefs_of([lane, by])
    )
