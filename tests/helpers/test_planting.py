"""Each kind of planted bug gives a valid module, and a run exposes some of each kind."""

import time
from collections import defaultdict
from random import Random

from irls.ir.module import Module
from irls.prover.pairs import Subject
from irls.prover.proof import Limits, Proof
from irls.prover.running import compare_runs
from irls.verify.diagnose import diagnose
from tests.helpers.planting import KINDS, planted

TEXT = """\
define void @f(ptr %a, i32 %n) {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %done
body:
  %p = getelementptr i32, ptr %a, i32 %i
  %old = load i32, ptr %p
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  %next = add i32 %i, 1
  br label %head
done:
  ret void
}
"""


def subject(text):
    module = Module.of(text)
    return Subject(module.function("@f"), module)


def test_a_run_exposes_a_bug_of_each_kind():
    bugs = defaultdict(list)
    for bug in planted(TEXT, "@f", Random(0)):
        assert not any(each.is_error for each in diagnose(Module.of(bug.text), None, lints=False))
        bugs[bug.kind].append(subject(bug.text))
    assert bugs.keys() == KINDS.keys()
    for targets in bugs.values():
        deadline = time.monotonic() + 60
        outcomes = (compare_runs(subject(TEXT), each, Limits(8, 60), deadline) for each in targets)
        assert any(isinstance(each, Proof) for each in outcomes)
