"""Guesses the bits of the source's NaNs from the outputs of the target.

A payload passes from an operand to the result. So the source can match an output if each operation
on the way to it picks that output's payload wherever it may.
"""

from collections.abc import Iterable, Sequence

import z3

from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane
from irls.prover.smt.logic import Term, constant, joined, part
from irls.prover.symbolic.state import Choice

#: The bits of the payload, by the width of the type. For `bfloat` the guess is merely poor.
_PAYLOADS = {16: 10, 32: 23, 64: 52, 128: 112}


def guess_nans(
    choices: Sequence[Choice], outputs: Iterable[tuple[Lane, Lane]], others: dict[int, Term]
) -> dict[int, Term]:
    """Revise `others`, which has a term for the `id` of each choice's variable."""
    guessed, left = dict(others), [each for each in choices if each.kind == "nan"]
    floats = [(old.bits, new.bits) for old, new in outputs if old.bits.size() in _PAYLOADS]
    named = [(logic.choices_in(old), old, new) for old, new in floats]
    # An output with fewer choices comes earlier, and may feed a later one.
    for names, old, new in sorted(named, key=lambda each: len(each[0])):
        if not (own := [each.variable for each in left if each.name in names]):
            continue
        left = [each for each in left if each.name not in names]
        guessed |= {id(each): _aligned(new, each.size()) for each in own}
        # The source may negate the NaN after choosing its sign.
        tried = z3.substitute(old, *((e.variable, guessed[id(e.variable)]) for e in choices))
        sign = part(tried, old.size() - 1, 1) ^ part(new, new.size() - 1, 1)
        for each in own:
            guessed[id(each)] ^= joined([constant(0, each.size() - 1), sign])
    return guessed


def _aligned(bits: Term, width: int) -> Term:
    """A NaN of another width keeps the sign, and the top bits of the payload."""
    if width == bits.size() or width not in _PAYLOADS:
        return logic.resized(bits, width)
    given, wanted = _PAYLOADS[bits.size()], _PAYLOADS[width]
    payload = part(joined([constant(0, wanted), part(bits, 0, given)]), given, wanted)
    return joined([payload, constant(0, width - wanted - 1), part(bits, bits.size() - 1, 1)])
