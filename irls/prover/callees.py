"""Across two modules, a function's proof counts only if the functions that it reaches are proved.

Each proof takes a callee to behave in the new module as it did in the old. If all are proved, that
follows by induction on the calls of a run, even where functions are recursive.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from irls.analysis.effects import memory_access
from irls.ir.function import Function
from irls.ir.module import Module
from irls.prover.comparing.globals import reached_by
from irls.prover.comparing.identical import are_identical
from irls.prover.pairs import Pair, Subject
from irls.prover.proof import Proof, Verdict


def with_callees(
    pairs: Sequence[Pair], proofs: Sequence[Proof], before: Module, after: Module
) -> list[Proof]:
    """Lower each verdict to that of the functions that it depends on."""
    found = {pair.source.name: proof for pair, proof in zip(pairs, proofs, strict=True)}
    users: dict[str, list[Function]] = defaultdict(list)
    for target in (each.target for each in pairs if each.target):
        for name in reached_by(Subject(target, after)).keys() - {target.name}:
            users[name].append(target)
    for source, callee, _ in pairs:
        if callee and users[callee.name] and _may_add_a_load(source, callee, before, after):
            for user in _all_users(callee.name, users):
                if found[user.name].verdict is not Verdict.WRONG and _limits(user, callee, after):
                    reason = f"the new {callee.name} may read what its attributes forbid"
                    found[user.name] = Proof(Verdict.UNKNOWN, reason)
    for causes, lowered, stronger in (
        ((Verdict.WRONG, Verdict.UNKNOWN), Verdict.UNKNOWN, (Verdict.PROVED, Verdict.BOUNDED)),
        ((Verdict.BOUNDED,), Verdict.BOUNDED, (Verdict.PROVED,)),
    ):
        for cause in [name for name, each in found.items() if each.verdict in causes]:
            reason = f"it holds only if {cause} does, which is {found[cause].verdict}"
            for user in _all_users(cause, users):
                if found[user.name].verdict in stronger:
                    found[user.name] = Proof(lowered, reason)
    return [found[each.source.name] for each in pairs]


def _all_users(name: str, users: Mapping[str, Sequence[Function]]) -> Iterator[Function]:
    seen, pending = {name}, [name]
    for each in pending:
        for user in users.get(each, ()):
            if user.name not in seen:
                seen.add(user.name)
                pending.append(user.name)
                yield user


def _may_add_a_load(source: Function, target: Function, before: Module, after: Module) -> bool:
    """A target may add a load that nothing uses, which only its callers' attributes can forbid."""
    has_access = any(memory_access(each, after) for each in target.instructions)
    return has_access and not are_identical(Subject(source, before), Subject(target, after))


def _limits(caller: Function, callee: Function, module: Module) -> bool:
    """Whether the caller promises more about memory than the callee's own proof has checked."""
    own, its = (module.expand(each.attributes).memory for each in (caller, callee))
    has_noalias = any("noalias" in each.attributes for each in caller.parameters)
    return has_noalias or caller.spells("!noalias") or its.within(own) != its
