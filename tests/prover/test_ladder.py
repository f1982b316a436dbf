"""Which rung answers, and what the verdict then says."""

import pytest

from irls.prover.ladder import decide
from tests.helpers.ir import diagnostics
from tests.helpers.proving import pair_of, proofs
from tests.prover.test_simulation import ABOVE, RIGHT, WRONG, loop

CALLEES = """define i32 @next(i32 %x) {; %a = add i32 %x, 1; ret i32 %a; }
define weak i32 @weak(i32 %x) {; ret i32 %x; }
define void @spin(i32 %x) {; br label %l; l:; %c = icmp eq i32 %x, 0; br i1 %c, label %l, label %d; d:; ret void; }
define void @outer(i32 %x) {; call void @spin(i32 %x); ret void; }
define i32 @sum(i32 noundef %n) {; e:; br label %l; l:; %i = phi i32 [ 0, %e ], [ %j, %l ]; call void @use(i32 %i)
%j = call i32 @next(i32 %i); %c = icmp ult i32 %j, %n; br i1 %c, label %l, label %x; x:; ret i32 %j; }"""


def verdict_on(case, seconds=20, **options):
    text = pair_of(case, f"{ABOVE}; {CALLEES}")
    assert not [each.message for each in diagnostics(text) if each.is_error]
    (proof,) = proofs(text, seconds=seconds, by=decide, **options)
    return proof


def test_a_loop_is_proved_beyond_the_bound():
    assert verdict_on(RIGHT["rotation"], unroll=1).verdict == "proved"


def test_a_late_fault_is_found_by_a_run():
    late = WRONG["a fault in round 1000"].replace("1000", "100")
    assert verdict_on(late).verdict == "wrong"


def test_a_fault_that_no_run_reaches_is_not_bounded():
    proof = verdict_on(WRONG["a fault in round 1000"].replace("1000", "1000000000"), seconds=3)
    assert (proof.verdict, "could not show" in proof.reason) == ("unknown", True)


def test_a_fault_that_needs_undef_is_named():
    case = loop(
        "%v = load i32, ptr %p; %w = {mul i32 %v, 2|add i32 %v, %v}; call void @use(i32 %w)"
    )
    proof = verdict_on(case, seconds=4)
    assert (proof.verdict, "unless an input has `undef`" in proof.reason) == ("unknown", True)
    assert verdict_on(case, no_undef=True).verdict == "proved"


@pytest.mark.parametrize(
    "case",
    [
        "i32 @f(i32 %x): %r = {call i32 @next(i32 %x)|add i32 %x, 1}; ret i32 %r",
        """i32 @f(i32 noundef %n): e:; {%j = call i32 @sum(i32 %n)|br label %l; l:; %i = phi i32 [ 0, %e ], [ %j, %l ]}
        {|call void @use(i32 %i); %j = add i32 %i, 1; %c = icmp ult i32 %j, %n; br i1 %c, label %l, label %x; x:}; ret i32 %j""",
    ],
)
def test_an_inlined_callee_is_proved(case):
    assert verdict_on(case).verdict == "proved"


@pytest.mark.parametrize(
    "case",
    [
        "i32 @f(i32 %x): {%r = call i32 @weak(i32 %x)|}; ret i32 {%r|%x}",
        """void @f(i32 noundef %x): {e:; br label %l; l:; %c = phi i1 [ true, %e ], [ false, %l ]|}
        {call void @outer(i32 %x); br i1 %c, label %l, label %d, !llvm.loop !6; d:|}; ret void""",
        "void @f(i32 noundef %x): {call void @spin(i32 %x)|}; ret void",
        "i32 @f(i32 %x, i32 %v1i1, i32 %v2i1): {%r = call i32 @next(i32 %x)|}; ret i32 {%r|%v2i1}",
    ],
)
def test_a_wrong_inlining_is_not(case):
    assert verdict_on(case, seconds=2).verdict != "proved"
