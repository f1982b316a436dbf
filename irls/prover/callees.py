"""Across two modules, a function's proof counts only if the functions that it reaches are proved.

Each proof takes a callee to behave in the new module as it did in the old. If all are proved, that
follows by induction on the calls of a run, even where functions are recursive.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from irls.analysis.effects import memory_access
from irls.ir.effects import Access
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.types import PointerType
from irls.prover.comparing.globals import reached_by
from irls.prover.comparing.identical import are_identical
from irls.prover.pairs import Pair, Subject
from irls.prover.proof import Proof, Verdict
from irls.semantics.calls import forbids_callers_frame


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
        if callee and users[callee.name] and _may_do_more(source, callee, before, after):
            for user in _all_users(callee.name, users):
                if found[user.name].verdict is not Verdict.WRONG and _could_break(
                    user, callee, after
                ):
                    reason = f"the new {callee.name} may do what its attributes forbid"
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


def _may_do_more(source: Function, target: Function, before: Module, after: Module) -> bool:
    """A target may add an unused load, or put a pointer in place of poison.

    Its own proof allows both, but its callers' attributes may not.
    """
    has_access = _may_capture(target) or any(memory_access(e, after) for e in target.instructions)
    return has_access and not are_identical(Subject(source, before), Subject(target, after))


def _may_capture(callee: Function) -> bool:
    pointers = (each for each in callee.parameters if isinstance(each.type, PointerType))
    return any(not each.attributes.captures_nothing for each in pointers)


def _could_break(caller: Function, callee: Function, module: Module) -> bool:
    limits_captures = caller.spells("captures(") or caller.spells("nocapture")
    return _forbids_a_load(caller, module) or (limits_captures and _may_capture(callee))


def _forbids_a_load(caller: Function, module: Module) -> bool:
    """Whether it or one of its calls has an annotation that a load in a callee could break."""
    calls = [each for each in caller.calls if not each.intrinsic]
    stated = caller.attributes, *(each.attributes for each in calls)
    of_calls = (module.expand(each).memory for each in stated)
    passed = [each.attributes for each in caller.parameters]
    passed += (use.attributes for each in calls for use in each.argument_uses)
    return (
        any(Access.READ not in each.arguments & each.other for each in of_calls)
        or any(each.first_of(("noalias", "readnone")) for each in passed)
        or (caller.spells("alloca") and any(map(forbids_callers_frame, calls)))
        or any(each.attachments.keys() & {"!noalias", "!alias.scope", "!tbaa"} for each in calls)
    )
