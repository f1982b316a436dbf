"""A thread-local global is reached through `@llvm.threadlocal.address`, and so are its pieces."""

from collections.abc import Iterable
from typing import NamedTuple

from irls.analysis.refusal import refuse
from irls.ir.instructions import Call, Instruction, Phi, Use, calls_intrinsic
from irls.ir.symbol import Variable
from irls.ir.values import Value
from irls.rewrite.builder import Callee
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.transforms.memory.splitting.calls import calling_like


class Lookups(NamedTuple):
    #: The calls that give one thread's copy of the global, and the phis of these.
    instructions: list[Instruction]
    #: What else uses them or the global.
    uses: list[Use]


def through_lookups(variable: Variable, uses: Iterable[Use]) -> Lookups:
    found: dict[Instruction, None] = {}
    others, pending = [], list(uses)
    for use in pending:
        user = use.user
        is_call = isinstance(user, Call) and calls_intrinsic(user, "threadlocal.address")
        is_merge = isinstance(user, Phi) and use.value in found
        if not is_merge and not (is_call and use.value.name == variable.name):
            others.append(use)
        elif user not in found:
            found[user] = None
            pending += user.uses
    for phi in (each for each in found if isinstance(each, Phi)):
        for position, value in enumerate(phi.inputs):
            if value not in found:
                refuse(phi.use(position), f"the address of {variable.name} is mixed with {value}")
    return Lookups(list(found), others)


def piece_behind(old: Value, piece: Value, number: int, rewriter: Rewriter) -> Value:
    """The address of a piece, found as `old` finds that of the whole: by a lookup, or directly."""
    if not isinstance(old, Instruction):
        return piece
    made, phis = _made(rewriter, piece), []
    pending: list[Value] = [old]
    while pending:
        if (lookup := pending.pop()) in made:
            continue
        if isinstance(lookup, Phi):
            made[lookup] = rewriter.edit(old.function).fresh_value(old.type, lookup, f".{number}")
            phis.append(lookup)
            pending += lookup.inputs
        elif isinstance(lookup, Call):
            build = calling_like(lookup, rewriter).named(lookup, f".{number}")
            made[lookup] = build.call(Callee.of(lookup), piece)
    for phi in phis:
        entries = [(made[value], block.name) for value, block in phi.incoming]
        rewriter.before(phi).defining(made[phi]).phi(phi.type, entries)
    return made[old]


@per_rewrite
def _made(_: Rewriter, _piece: Value) -> dict[Value, Value]:
    return {}
