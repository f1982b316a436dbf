"""The state of one function's symbolic execution, apart from its values and its memory."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import z3

from irls.ir.instructions import Instruction
from irls.prover.proof import NotModelled
from irls.prover.smt.logic import FALSE, TRUE, Term, both, variable

_MAX_CHOICES = 3000


class Choice(NamedTuple):
    """A nondeterministic value, such as one use of an `undef` or the address of an alloca."""

    #: Such as `undef` or `nan`. The search first pairs source and target choices of the same kind.
    kind: str
    variable: Term
    name: str


class Approximation(NamedTuple):
    """A condition under which the model may allow behaviour that cannot really happen.

    A counterexample that meets the condition may be spurious, so it is not reported as `wrong`.
    """

    condition: Term
    reason: str


class Undefined(NamedTuple):
    """A condition under which the function has undefined behaviour."""

    condition: Term
    #: None if an attribute of a parameter is violated on entry.
    at: Instruction | None
    step: int
    reason: str


@dataclass
class State:
    #: Whether floating-point arithmetic is encoded as uninterpreted functions, which is much faster
    #: and often enough for a proof.
    is_abstract: bool = False
    #: The current instruction, its index in the trace, and the path condition that reaches it.
    at: Instruction | None = None
    step: int = 0
    guard: Term = field(default_factory=lambda: TRUE)
    #: The Z3 ids of earlier guards that the current one implies. A load uses them to see that an
    #: earlier store has certainly happened.
    implied: frozenset[int] = frozenset()
    choices: list[Choice] = field(default_factory=list)
    undefined: list[Undefined] = field(default_factory=list)
    approximations: list[Approximation] = field(default_factory=list)
    #: The `id` of each `undef` choice that a `freeze` has fixed.
    frozen: set[int] = field(default_factory=set)
    #: The operations, such as `sin`, that are encoded as uninterpreted functions for lack of a
    #: model.
    uninterpreted: list[str] = field(default_factory=list)

    def choose(self, kind: str, width: int = 0) -> Term:
        """Make a new nondeterministic choice of `width` bits, or a Boolean one if that is 0."""
        if len(self.choices) > _MAX_CHOICES:
            raise NotModelled("so many uses of `undef`")
        made = variable("choice", width)
        self.choices.append(Choice(kind, made, made.decl().name()))
        return made

    def is_persistent(self, choice: Choice) -> bool:
        """Whether all uses of a value share this choice. An unfrozen `undef` is chosen per use."""
        is_reading = choice.kind.startswith(("undef", "blank", "input"))
        return not is_reading or id(choice.variable) in self.frozen

    def undefined_if(self, condition: Term, reason: str) -> None:
        if (condition := both(self.guard, condition)) is not FALSE:
            self.undefined.append(Undefined(condition, self.at, self.step, reason))

    def approximate(self, reason: str, condition: Term = TRUE) -> None:
        """Record that the model is inexact from here on, on the paths where `condition` holds."""
        self.approximations.append(Approximation(both(self.guard, condition), reason))

    def note_uninterpreted(self, what: str) -> None:
        self.uninterpreted.append(what)

    def advance(self, condition: Term) -> None:
        """Add `condition` to the path condition."""
        self.guard = both(self.guard, condition)
        self.implied |= {self.guard.get_id()}

    @staticmethod
    def apply(name: str, arguments: Sequence[Term], width: int) -> Term:
        """Apply an uninterpreted function. Source and target share it by name and signature."""
        sorts = (each.sort() for each in arguments)
        return z3.Function(name, *sorts, z3.BitVecSort(width))(*arguments)
