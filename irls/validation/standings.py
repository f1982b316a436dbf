"""What the steps of a pipeline add up to for each function."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

from irls.explore.printed import Printed, as_module
from irls.ir.module import Module
from irls.prover.callees import restricts_callees
from irls.support.graphs import closure
from irls.validation.evidence import Evidence
from irls.validation.steps import Question, Step


class Outcome(StrEnum):
    PROVED = "proved"
    BOUNDED = "bounded"
    NOT_PROVED = "not proved"
    UNCHANGED = "unchanged"


class Standing(NamedTuple):
    outcome: Outcome
    reason: str = ""
    #: Whether its own steps did better, and the reason lies in a function that it reaches.
    is_inherited: bool = False

    def __str__(self) -> str:
        is_proved = self.outcome is Outcome.PROVED
        words = "proved through the whole pipeline" if is_proved else self.outcome
        return f"{words}, {self.reason}" if self.reason else words


class Standings:
    """Each proof takes the functions that it calls to behave as before. So a step that is not
    proved also lowers those that reach its function at that time, or come to."""

    def __init__(
        self, callees: Mapping[str, Sequence[str]], module: Printed, only: str | None
    ) -> None:
        """`only` is the function that is followed, if the steps of others are left out."""
        self._input, self._only = module, only
        self._followed = list(callees)
        self._callees: dict[str, Sequence[str]] = {}
        self._users: dict[str, dict[str, None]] = defaultdict(dict)
        self._changed: set[str] = set()
        self._calling: set[str] = set()
        #: The callees that count once the steps of this moment are over.
        self._moment, self._relinked = 0, dict[str, Sequence[str]]()
        self._lowered: dict[str, Standing] = {}
        self._restricts: dict[str, bool] = {}
        for name, listed in callees.items():
            self._link(name, listed)

    def add(self, step: Step, evidence: Evidence, title: str) -> None:
        name = step.function or "@main"
        # A step may drop a call because of what the same pass claims about the callee.
        if step.moment != self._moment:
            self._moment = step.moment
            while self._relinked:
                self._link(*self._relinked.popitem())
        if step.function:
            known = self._callees.get(name, ())
            self._link(name, [*known, *step.callees])
            for callee in (e for e in step.callees if e in self._lowered and e not in known):
                self._inherit(name, callee)
            self._relinked[name] = step.callees
        if step.is_own and step.function:
            self._changed.add(name)
        if any(map(self._restricts_callees, step.inlined)):
            self._restricts[name] = True
        if evidence is not Evidence.PROVED:
            outcome = Outcome.BOUNDED if evidence is Evidence.BOUNDED else Outcome.NOT_PROVED
            self._lower(name, outcome, title, is_inherited=False)
        if step.is_own and isinstance(step.question, Question) and "ptr" in step.question.after:
            # A proof allows an added load that nothing uses, but a caller's attributes may not.
            for user in filter(self._restricts_callees, self._reaching(name)[1:]):
                cause = f"{title}: the new {name} may do what the attributes of {user}"
                self._lower(user, Outcome.NOT_PROVED, f"{cause} forbid", is_inherited=True)

    def of_all(self) -> dict[str, Standing]:
        proviso = "if its callees keep their behaviour" if self._only in self._calling else ""
        proved, unchanged = Standing(Outcome.PROVED, proviso), Standing(Outcome.UNCHANGED)
        return {
            name: self._lowered.get(name, proved) if name in self._changed else unchanged
            for name in self._followed
        }

    def _link(self, name: str, callees: Sequence[str]) -> None:
        for callee in self._callees.get(name, ()):
            self._users[callee].pop(name, None)
        self._callees[name] = callees
        if any(each != name for each in callees):
            self._calling.add(name)
        for callee in callees:
            self._users[callee][name] = None

    def _reaching(self, name: str) -> list[str]:
        return closure([name], self._users.__getitem__)

    def _lower(self, name: str, outcome: Outcome, cause: str, is_inherited: bool) -> None:
        """The first of the gravest causes is kept, and a function's own before another's."""
        for user in self._reaching(name):
            where = "" if user == name or is_inherited else f" on {name}, which it reaches"
            new = Standing(outcome, f"because of {cause}{where}", is_inherited or user != name)
            self._keep(user, new)

    def _inherit(self, name: str, callee: str) -> None:
        """Later steps may use what a step without a proof has put in the new callee's header."""
        outcome, reason, is_inherited = self._lowered[callee]
        where = "" if is_inherited else f" on {callee}, which it reaches"
        for user in self._reaching(name):
            self._keep(user, Standing(outcome, reason + where, is_inherited=True))

    def _keep(self, name: str, new: Standing) -> None:
        self._lowered[name] = max(self._lowered.get(name, new), new, key=_gravity)

    def _restricts_callees(self, name: str) -> bool:
        """Only the input's annotations count. One that a pass adds is proved from the callees'
        headers, which their later steps must keep to."""
        if name not in self._restricts and self._input.defines(name):
            parts, callees = self._input.excerpt([name], [name])
            module = Module.of(as_module(parts, self._input.headers(callees)))
            function = module.function(name)
            self._restricts[name] = bool(function and restricts_callees(function, module))
        return self._restricts.get(name, False)


def _gravity(standing: Standing) -> tuple[bool, bool]:
    return standing.outcome is Outcome.NOT_PROVED, not standing.is_inherited
