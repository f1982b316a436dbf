"""Proves a changed function region by region, and falls back on proving it as a whole."""

from collections.abc import Generator, Mapping

from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.values import Value
from irls.prover.comparing.identical import are_identical
from irls.prover.ladder import decide
from irls.prover.pairs import Subject
from irls.prover.proof import Limits, NotModelled, Proof, Verdict
from irls.prover.regions.alignment import Alignment, Unaligned, is_pure
from irls.prover.regions.obligations import Obligation, obligations
from irls.prover.regions.region_pairs import NEW, OLD
from irls.prover.solving.check import check
from irls.syntax.source import Source

#: A proof in progress. It yields before each query, so that the worker can send a heartbeat and
#: many short queries are not mistaken for one that hangs.
Proving = Generator[None, None, Proof]
_SEMANTIC_ATTRIBUTES = "null_pointer_is_valid", "strictfp", '"denormal-fp-math'


def standalone(text: str, module: Module) -> Subject:
    """Parse a function that is not part of `module`, but uses its types and globals."""
    return Subject(Function(Source.of(text).entities[0], module.types), module)


class ChangeProver:
    """Proves changed functions. Names in the regions of both versions are resolved in `module`."""

    def __init__(self, module: Module, limits: Limits) -> None:
        self._module, self._limits = module, limits
        self._known: dict[tuple[str, str], Proof] = {}

    def verdict(self, old: Subject, new: Subject, renumbered: Mapping[str, str] | None) -> Proving:
        """Decide whether `new` refines `old`. If `renumbered` is None, regions are not tried.

        A `wrong` without a counterexample means that a region fails for some values of its inputs,
        which the whole function may never produce.
        """
        if are_identical(old, new):
            return Proof(Verdict.PROVED)
        local = None
        try:
            if renumbered is not None:
                alignment = Alignment(old.function, new.function, renumbered)
                local = yield from self._of_regions(alignment, old)
        except NotModelled as missing:
            local = Proof(Verdict.UNKNOWN, f"irls has no model of {missing}")
        except Unaligned:
            pass
        if local and local.verdict is Verdict.PROVED:
            return local
        yield
        whole = decide(old, new, self._limits, needs_evidence=True)
        if whole.verdict in (Verdict.BOUNDED, Verdict.UNKNOWN):
            return local or whole
        return whole

    def _of_regions(self, alignment: Alignment, old: Subject) -> Proving:
        """Prove every obligation of the alignment.

        A pure instruction may change its value in a way that its users do not notice. If one fails,
        it is unmatched and the proof starts again, with the instruction inside its users' regions.
        """
        stated = old.module.expand(old.function.attributes)
        attributes = " ".join(
            str(e) for e in stated.values() if e.name.startswith(_SEMANTIC_ATTRIBUTES)
        )
        while True:
            old_of = {each: old for old, new in alignment.matches.items() for each in (old, new)}
            differing = set()
            for obligation in obligations(alignment):
                proof = yield from self._of_region(obligation, old_of, attributes)
                if proof.verdict is Verdict.WRONG and is_pure(obligation.at):
                    differing.add(obligation.at)
                elif proof.verdict is not Verdict.PROVED:
                    return proof
            if not differing:
                return Proof(Verdict.PROVED)
            for each in differing:
                del alignment.matches[each]

    def _of_region(
        self, obligation: Obligation, old_of: Mapping[Value, Value], attributes: str
    ) -> Proving:
        for region in obligation.attempts(old_of, attributes):
            if (texts := (region.old, region.new)) not in self._known:
                yield
                old, new = (standalone(text, self._module) for text in texts)
                self._known[texts] = check(old, new, self._limits)
            verdict, reason, example, _ = self._known[texts]
            if example is None:
                break
        reason = reason.replace(OLD, "the old code").replace(NEW, "the new code")
        if example is None:
            return Proof(verdict, reason)
        given = [f"{region.inputs[name]} = {value}" for name, value in example.arguments.items()]
        reason = f"at {obligation.at.description}, {reason}"
        reason += f", with {', '.join(given)}" if given else ""
        is_sure = region.is_whole or is_pure(obligation.at)
        return Proof(verdict, reason) if is_sure else Proof(Verdict.UNKNOWN, f"perhaps {reason}")
