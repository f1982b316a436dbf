"""Pairs that the authors of Alive2 wrote and labelled. `IRLS_REFINEMENT` names their folder."""

import os
from pathlib import Path

import pytest

from irls.prover.ladder import decide
from tests.helpers.proving import is_simulated, proofs
from tests.helpers.tools import read

#: The pairs that may be `unknown`. A few only take long, so they need not be.
UNDECIDED = {
    "correct": """
        assume-assert attrs-argmemonly2 attrs-argmemonly3 attrs-byval-fn1 attrs-indirect-call
        attrs-memory_mixed_rw attrs-noalias-fn attrs-nofree attrs-nowrite-param attrs-writable
        calls-addr-taken-ub calls-callees-metadata calls-escape3 calls-fwrite
        calls-indirect-specialize2 calls-null-refine libcalls-access libcalls-fwrite-1
        loops-scev-exactnottaken5 loops-switch-unreach
        memory-inaccessiblememonly3 memory-malloc-nonnull memory-memcmp-bcmp
        memory-padding-nonbyte objc_arc varargs-copy varargs-dead-ub willreturn-ub
        attrs-dereferenceable-nofree fp-frexp
    """,
    "wrong": """
        attrs-argmemonly-ub bugs-pr42619 calls-indirect-specialize3 fp-fadd3-fail int2ptr-intro
        memory-inaccessiblememonly2 varargs-copy-fail varargs-extra-arg-fail
    """,
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("label", "right"), [("correct", {"proved", "bounded"}), ("wrong", {"wrong"})]
)
def test_no_verdict_is_false_and_each_miss_is_known(label, right):
    root = os.environ.get("IRLS_REFINEMENT") or pytest.skip(
        "IRLS_REFINEMENT does not name the pairs"
    )
    verdicts = {
        path.name: {each.verdict for each in proofs(read(path), seconds=10, by=decide)}
        for path in sorted(Path(root, label).glob("*.ll"))
    }
    undecided = {name.partition(".")[0] for name, found in verdicts.items() if "unknown" in found}
    assert [name for name, found in verdicts.items() if found - right - {"unknown"}] == []
    assert undecided <= set(UNDECIDED[label].split())
    assert len(verdicts) > len(undecided)
    for path in Path(root, label).glob("*.ll") if label == "wrong" else ():
        assert not any(proofs(read(path), seconds=2, by=is_simulated)), path.name
