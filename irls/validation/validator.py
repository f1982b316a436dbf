"""Validates a change to a module: by a proof if one is found, and otherwise by running it."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import pairwise

from irls.explore.preview import Preview, Stage
from irls.ir.function import Function
from irls.ir.module import Module
from irls.prover.proof import Change, Limits, Proof, Verdict
from irls.prover.prover import Prover
from irls.support.caches import cached_property
from irls.syntax.outline import Kind
from irls.transforms.base import Query, Site
from irls.transforms.engine import Outcome
from irls.validation.evidence import Evidence, Validation
from irls.validation.runs import Baseline

_REFERRED_TO = Kind.ATTRIBUTES, Kind.METADATA, Kind.TYPE, Kind.DECLARE
_LEFT_TO_LLVM = "@llvm.is.constant", "@llvm.objectsize"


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
        return [_of_proof(proof) or _with_proof_reason(run(), proof) for proof in of_each]

    def of_stages(
        self, preview: Preview, only: str | None = None
    ) -> Iterator[tuple[Stage, Validation]]:
        """Validate each stage of a pipeline, and stop after the first that is wrong.

        With `only`, stages that ran on another function are skipped.
        """
        texts = [preview.before, *(each.text for each in preview.stages)]
        baseline, last = Baseline(Module.of(preview.before)), len(preview.stages)
        compare = cache(lambda index: baseline.compare(Module.of(texts[index])))

        def differs(index: int) -> bool:
            return compare(index).evidence is Evidence.WRONG

        def run_for(index: int) -> Validation:
            """Runs are slow, so run the last stage, and bisect only if that one differs."""
            if not differs(last):
                return compare(last)
            first = bisect_left(range(last), True, 1, key=differs)
            if index < first:
                return compare(first - 1)
            if index > first:
                return Validation(Evidence.NONE, f"step {first} already changed what @main does")
            if _makes_a_choice(preview.stages[first - 1], texts[first - 1]):
                return Validation(Evidence.NONE, f"{compare(first).reason}, which LLVM may choose")
            return compare(first)

        versions = pairwise(map(Module.of, texts))
        for index, stage in enumerate(preview.stages, 1):
            pair = next(versions)
            if only and stage.function not in (None, only):
                continue
            proof = self._of_stage(stage, *pair)
            found = _of_proof(proof) or _with_proof_reason(run_for(index), proof)
            yield stage, found
            if found.evidence is Evidence.WRONG:
                return

    def _of_stage(self, stage: Stage, before: Module, after: Module) -> Proof:
        """Prove one pass's change.

        The prover sees one function at a time, but a pass may use facts about the whole module.
        Where it could have, a counterexample may be impossible, so the verdict is `unknown`.
        """
        changes = [Change(name, None) for name in _changed(before, after)]
        proof = self._of_all(changes, before, after)
        function = before.function(stage.function)
        if proof.verdict is Verdict.WRONG and (
            not function or _uses_internal_variable(function, before)
        ):
            return Proof(Verdict.UNKNOWN, "it may rest on what the rest of the module does")
        return proof

    def _of_all(self, changes: Sequence[Change], before: Module, after: Module) -> Proof:
        if _outline(before) != _outline(after):
            return Proof(Verdict.UNKNOWN, "it changes more than the bodies of functions")
        proofs = self._prover.prove_changes(changes, before, after, self._limits)
        for change, proof in zip(changes, proofs, strict=True):
            if proof.verdict is not Verdict.PROVED:
                proofs.close()
                return proof._replace(reason=f"in {change.name}, {proof.reason}")
        return Proof(Verdict.PROVED)


def _makes_a_choice(stage: Stage, before: str) -> bool:
    """Whether a step settles something that a program can see, but that is left to LLVM."""
    is_settled = any(stage.text.count(each) < before.count(each) for each in _LEFT_TO_LLVM)
    return is_settled or stage.name in ("constmerge", "mergefunc")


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


def _uses_internal_variable(function: Function, module: Module) -> bool:
    """Whether the function uses a mutable global whose every access LLVM can see."""
    variables = filter(None, map(module.variable, function.entity.mentioned_globals))
    return any(e.is_internal and not e.is_constant for e in variables)


def _of_proof(proof: Proof) -> Validation | None:
    """Convert a conclusive proof. Returns None if the verdict is `bounded` or `unknown`."""
    if proof.verdict is Verdict.WRONG:
        arguments = proof.counterexample.arguments if proof.counterexample else {}
        given = ", ".join(f"{name} = {value}" for name, value in arguments.items())
        return Validation(Evidence.WRONG, proof.reason + (f", with {given}" if given else ""))
    return Validation(Evidence.PROVED) if proof.verdict is Verdict.PROVED else None


def _with_proof_reason(run: Validation, proof: Proof) -> Validation:
    if run.evidence is Evidence.WRONG:
        return run
    return run._replace(reason=f"{run.reason}. There is no proof: {proof.reason}")
