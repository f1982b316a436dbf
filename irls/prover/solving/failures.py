"""The ways in which a target can fail to refine its source."""

from enum import Enum, auto
from typing import NamedTuple

from irls.prover.smt.logic import Term
from irls.prover.symbolic.calls import CallEvent


class Kind(Enum):
    UNDEFINED = auto()
    CALL = auto()
    ENDING = auto()
    RESULT = auto()
    MEMORY = auto()
    #: The target writes a byte that the source leaves to other threads.
    RACE = auto()
    #: The target relies on something that the model cannot check. This gives `unknown`, never
    #: `wrong`, and its subject completes "irls has no model of".
    UNCHECKED = auto()


class Failure(NamedTuple):
    kind: Kind
    condition: Term
    subject: CallEvent | str | None = None
