"""The rung of the prover that runs both functions on generated inputs."""

import io
import time

import pytest

from irls.execute.machine import Streams
from irls.execute.session import Request, run
from irls.execute.written_call import CallError, read_call
from irls.ir.module import Module
from irls.prover.pairs import Subject
from irls.prover.proof import Limits, Proof, Verdict
from irls.prover.replay import call_of
from irls.prover.running import Runs, compare_runs, search
from tests.helpers.dap import Session
from tests.helpers.proving import pair_of, proofs, sides

ABOVE = r"""
@count = global i32 0; @line = private constant [4 x i8] c"hi\0A\00"
@word = private unnamed_addr constant [3 x i8] c"hi\00"
@twin = private unnamed_addr constant [3 x i8] c"hi\00"
declare void @use(ptr); declare i32 @next(); declare void @show(i32)
declare void @peek(ptr captures(none)) memory(argmem: read, inaccessiblemem: readwrite)
declare i32 @pure(i32) memory(none) nounwind willreturn; declare void @exit(i32) noreturn
declare void @set(ptr captures(none), i32) memory(argmem: write) nounwind willreturn
declare noalias ptr @malloc(i64); declare void @free(ptr); declare noalias ptr @make()
declare i32 @printf(ptr, ...); declare i32 @puts(ptr); declare i64 @strlen(ptr)
@stdout = external global ptr; declare i32 @putchar(i32); declare i32 @putc(i32, ptr)
%padded = type { i8, i32 }; @format = private constant [4 x i8] c"%s\0A\00"
declare i32 @sprintf(ptr, ptr, ...); declare ptr @strcpy(ptr, ptr)
@string = private constant [3 x i8] c"%s\00"
declare i32 @abs(i32); declare i32 @isdigit(i32)
declare i32 @strcmp(ptr, ptr); declare double @pow(double, double)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define internal i32 @double(i32 %x) {; %y = shl i32 %x, 1; ret i32 %y; }
define internal void @twice(ptr noalias %p, ptr %q) {; store i8 1, ptr %p; call void @use(ptr %q)
store i8 2, ptr %p; ret void; }
!0 = !{!"root"}; !1 = !{!"int", !0, i64 0}; !2 = !{!"long", !0, i64 0}
!3 = !{!1, !1, i64 0}; !4 = !{!2, !2, i64 0}
!5 = distinct !{!5}; !6 = distinct !{!6, !5}; !7 = !{!6}
"""
COPY = "call void @llvm.memcpy.p0.p0.i64"


def loop(body, result="void"):
    return f"""e:; br label %l; l:; %i = phi i32 [0, %e], [%j, %b]; %c = icmp slt i32 %i, %n
br i1 %c, label %b, label %x; b:; {body}; %j = add i32 %i, 1; br label %l; x:; ret {result}"""


def compared(source, target, names=("@src", "@tgt")):
    subjects = (Subject(e.function(n), e) for e, n in zip((source, target), names, strict=True))
    return compare_runs(*subjects, Limits(8, 60), time.monotonic() + 60)


def outcome(case):
    module = Module.of(pair_of(case, ABOVE))
    return compared(module, module), module


def replayed(module, call):
    request = Request(call=read_call(call, module))
    return run(module, request, Streams(io.BytesIO(), io.BytesIO(), io.BytesIO()))


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(search, "_PATIENCE", 120)


WRONG = {
    "void @f(ptr noundef nonnull %p): call void @free(ptr %p); {|load i8, ptr %p}; ret void": (
        "undefined behaviour where @src has none: in `load i8, ptr %p`, this reads 1 byte of object"
    ),
    "i8 @f(i8 %x): %y = add i8 %x, {1|2}; ret i8 %y": "@tgt returns 2 where @src returns 1",
    "i32 @f(i32 %x): %c = icmp eq i32 %x, 77777; %y = select i1 %c, i32 {1|2}, i32 0; ret i32 %y": (
        "returns 2"
    ),
    "void @f(ptr %p): %q = load ptr, ptr %p; %r = load ptr, ptr %q; store i32 {1|2}, ptr %r"
    "; ret void": "is 2 in @tgt, and 1 in @src",
    "void @f(): {store i32 1, ptr @count|}; ret void": "the i32 at @count",
    "i32 @f(): %a = load i32, ptr @count; call void @show(i32 0); %b = load i32, ptr @count"
    "; ret i32 {%b|%a}": "returns",
    "void @f(ptr %p): {store i8 1, ptr %p|}; call void @show(i32 0); store i8 2, ptr %p"
    "; ret void": "at the call of @show, the i8 at object1",
    "i32 @f(ptr %p, ptr %q): store i32 1, ptr %p; store i32 2, ptr %q; %x = load i32, ptr %p"
    "; ret i32 {%x|1}": "@tgt returns 1 where @src returns 2",
    "void @f(ptr %g): call void %g(i32 {1|2}); ret void": "calls object1(i32 2) where",
    "i32 @f(): %a = call i32 @next(); %b = call i32 @next(); ret i32 {%a|%b}": "returns",
    "void @f(): {call void @show(i32 1)|}; ret void": "returns where @src calls @show(i32 1)",
    "void @f(ptr %p): call void @set(ptr %p, i32 {1|2}); ret void": "at the end",
    "i1 @f(ptr %s): %n = call i32 @strcmp(ptr %s, ptr @line); %c = icmp eq i32 %n, 0"
    "; ret i1 {%c|false}": "returns false",
    "void @f(ptr %a): e:; br label %l; l:; %i = phi i32 [0, %e], [%j, %l]; %j = add i32 %i, 1"
    "; %p = getelementptr i32, ptr %a, i32 %i; store i32 0, ptr %p"
    "; %c = icmp ult i32 %j, {5000|4999}; br i1 %c, label %l, label %x; x:; ret void": "at the end",
    "void @f(): call void @exit(i32 {1|2}); unreachable": "calls @exit(i32 2)",
    "i32 @f(): %p = alloca i32; call void @use(ptr %p); %x = load i32, ptr %p; ret i32 {%x|0}": (
        "returns 0"
    ),
    "i32 @f(): %p = alloca i32; {store i32 1, ptr %p|}; %x = load i32, ptr %p"
    "; %y = add i32 %x, 1; ret i32 %y": "returns undef",
    "ptr @f(): %p = call ptr @malloc(i64 4); store i32 {1|2}, ptr %p; ret ptr %p": "allocated",
    "i32 @f(): %p = call ptr @malloc(i64 4); call void @use(ptr %p); %c = icmp eq ptr %p, null"
    "; %r = select i1 %c, i32 {1|2}, i32 0; ret i32 %r": "returns 2",
    "void @f(ptr %p): {call void @free(ptr %p)|}; ret void": "@src has freed object1",
    f"i8 @f(ptr %p): %t = alloca ptr; {COPY}(ptr %t, ptr %p, i64 8, i1 0); %q = load ptr, ptr %t"
    "; %x = load i8, ptr %q; ret i8 {%x|0}": "returns 0",
    f"void @f(ptr %p, ptr %q): {COPY}(ptr %p, ptr %q, i64 {{8|7}}, i1 0); ret void": "object1 + 7",
    "i64 @f(ptr %s): %n = call i64 @strlen(ptr %s); %m = and i64 %n, {-1|7}; ret i64 %m": "returns",
    "void @f(): call i32 @puts(ptr {@word|@line}); ret void": r"prints 'hi\n\n' where",
    "i32 @f(i32 %x): %y = {call i32 @double(i32 %x)|mul i32 %x, 3}; ret i32 %y": "returns 3",
    "i32 @f(i32 %x): %y = udiv i32 1, {1|%x}; ret i32 0": "undefined behaviour where @src has none",
    "void @f(ptr %a, i32 %n): "
    + loop(
        "%p = getelementptr <4 x i32>, ptr %a, i32 %i; %v = load <4 x i32>, ptr %p, align 4"
        "; %w = add <4 x i32> %v, splat (i32 {1|2}); store <4 x i32> %w, ptr %p, align 4"
    ): "at the end, the i32 at object1",
    "void @f(ptr %a, i32 %n): "
    + loop(
        "%p = getelementptr i32, ptr %a, i32 %i; %k = lshr i32 %i, 10; store i32 {0|%k}, ptr %p"
    ): "is 1 in @tgt, and 0 in @src",
}


@pytest.mark.parametrize(("case", "reason"), WRONG.items())
def test_it_finds_the_bug_and_both_sides_can_be_replayed(case, reason):
    proof, module = outcome(case)
    assert proof.verdict is Verdict.WRONG
    assert reason in proof.reason
    calls = (call_of(n, proof.counterexample, of_source=n == "@src") for n in ("@src", "@tgt"))
    old, new = (replayed(module, each) for each in calls)
    assert old.status == 0
    assert new.status == (125 if "undefined" in reason else 0)
    if proof.reason.startswith("@tgt returns") and "@src returns" in proof.reason:
        was, now = (each.result.partition(" ")[2] for each in (old, new))
        assert proof.reason == f"@tgt returns {now} where @src returns {was}"


#: The interpreter's runs differ on some inputs, or would with a careless model.
SOUND = [
    "void @f(ptr %p): %q = getelementptr i8, ptr %p, i64 1; store i32 4276545, ptr %q, align 1"
    "; {call i32 (ptr, ptr, ...) @sprintf(ptr %p, ptr @string,|call ptr @strcpy(ptr %p,} ptr %q)"
    "; ret void",
    "void @f(ptr dereferenceable(1) %p): call void @free(ptr %p); {|load i8, ptr %p}; ret void",
    "i32 @f(i32 %x): %y = add {nsw|} i32 %x, 2147483647; ret i32 %y",
    "i32 @f(): ret i32 {undef|5}",
    "i32 @f(): %x = freeze i32 poison; ret i32 {%x|5}",
    "i32 @f(): %x = sub i32 {0, 0|undef, undef}; %y = icmp ule i32 %x, -1; %z = zext i1 %y to i32"
    "; ret i32 %z",
    "i32 @f(ptr %p, ptr %q): store i32 1, ptr %p, !tbaa !3; store i32 2, ptr %q, !tbaa !4"
    "; %x = load i32, ptr %p, !tbaa !3; ret i32 {%x|1}",
    "i32 @f(ptr %p, ptr %q): store i32 1, ptr %p, !alias.scope !7; store i32 2, ptr %q, !noalias !7"
    "; %x = load i32, ptr %p, !alias.scope !7; ret i32 {%x|1}",
    f"i32 @f(ptr %p, ptr %q): store i32 1, ptr %p, !tbaa !3; {COPY}(ptr %q, ptr @line, i64 4, i1 0)"
    ", !tbaa.struct !{i64 0, i64 4, !4}; %x = load i32, ptr %p, !tbaa !3; ret i32 {%x|1}",
    "i32 @f(ptr noalias %p, ptr %q): store i32 1, ptr %p; store i32 2, ptr %q"
    "; %x = load i32, ptr %p; ret i32 {%x|1}",
    "void @f(ptr noalias %p): {store i8 1, ptr %p|}; call void @show(i32 0); store i8 2, ptr %p"
    "; ret void",
    "void @f(ptr %p): %q = getelementptr i8, ptr %p, i64 8"
    "; {call void @twice(ptr %p, ptr %q)|call void @use(ptr %q); store i8 2, ptr %p}; ret void",
    "void @f(ptr %p): {store i32 1, ptr @count|}; call void @peek(ptr null)"
    "; store i32 2, ptr @count; ret void",
    "void @f(): {%p = alloca i32; call void @set(ptr %p, i32 1)|}; ret void",
    "void @f(ptr %p): {%t = alloca i32; call void @set(ptr %t, i32 1); %x = load i32, ptr %t"
    "; store i32 %x, ptr %p|call void @set(ptr %p, i32 1)}; ret void",
    "void @f(ptr %p): {store i32 1, ptr %p|}; call void @use(ptr initializes((0, 4)) %p); ret void",
    "void @f(): %p = call ptr @make(); {store i8 1, ptr %p|}; ret void",
    "void @f(ptr readonly byval(i8) %p): {store i8 1, ptr %p; ret void|unreachable}",
    "dereferenceable(4) ptr @f(): {%p = alloca i32; ret ptr %p|unreachable}",
    f"void @f(ptr %p, ptr %q): store i8 poison, ptr %q; {{{COPY}(ptr %p, ptr %q, i64 2, i1 0)"
    "|%x = load i16, ptr %q, align 1; store i16 %x, ptr %p, align 1}; ret void",
    "i32 @f(): %y = {call i32 @abs(i32 -2147483648)|add i32 poison, 0}; ret i32 %y",
    "i32 @f(): %y = {call i32 @isdigit(i32 48)|add i32 1, 0}; ret i32 %y",
    "void @f(ptr %s): {call i32 (ptr, ...) @printf(ptr @format, ptr %s)|call i32 @puts(ptr %s)}"
    "; ret void",
    "void @f(ptr %p): store {%padded zeroinitializer|i64 0}, ptr %p, align 4; ret void",
    "void @f(ptr %p): store i32 2139095041, ptr %p; %x = load {float|i32}, ptr %p"
    "; store {float|i32} %x, ptr @count; ret void",
    "void @f(ptr %p): store i80 18446744073709551617, ptr %p, align 4"
    "; %x = load {x86_fp80|i80}, ptr %p, align 4; store {x86_fp80|i80} %x, ptr %p, align 4"
    "; ret void",
    "void @f(ptr byval(i32) %p): {store i32 1, ptr %p|}; ret void",
    "i32 @f(i32 %x): %a = call i32 @pure(i32 %x); {%b = call i32 @pure(i32 %x)|}"
    "; %c = sub i32 %a, {%b|%a}; ret i32 %c",
    "i32 @f(i32 %x): %y = {call i32 @double(i32 %x)|mul i32 %x, 2}; ret i32 %y",
    "i1 @f(): {%p = call ptr @malloc(i64 4); %c = icmp eq ptr %p, null; call void @free(ptr %p)|}"
    "; ret i1 {%c|false}",
    "i64 @f(): %p = alloca i8, align {1|16}; %x = ptrtoint ptr %p to i64; %y = and i64 %x, 15"
    "; ret i64 %y",
    "i1 @f(): {%a = alloca i8; %b = alloca i8|%b = alloca i8; %a = alloca i8}"
    "; %c = icmp ult ptr %a, %b; ret i1 %c",
    "i1 @f(): %c = icmp eq ptr @word, @twin; ret i1 {%c|true}",
    "void @f(): call void @use(ptr {@word|@twin}); ret void",
    "void @f(): {|%pad = alloca i64}; %p = alloca i8; store i8 1, ptr %p; call void @use(ptr %p)"
    "; ret void",
    "void @f(): {call i32 (ptr, ...) @printf(ptr @line)|call i32 @puts(ptr @word)}; ret void",
    "void @f(): %s = load ptr, ptr @stdout"
    "; {call i32 @putchar(i32 65)|call i32 @putc(i32 65, ptr %s)}; ret void",
    "i64 @f(): %n = call i64 @strlen(ptr @word); ret i64 {%n|2}",
    "i32 @f(): {%n = call i32 @strcmp(ptr @line, ptr @word)|}; ret i32 {%n|1}",
    "double @f(double %x): %y = {call double @pow(double %x, double 0.5)"
    "|call double @llvm.sqrt.f64(double %x)}; ret double %y",
    "i32 @f(): %x = fdiv float 0.0, 0.0; %y = bitcast float %x to i32; ret i32 {%y|2143289345}",
    "float @f(float %x): %y = fadd fast float %x, 1.0e10; %z = fsub fast float %y, 1.0e10"
    "; ret float {%z|%x}",
    f"void @f(ptr %p, ptr %q): {{{COPY}(ptr %p, ptr %q, i64 8, i1 0)"
    "|%x = load i64, ptr %q, align 1; store i64 %x, ptr %p, align 1}; ret void",
    "i32 @f(ptr %p): %a = load i32, ptr %p, !invariant.load !{}; call void @use(ptr %p)"
    "; %b = load i32, ptr %p; ret i32 {%b|%a}",
]


@pytest.mark.parametrize("case", SOUND)
def test_it_does_not_refute_a_refinement(case, impatient):
    assert not isinstance(outcome(case)[0], Proof)


def test_a_loop_that_never_ends_is_told_from_a_slow_one(impatient):
    case = "void @f(): e:; br label %l; l:; %i = phi i32 [0, %e], [%j, %l]; %j = add i32 %i, STEP"
    case += "; %c = icmp ult i32 %j, BOUND; br i1 %c, label %l, label %x; x:; ret void"
    proof, _ = outcome(case.replace("STEP", "{1|0}").replace("BOUND", "5"))
    assert proof.reason == "@tgt loops for ever in %l of @tgt, and @src does not"
    assert outcome(case.replace("STEP", "1").replace("BOUND", "{5|999999}"))[0] == 0


def test_it_counts_the_inputs_on_which_the_source_is_defined(impatient):
    assert outcome("i1 @f(i1 %a, i1 %b): %c = and i1 {%a, %b|%b, %a}; ret i1 %c")[0] == 4
    assert outcome("i32 @f(i32 %x): %y = udiv i32 %x, 0; ret i32 {%y|7}")[0] == 0


@pytest.mark.parametrize(
    "text",
    [
        "@g = internal {global|constant} i32 5; define i32 @f() {; %x = load i32, ptr @g"
        "; ret i32 {%x|5}; }",
        "{@g = internal global i32 0|}; define void @f() {; {store i32 1, ptr @g|}; ret void; }",
        "declare i32 @g() {|memory(none)}; define void @f() {; {call i32 @g()|}; ret void; }",
    ],
)
def test_a_pass_may_use_facts_about_the_whole_module(text, impatient):
    assert compared(*map(Module.of, sides(text)), names=("@f", "@f")) > 0


def test_a_counterexample_of_the_solver_becomes_one_that_can_be_run():
    text = pair_of(
        "void @f(ptr %p, i32 noundef %x): %y = mul i32 %x, 1234567; %c = icmp eq i32 %y, 7654321"
        "; %z = select i1 %c, i8 {1|2}, i8 0; store i8 %z, ptr %p; ret void"
    )
    (proof,), module = proofs(text), Module.of(text)
    assert not proof.counterexample.is_replayed
    runs = Runs(*(Subject(module.function(each), module) for each in ("@src", "@tgt")))
    example = runs.replayable(proof, time.monotonic() + 60).counterexample
    assert example.arguments["%x"] == proof.counterexample.arguments["%x"]
    assert replayed(module, call_of("@tgt", example)).result == "void"


@pytest.mark.parametrize("side", ["@src", "@tgt"])
def test_the_debugger_steps_through_memory_and_calls(side, tmp_path):
    proof, module = outcome(
        "i32 @f(ptr %s): %p = load ptr, ptr %s; %t = alloca i32; call void @use(ptr %t)"
        "; %x = load i32, ptr %t; %y = load i32, ptr %p; %g = load i32, ptr @count"
        "; %xy = and i32 %x, %y; %all = and i32 %xy, %g; %r = and i32 %all, {1|0}; ret i32 %r"
    )
    with Session(tmp_path) as dap:
        call = call_of(side, proof.counterexample, of_source=side == "@src")
        dap.launch(module.text, call=call, stopOnEntry=True)
        dap.start()
        while not dap.here.startswith("ret"):
            dap.go("next")
        values = {name: each["value"] for name, each in dap.scope().items()}
        assert (values["%all"], values["%r"]) == ("1", "1" if side == "@src" else "0")
        assert values["%p"].startswith("object2")
        assert dap.go() == {"event": "exited", "exitCode": 0}


def test_the_counterexample_has_memory_and_answers():
    proof, _ = outcome(
        "i32 @f(ptr %p): %x = load i32, ptr %p; %y = call i32 @next(); %z = and i32 %x, %y"
        "; %w = and i32 %z, 1; ret i32 {%w|0}"
    )
    example = proof.counterexample
    assert example.arguments == {"%p": "ptr object1"}
    assert example.surroundings == ["object1 holds i32 1 at 0", "call 1 of @next returns i32 1"]
    assert [each.value for each in example.source] == ["i32 1"] * 4 + [""]


@pytest.mark.parametrize("given", ["", "[]", "{}", '{"arguments": [], "objects": [-1]}'])
def test_a_malformed_scene_is_refused(given):
    with pytest.raises(CallError, match="not a counterexample"):
        read_call(f"@f given {given}", Module.of("define void @f() {\nret void\n}"))


@pytest.mark.parametrize("arguments", ["[]", '["i32 1"]', '["ptr object9"]', '["junk"]'])
def test_a_scene_that_does_not_fit_cannot_run(arguments):
    module = Module.of("define void @f(ptr %p) {\nret void\n}")
    assert replayed(module, f'@f given {{"arguments": {arguments}}}').status == 126
