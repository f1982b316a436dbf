import re

import pytest

from tests.helpers.cleanups import check, check_sample
from tests.helpers.ir import apply, apply_counting, ir, refusal, sites
from tests.helpers.marks import slow
from tests.helpers.tools import (
    SAMPLES,
    behaviour,
    build,
    clang_ir,
    compile_c,
    optimized,
    read,
    run,
)

NAME = "strip-noise"
X86 = "x86_64-unknown-linux-gnu"
STRICT_FMULADD = (
    "call float @llvm.experimental.constrained.fmuladd.f32(float 1.0, float 1.0, float 1.0,"
    ' metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp'
)


def stripped(text):
    return apply_counting("strip-noise", text)[0]


def test_the_sample():
    check_sample("strip-noise", "37\n")


@pytest.mark.parametrize("flags", ["-O0", *slow("-O2", "-O0 -g", "-O2 -g")])
@pytest.mark.parametrize("program", ["loops.c", *slow("aggregates.c", "run/records.c")])
def test_nothing_is_left_of_what_clang_adds(program, flags):
    after = apply("strip-noise", clang_ir(program, *flags.split()))
    after = re.sub(r'c"[^"]*"', "", after)
    own = {"attributes": "{ noinline }"} if "noinline" in after else {}
    assert set(re.findall(r"^(attributes) #\d+ = (.*)", after, re.M)) == set(own.items())
    assert not re.findall(r".*(?:!|dso_local|unnamed_addr|noundef|Attrs|ModuleID|\n\n\n).*", after)
    assert after.startswith("target")
    assert not after.endswith("\n\n")
    assert not sites("strip-noise", after)


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
@pytest.mark.parametrize(
    "program",
    ["interpreter.c", "run/varargs.c", "run/vectors.c", "run/control.c", "run/exceptions.cpp"],
)
def test_programs_do_what_they_did(program, flags):
    before = clang_ir(program, *flags.split())
    after = apply("strip-noise", before)
    assert behaviour(before) == behaviour(after) == behaviour(optimized(after))


def test_what_bears_on_the_abi_or_was_stated_stays():
    check(
        "strip-noise",
        """
        ; The user's own: nounwind #0 !tbaa !0
        @g = «dso_local local_unnamed_addr ¦»global i32 0, section "frame-pointer"
        define «dso_local ¦»fastcc «noundef ¦»zeroext i8 @f(ptr nest «writable ¦»%r,
            ptr «noundef ¦»byval(i64) align 8 %b, i32 inreg «noundef ¦»range(i32 0, 9) %i,
            ptr noalias nonnull «readonly ¦»dereferenceable(4) %p) «#0 ¦»section "tune-cpu" {
          %x = load i8, ptr %p«, !noundef !0¦», !range !1, !mine !2 ; why
          call void @g1()« #0¦»
          ret i8 %x
        }
        declare void @g1() #1
        declare void @g2() «cold ¦»noinline
        «attributes #0 = { noinline optnone "unsafe-fp-math"="false" }
        ¦»attributes #1 = { «nounwind ¦»returns_twice convergent strictfp «uwtable ¦»nobuiltin
          null_pointer_is_valid alwaysinline presplitcoroutine "denormal-fp-math"="preserve-sign"
          "no-nans-fp-math"="true" "mine"« willreturn¦» }
        «attributes #2 = { noredzone }
        ¦»!llvm.module.flags = !{«!3, ¦»!4}
        «!0 = !{}
        ¦»!1 = !{i8 0, i8 2}
        !2 = !{!"mine"}
        «!3 = !{i32 1, !"wchar_size", i32 4}
        ¦»!4 = !{i32 1, !"target-abi", !"lp64d"}
        «!5 = !{!"unused"}
        ¦»""",
    )


def test_loops_keep_only_their_authors_hints():
    check(
        "strip-noise",
        """
        define void @f(i1 %c) {
          br label %a
        a:
          br i1 %c, label %a, label %b«, !llvm.loop !0¦»
        b:
          br label %b, !llvm.loop !2
        }
        «!0 = distinct !{!0, !1}
        !1 = !{!"llvm.loop.mustprogress"}
        ¦»!2 = distinct !{!2«, !1¦», !3}
        !3 = !{!"llvm.loop.unroll.count", i32 4}
        """,
    )


def test_only_an_intrinsic_that_llvm_knows_loses_all_its_attributes():
    check(
        "strip-noise",
        """
        declare void @llvm.memset.p0.i64(ptr« writeonly¦», i8, i64, i1« immarg¦»)« #0¦»
        declare void @llvm.of.tomorrow(i1 immarg) #0
        attributes #0 = { convergent« nounwind¦» }
        """,
    )


@pytest.mark.parametrize(
    ("kept", "reason"),
    [
        ('"frame-pointer"="all"', "declare ptr @llvm.frameaddress.p0(i32)"),
        ("noinline optnone", "declare ptr @llvm.returnaddress(i32)"),
        ("noinline optnone", "declare void @bare() naked"),
        ("allocsize(0)", "declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1)"),
        ('"stack-protector-buffer-size"="4"', "declare void @guarded() ssp"),
        ("unnamed_addr", "@d = constant i64 sub (i64 ptrtoint (ptr @f to i64), i64 1)"),
    ],
)
def test_noise_that_the_module_can_observe_stays(kept, reason):
    text = f"declare ptr @f(i64) {kept}\n"
    assert stripped(text) == stripped(f"{text}; {reason}\n").partition(";")[0]
    assert stripped(text) == "declare ptr @f(i64)\n"
    assert stripped(f"{text}{reason}\n") == f"{text}{reason}\n"


def test_the_width_of_a_wide_character_stays_beside_a_function_on_them():
    flags = '!llvm.module.flags = !{!0}\n!0 = !{i32 1, !"wchar_size", i32 2}\n'
    wide, narrow = (f"declare i64 @{name}(ptr)\n" for name in ("wcslen", "strlen"))
    assert stripped(wide + flags) == wide + flags
    assert stripped(narrow + flags) == narrow


@pytest.mark.parametrize(
    ("triple", "features", "code", "stays"),
    [
        (X86, "+sse2", "ret void", False),
        (X86, "+avx2,+fma", "%v = add <8 x i32> poison, poison", False),
        (X86, "+sse2", "call void %p(<2 x float> poison)", False),
        (X86, "+sse2", "call void %p(<8 x float> poison)", True),
        (X86, "+avx", "call void %p(<4 x float> poison)", True),
        (X86, "+crc32", "call i32 @llvm.x86.sse42.crc32.32.8(i32 0, i8 0)", True),
        (X86, "+avx", 'call void asm "vzeroupper", ""()', True),
        (X86, "+fma", "call float @llvm.fmuladd.f32(float 1.0, float 1.0, float 1.0)", True),
        (X86, "+fma", STRICT_FMULADD, True),
        (X86, "+sse4.1", "call float @llvm.floor.f32(float 1.5)", True),
        (X86, "+avx", "fadd reassoc float 1.0, 1.0", True),
        (X86, "+cx16", "load atomic i128, ptr %p seq_cst, align 16", True),
        (X86, "-sse,+soft-float", "ret void", True),
        ("aarch64-linux-gnu", "+neon,+v8a", "ret void", False),
        ("aarch64-linux-gnu", "+reserve-x18", "ret void", True),
        ("i686-linux-gnu", "+sse2", "ret void", True),
        ("riscv64-linux-gnu", "+d", "ret void", True),
        ("", "+sse2", "ret void", True),
    ],
)
def test_the_target_stays_where_it_may_matter(triple, features, code, stays):
    text = ir(f"""
        target triple = "{triple}"
        define void @f(ptr %p) nounwind "target-features"="{features}" {{
          {code}
          ret void
        }}
        """)
    assert (features in apply("strip-noise", text)) == stays


@pytest.mark.slow
def test_a_vector_is_passed_as_it_was():
    source = "typedef float V __attribute__((vector_size(32))); V twice(V v) { return v + v; }"
    after = apply("strip-noise", compile_c(source, "-O2", "-mavx", f"--target={X86}"))
    assert re.search(r'"min-legal-vector-width"="256" "target-cpu".*\+avx', after)


def test_refusals():
    sample = read(SAMPLES / "strip-noise.ll")
    reason, _ = refusal("strip-noise", "; RUN: split-file %s %t\n;--- a.ll\n" + sample)
    assert reason == "split-file cuts this file into several modules"
    (site,) = sites("strip-noise", sample.replace("ret i8 %c", "ret i8 %d"))
    assert site.refusal.reason.startswith("@first has an error")
    (site,) = sites("strip-noise", "declare void @f(i8* nocapture)\n")
    assert site.refusal.reason == "the file has typed pointers: apply 'upgrade' first"


@pytest.mark.parametrize(
    ("reader", "kept"),
    [
        ('declare void @g() "instrument-function-entry-inlined"="mcount"', '"frame-pointer"="all"'),
        (r'declare void @"\01_mcount"()', '"frame-pointer"="all"'),
        ("declare void @__cyg_profile_func_enter(ptr, ptr)", '"frame-pointer"="all"'),
        ("declare i32 @backtrace(ptr, i32)", "uwtable"),
        ("declare i32 @pthread_cancel(i64)", "uwtable"),
        ('target triple = "thumbv7m-unknown-none-eabi"', "nounwind"),
        ('!llvm.module.flags = !{!0}\n!0 = !{i32 8, !"PIC Level", i32 2}', "dso_local"),
    ],
)
def test_noise_stays_where_behaviour_depends_on_it(reader, kept):
    function = (
        'define dso_local void @f() cold nounwind uwtable "frame-pointer"="all" {\nret void\n}'
    )
    assert kept not in apply(NAME, function)
    after = apply(NAME, f"{reader}\n{function}\n")
    assert kept in after
    assert reader in after


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_profiled_program_still_runs(level, tmp_path):
    source = "int twice(int n) { return 2 * n; } int main(int n) { return twice(n) + 5; }"
    before = compile_c(source, "-pg", level)
    after = apply(NAME, before)
    assert '"frame-pointer"="all"' in after
    assert run(build(after, "-pg", level), check=False, cwd=tmp_path).returncode == 7


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_backtrace_is_as_deep_as_before(level):
    source = """
        int backtrace(void **, int) __attribute__((nothrow));
        __attribute__((noinline)) int depth(void) { void *all[20]; return backtrace(all, 20); }
        int main(void) { return 1 + depth(); }
    """
    before = compile_c(source, level)
    assert behaviour(apply(NAME, before), level) == behaviour(before, level) != (2, "")


def test_returned_stays_if_it_makes_a_sibling_call():
    text = ir("""
        declare ptr @next(ptr returned)
        define ptr @f(ptr %p) {
          %same = tail call ptr @next(ptr %p)
          ret ptr %p
        }
    """)
    assert apply(NAME, text.replace("%p) {", "%p) nounwind {")) == text
    assert "returned" not in apply(NAME, text.replace("ret ptr %p", "ret ptr %same"))
