"""The verdict on a changed function: from its changed regions, or else from all of it."""

from collections.abc import Generator, Mapping

from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.values import Value
from irls.prover.identical import are_identical
from irls.prover.proof import Limits, NotModelled, Proof, Verdict
from irls.prover.regions.alignment import Alignment, Unaligned, is_pure
from irls.prover.regions.obligations import Obligation, obligations
from irls.prover.regions.region_pairs import NEW, OLD
from irls.prover.solving.check import check
from irls.prover.symbolic.initial_state import Subject
from irls.syntax.source import Source

#: It yields before each query, so that whoever waits can tell many queries from a stuck one.
Proving = Generator[None, None, Proof]
_SEMANTIC_ATTRIBUTES = "null_pointer_is_valid", "strictfp", '"denormal-fp-math'


def standalone(text: str, module: Module) -> Subject:
    """A function that is not in the module, though it uses the module's names."""
    return Subject(Function(Source.of(text).entities[0], module.types), module)


class ChangeProver:
    """`module` gives their meaning to the names in both versions of each function."""

    def __init__(self, module: Module, limits: Limits) -> None:
        self._module, self._limits = module, limits
        self._known: dict[tuple[str, str], Proof] = {}

    def verdict(self, old: Subject, new: Subject, renumbered: Mapping[str, str] | None) -> Proving:
        """`wrong` without a counterexample is for inputs of a region, which may never arise.

        If `renumbered` is None, regions are not tried.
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
        whole = check(old, new, self._limits, needs_evidence=True)
        if whole.verdict in (Verdict.BOUNDED, Verdict.UNKNOWN):
            return local or whole
        return whole

    def _of_regions(self, alignment: Alignment, old: Subject) -> Proving:
        """A computation may differ where its users do not mind. It then loses its twin."""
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
            verdict, reason, example = self._known[texts]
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
