"""The prover's limits and results. These types pass between the caller and the worker."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from irls.settings.options import Settings

#: The code of the warning about a proof that `is_vacuous`.
VACUOUS = "vacuous-proof"


class Verdict(StrEnum):
    PROVED = "proved"
    #: Refinement holds for the runs that stay within the unrolling limit, and there is such a run.
    BOUNDED = "bounded"
    WRONG = "wrong"
    UNKNOWN = "unknown"


class Limits(NamedTuple):
    #: The most iterations of a loop that are unrolled.
    unroll: int
    seconds: float
    #: Whether arguments, memory and the results of calls are taken to hold no `undef`.
    no_undef: bool = False

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(settings.unroll, settings.timeout or 10.0, settings.no_undef)


class Change(NamedTuple):
    """A function that is defined in two versions of a module."""

    name: str
    #: The new number of each local whose number has changed. None if that is not known.
    renumbered: Mapping[str, str] | None


class Executed(NamedTuple):
    """An instruction that ran in a counterexample, with its result."""

    #: Where it starts in the text of its function.
    offset: int
    name: str
    #: Such as `i8 poison`. Empty if it has no result.
    value: str
    is_undefined: bool = False


class Counterexample(NamedTuple):
    #: By the name of the source's parameter, such as `i8 127`.
    arguments: dict[str, str]
    source: Sequence[Executed]
    target: Sequence[Executed]
    #: Whether the interpreter ran these arguments and showed the difference, as `--call` will.
    is_replayed: bool = False
    #: What memory held and what callees answered, in a line for each object or call.
    surroundings: Sequence[str] = ()
    #: For the source and for the target, an argument for `--call` that sets all that up.
    calls: tuple[str, str] | None = None


class Proof(NamedTuple):
    verdict: Verdict
    #: What differs, what is missing, how far the loops were followed, or what a proof assumes.
    reason: str = ""
    counterexample: Counterexample | None = None
    #: Whether it is proved only because the source is undefined, or poison, for every input.
    is_vacuous: bool = False


class OutOfTime(Exception):
    pass


class NotModelled(Exception):
    """Raised for IR that the prover cannot encode. The message names the construct."""
