"""Validates a transformation: by a proof if one is found, and otherwise by running it."""

from collections.abc import Mapping, Sequence
from functools import cache

from irls.ir.module import Module
from irls.prover.proof import Change, Limits, Proof, Verdict
from irls.prover.prover import Prover
from irls.support.caches import cached_property
from irls.syntax.outline import Kind
from irls.transforms.base import Query, Site
from irls.transforms.engine import Outcome
from irls.validation.evidence import Evidence, Validation, weighed
from irls.validation.runs import Baseline

_REFERRED_TO = Kind.ATTRIBUTES, Kind.METADATA, Kind.TYPE, Kind.DECLARE


class Validator:
    def __init__(self, limits: Limits) -> None:
        self._limits = limits

    @cached_property
    def _prover(self) -> Prover:
        return Prover()

    def close(self) -> None:
        if "_prover" in vars(self):
            self._prover.close()

    def of_sites(self, sites: Sequence[Site], query: Query, outcome: Outcome) -> list[Validation]:
        """Validate sites that were applied together. Each gets the evidence for its function."""
        before, after, transformation = query.module, outcome.module, sites[0].transformation
        if any(each.is_error for each in query.diagnostics) or before.typed_pointer:
            return [Validation(Evidence.NONE, "the input is not valid IR of today")] * len(sites)
        proofs: dict[str | None, Proof] = {}
        other = Proof(Verdict.UNKNOWN, "it changes more than the body of a function")
        if transformation.is_local:
            changes = [Change(n, outcome.renumbered.get(n, {})) for n in _changed(before, after)]
            if transformation.category == "source":
                other = self._of_all(changes, before, after)
            else:
                found = list(self._prover.prove_changes(changes, before, after, self._limits))
                proofs = dict(zip((each.name for each in changes), found, strict=True))
        run = cache(lambda: Baseline(before).compare(after))
        of_each = (proofs.get(site.place.entity.name, other) for site in sites)
        return [weighed(proof, run) for proof in of_each]

    def _of_all(self, changes: Sequence[Change], before: Module, after: Module) -> Proof:
        if _outline(before) != _outline(after):
            return Proof(Verdict.UNKNOWN, "it changes more than the bodies of functions")
        proofs = self._prover.prove_changes(changes, before, after, self._limits)
        weakest = Proof(Verdict.PROVED)
        for change, proof in zip(changes, proofs, strict=True):
            if proof.verdict is not Verdict.PROVED:
                weakest = proof._replace(reason=f"in {change.name}, {proof.reason}")
            if proof.verdict in (Verdict.WRONG, Verdict.UNKNOWN):
                proofs.close()
                break
        return weakest


def _changed(before: Module, after: Module) -> list[str]:
    """Name the functions to prove.

    If an attribute group, metadata node, type or declaration has changed, that is all of them,
    because the same text may now mean something else.
    """
    was, now = ({e.text for e in m.entities if e.kind in _REFERRED_TO} for m in (before, after))
    is_kept = was <= now
    return [
        old.name
        for old in before.definitions
        if (new := after.function(old.name)) and new.is_definition
        if new.entity.text != old.entity.text or not is_kept
    ]


def _outline(module: Module) -> Mapping[str, object]:
    """The properties of globals that must stay the same for per-function proofs to be enough."""
    variables = {
        e.name: (e.linkage, e.is_constant, e.stated_type, e.initializer) for e in module.variables
    }
    return variables | {e.name: (e.linkage, e.function_type) for e in module.definitions}
