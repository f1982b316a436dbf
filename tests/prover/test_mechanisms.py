"""With any safeguard of the prover switched off, some generated pair fails, and with it on, passes.

So the generated tests would notice if one were lost.
"""

import pytest

from irls.prover.comparing import annotations
from irls.prover.comparing import globals as global_symbols
from irls.prover.comparing.annotations import Treatment, treatment
from irls.prover.comparing.content import Content
from irls.prover.comparing.globals import Globals
from irls.prover.smt.lanes import NO_PROVENANCE
from irls.prover.solving import check, vacuity
from irls.prover.solving.new_accesses import NewAccesses
from irls.prover.symbolic.conversions import Conversions
from tests.prover.generated.excuses import unexcused_proofs
from tests.prover.generated.functions import DOOM
from tests.prover.generated.judging import Judge, pairs_of
from tests.prover.generated.one_sided import placements

#: Each has the replacement, a test for the pairs that are worth trying, and the complaint.
SAFEGUARDS = {
    "provenance is guessed": (
        (Conversions, "_unless_null", lambda *_: NO_PROVENANCE),
        lambda pair: "inttoptr" in pair.source,
        "only the prover finds the source undefined",
    ),
    "a vacuous proof is flagged": (
        (vacuity, "why_vacuous", lambda *_: None),
        lambda pair: DOOM in pair.source,
        "proved without a warning",
    ),
    "globals are compared": (
        (Globals, "differences", lambda _: []),
        lambda pair: pair.how == "change a constant",
        "became",
    ),
    "types are compared by content": (
        (Content, "type", lambda _, type_: str(type_)),
        lambda pair: pair.how == "change a type",
        "proved, but",
    ),
    "inputs may be undef": (
        (check, "_may_be_undef", lambda _: set()),
        lambda pair: pair.how == "add and subtract",
        "fails on the sets of values",
    ),
    "new stores are noticed": (
        (NewAccesses, "failures", lambda _: ()),
        lambda pair: pair.how == "copy a byte onto itself",
        "only the target stores",
    ),
}


def complaints(seed, pair):
    judge = Judge(seconds=5, by=check.check)
    judge.try_pairs(seed, [pair])
    return [each.what for each in judge.disagreements]


@pytest.mark.slow
@pytest.mark.parametrize("safeguard", SAFEGUARDS)
def test_a_pair_fails_without_a_safeguard(safeguard, monkeypatch):
    replacement, is_promising, expected = SAFEGUARDS[safeguard]
    pairs = ((seed, each) for seed in range(500) for each in pairs_of(seed) if is_promising(each))
    with monkeypatch.context() as patch:
        patch.setattr(*replacement)
        failing = next((e for e in pairs if expected in " ".join(complaints(*e))), None)
    assert failing
    assert complaints(*failing) == []


@pytest.mark.parametrize("name", ["convergent", "nofree", "!invariant.load", "thread_local"])
def test_an_annotation_slips_through_if_the_unknown_is_ignored(name, monkeypatch):
    def lenient(name):
        return Treatment.MODELLED if treatment(name) is Treatment.MODELLED else Treatment.HARMLESS

    def slips():
        return any(how for each in placements(name) for how in unexcused_proofs(each))

    assert not slips()
    for module in (annotations, global_symbols):
        monkeypatch.setattr(module, "treatment", lenient)
    assert slips()
