"""The provenance of a pointer that is made from an integer, by `inttoptr` or through memory.

The model does not track which objects are exposed. It leaves the provenance unconstrained, as a
*guess*, so that a proof covers whichever is right. A counterexample may not rest on one.
"""

from collections import Counter

from irls.ir.types import Type, scalar
from irls.prover.smt import logic
from irls.prover.smt.lanes import NO_PROVENANCE, PROVENANCE_BITS, Lane
from irls.prover.smt.logic import TRUE, Term, both, equal, ite
from irls.prover.symbolic.initial_state import InitialState, seen_from_outside
from irls.prover.symbolic.state import State

_WIDTH, _GUESS = PROVENANCE_BITS - 1, "provenance"


class Conversions:
    def __init__(self, initial: InitialState, state: State) -> None:
        self._initial, self._state = initial, state
        self._counts = Counter[Type]()
        #: Whether any guess has been made.
        self.have_guessed = False
        #: Stands for the last call that may have freed an object, and reused its address.
        self._era = state.epoch

    def forget_addresses(self) -> None:
        """Note that after the current call, an address may mean another object."""
        self._era = ite(self._state.guard, self._state.epoch + 1, self._era)

    def guess(self, address: Term, type_: Type, otherwise: Term | None = None) -> Term:
        """Guess for one conversion.

        One address may mean several objects, so each conversion in the source has a guess of its
        own. The target's conversions of that address take those over, in order. One that the source
        lacks gets `otherwise`, if that is given.
        """
        state, space = self._state, scalar(type_)
        made, rank = self._initial.conversions[space], self._counts[space]
        self._counts[space] += 1
        if state.is_source:
            made.append((state.guard, address, guess := logic.variable(_GUESS, _WIDTH)))
            return self._unless_null(address, guess, TRUE)
        guess = self._by_address(address, space) if otherwise is None else otherwise
        guess = logic.part(guess, 0, _WIDTH)
        for guard, other, its in reversed(made[rank:] + made[:rank]):
            guess = ite(both(guard, equal(other, address)), its, guess)
        return self._unless_null(address, guess, TRUE)

    def guess_if(self, condition: Term, address: Term, type_: Type) -> Term:
        """Guess for a load that converts only if, say, an integer store aliases it.

        Between two calls this depends on the address alone, or else no two loads could be merged.
        """
        return self._unless_null(address, self._by_address(address, type_), condition)

    def guess_again(self, moved: Lane, type_: Type) -> Lane:
        """Guess for the result of a `getelementptr` without `inbounds`, if its base is a guess.

        Such a pointer is based on all that went into the integer, so it may reach another object.
        """
        assert moved.extra is not None
        if not self.have_guessed or f"{_GUESS}!" not in moved.extra.sexpr():
            return moved
        return moved._replace(extra=self.guess(moved.bits, type_, moved.extra))

    def _by_address(self, address: Term, type_: Type) -> Term:
        return self._state.apply(f"exposed {type_}", [address, self._era], _WIDTH)

    def _unless_null(self, address: Term, guess: Term, condition: Term) -> Term:
        self.have_guessed = True
        self._state.approximate("the provenance of an `inttoptr`", both(condition, address != 0))
        return ite(address == 0, NO_PROVENANCE, seen_from_outside(guess))
