"""Searches for an input on which refinement fails for every choice that the source can make.

That is an exists-forall query, which solvers handle poorly, so this uses counterexample-guided
quantifier instantiation. A *guess* replaces each of the source's choices by a term, usually one
from the target. The loop is:

1. Find an input on which refinement fails under all guesses so far. If there is none, it holds.
2. Look for source choices under which it holds on that input. If there are none, that input is a
   counterexample.
3. Generalize those choices from values to terms, add them as a new guess, and repeat.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import z3

from irls.prover.proof import NotModelled, OutOfTime
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane
from irls.prover.smt.logic import FALSE, Term, both, constant, implies, negated
from irls.prover.smt.products import without_products
from irls.prover.solving.failures import Failure
from irls.prover.solving.nans import guess_nans
from irls.prover.solving.refinement import Refinement
from irls.prover.symbolic.placement import placement
from irls.prover.symbolic.state import Choice

Model = Any
#: Each of the source's choice variables, with the term to substitute for it.
Guess = list[tuple[Term, Term]]
#: Each time this many guesses have been added, Z3's own quantifier engine gets a try.
_GUESSES_PER_QUANTIFIED_QUERY = 12
#: The time for a quick query: the first try at a search, or one attempt to simplify a
#: counterexample.
QUICK_SECONDS = 0.3


def solve(formula: Term, deadline: float) -> Model | None:
    """Return a model of `formula`, or None if it is unsatisfiable. Raises OutOfTime."""
    if (formula := logic.simplified(formula)) is FALSE:
        return None
    if formula is logic.TRUE:
        return z3.Model()
    if (left := deadline - time.monotonic()) <= 0:
        raise OutOfTime
    solver = z3.Solver()
    solver.set(timeout=int(left * 1000) + 1)
    solver.add(formula)
    if (outcome := solver.check()) == z3.unknown:
        raise OutOfTime
    return solver.model() if outcome == z3.sat else None


class Search:
    def __init__(
        self, refinement: Refinement, failures: Sequence[Failure], includes_cuts: bool = False
    ) -> None:
        """`includes_cuts` adds the runs on which the source goes past the unrolling limit."""
        self.refinement, self.failures = refinement, failures
        failed = logic.any_of(each.condition for each in failures)
        binds = refinement.source_binds if includes_cuts else refinement.source_completes
        broken = logic.simplified(both(binds, failed))
        self._broken, self._placement = both(refinement.premises, broken), refinement.placement
        whole = both(self._broken, self._placement)
        source, target = (each.state for each in refinement.executions)
        names = logic.choices_in(whole) if source.choices or target.choices else set()
        self.choices, self.others = (
            [each for each in state.choices.values() if each.name in names]
            for state in (source, target)
        )
        #: One persistent choice must work for all bytes of memory at once. So each new guess may be
        #: refuted at a different byte, and `_places` lists those bytes.
        self._persistent = {
            id(each.variable) for each in self.choices if source.is_persistent(each)
        }
        self._places = [(refinement.memory.block, refinement.memory.address)]
        self.first = self._first_guess(by_route=True)
        # Assuming the first guess's placement is safe. It is free wherever the target's addresses
        # would not do, and a valid one always exists unless the address space is full.
        self._known = [_with(whole, self.first)]
        if any(each.route for each in self.choices):
            second = self._first_guess(by_route=False)
            if not all(
                one.eq(other) for (_, one), (_, other) in zip(self.first, second, strict=True)
            ):
                self._learn(second)
        if any(each.kind == "nan" for each in self.choices):
            first = {id(variable): term for variable, term in self.first}
            revised = guess_nans(self.choices, self._paired_outputs(), first)
            self._learn([(variable, revised[id(variable)]) for variable, _ in self.first])

    @staticmethod
    def soon(deadline: float, share: float = 1) -> float:
        """The end of a quick query, or of one of `share` that split its time."""
        return min(time.monotonic() + QUICK_SECONDS / share, deadline)

    def value(self, term: Term, model: Model) -> Term:
        """Evaluate a term, with the source's choices as in the first guess."""
        return model.eval(_with(term, self.first), True)

    def holds(self, condition: Term, model: Model) -> bool:
        return bool(z3.is_true(self.value(condition, model)))

    def _selectors(self, choice: Choice) -> list[Term]:
        """The target's picks from the input that `choice` picks from.

        At worst the input has no values but those, so a source can count on no others.
        """
        alike = [each.variable for each in self.others if each.input == choice.input]
        return alike or [constant(0, choice.variable.size())]

    def _first_guess(self, by_route: bool) -> Guess:
        """Pair each source choice with a target choice of its kind, preferably in its role."""
        guessed: dict[int, Term] = {}
        for own, other in self._roles() if self.choices and self.others else ():
            names = logic.choices_in(own), logic.choices_in(other)
            mine = [e for e in self.choices if e.name in names[0] and id(e.variable) not in guessed]
            guessed |= _paired(mine, [e for e in self.others if e.name in names[1]], by_route)
        guessed = _paired(self.choices, self.others, by_route) | guessed
        guess, ranks = [], Counter[int]()
        guessed |= self._addresses()
        for choice in reversed(self.choices):
            if id(variable := choice.variable) in guessed:
                pass
            elif choice.input:
                guessed[id(variable)] = self._selectors(choice)[-1]
            else:
                width = variable.size()
                outputs = self._terms_for(variable, self._outputs(variable)) or [constant(0, width)]
                guessed[id(variable)] = outputs[ranks[width] % len(outputs)]
                ranks[width] += 1
            guess.append((variable, guessed[id(variable)]))
        return guess

    def _roles(self) -> Iterator[tuple[Term, Term]]:
        """Yield source and target terms that are likely to correspond, such as the two results."""
        source, target = self.refinement.executions
        for reason in dict.fromkeys(each.reason for each in target.state.undefined):
            alike = (
                [e.condition for e in run.state.undefined if e.reason == reason]
                for run in (source, target)
            )
            yield from zip(*alike, strict=False)
        for pair in self._paired_outputs():
            own, other = (logic.joined([lane.bits, logic.as_bit(lane.poison)]) for lane in pair)
            yield own, other

    def _paired_outputs(self) -> list[tuple[Lane, Lane]]:
        refinement, (source, target) = self.refinement, self.refinement.executions
        lanes = [*zip(*refinement.results, strict=False), *refinement.memory.compared]
        for signature in dict.fromkeys(each.signature for each in target.calls.events):
            events = (
                [e for e in run.calls.events if e.signature == signature]
                for run in (source, target)
            )
            for one, other in zip(*events, strict=False):
                lanes += zip(one.arguments, other.arguments, strict=True)
        return lanes

    def _addresses(self) -> dict[int, Term]:
        """Put the source's blocks where the target's are, if that is a valid placement."""
        own = [each.variable for each in self.choices if each.kind == "address"]
        tied = [(each, self._address_for(each)) for each in own]
        # Blocks that only the source has lie anywhere, so they are left out of the test.
        source = self.refinement.source.memory
        ignored = {
            n for n, e in source.locals.items() if self._address_for(e.base_choice) is e.base_choice
        }
        is_valid = _with(placement(source, ignored=ignored), tied)
        return {id(each): logic.ite(is_valid, term, each) for each, term in tied}

    def _address_for(self, choice: Term) -> Term:
        """Guess the address of the target's block of the same number, or leave it free."""
        source, target = (each.memory.locals for each in self.refinement.executions)
        number, own = next(pair for pair in source.items() if pair[1].base_choice is choice)
        other, width = target.get(number), choice.size()
        if other is None or other.base_choice.size() > width or other.is_heap != own.is_heap:
            return choice
        base = other.extent.base
        return logic.ite(other.guard, logic.part(base, base.size() - width, width), choice)

    def _outputs(self, choice: Term) -> list[Term]:
        """The target's observable values, which a source choice may have to reproduce."""
        lanes = [*self.refinement.results[1]]
        lanes += [e for event in self.refinement.target.calls.events for e in event.arguments[1:]]
        if id(choice) in self._persistent:
            lanes += self.refinement.target.instructions.stored
        else:
            lanes += [byte for _, byte in self.refinement.memory.compared]
        return [each.bits for each in lanes]

    @staticmethod
    def _terms_for(choice: Term, terms: Sequence[Term]) -> list[Term]:
        """List the terms of the choice's width, and then slices of wider ones, highest first."""
        width = choice.size()
        wider = [each for each in terms if each.size() > width and each.size() % width == 0]
        starts = [
            (e, range(e.size() - width, -1, -width)[: 1 if width == 1 else 16]) for e in wider
        ]
        pieces = [logic.part(each, start, width) for each, listed in starts for start in listed]
        return [*(each for each in terms if each.size() == width), *pieces]

    def find(self, deadline: float, *constraints: Term) -> Model | None:
        """Return a counterexample that meets `constraints`, or None. Raises OutOfTime.

        The model gives the inputs and the target's choices.
        """
        required = _with(both(*constraints), self.first)
        while (model := solve(both(required, *self._known), deadline)) is not None:
            if (refining := self._refining_choices(model, deadline, moves_blocks=False)) is None:
                if self._refining_choices(model, deadline, moves_blocks=True):
                    raise NotModelled("a result that depends on where an allocation lies")
                return model
            self._learn(self._generalized(refining, model))
            if len(
                self._known
            ) % _GUESSES_PER_QUANTIFIED_QUERY == 0 and self._is_unsat_with_quantifier(
                required, deadline
            ):
                return None
        return None

    def is_proved_without_products(self, deadline: float) -> bool:
        """Whether there is no counterexample, whatever multiplication and division give."""
        weaker = without_products(logic.simplified(both(*self._known)))
        return weaker is not None and solve(weaker, deadline) is None

    @property
    def _refines(self) -> Term:
        return both(self._placement, negated(self._broken))

    def _refining_choices(self, model: Model, deadline: float, moves_blocks: bool) -> Guess | None:
        """Find source choices under which refinement holds on the input in `model`.

        Allocations stay at their guessed addresses unless `moves_blocks` is set.
        """
        kinds = {each.kind == "address" for each in self.choices}
        if moves_blocks not in kinds:
            return None
        fixed = {id(e.variable) for e in self.choices if e.kind == "address" and not moves_blocks}
        shared = {
            id(own): term if id(own) in fixed else logic.fresh_like(own) for own, term in self.first
        }
        demands = []
        for place in self._places:
            free = [
                (e, shared[id(e)] if id(e) in self._persistent else logic.fresh_like(e))
                for e, _ in self.first
            ]
            at_place = [*zip(self._places[0], place, strict=True)]
            # This completes the model, so that only the fresh choices stay unknown below.
            model.eval(_with(self._refines, self.first + at_place), True)
            demands.append(model.eval(_with(self._refines, free + at_place)))
            for choice, (_, new) in zip(reversed(self.choices), free, strict=True):
                if choice.input:
                    picks = {model.eval(each, True).as_long() for each in self._selectors(choice)}
                    demands.append(logic.any_of(new == each for each in picks))
        if (found := solve(logic.all_of(demands), deadline)) is None:
            return None
        return [(own, new if id(own) in fixed else found.eval(new, True)) for own, new in free]

    def _generalized(self, values: Guess, model: Model) -> Guess:
        """Replace values by terms where that works, since a term covers many more inputs."""
        refinement = self.refinement
        terms = [each.variable for each in reversed(self.others) if not each.input]
        terms += [each.lane.bits for listed in refinement.initial.inputs for each in listed]
        terms += [lane.bits for *_, value in refinement.target.trace[:-40:-1] for lane in value]
        at_place = [*zip(self._places[0], self._places[-1], strict=True)]
        guess, refines = list(values), self._refines
        for index, ((choice, value), (_, first)) in enumerate(zip(values, self.first, strict=True)):
            made = refinement.source.state.choices[id(choice)]
            if made.input:
                fitting = [first, *reversed(self._selectors(made))]
            else:
                outputs = self._terms_for(choice, self._outputs(choice))
                flipped = [each ^ (1 << choice.size() - 1) for each in outputs]
                fitting = [first, *outputs, *flipped, *self._terms_for(choice, terms)][:40]
            fitting.sort(key=lambda term: not model.eval(term, True).eq(value))
            for term in fitting[:4] if first is not value else ():
                tried = [*guess[:index], (choice, term), *guess[index + 1 :]]
                if z3.is_true(model.eval(_with(_with(refines, tried), at_place), True)):
                    guess = tried
                    break
        return guess

    def _learn(self, guess: Guess) -> None:
        """Require later counterexamples to fail under this guess too."""
        known = _with(implies(self._placement, self._broken), guess)
        persists = any(
            id(e.variable) in self._persistent and e.kind != "address" for e in self.choices
        )
        if persists and self.refinement.memory.compared:
            self._places.append(
                (
                    logic.fresh_like(self.refinement.memory.block),
                    logic.fresh_like(self.refinement.memory.address),
                )
            )
            known = _with(known, [*zip(self._places[0], self._places[-1], strict=True)])
        self._known.append(known)

    def _is_unsat_with_quantifier(self, required: Term, deadline: float) -> bool:
        """Whether Z3 quickly rules out a counterexample when given the quantified formula."""
        if len(self._places) > 1:
            return False
        variables = [each.variable for each in self.choices]
        broken = z3.ForAll(variables, implies(self._placement, self._broken))
        try:
            patience = min(time.monotonic() + len(self._known) / 8, deadline)
            return solve(both(required, broken, self._known[0]), patience) is None
        except OutOfTime:
            return False


def _paired(choices: Sequence[Choice], others: Sequence[Choice], by_route: bool) -> dict[int, Term]:
    """Pair source and target choices of the same kind and width.

    They are spread evenly, in order. With `by_route`, those whose routes agree longest come first,
    which suits a target that keeps the source's names but swaps operands.
    """

    def keys(choice: Choice) -> Iterator[Hashable]:
        ends = range(len(choice.route) if by_route else 0, -1, -1)
        return ((choice.kind, choice.variable.size(), choice.route[:end]) for end in ends)

    theirs, mine = defaultdict(list), defaultdict(list)
    for each in others:
        for key in keys(each):
            theirs[key].append(each.variable)
    for each in choices:
        if key := next((key for key in keys(each) if key in theirs), None):
            mine[key].append(each.variable)
    return {
        id(each): theirs[key][((rank + 1) * len(theirs[key]) - 1) // len(listed)]
        for key, listed in mine.items()
        for rank, each in enumerate(listed)
    }


def _with(formula: Term, guess: Guess) -> Term:
    return z3.substitute(formula, guess) if guess else formula
