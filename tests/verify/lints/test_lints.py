"""Lints: each warning at its token, and silence on what is fine."""

import pytest

from irls.ir.module import Module
from irls.syntax.text import Edit
from irls.verify.diagnose import diagnose
from irls.verify.lints import lint
from irls.verify.lints.intrinsics import unknown_intrinsics
from tests.helpers.ir import diagnostics, embedded_llvm, ir
from tests.helpers.marks import slow
from tests.helpers.tools import PROGRAMS, clang_ir, need, run


def found(text):
    return [(each.code, each.place.text) for each in diagnostics(ir(text))]


def body(*lines, above=""):
    code = "".join(f"  {line}\n" for line in lines)
    return f"{above}\ndefine void @f(i8 %v8, i1 %c, ptr %p, i32 %n) {{\n{code}  ret void\n}}\n"


@pytest.mark.parametrize(
    ("line", "literal"),
    [
        ("%x = add i8 %v8, 256", "256"),
        ("%x = add i8 -129, %v8", "-129"),
        ("%x = add i8 1,\n 300", "300"),
        ("%x = icmp eq i1 %c, 2", "2"),
        ("store i32 4294967296, ptr %p", "4294967296"),
        ("store i8 u0x100, ptr %p", "u0x100"),
        ("store <2 x i8> <i8 1, i8 999>, ptr %p", "999"),
        ("call void %p(i16 noundef signext 70000)", "70000"),
        ("store ptr getelementptr (i8, ptr @f, i8 400), ptr %p", "400"),
        ("br label %b\nb:\n %x = phi i8 [ 300, %0 ]", "300"),
        ("switch i8 %v8, label %b [\n i8 256, label %b\n ]\nb:", "256"),
        ("%x = add i8 255, -128", None),
        ("%x = add i1 -1, 1", None),
        ("store i64 18446744073709551615, ptr %p", None),
        ("%x = insertvalue { i8, i8, i1 } poison, i1 %c, 2 ; i8 300", None),
    ],
)
def test_integers(line, literal):
    assert found(body(line)) == ([("integer-overflow", literal)] if literal else [])


@pytest.mark.parametrize(
    ("callee", "call", "message"),
    [
        ("void @g(i64)", "void @g(i32 1)", "@g takes i64 as argument 1, but this call passes i32"),
        ("i8 @g()", "void @g()", "@g returns i8, but this call expects void"),
        ("void @g(i8)", "void @g()", "@g takes 1 argument, but this call passes 0"),
        ("void @g(ptr, ...)", "void @g(ptr %p, i8 1)", "must state its type, void (ptr, ...)"),
        ("void @g(ptr)", "void @g(ptr addrspace(1) null)", "passes ptr addrspace(1)"),
        ("void @g({ i8, i8 })", "void @g({ i8, i1 } poison)", "passes { i8, i1 }"),
        ("void @g(i8, i8)", "void @g(i8 1,\n i1 1)", "as argument 2, but this call passes i1"),
        ("void @g()", "fastcc void @g()", "this call uses fastcc, but @g uses ccc"),
        ("cc 10 void @g()", "void @g()", "this call uses ccc, but @g uses ghccc"),
        ("cc 8 void @g()", "fastcc void @g()", None),
        ("void @g({i8,i8})", "void @g({ i8, i8 } poison)", None),
        ("void @g(ptr, ...)", "void (ptr, ...) @g(ptr %p, i8 1)", None),
        ("void @g(...)", "void (i8, ...) @g(i8 1)", None),
        ("void @g(i8)", "void (i8, ...) @g(i8 1)", None),
        ("void @g(i8)", "void %p(ptr @g)", None),
        ("x86_stdcallcc void @_CxxThrowException()", "void @_CxxThrowException()", None),
    ],
)
def test_calls(callee, call, message):
    said = [each.message for each in diagnostics(body(f"call {call}", above=f"declare {callee}"))]
    assert [each.endswith(message) for each in said] == ([True] if message else [])


def test_a_call_is_judged_again_when_only_its_callee_changes():
    text = body("call void @g(i8 1)", above="declare void @g(i8)")
    module = Module.of(text)
    assert diagnose(module, None) == []
    module, _ = module.edited(Edit(text.index("i8"), text.index("i8") + 2, "i9"))
    assert [each.code for each in diagnose(module, None)] == ["call-type"]


@pytest.mark.parametrize(
    ("declaration", "is_known"),
    [
        ("void @llvm.memcopy.p0.p0.i64(ptr, ptr, i64, i1)", False),
        ("void @llvm.trap.i32()", False),
        ("i32 @llvm.x86.sse9.add(<4 x i32>)", False),
        ("void @llvm.dbg.valeu(metadata, metadata, metadata)", False),
        ("void @llvm.memcpy.p0.p0.i64(ptr noalias, ptr, i64, i1 immarg)", True),
        ("{ i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)", True),
        ("void @llvm.x86.sse2.pause()", True),
        ("void @llvm.dbg.value(metadata, metadata, metadata)", True),
        ("i32 @llvm.experimental.vector.reduce.add.v4i32(<4 x i32>)", True),  # A former name.
    ],
)
def test_intrinsics(declaration, is_known):
    codes = [code for code, _ in found(f"declare {declaration}\ndeclare void @llvm.trap()")]
    assert codes == ([] if is_known else ["unknown-intrinsic"])


def test_a_misspelt_special_variable():
    assert found("@llvm.global_ctor = global i8 0") == [("unknown-intrinsic", "@llvm.global_ctor")]


def test_attribute_groups():
    text = """
        declare void @f() #0 #1 ; #2
        @s = constant [2 x i8] c"#3"
        attributes #0 = { nounwind }
        """
    assert found(text) == [("undefined-attributes", "#1")]


@pytest.mark.parametrize(
    ("lines", "dead"),
    [
        (["ret void", "a:"], ["a:"]),
        (["ret void", "%x = add i8 1, 2"], ["%x"]),
        (["ret void", "a:", "br i1 %c, label %a, label %b", "b:"], ["a:", "b:"]),
        (["ret void ; br label %a", "a:"], ["a:"]),
        (["br label %b", "a: ; preds = %0", "br label %b", "b: ; preds = %a"], ["a:"]),
        (["ret void", "a: ; No predecessors!"], ["a:"]),
        (["br label %b", "a:", "ret void", "b:", 'br i1 %c, label %"a", label %d', "d:"], []),
    ],
)
def test_unreachable_blocks(lines, dead):
    assert found(body(*lines)) == [("unreachable-block", label) for label in dead]


@pytest.mark.parametrize(
    ("lines", "dead"),
    [
        (["ret void", "a:", "br label %b", "b:"], []),
        (["ret void", "a:", "br i1 %c, label %a, label %b", "b:"], []),
        (["ret void", "%x = add i8 1, 2"], ["%x"]),
    ],
)
def test_unreachable_blocks_in_compiler_output(lines, dead):
    text = body(*lines, above='source_filename = "a.c"')
    assert found(text) == [("unreachable-block", label) for label in dead]


def test_a_function_on_one_line():
    assert found("define void @f() { ret void a: ret void }") == [("unreachable-block", "a:")]


@pytest.mark.parametrize(
    ("lines", "is_flagged"),
    [
        (["%x = alloca i32"], True),
        (["%x = alloca i32, i32 4"], True),
        (["%x = alloca i32, i32 %n"], False),
        (["%x = alloca i32", "call void @llvm.stackrestore.p0(ptr %p)"], False),
    ],
)
def test_allocas_in_loops(lines, is_flagged):
    loop = ["br label %a", "a:", *lines, "br i1 %c, label %a, label %b", "b:", "%y = alloca i8"]
    assert found(body(*loop)) == ([("alloca-in-loop", "%x")] if is_flagged else [])


@pytest.mark.parametrize(
    ("allocated", "access", "is_flagged"),
    [
        ("i32", "store i64 0, ptr %x", True),
        ("i32", "store { i32, i8 } { i32 1, i8 2 }, ptr %x", True),
        ("[3 x i8]", "%v = load volatile i32, ptr %x", True),
        ("i8", "%v = atomicrmw add ptr %x, i32 1 seq_cst", True),
        ("i8, i32 3", "store i32 0, ptr %x", True),
        ("i32", "call void @llvm.memset.p0.i64(ptr align 4 %x, i8 0, i64 5, i1 false)", True),
        ("i32", "call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %x, i64 8, i1 false)", True),
        ("i8, i32 4", "store i32 0, ptr %x", False),
        ("i8, i32 %n", "store i32 0, ptr %x", False),
        ("<3 x float>", "store <4 x float> zeroinitializer, ptr %x", False),
        ("<vscale x 1 x i8>", "store i64 0, ptr %x", False),
        ("i8", "store ptr %x, ptr %p", False),
    ],
)
def test_oversized_accesses(allocated, access, is_flagged):
    text = body(f"%x = alloca {allocated}", access)
    assert found(text) == ([("oversized-access", "%x")] if is_flagged else [])


def test_sizes_come_from_the_data_layout():
    lines = "%x = alloca i32", "store ptr null, ptr %x"
    assert found(body(*lines)) == [("oversized-access", "%x")]
    assert found(body(*lines, above='target datalayout = "p:32:32"')) == []


@pytest.mark.parametrize(
    ("between", "is_flagged"),
    [
        ([], True),
        (["call void @llvm.lifetime.start.p0(ptr %x)"], True),
        (["; store i32 0, ptr %x"], True),
        (["store i32 0, ptr %p"], True),
        (["store i32 0, ptr %x"], False),
        (["store i32 0, ptr %second"], False),
        (["call void %p(ptr %x)"], False),
        (["store ptr %second, ptr %p"], False),
        (["%i = ptrtoint ptr %x to i64"], False),
    ],
)
def test_loads_of_what_nothing_stores_to(between, is_flagged):
    start = "%x = alloca [2 x i32]", "%second = getelementptr i32, ptr %x, i64 1"
    text = body(*start, *between, "%v = load i32, ptr %second")
    assert found(text) == ([("uninitialized-load", "%second")] if is_flagged else [])


@pytest.mark.parametrize(
    ("allocated", "loaded", "is_flagged"),
    [("{ { i8 } }", "i8", False), ("[4 x i8]", "i24", False), ("[4 x i8]", "i8", True)],
)
def test_compilers_load_bytes_that_hold_no_value(allocated, loaded, is_flagged):
    text = body(f"%x = alloca {allocated}", f"%v = load {loaded}, ptr %x")
    assert found(text) == ([("uninitialized-load", "%x")] if is_flagged else [])


def test_no_lint_follows_from_a_misspelling():
    lines = "%slot = alloca i8", "store i8 0, ptr %solt", "%v = load i8, ptr %slot"
    assert found(body(*lines, "br label %exti", "exit:")) == [
        ("undefined", "%solt"),
        ("undefined", "%exti"),
    ]


@pytest.mark.parametrize("version", [14, 16, 19, 22])
@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
@pytest.mark.parametrize("program", ["interpreter.c", *slow("containers.cpp"), "idioms.c"])
def test_clang_output_draws_no_lint(program, flags, version):
    text = clang_ir(program, *flags.split(), version=version)
    module = Module.of(text)
    assert [*lint(module), *unknown_intrinsics(module, embedded_llvm())] == []


@pytest.mark.parametrize("flags", ["-g", "-O"])
def test_rustc_output_draws_no_lint(flags):
    text = run(need("rustc"), "--emit=llvm-ir", flags, PROGRAMS / "words.rs", "-o", "-").stdout
    assert [each.message for each in diagnostics(text)] == []


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
def test_linting_clang_output_parses_no_function(flags):
    module = Module.of(clang_ir("containers.cpp", *flags.split()))
    assert lint(module) == []
    assert [each.name for each in module.definitions if "body" in vars(each)] == []


@pytest.mark.parametrize(
    ("target", "codes"),
    [
        ("x86_64-unknown-linux-gnu", []),
        ("i686-unknown-linux-gnu", ["oversized-access"]),
        ("unheard-of-target", []),
    ],
)
def test_the_triple_implies_a_layout(target, codes):
    lines = "%x = alloca { i8, i64 }", "store <4 x i32> zeroinitializer, ptr %x"
    text = body(*lines, above=f'target triple = "{target}"')
    assert [each.code for each in diagnostics(text)] == codes
