"""Across two modules, a function's proof counts only if the functions that it reaches are proved.

Each proof takes a callee to behave in the new module as it did in the old. If all are proved, that
follows by induction on the calls of a run, even where functions are recursive.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from irls.analysis.effects import memory_access
from irls.analysis.libc.entry import Trait
from irls.analysis.library import library_entry
from irls.ir.effects import Effects
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.module import Module
from irls.prover.comparing.globals import reached_by
from irls.prover.comparing.identical import are_identical
from irls.prover.pairs import Pair, Subject
from irls.prover.proof import Proof, Verdict
from irls.semantics.calls import forbids_callers_frame

_ON_POINTERS = "noalias", "readnone", "captures", "nocapture"


def with_callees(
    pairs: Sequence[Pair], proofs: Sequence[Proof], before: Module, after: Module
) -> list[Proof]:
    """Lower each verdict to that of the functions that it depends on."""
    found = {pair.source.name: proof for pair, proof in zip(pairs, proofs, strict=True)}
    users: dict[str, list[Function]] = defaultdict(list)
    for target in (each.target for each in pairs if each.target):
        for name in reached_by(Subject(target, after)).keys() - {target.name}:
            users[name].append(target)
    changed_callees = {
        user: callee
        for source, callee, _ in pairs
        if callee and users[callee.name] and _may_do_more(source, callee, before, after)
        for user in _all_users(callee.name, users)
    }
    for user, callee in changed_callees.items():
        if found[user.name].verdict is not Verdict.WRONG and restricts_callees(user, after):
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
    """A target may add an unused load or allocation, or put a pointer in place of poison.

    Its own proof allows all that, but its callers' annotations may not.
    """
    uses_memory = target.spells("ptr") or any(memory_access(e, after) for e in target.instructions)
    return uses_memory and not are_identical(Subject(source, before), Subject(target, after))


def restricts_callees(caller: Function, module: Module) -> bool:
    """Whether it, or one of its calls, has an annotation about memory or pointers."""
    calls = [e for e in caller.calls if not (e.intrinsic or _is_self_contained(e, module))]
    stated = [module.expand(e) for e in (caller.attributes, *(each.attributes for each in calls))]
    passed = [each.attributes for each in caller.parameters]
    passed += (use.attributes for each in calls for use in each.argument_uses)
    return (
        any(each.memory != Effects() for each in stated)
        or any(each.first_of(_ON_POINTERS) for each in (*stated, *passed))
        or (caller.spells("alloca") and any(map(forbids_callers_frame, calls)))
        or any(each.attachments.keys() & {"!noalias", "!alias.scope", "!tbaa"} for each in calls)
    )


def _is_self_contained(call: CallBase, module: Module) -> bool:
    """Whether it calls a library function that calls nothing of the program's."""
    entry = library_entry(call, module)
    is_known = entry.behaviour is not None or Trait.ALLOCATES in entry.traits
    return is_known and Trait.REPLACEABLE not in entry.traits
