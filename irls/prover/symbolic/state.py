"""The state of one function's symbolic execution, apart from its values and its memory."""

import time
from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import z3

from irls.ir.instructions import Instruction
from irls.prover.comparing.annotations import Unchecked
from irls.prover.proof import NotModelled, OutOfTime
from irls.prover.smt.logic import FALSE, TRUE, Term, both, constant, ite, variable

if TYPE_CHECKING:
    from irls.prover.smt.lanes import Lane

_MAX_CHOICES = 3000
#: Enough for each use of an input to pick a value of its own.
SELECTOR_BITS = 12
EPOCH_BITS = 12
#: The names of the two inputs that are not arguments.
MEMORY, RESULTS = "memory", "the result of a call"
#: Not `undef`, but handled alike: a call without side effects may end differently each time.
OUTCOMES = "the outcome of a call"


class Choice(NamedTuple):
    """A nondeterministic value, such as one use of an `undef` or the address of an alloca."""

    #: Such as `undef` or `nan`. The search first pairs source and target choices of the same kind.
    kind: str
    variable: Term
    name: str
    #: The names of the instructions through which the `undef` has flowed to this use.
    route: tuple[str, ...] = ()

    @property
    def input(self) -> str | None:
        """The input whose value it picks, if it is a selector. See `State.selector`."""
        return self.kind[6:].partition("\n")[0] if self.kind.startswith("input ") else None


class Claim(NamedTuple):
    """Annotations that the model cannot check, on one execution of an instruction.

    The target may make a claim only where the source makes it too, about equal terms.
    """

    guard: Term
    #: What the annotations are on, such as a load of four bytes.
    subject: str
    terms: Sequence[Term]
    annotations: Set[Unchecked]
    #: The bytes that an access reads or writes. The target's need only refine the source's.
    data: Sequence["Lane"] = ()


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
    #: When to give up, by `time.monotonic`. Each use of `undef` can double the size of a formula.
    deadline: float
    #: Whether floating-point arithmetic is encoded as uninterpreted functions, which is much faster
    #: and often enough for a proof.
    is_abstract: bool = False
    #: The inputs that may be `undef` in some of their bits, or in all.
    may_be_undef: Collection[str] = ()
    is_source: bool = False
    #: Whether the target machine makes NaNs with payloads of its own.
    has_own_nans: bool = False
    #: The current instruction, its index in the trace, and the path condition that reaches it.
    at: Instruction | None = None
    step: int = 0
    guard: Term = field(default_factory=lambda: TRUE)
    #: The number of calls with side effects so far. `calls.py` explains its use.
    epoch: Term = field(default_factory=lambda: constant(0, EPOCH_BITS))
    #: The Z3 ids of earlier guards that the current one implies. A load uses them to see that an
    #: earlier store has certainly happened.
    implied: frozenset[int] = frozenset()
    #: By the `id` of the variable.
    choices: dict[int, Choice] = field(default_factory=dict)
    #: For the choice that a later use of a value makes, the `id` of the one that it replaces.
    replaced: dict[int, int] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    undefined: list[Undefined] = field(default_factory=list)
    approximations: list[Approximation] = field(default_factory=list)
    #: The `id` of each `undef` choice that a `freeze` has fixed.
    frozen: set[int] = field(default_factory=set)
    #: The operations, such as `sin`, that are encoded as uninterpreted functions for lack of a
    #: model.
    uninterpreted: list[str] = field(default_factory=list)

    def check_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTime

    def choose(self, kind: str, width: int = 0) -> Term:
        """Make a new nondeterministic choice of `width` bits, or a Boolean one if that is 0."""
        if len(self.choices) > _MAX_CHOICES:
            raise NotModelled("so many uses of `undef`")
        self.check_time()
        made = variable("choice", width)
        self.choices[id(made)] = Choice(kind, made, made.decl().name())
        return made

    def choose_again(self, earlier: Term) -> Term:
        """Make the choice that takes the place of `earlier` in another use of its value."""
        kind, _, _, route = self.choices[id(earlier)]
        made = self.choose(kind, earlier.size())
        route += (self.at.name or self.at.opcode if self.at else "",)
        self.choices[id(made)] = self.choices[id(made)]._replace(route=route)
        self.replaced[id(made)] = id(earlier)
        return made

    def selector(self, input_: str, place: object = "") -> Term:
        """Make the choice by which one use picks among the values that an input may have.

        `place` tells apart the parts of an input, so that the search can pair the uses of one part.
        """
        return self.choose(f"input {input_}\n{place}", SELECTOR_BITS)

    def claim(
        self,
        subject: str,
        terms: Sequence[Term],
        annotations: Set[Unchecked],
        data: Sequence["Lane"] = (),
    ) -> None:
        if annotations and self.guard is not FALSE:
            self.claims.append(Claim(self.guard, subject, terms, annotations, data))

    def is_persistent(self, choice: Choice) -> bool:
        """Whether all uses of a value share this choice. An unfrozen `undef` is chosen per use."""
        is_reading = choice.kind.startswith(("undef", "blank", "input"))
        return not is_reading or id(choice.variable) in self.frozen

    @property
    def lasting_choices(self) -> list[Choice]:
        """The choices that all uses share, apart from addresses."""
        return [e for e in self.choices.values() if e.kind != "address" and self.is_persistent(e)]

    def undefined_if(self, condition: Term, reason: str) -> None:
        if (condition := both(self.guard, condition)) is not FALSE:
            self.undefined.append(Undefined(condition, self.at, self.step, reason))

    def approximate(self, reason: str, condition: Term = TRUE) -> None:
        """Record that the model is inexact from here on, on the paths where `condition` holds."""
        self.approximations.append(Approximation(both(self.guard, condition), reason))

    def note_uninterpreted(self, what: str) -> None:
        self.uninterpreted.append(what)

    @contextmanager
    def where(self, condition: Term) -> Iterator[None]:
        """Add `condition` to the path condition for a while."""
        guard, self.guard = self.guard, both(self.guard, condition)
        yield
        self.guard = guard

    def advance(self, condition: Term) -> None:
        """Add `condition` to the path condition."""
        self.guard = both(self.guard, condition)
        self.implied |= {self.guard.get_id()}

    @staticmethod
    def apply(name: str, arguments: Sequence[Term], width: int) -> Term:
        """Apply an uninterpreted function. Source and target share it by name and signature."""
        sorts = (each.sort() for each in arguments)
        return z3.Function(name, *sorts, z3.BitVecSort(width))(*arguments)


def reading(keys: Sequence[Term], selector: Term, defined: Term) -> Term:
    """The bits that one use gets from the input that `keys` identify.

    A partly `undef` value, such as `and undef, 1`, is a set of values. An uninterpreted function
    lists that set, and `selector` picks from the list. An input without `undef` is `defined`.
    """
    picked = State.apply("member", [*keys, selector], defined.size())
    return ite(has_undef(keys, defined.size()), picked, defined)


def has_undef(keys: Sequence[Term], width: int) -> Term:
    """A set of several values can always be listed so that its first two differ."""
    first, second = (
        State.apply("member", [*keys, constant(n, SELECTOR_BITS)], width) for n in (0, 1)
    )
    return first != second
