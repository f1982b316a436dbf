"""Pipelines cut into steps: real ones, and ones made of texts with a planted change."""

from contextlib import closing
from itertools import pairwise
from types import SimpleNamespace

import pytest

from irls.explore import trace as tracing
from irls.explore.log import Run
from irls.explore.optimizer import Optimizer
from irls.explore.preview import Preview, preview_passes
from irls.explore.subject import Subject, subject_of
from irls.explore.trace import Moment, Trace
from irls.ir.module import Module
from irls.prover.proof import Limits, Proof, Verdict
from irls.prover.prover import Prover
from irls.validation.pipeline import Pipeline
from irls.validation.steps import Cutter, Question
from tests.helpers.ir import embedded_llvm, ir
from tests.helpers.tools import clang_ir, need

LIMITS = Limits(4, 10)


@pytest.fixture(scope="module")
def prover():
    with closing(Prover()) as made:
        yield made


def traced(text, passes, opt=None, function=None):
    module = Module.of(text)
    subject = subject_of(module, module.function(function))
    optimizer = Optimizer.of(passes, opt and str(need(opt)))
    return Trace(subject, optimizer, preview_passes(subject, optimizer))


def planted(text, *changes):
    """Each change is a pass's unit, or None if it goes unreported, and texts to replace."""
    texts = [ir(text)]
    for _, *replaced in changes:
        texts.append(texts[-1])
        for old, new in replaced:
            assert old in texts[-1]
            texts[-1] = texts[-1].replace(old, new)
    texts = [embedded_llvm().reprint(each) for each in texts]
    moments = [
        Moment(Run("pass", unit), *pair)
        for (unit, *_), pair in zip(changes, pairwise(texts), strict=True)
        if unit
    ]
    return SimpleNamespace(
        subject=Subject(texts[0]),
        optimizer=SimpleNamespace(passes="pass"),
        ends=Preview(texts[0], texts[-1]),
        moments=lambda: (each for each in moments),
        count=moments.__len__,
        moment=moments.__getitem__,
    )


def report(trace, prover):
    pipeline = Pipeline(trace, prover, LIMITS)
    steps = [(e.step.run.name, e.step.function, e.validation.evidence) for e in pipeline.steps()]
    return steps, {name: str(each) for name, each in pipeline.standings.of_all().items()}


def settled(trace):
    """For each step, whether it was found harmless without the solver."""
    return {e.function: e.question == Proof(Verdict.PROVED) for e in Cutter(trace).steps()}


THROUGHOUT = "proved through the whole pipeline"
LOADS = """
    define i8 @first(ptr %p) {
      %v = load i8, ptr %p, !range !0
      ret i8 %v
    }
    define i8 @second(ptr %p) {
      %w = load i8, ptr %p, !range !1
      ret i8 %w
    }
    define i8 @caller(ptr %p) {
      %r = call i8 @second(ptr %p)
      %s = mul i8 %r, 1
      ret i8 %s
    }
    !0 = !{i8 0, i8 9}
    !1 = !{i8 0, i8 5}
    """
TIDY = "caller", ("mul i8 %r, 1", "add i8 %r, 0")


def test_a_shift_of_numbers_is_no_change(prover):
    steps, standings = report(planted(LOADS, ("[module]", (", !range !0", ""))), prover)
    assert steps == [("pass", "@first", "proved")]
    assert standings == {"@first": THROUGHOUT, "@second": "unchanged", "@caller": "unchanged"}


def test_a_change_behind_the_same_number_is_seen_and_lowers_the_callers(prover):
    steps, standings = report(planted(LOADS, TIDY, ("second", ("i8 5", "i8 4"))), prover)
    assert steps == [("pass", "@caller", "proved"), ("pass", "@second", "wrong")]
    assert (
        standings["@caller"] == "not proved, because of step 2, pass on @second, which it reaches"
    )


@pytest.mark.parametrize("unit", [None, "first"])
def test_a_change_that_llvm_does_not_own_up_to_is_checked_too(unit, prover):
    steps, standings = report(planted(LOADS, (unit, ("i8 5", "i8 4"))), prover)
    assert steps[-1] == ("(a pass on a callee)", "@second", "not validated")
    assert standings["@second"].startswith("not proved")


def test_a_callee_matters_only_while_it_is_called(prover):
    text = LOADS.replace("%r = call i8 @second(ptr %p)", "%r = add i8 0, 0\nret i8 0\nx: CALL")
    text = text.replace("CALL", "call i8 @second(ptr %p)")
    changes = ("caller", ("call i8 @second(ptr %p)", "")), ("second", ("i8 5", "i8 4"))
    assert report(planted(text, *changes), prover)[1]["@caller"] == THROUGHOUT


def test_a_changed_callee_may_break_what_its_caller_promised(prover):
    text = LOADS.replace("@caller(ptr", "@caller(ptr noalias")
    _, standings = report(planted(text, TIDY, ("second", (", !range !1", ""))), prover)
    assert standings["@second"] == THROUGHOUT
    assert "may do what the attributes of @caller forbid" in standings["@caller"]


def test_runs_are_bisected_where_proofs_give_out():
    undecided = SimpleNamespace(jobs=1, prove_changes=lambda *_: [Proof(Verdict.UNKNOWN)])
    sums = "1, 5", "2, 4", "3, 3", "3, 4", "4, 3"
    text = "define i32 @main() {\n%r = add i32 1, 5\nret i32 %r\n}"
    steps, _ = report(planted(text, *(("main", each) for each in pairwise(sums))), undecided)
    assert [evidence for *_, evidence in steps] == [
        "same run",
        "same run",
        "wrong",
        "not validated",
    ]


INTERNAL = """
    @table = internal global [2 x i8] c"ab"
    define internal i8 @get(i64 %i) {
      %at = getelementptr i8, ptr @table, i64 %i
      %v = load i8, ptr %at
      ret i8 %v
    }
    define i8 @user(i64 %i) {
      %r = call i8 @get(i64 %i)
      ret i8 %r
    }
    """
FASTER = ("internal i8 @get", "internal fastcc i8 @get"), ("call i8 @get", "call fastcc i8 @get")
CONSTANT, NAMELESS = (
    ("internal global", f"internal {e}") for e in ("constant", "unnamed_addr global")
)


def test_what_globalopt_marks_needs_no_solver():
    trace = traced(ir(INTERNAL), "globalopt")
    assert "internal unnamed_addr constant" in trace.ends.after
    assert "fastcc i8 @get(i64 %i) unnamed_addr" in trace.ends.after
    assert settled(trace) == {"@get": True, "@user": True}


@pytest.mark.parametrize(
    ("other", "changes"),
    [
        ("ret ptr @get", FASTER),
        ("call i8  @get(i64 0)\nret ptr null", FASTER),
        ("store i8 0, ptr getelementptr (i8, ptr @table, i64 1)\nret ptr null", [CONSTANT]),
        ("call void @llvm.memset.p0.i64(ptr @table, i8 0, i64 1, i1 0)\nret ptr null", [CONSTANT]),
        ("ret ptr @table", [CONSTANT]),
        ("%c = icmp eq ptr @table, %p\nret ptr null", [NAMELESS]),
    ],
)
def test_such_a_mark_is_checked_against_every_use(other, changes):
    assert settled(planted(INTERNAL, ("[module]", *changes))).get("@get", True)
    text = f"{INTERNAL}define ptr @other(ptr %p) {{\n{other}\n}}"
    assert not settled(planted(text, ("[module]", *changes)))["@get"]


CALLED = """
    define internal i8 @half(i8 %x, i8 %by) {
      %h = lshr i8 %x, %by
      ret i8 %h
    }
    define i8 @outer(i8 noundef %x) {
      %low = and i8 %x, 15
      %r = call i8 @half(i8 %low, i8 1)
      %s = and i8 %r, 7
      ret i8 %s
    }
    """


def test_what_ipsccp_finds_is_proved_on_both_sides_of_a_call(prover):
    trace = traced(ir(CALLED), "ipsccp")
    assert "range(i8 0, 8) i8 @half(i8 range(i8 0, 16) %x" in trace.ends.after
    assert "lshr i8 %x, 1" in trace.ends.after
    assert report(trace, prover)[1] == {"@half": THROUGHOUT, "@outer": THROUGHOUT}


@pytest.mark.parametrize(
    ("more", "change"),
    [
        ("", ("(i8 %x, i8 %by", "(i8 range(i8 0, 15) %x, i8 %by")),
        ("", ("%x, %by", "%x, 2")),
        ("", ("internal i8", "internal range(i8 0, 7) i8")),
        ("@p = global ptr @half", ("(i8 %x, i8 %by", "(i8 range(i8 0, 16) %x, i8 %by")),
        ("define void @o() {\ncall i8 @half(i8 0, i8 2)\nret void\n}", ("%x, %by", "%x, 1")),
    ],
)
def test_a_false_fact_about_a_call_is_neither_proved_nor_wrong(more, change, prover):
    steps, standings = report(planted(CALLED + more, ("[module]", change)), prover)
    assert ("pass", "@half", "not validated") in steps
    assert standings["@half"].startswith("not proved")


def test_a_new_signature_has_no_proof(prover):
    trace = traced(ir(CALLED).replace("%x, %by", "%x, 1"), "deadargelim")
    reasons = [each.validation.reason for each in Pipeline(trace, prover, LIMITS).steps()]
    assert ["it changes the type of @half" in each for each in reasons] == [True, True]


def test_only_what_nobody_can_use_may_go():
    unused = "define internal void @unused() {\nret void\n}\n"
    exported = "@seen = global i8 1\ndefine void @kept() {\nret void\n}\n"
    trace = planted(
        unused + exported, ("[module]", (unused, ""), (exported, "@seen = global i8 2"))
    )
    assert settled(trace) == {"@unused": True, "@kept": False, None: False}


@pytest.mark.parametrize(
    ("callee", "added", "is_settled", "assumed"),
    [
        ("@mine", "mustprogress", True, None),
        ("@mine", "nounwind", False, []),
        ("@strlen", "nounwind", True, ["@strlen"]),
        ("@strlen", "memory(argmem: read)", True, ["@strlen"]),
        ("@strlen", "memory(none)", False, []),
        ("@_Z4minePc", "nounwind", False, []),
    ],
)
def test_a_declaration_gains_attributes(callee, added, is_settled, assumed):
    text = f"declare i64 {callee}(ptr) willreturn\n"
    text += f"define void @f(ptr %p) {{\ncall i64 {callee}(ptr %p)\nret void\n}}"
    trace = planted(text, ("[module]", ("willreturn", f"willreturn {added}")))
    assert settled(trace).get("@f", True) == is_settled
    assert next((each.assumed for each in Cutter(trace).steps()), None) == assumed


@pytest.mark.parametrize(
    ("text", "change", "is_kept"),
    [
        ("@g = global ptr @s\n@s = private constant i8 1", ("i8 1", "i8 2"), False),
        ("%T = type { i8, i8 }\n@g = global %T zeroinitializer", ("i8, i8", "i8"), False),
        ("@g = global i32 1, align 16", ("16", "4"), False),
        ("@g = global i32 1", ("i32 1", "i32 1, align 1"), False),
        ("@g = global i32 1", ("i32 1", "i32 1, align 16"), True),
    ],
)
def test_an_export_is_compared_with_all_that_it_reaches(text, change, is_kept):
    assert settled(planted(text, ("[module]", change))) == ({} if is_kept else {None: False})


CALLS = """
    @x = global i8 0
    define void @g() {
      store i8 1, ptr @x
      ret void
    }
    define void @f() {
      call void @g()
      ret void
    }
    """
PURE = "define void @g()", "define void @g() memory(none) nounwind willreturn"
DROP = "f", ("call void @g()", "")


@pytest.mark.parametrize("linkage", ["weak", "linkonce_odr"])
def test_a_body_that_may_be_replaced_proves_no_attribute(linkage):
    text = CALLS.replace("define void @g", f"define {linkage} void @g")
    (step,) = Cutter(planted(text, ("g", ("@g() {", "@g() nounwind {")))).steps()
    assert "adds nounwind, but the linker" in step.question.reason


def test_an_unreported_attribute_is_checked_before_a_caller_relies_on_it(prover):
    _, standings = report(planted(CALLS, (None, PURE), DROP), prover)
    assert standings["@f"].startswith("not proved")


def test_an_unreported_change_is_checked_before_it_is_inlined(prover):
    inlined = "(f)", ("call void @g()", "store i8 2, ptr @x")
    trace = planted(CALLS, (None, ("i8 1", "i8 2")), inlined)
    moments = [each._replace(run=Run("inline", "(f)")) for each in trace.moments()]
    trace.moments = lambda: (each for each in moments)
    assert report(trace, prover)[1]["@f"].startswith("not proved")


def test_two_unreported_attributes_do_not_prove_each_other(prover):
    text = CALLS.replace("store i8 1, ptr @x", "call void @f()")
    _, standings = report(planted(text, (None, ("() {", "() willreturn {"))), prover)
    assert all(each.startswith("not proved") for each in standings.values())


def test_a_function_that_comes_to_call_another_takes_on_its_standing(prover):
    text = CALLS.replace("call void @g()", "call void @h(ptr @g)")
    text += "define internal void @h(ptr %p) {\ncall void %p()\nret void\n}"
    changes = ("[module]", PURE), ("[module]", ("void %p()", "void @g()")), ("h", DROP[1])
    _, standings = report(planted(text, *changes), prover)
    assert standings["@h"] == "not proved, because of step 1, pass on @g, which it reaches"


@pytest.mark.parametrize(
    ("changes", "evidence"),
    [
        ([("%x, %by", "%x, 1")], "proved"),
        ([("%x, %by", "%x, 2"), ("%low, i8 1", "%low, i8 2")], "not validated"),
        ([("(i8 %x, i8 %by", "(i8 range(i8 0, 15) %x, i8 %by")], "not validated"),
    ],
)
def test_one_function_alone_assumes_nothing_that_its_callers_must_prove(changes, evidence, prover):
    trace = planted(CALLED, ("[module]", *changes))
    trace.subject = trace.subject._replace(function="@half")
    assert report(trace, prover)[0] == [("pass", "@half", evidence)]


def test_only_the_inliner_gets_the_bodies_of_callees():
    steps = list(Cutter(traced(ir(LOADS), "O2")).steps())
    questions = {
        each.run.name: each.question.before
        for each in steps
        if each.function == "@caller" and isinstance(each.question, Question)
    }
    assert "declare i8 @second(ptr %p)" in questions["early-cse"]
    assert "define range(i8 0, 5) i8 @second(ptr readonly captures(none) %p)" in questions["inline"]
    assert not any("@first" in each for each in questions.values())


def test_a_function_without_a_name_has_its_steps():
    text = ir(LOADS).replace("@caller", "@0")
    assert [each.function for each in Cutter(traced(text, "instcombine")).steps()][-1:] == ["@0"]


def test_no_other_function_is_looked_at_when_one_is_named():
    assert {e.function for e in Cutter(traced(ir(LOADS), "O2", None, "@caller")).steps()} == {
        "@caller"
    }


@pytest.mark.slow
@pytest.mark.parametrize("opt", [None, "opt-22"])
def test_a_survey_finds_the_same_steps_and_each_is_a_valid_pair(opt, monkeypatch):
    text = clang_ir("aggregates.c", "-O2", "-g", "-Xclang", "-disable-llvm-passes")
    monkeypatch.setattr(tracing, "_SMALL", 0)
    trace = traced(text, "O2", opt)

    def questions():
        steps = (each for each in Cutter(trace).steps() if isinstance(each.question, Question))
        return {(e.run.name, e.function, *e.question[:2]) for e in steps}

    reported = questions()
    assert list(trace.survey())
    surveyed = questions()
    assert len(surveyed) > 20
    assert surveyed == reported
    for *_, before, after in surveyed:
        assert "!DI" not in before
        assert all(map(embedded_llvm().reprint, (before, after)))


@pytest.mark.parametrize("opt", [None, "opt-16"])
def test_a_deleted_loop_is_a_step(opt, monkeypatch):
    text = ir("""
        define void @"a, b"() {
        entry:
          br label %loop
        loop:
          %i = phi i8 [ 0, %entry ], [ %j, %loop ]
          %j = add i8 %i, 1
          %c = icmp eq i8 %j, 3
          br i1 %c, label %end, label %loop
        end:
          ret void
        }
        """)
    monkeypatch.setattr(tracing, "_SMALL", 0)
    trace = traced(text, "loop-deletion", opt)
    list(trace.survey())
    (step,) = Cutter(trace).steps()
    assert (step.run.name, step.function) == ("loop-deletion", '@"a, b"')
    assert ("phi" in step.question.before, "phi" in step.question.after) == (True, False)
