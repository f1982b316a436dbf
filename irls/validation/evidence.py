"""The result of validating a change: how strong the evidence is, and why."""

from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from irls.prover.proof import Proof, Verdict


class Evidence(StrEnum):
    PROVED = "proved"
    BOUNDED = "bounded"
    SAME_RUN = "same run"
    NONE = "not validated"
    WRONG = "wrong"


class Validation(NamedTuple):
    evidence: Evidence
    #: What differs, or why there is no better evidence.
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.evidence}: {self.reason}" if self.reason else self.evidence


def weighed(proof: Proof, run: Callable[[], Validation]) -> Validation:
    """The best evidence that there is. The run is made only if the proof settles nothing."""
    if proof.verdict is Verdict.PROVED:
        return Validation(Evidence.PROVED)
    if proof.verdict is Verdict.WRONG:
        arguments = proof.counterexample.arguments if proof.counterexample else {}
        given = ", ".join(f"{name} = {value}" for name, value in arguments.items())
        return Validation(Evidence.WRONG, proof.reason + (f", with {given}" if given else ""))
    if (found := run()).evidence is Evidence.WRONG:
        return found
    if proof.verdict is Verdict.BOUNDED:
        return Validation(Evidence.BOUNDED, proof.reason)
    return found._replace(reason=f"{found.reason}. There is no proof: {proof.reason}")
