"""Landing pads and `resume`.

An exception is known by the epoch at which it is thrown, so what a pad receives depends on that
and on its clauses. A pad has no effect of its own.
"""

from collections.abc import Sequence

from irls.ir.constants import Null
from irls.ir.instructions import LandingPad, Resume
from irls.ir.types import PointerType
from irls.prover.comparing.annotations import Unchecked
from irls.prover.smt import logic
from irls.prover.smt.lanes import PROVENANCE_BITS, Lane, Lanes, has_bits_of, scalars_of
from irls.prover.smt.logic import FALSE, Term, both, equal, negated
from irls.prover.symbolic.calls import Calls
from irls.prover.symbolic.initial_state import seen_from_outside

#: Clauses also tell the unwinder whether to unwind at all, so the target must keep them.
SAME_CLAUSES = Unchecked("that its `landingpad` catches the same", is_assumed=False)


class Exceptions:
    def __init__(self, calls: Calls) -> None:
        self._calls, self._frame, self._state = calls, calls.frame, calls.state
        #: The guard, the epoch and the value of each pad that has run.
        self._caught: list[tuple[Term, Term, Lanes]] = []

    def land(self, pad: LandingPad, clauses: Sequence[Lanes]) -> tuple[Lanes, Term]:
        """Return the pad's value, and the condition that the exception passes it by."""
        state, frame = self._state, self._frame
        kinds = [each for each in pad.statement.tokens if each in ("cleanup", "catch", "filter")]
        name = f"landingpad {frame.content.type(pad.type)} {kinds} of {[*map(len, clauses)]}"
        keys = [state.epoch, *(lane.bits for each in clauses for lane in each)]
        state.claim(name, keys, {SAME_CLAUSES})
        value = []
        for index, slot in enumerate(scalars_of(pad.type, frame.layout)):
            lane = Lane(state.apply(f"{name} gives {index}", keys, slot.width))
            if isinstance(slot.type, PointerType):
                provenance = state.apply(f"{name} points {index}", keys, PROVENANCE_BITS - 1)
                lane = lane._replace(extra=seen_from_outside(provenance))
            value.append(lane)
        self._caught.append((state.guard, state.epoch, tuple(value)))
        if "cleanup" in kinds or any(isinstance(each, Null) for each in pad.operands):
            return tuple(value), FALSE
        is_uncaught = logic.is_set(state.apply(f"{name} misses", keys, 1))
        state.approximate("which exceptions a `landingpad` catches", is_uncaught)
        return tuple(value), is_uncaught

    def resume(self, op: Resume, exception: Lanes) -> None:
        """One that follows its pad with no call between them just lets the exception go on."""
        state, epoch = self._state, self._state.epoch
        ways = (
            both(guard, equal(then, epoch), *map(has_bits_of, value, exception))
            for guard, then, value in self._caught
            if [e.bits.size() for e in value] == [e.bits.size() for e in exception]
        )
        is_at_once = logic.simplified(logic.any_of(ways))
        with state.where(negated(is_at_once)):
            if state.guard is not FALSE:
                signature = f"`resume {self._frame.content.type(op.exception.type)}`"
                self._calls.announce(op, signature, exception)
        state.epoch = logic.ite(is_at_once, epoch, state.epoch)
