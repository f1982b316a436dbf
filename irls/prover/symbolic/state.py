"""What the run of one of the two functions gathers, besides its values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import z3

from irls.ir.instructions import Instruction
from irls.prover.proof import NotModelled
from irls.prover.smt.logic import FALSE, TRUE, Term, both, variable

_MAX_CHOICES = 3000


class Choice(NamedTuple):
    """Something that the function may settle as it likes, such as one reading of an `undef`."""

    #: Choices of one kind on both sides are likely to correspond.
    kind: str
    variable: Term
    name: str


class Approximation(NamedTuple):
    """Where it holds, the model may allow what cannot happen, so a counterexample is not one."""

    condition: Term
    reason: str


class Undefined(NamedTuple):
    condition: Term
    #: None for a promise of the function's header.
    at: Instruction | None
    step: int
    reason: str


@dataclass
class State:
    #: Whether float arithmetic stands as unknown functions. That often proves in no time.
    is_abstract: bool = False
    #: Where the run stands: the instruction, and the condition under which it gets there.
    at: Instruction | None = None
    step: int = 0
    guard: Term = field(default_factory=lambda: TRUE)
    #: The identities of the guards that this one implies.
    implied: frozenset[int] = frozenset()
    choices: list[Choice] = field(default_factory=list)
    undefined: list[Undefined] = field(default_factory=list)
    approximations: list[Approximation] = field(default_factory=list)
    #: The identities of the readings of `undef` that a `freeze` has fixed.
    frozen: set[int] = field(default_factory=set)
    #: The operations that stand as unknown functions, the same on both sides.
    uninterpreted: list[str] = field(default_factory=list)

    def choose(self, kind: str, width: int = 0) -> Term:
        if len(self.choices) > _MAX_CHOICES:
            raise NotModelled("so many uses of `undef`")
        made = variable("choice", width)
        self.choices.append(Choice(kind, made, made.decl().name()))
        return made

    def is_persistent(self, choice: Choice) -> bool:
        """Whether it holds for every use of the value, where a reading of `undef` holds for one."""
        is_reading = choice.kind.startswith(("undef", "blank", "input"))
        return not is_reading or id(choice.variable) in self.frozen

    def undefined_if(self, condition: Term, reason: str) -> None:
        if (condition := both(self.guard, condition)) is not FALSE:
            self.undefined.append(Undefined(condition, self.at, self.step, reason))

    def approximate(self, reason: str, condition: Term = TRUE) -> None:
        self.approximations.append(Approximation(both(self.guard, condition), reason))

    def note_uninterpreted(self, what: str) -> None:
        self.uninterpreted.append(what)

    def advance(self, condition: Term) -> None:
        """Go on only where it holds."""
        self.guard = both(self.guard, condition)
        self.implied |= {self.guard.get_id()}

    @staticmethod
    def apply(name: str, arguments: Sequence[Term], width: int) -> Term:
        """An unknown function, which is the same wherever it has this name and these sorts."""
        sorts = (each.sort() for each in arguments)
        return z3.Function(name, *sorts, z3.BitVecSort(width))(*arguments)
