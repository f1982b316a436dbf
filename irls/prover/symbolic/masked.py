"""Models of `llvm.masked.load`, `store`, `gather` and `scatter`: one access for each lane."""

from collections.abc import Iterator, Sequence

from irls.ir.effects import Access
from irls.ir.instructions import CallBase, calls_intrinsic
from irls.ir.types import Type, scalar
from irls.prover.comparing.annotations import Unchecked
from irls.prover.proof import NotModelled
from irls.prover.smt import logic
from irls.prover.smt.encoding import from_bytes, to_bytes
from irls.prover.smt.lanes import Lane, Lanes, selected, undefs_of
from irls.prover.smt.logic import Term, both, constant, negated
from irls.prover.symbolic.frame import Capture, Frame


def is_masked(op: CallBase) -> bool:
    """Before LLVM 22 these took their alignment as a fourth argument. LLVM upgrades that form."""
    stems = "masked.load", "masked.store", "masked.gather", "masked.scatter"
    return calls_intrinsic(op, *stems) and len(op.arguments) == 3 and not op.bundles


def run_masked(frame: Frame, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    if calls_intrinsic(op, "masked.load", "masked.gather"):
        return tuple(_loaded(frame, op, *arguments))
    values, pointers, mask = arguments
    type_ = scalar(op.arguments[0].type)
    lanes = _active(frame, op, pointers, mask, type_, Access.WRITE)
    for value, (pointer, is_on) in zip(values, lanes, strict=True):
        with frame.state.where(is_on):
            frame.capture([value], Capture.STORED, [pointer.bits])
            frame.memory.write(pointer, to_bytes((value,), type_, frame.memory))
    return ()


def _loaded(
    frame: Frame, op: CallBase, pointers: Lanes, mask: Lanes, rest: Lanes
) -> Iterator[Lane]:
    type_ = scalar(op.type)
    lanes = _active(frame, op, pointers, mask, type_, Access.READ)
    for flag, other, (pointer, is_on) in zip(mask, rest, lanes, strict=True):
        data = frame.accesses.reader(pointer)(0, frame.layout.store_size(type_))
        lane = selected(is_on, from_bytes(data, type_, pointer, frame.memory)[0], other)
        poison = logic.either(lane.poison, flag.poison)
        yield lane._replace(poison=poison, undefs=undefs_of([lane, flag]))


def _active(
    frame: Frame, op: CallBase, pointers: Lanes, mask: Lanes, type_: Type, access: Access
) -> Iterator[tuple[Lane, Term]]:
    """Check each lane's access. Yield its address, and whether its mask is on."""
    state, size = frame.state, frame.layout.store_size(type_)
    if frame.layout.bits(type_) % 8:
        raise NotModelled(f"a masked access to {type_}")
    for number, flag in enumerate(mask):
        pointer = pointers[number % len(pointers)]
        if not calls_intrinsic(op, "masked.gather", "masked.scatter"):
            pointer = pointer._replace(bits=pointer.bits + number * size)
        # The language reference does not say whether such a lane is accessed.
        with state.where(flag.poison):
            state.claim(f"masked {access}", [pointer.bits], {Unchecked("a mask that is poison")})
        is_on = logic.simplified(both(logic.is_set(flag.bits), negated(flag.poison)))
        with state.where(is_on):
            frame.accesses.check(pointer, constant(size, frame.initial.width), access, 1)
        yield pointer, is_on
