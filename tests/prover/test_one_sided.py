"""An annotation that only one side has stops a proof, unless the prover states why it need not."""

import pytest

from irls.prover.proof import Verdict
from tests.helpers.marks import slow
from tests.prover.generated.excuses import LIMITS, unexcused_proofs
from tests.prover.generated.one_sided import names, placements
from tests.prover.generated.pairs import Pair
from tests.prover.generated.templates import TEMPLATES, TYPES, filled

#: The sweep is cut into parts, because the names are not known where LLVM's headers are missing.
PARTS = 24


def test_every_name_that_llvm_knows_is_placed():
    listed = names()
    # One from each of LLVM's lists shows that the list was read.
    assert {"nofree", '"denormal-fp-math"', "!tbaa", "weak_odr", "swiftcc"} <= {*listed}
    assert [each for each in listed if not any(placements(each))] == []


@pytest.mark.parametrize("part", [0, *slow(*range(1, PARTS))])
def test_an_annotation_on_one_side_is_not_proved(part):
    placed = (each for name in names()[part::PARTS] for each in placements(name))
    assert [(each.name, how) for each in placed for how in unexcused_proofs(each)] == []


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("template", range(len(TEMPLATES)))
def test_a_template_is_proved_without_an_annotation(template, type_):
    """If it were not, the test above could not fail. The dead instruction bars the short cut."""
    source = filled(TEMPLATES[template], type_, {})
    target = source.replace("  ret ", "  %dead = add i8 0, 0\n  ret ", 1)
    proof = Pair(source, target, "dead code").proof(LIMITS)
    assert source != target
    assert (proof.verdict, proof.is_vacuous) == (Verdict.PROVED, False), proof.reason
