"""Across two modules, a function's proof counts only if the functions that it reaches are proved.

Each proof takes a callee to behave in the new module as it did in the old. If all are proved, that
follows by induction on the calls of a run, even where functions are recursive.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from irls.analysis.effects import memory_access
from irls.analysis.libc.entry import Trait
from irls.analysis.library import library_entry
from irls.ir.constants import Constant, Poison, Undef
from irls.ir.effects import Effects
from irls.ir.function import Function, Parameter
from irls.ir.instructions import CallBase, Ret
from irls.ir.module import Module
from irls.ir.values import Value
from irls.prover.comparing.globals import reached_by
from irls.prover.comparing.identical import are_identical
from irls.prover.pairs import Pair, Subject
from irls.prover.proof import Proof, Verdict
from irls.semantics.calls import forbids_callers_frame

_ON_POINTERS = "noalias", "readnone", "captures", "nocapture"
_ON_VALUES = "nonnull", "noundef", "range", "nofpclass"


def with_callees(
    pairs: Sequence[Pair], proofs: Sequence[Proof], before: Module, after: Module
) -> list[Proof]:
    """Lower each verdict to that of the functions that it depends on."""
    found = {pair.source.name: proof for pair, proof in zip(pairs, proofs, strict=True)}
    for source, target, _ in pairs:
        is_wrong = found[source.name].verdict is Verdict.WRONG
        if is_wrong and target and (fact := _fact_about_calls(source, target, after)):
            found[source.name] = Proof(Verdict.UNKNOWN, f"it may rest on {fact}")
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


def _fact_about_calls(source: Function, target: Function, after: Module) -> str | None:
    """A sign that a pass such as `ipsccp` has fitted an internal function to its calls.

    A counterexample may then be a call that the program does not make.
    """
    if not (source.is_internal and target.is_internal):
        return None
    calls = [e for each in after.definitions for e in each.calls if e.callee_name == target.name]
    calls = [each for each in calls if each.function_type == target.function_type]
    if not calls or any(target.name in e.globals for e in _addresses_in(after)):
        return None
    results = [e.value for e in target.instructions if isinstance(e, Ret) and e.value]
    is_dropped = results and all(isinstance(each, Poison | Undef) for each in results)
    if is_dropped and not any(each.uses for each in calls):
        return "the fact that no call uses its result"
    for old, new in zip(source.parameters, target.parameters, strict=False):
        passed = {each.arguments[new.index] for each in calls} - {new}
        is_replaced = old.uses and not new.uses and all(isinstance(e, Constant) for e in passed)
        if (is_replaced and len(passed) == 1) or _on_values(new) - _on_values(old):
            return f"what its callers pass for {old.name}"
    return None


def _on_values(parameter: Parameter) -> set[str]:
    return {str(each) for name, each in parameter.attributes.items() if name in _ON_VALUES}


def _addresses_in(module: Module) -> Iterator[Value]:
    """The constants in the module, apart from the callees of calls."""
    yield from (each.initializer for each in module.variables if each.initializer)
    for op in (op for each in module.definitions for op in each.instructions):
        operands = op.operands[isinstance(op, CallBase) :]
        yield from (each for each in operands if isinstance(each, Constant))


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
