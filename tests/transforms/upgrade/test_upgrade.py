# ruff: noqa: E501 (a line of IR is not wrapped)
import re

import pytest

from irls.analysis.refusal import Refusal
from irls.ir.module import Module
from irls.syntax.tokens import find_in_code
from tests.helpers.ir import apply, apply_counting, ir, sites
from tests.helpers.marks import slow
from tests.helpers.tools import SAMPLES, behaviour, clang_ir, corpus, irls, need, read, run

PRELUDE = "%S = type { i32, i8 }\n@g = global %S zeroinitializer\n@n = global i32 0\n"


def upgraded(text):
    result = apply("upgrade", text)
    assert not sites("upgrade", result)
    return result


def refused(text):
    (site,) = sites("upgrade", text)
    if site.refusal:
        return site.refusal.reason, site.refusal.place.text
    with pytest.raises(Refusal) as caught:
        apply("upgrade", text)
    return caught.value.reason, caught.value.place.text


def pairs(table):
    """Paragraphs, each with an old text above a line of `=>` and the new one below."""
    cases = [tuple(case.split("\n=>\n")) for case in ir(table).strip().split("\n\n")]
    return pytest.mark.parametrize(("old", "new"), cases)


@pairs("""
    %x = load atomic volatile i32* %p singlethread acquire, align 4
    =>
    %x = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4

    %x = volatile load i32* %p, align 0
    =>
    %x = load volatile i32, ptr %p

    %x = load i8 addrspace(1)* addrspace(2)* null
    =>
    %x = load ptr addrspace(1), ptr addrspace(2) null

    store i8*null,i8**null
    =>
    store ptr null,ptr null

    %x = getelementptr <2 x i32*> undef, <2 x i32> zeroinitializer
    =>
    %x = getelementptr i32, <2 x ptr> undef, <2 x i32> zeroinitializer

    %x = load i8* getelementptr inbounds (%S* getelementptr (%S* @g, i32 1), i32 0, i32 1)
    =>
    %x = load i8, ptr getelementptr inbounds (%S, ptr getelementptr (%S, ptr @g, i32 1), i32 0, i32 1)

    %x = load i8, i8* getelementptr (%S, %S* @g, i32 0, inrange i32 1)
    =>
    %x = load i8, ptr getelementptr (%S, ptr @g, i32 0, i32 1)

    call void asm "*", "=*m,r,*m,~{memory}"(i32* %p, i32* %p, %S* nonnull @g)
    =>
    call void asm "*", "=*m,r,*m,~{memory}"(ptr elementtype(i32) %p, ptr %p, ptr elementtype(%S) nonnull @g)

    %x = load x86_mmx* null
    =>
    %x = load <1 x i64>, ptr null

    %x = add i64 zext (i1 icmp eq (i32* @n, i32* null) to i64), add (i64 ptrtoint (i32* @n to i64), i64 1)
    =>
    %icmp = icmp eq ptr @n, null
    %zext = zext i1 %icmp to i64
    %x = add i64 %zext, add (i64 ptrtoint (ptr @n to i64), i64 1)

    store <2 x i8> <i8 1, i8 udiv exact (i8 4, i8 2)>, <2 x i8>* null
    =>
    %udiv = udiv exact i8 4, 2
    %insertelement = insertelement <2 x i8> <i8 1, i8 poison>, i8 %udiv, i32 1
    store <2 x i8> %insertelement, ptr null
""")
def test_an_instruction(old, new):
    def module(pointer, body):
        return f"{PRELUDE}define void @f({pointer} %p) {{\n{body}\nret void\n}}\n"

    assert upgraded(module("i32*", old)) == module("ptr", new)


@pairs("""
    @a = alias i32* @n
    @b = alias internal bitcast (i32* @n to i8*)
    @c = weak alias getelementptr (%S* @g, i32 0, i32 1)
    =>
    @a = alias i32, ptr @n
    @b = internal alias i8, bitcast (ptr @n to ptr)
    @c = weak alias i8, getelementptr (%S, ptr @g, i32 0, i32 1)

    !named = !{!0}
    !0 = metadata !{metadata !"i8*", metadata !1, i32* @n, null, metadata !{}}
    !1 = metadata !{}
    =>
    !named = !{!0}
    !0 = !{!"i8*", !1, ptr @n, null, !{}}
    !1 = !{}

    deplibs = [ "c" ]
    $c = comdat any
    @v = linker_private global i8* null
    @w = global i8 0, comdat $c
    internal constant i8 1
    =>
    $c = comdat any
    @v = private global ptr null
    @w = global i8 0, comdat($c)
    @0 = internal constant i8 1

    @llvm.global_ctors = appending global [1 x { i32, void ()* }] [{ i32, void ()* } { i32 1, void ()* @f }]
    declare void @f()
    =>
    @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @f, ptr null }]
    declare void @f()

    %P = type %S*
    declare void @f(%S* noalias sret, %P byval align 4, %S* byval(%S), i8** inalloca)
    =>
    %P = type ptr
    declare void @f(ptr noalias sret(%S), %P byval(%S) align 4, ptr byval(%S), ptr inalloca(ptr))

    declare void @llvm.prefetch.p0i8(i8*, i32, i32, i32)
    declare void @llvm.prefetch.p0s_Ss(%S*, i32, i32, i32)
    declare <2 x i8*> @llvm.masked.gather.v2p0i8.v2p1p0i8(<2 x i8* addrspace(1)*>, i32, <2 x i1>, <2 x i8*>)
    declare i64 @llvm.aarch64.ldxr.p0i32(i32*)
    define void @f() {
      call void @llvm.prefetch.p0s_Ss(%S* @g, i32 0, i32 0, i32 0) ; @llvm.prefetch.p0s_Ss
      call i64 @llvm.aarch64.ldxr.p0i32(i32* @n)
      ret void
    }
    =>
    declare void @llvm.prefetch.p0(ptr, i32, i32, i32)
    declare <2 x ptr> @llvm.masked.gather.v2p0.v2p1(<2 x ptr addrspace(1)>, i32, <2 x i1>, <2 x ptr>)
    declare i64 @llvm.aarch64.ldxr.p0(ptr)
    define void @f() {
      call void @llvm.prefetch.p0(ptr @g, i32 0, i32 0, i32 0) ; @llvm.prefetch.p0s_Ss
      call i64 @llvm.aarch64.ldxr.p0(ptr elementtype(i32) @n)
      ret void
    }

    declare i32 @p(...)
    define void @f() nounwind {
      invoke void @f() to label %done unwind label %pad
    pad:
      %e = landingpad { i8*, i32 } personality i8* bitcast (i32 (...)* @p to i8*)
              catch i8* null
      ret void
    done:
      ret void
    }
    =>
    declare i32 @p(...)
    define void @f() nounwind personality ptr bitcast (ptr @p to ptr) {
      invoke void @f() to label %done unwind label %pad
    pad:
      %e = landingpad { ptr, i32 }
              catch ptr null
      ret void
    done:
      ret void
    }

    declare void ()* @get()
    define void @old(i32 (i8*, ...)* %print) {
      %f = call void ()* ()* @get()
      call void ()* %f()
      %n = call i32 (i8*, ...)* %print(i8* null)
      ret void
    }
    =>
    declare ptr @get()
    define void @old(ptr %print) {
      %f = call ptr () @get()
      call void () %f()
      %n = call i32 (ptr, ...) %print(ptr null)
      ret void
    }

    declare void ()* @get()
    define void @new(void ()* ()* %getter) {
      %f = call void ()* @get()
      %g = call void ()* %getter()
      ret void
    }
    =>
    declare ptr @get()
    define void @new(ptr %getter) {
      %f = call ptr @get()
      %g = call ptr %getter()
      ret void
    }

    define void @f(i32 %x) {
      callbr void asm "jmp ${1:l}", "r,X,~{flags}"(i32 %x, i8* blockaddress(@f, %b)) to label %a [label %b]
    a:
      ret void
    b:
      ret void
    }
    =>
    define void @f(i32 %x) {
      callbr void asm "jmp ${1:l}", "r,!i,~{flags}"(i32 %x) to label %a [label %b]
    a:
      ret void
    b:
      ret void
    }
""")
def test_a_module(old, new):
    assert upgraded(f"{PRELUDE}{old}\n") == f"{PRELUDE}{new}\n"


def test_a_comment_inside_a_pointer_type_is_kept():
    text = "@p = global { i32, ; the count\n  i8 }* null\n"
    assert upgraded(text) == "@p = global ptr ; the count\n   null\n"


@pytest.mark.parametrize(
    ("body", "reason", "place"),
    [
        ("%x = malloc i32", "call @malloc instead", "malloc"),
        ("free i8* %p", "call @free instead", "free"),
        ("unwind", "use 'landingpad' and 'resume'", "unwind"),
        ("%x = load i8 %p", "i8 has no pointee", "i8 %p"),
        ("%x = load i8* %p %p", "in no syntax that irls knows", "%p"),
        ("%x = load i8* %p, !dbg !{}", "debug metadata from before LLVM 3.7", "!dbg"),
        ("switch i8 0, label %0 [ i8 mul (i8 1, i8 2), label %0 ]", "an error would remain", None),
        ("%x = alloca i8*, i8 mul (i8 1, i8 2)", "would no longer be static", "mul"),
        ("%x = load i8* %q", "an error would remain: %q is not defined", None),
    ],
)
def test_a_refusal_has_its_place(body, reason, place):
    said, blamed = refused(f"define void @f(i8* %p) {{\n  {body}\n  ret void\n}}\n")
    assert reason in said
    assert place in (None, blamed)


def test_a_removed_expression_in_an_initializer_is_refused():
    reason, place = refused(f"{PRELUDE}@x = global i1 icmp eq (i32* @n, i32* null)\n")
    assert ("LLVM has removed" in reason, place) == (True, "icmp")


def test_a_typed_file_with_an_error_is_refused():
    assert "an error would remain" in refused("define i8* @f() {\n  ret i8* %x\n}\n")[0]


def test_a_refused_file_stays_as_it_was(tmp_path):
    path, text = tmp_path / "old.ll", "define void @f(i8* %p) {\n  free i8* %p\n  ret void\n}\n"
    path.write_text(text)
    done = irls("--apply", "upgrade", "--in-place", path)
    assert (done.returncode, path.read_text()) == (1, text)
    assert re.search(r"old\.ll:2\b.*'free' instruction", done.stderr)


def test_the_sample_runs():
    assert behaviour(upgraded(read(SAMPLES / "upgrade.ll"))) == (0, "i32* 7 42\n")


def comments_and_strings(text):
    """Quoted names are not strings."""
    found = re.findall(r';[^\r\n]*|[%@$]?"[^"]*"', text)
    return [each for each in found if each[0] in ';"']


def as_llvm_prints_it(text):
    """With declarations sorted, and each attribute group in the place of its number."""
    printed = run(need("opt-22"), "-S", stdin=text).stdout
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)$", printed, flags=re.M))
    printed = re.sub(r"(?<= )#\d+\b", lambda match: groups.get(match[0], match[0]), printed)
    lines = [line for line in printed.splitlines() if line and not line.startswith((";", "attr"))]
    declarations = sorted(line for line in lines if line.startswith("declare"))
    return [line for line in lines if not line.startswith("declare")] + declarations


def check_nothing_else_changes(before):
    after = upgraded(before)
    assert not list(find_in_code(r"\*", after))
    assert comments_and_strings(after) == comments_and_strings(before)
    readable = before.replace(", inrange ", ", ")  # LLVM 22 cannot parse the old form.
    assert as_llvm_prints_it(after) == as_llvm_prints_it(readable)


@pytest.mark.parametrize("flags", ["-O0", "-O0 -g", "-O2", "-O2 -g"])
@pytest.mark.parametrize("program", ["interpreter.c", "aggregates.c", *slow("containers.cpp")])
def test_clang_14s_output_stays_the_same_module(program, flags):
    check_nothing_else_changes(clang_ir(program, *flags.split(), version=14))


def test_older_clangs_output_stays_the_same_module():
    for path in corpus("typed/clang8-13"):
        check_nothing_else_changes(read(path))


@pytest.mark.slow
def test_all_of_the_typed_corpus_upgrades():
    for path in corpus("typed"):
        after, _ = apply_counting("upgrade", read(path))
        assert not Module.of(after).typed_pointer, path
        assert not sites("upgrade", after), path
        run(need("llvm-as-22"), "-disable-output", stdin=after)


#: The legacy files that are refused, each with a part of the reason.
REFUSED = {
    "ConstantExprNoFold.ll": "removed the constant expression 'icmp'",
    "constexpr.ll": "removed the constant expression 'sext'",
    "mdlocation.ll": "debug metadata from before LLVM 3.7",
    "globalvars.ll": "an error would remain: dllexport",
    "2006-02-23.memcpy.ll": "no syntax that irls knows",
    "2006-04-13.MixedAllocaGlobals.ll": "no syntax that irls knows",
}


@pytest.mark.slow
def test_the_legacy_files_upgrade():
    reasons = {}
    for path in corpus("legacy"):
        before = read(path)
        try:
            after, count = apply_counting("upgrade", before)
        except Refusal:
            count = 0
        if count:
            run(need("llvm-as-22"), "-disable-output", stdin=after)
            comments = [
                [c for c in comments_and_strings(t) if c[0] == ";"] for t in (before, after)
            ]
            assert comments[0] == comments[1], path
        else:
            reasons[path.name] = refused(before)[0]
    assert reasons.keys() == REFUSED.keys()
    assert all(REFUSED[name] in reason for name, reason in reasons.items())


@pytest.mark.parametrize("callee", ["@alias", "%member", "%later"])
def test_a_callee_tells_what_its_call_states(callee):
    text = ir(f"""
        @alias = alias void (...)* @f
        define void @f(...) {{ ret void }}
        define void @caller({{ void (...)* }} %pair, i8* %p) {{
          %member = extractvalue {{ void (...)* }} %pair, 0
          br label %first
        second:
          call void (...)* {callee}(i32 1)
          ret void
        first:
          %later = bitcast i8* %p to void (...)*
          br label %second
        }}
    """)
    assert f"call void (...) {callee}(i32 1)" in upgraded(text)


def test_a_comment_in_a_removed_expression_stays():
    text = "define i64 @f() {\n  ret i64 mul (i64 3, ; an i32*\n    i64 2)\n}\n"
    assert "ret i64 ; an i32*\n    %mul\n" in upgraded(text)


def test_an_empty_list_of_units_is_no_old_debug_info():
    text = "@p = global i8* null\n!llvm.dbg.cu = !{}\n"
    assert upgraded(text) == text.replace("i8*", "ptr")
