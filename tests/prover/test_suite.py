"""Pairs that the authors of Alive2 wrote and labelled. `IRLS_REFINEMENT` names their folder."""

import os
from pathlib import Path

import pytest

from tests.helpers.proving import proofs
from tests.helpers.tools import read


@pytest.mark.slow
@pytest.mark.parametrize(
    ("label", "right"), [("correct", {"proved", "bounded"}), ("wrong", {"wrong"})]
)
def test_no_verdict_is_false_and_most_are_given(label, right):
    root = os.environ.get("IRLS_REFINEMENT") or pytest.skip(
        "IRLS_REFINEMENT does not name the pairs"
    )
    verdicts = {
        path.name: {each.verdict for each in proofs(read(path), seconds=5)}
        for path in sorted(Path(root, label).glob("*.ll"))
    }
    decided = {name: found for name, found in verdicts.items() if "unknown" not in found}
    assert [name for name, found in verdicts.items() if found - right - {"unknown"}] == []
    assert len(decided) >= 0.8 * len(verdicts) > 0
