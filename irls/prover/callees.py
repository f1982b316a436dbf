"""Across two modules, a function's proof counts only if the functions that it reaches are proved.

Each proof takes a callee to behave in the new module as it did in the old. If all are proved, that
follows by induction on the calls of a run, even where functions are recursive.
"""

from collections import defaultdict
from collections.abc import Sequence

from irls.ir.module import Module
from irls.prover.comparing.globals import reached_by
from irls.prover.pairs import Pair, Subject
from irls.prover.proof import Proof, Verdict


def with_callees(pairs: Sequence[Pair], proofs: Sequence[Proof], after: Module) -> list[Proof]:
    """Lower each verdict to that of the functions that it depends on."""
    found = {pair.source.name: proof for pair, proof in zip(pairs, proofs, strict=True)}
    if all(each.verdict is Verdict.PROVED for each in proofs):
        return list(proofs)
    users = defaultdict(list)
    for target in (each.target for each in pairs if each.target):
        for name in reached_by(Subject(target, after)):
            users[name].append(target.name)
    for causes, lowered, weaker in (
        ((Verdict.WRONG, Verdict.UNKNOWN), Verdict.UNKNOWN, (Verdict.PROVED, Verdict.BOUNDED)),
        ((Verdict.BOUNDED,), Verdict.BOUNDED, (Verdict.PROVED,)),
    ):
        pending = [(name, name) for name, each in found.items() if each.verdict in causes]
        for name, cause in pending:
            for user in (each for each in users[name] if found[each].verdict in weaker):
                reason = f"it holds only if {cause} does, which is {found[cause].verdict}"
                found[user] = Proof(lowered, reason)
                pending.append((user, cause))
    return [found[each.source.name] for each in pairs]
