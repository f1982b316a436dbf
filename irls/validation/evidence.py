"""The result of validating a change: how strong the evidence is, and why."""

from enum import StrEnum
from typing import NamedTuple


class Evidence(StrEnum):
    PROVED = "proved"
    SAME_RUN = "same run"
    NONE = "not validated"
    WRONG = "wrong"


class Validation(NamedTuple):
    evidence: Evidence
    #: What differs, or why there is no better evidence.
    reason: str = ""

    def __str__(self) -> str:
        return f"{self.evidence}: {self.reason}" if self.reason else self.evidence
