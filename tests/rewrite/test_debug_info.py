"""The debug info of new functions, as text. `tests/transforms/test_in_gdb.py` runs it."""

import re

import pytest

from irls.analysis.refusal import refusal_of
from irls.analysis.ties import Act, ties
from irls.ir.module import Module
from irls.rewrite.clones import clone
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import apply_edits
from tests.helpers.ir import apply, diagnostics, ir
from tests.helpers.marks import slow
from tests.helpers.tools import clang_ir, corpus, read

UNIT = ir("""
    declare void @use(i32)
    declare void @poolcheck(ptr, ptr)
    !llvm.dbg.cu = !{!1}
    !llvm.module.flags = !{!0}
    !0 = !{i32 2, !"Debug Info Version", i32 3}
    !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
    !2 = !DIFile(filename: "a.c", directory: "")
    !3 = !DIBasicType(name: "int", size: 32)
    !4 = distinct !DISubprogram(name: "f", file: !2, line: 1, unit: !1, spFlags: DISPFlagDefinition)
    !5 = !DILocation(line: 2, scope: !4)
    !6 = !DILocalVariable(name: "n", arg: 1, scope: !4, type: !3)
    !7 = !DILocalVariable(name: "v", scope: !4, type: !3)
""")


def module(code, nodes=""):
    return ir(code) + UNIT + ir(nodes)


def cloned(text):
    """With a clone of each function that can have one."""
    rewriter = Rewriter(parsed := Module.of(text))
    for function in parsed.definitions:
        if not function.body.broken and not refusal_of(ties(parsed, function).allow, Act.COPY):
            clone(function, rewriter.fresh_global(function.name, ".copy"), rewriter)
    return apply_edits(text, rewriter.edits())


def faults(text):
    return [e.message for e in diagnostics(text) if e.is_error or e.code == "debug-info"]


def function(text, name):
    return Module.of(text).function(name).entity.text.strip() + "\n"


def new_nodes(before, after):
    assert faults(after) == []
    last = before.splitlines()[-1]
    return after[after.index(last) + len(last) + 1 :]


def records(text, name):
    """Each as its kind, value, variable's name and expression. A call stands for itself."""
    parsed, found = Module.of(text), []
    for item in (item for block in parsed.function(name).blocks for item in block.items):
        if record := item.record:
            variable = parsed.node(record.subject.metadata).name
            expression = str(record.expression.metadata).removeprefix("!DIExpression")
            found.append(f"{record.kind} {variable}: {record.value.metadata} {expression}")
        elif callee := getattr(item, "callee_name", None):
            found.append(callee)
    return found


def test_a_clone_has_its_own_copy_of_all_that_is_local():
    before = module(
        """
        define void @f(i32 %n) !dbg !4 {
          %v = alloca i32, !DIAssignID !8
            #dbg_assign(i1 poison, !7, !DIExpression(), !8, ptr %v, !DIExpression(), !5)
          br label %loop
        loop:
            #dbg_label(!11, !12)
          br label %loop, !dbg !12, !llvm.loop !13
        }
        """,
        """
        !8 = distinct !DIAssignID()
        !9 = distinct !DILexicalBlock(scope: !4, file: !2, line: 3)
        !10 = !DILexicalBlockFile(scope: !9, file: !2, discriminator: 2)
        !11 = !DILabel(scope: !9, name: "again", file: !2, line: 4)
        !12 = !DILocation(line: 4, scope: !10)
        !13 = distinct !{!13, !12, !14}
        !14 = !{!"llvm.loop.mustprogress"}
        """,
    ).replace("line: 1,", "retainedNodes: !{!6, !7},")
    after = cloned(before)
    assert function(after, "@f") == function(before, "@f")
    assert function(after, "@f.copy") == ir("""
        define internal void @f.copy(i32 %n) !dbg !15 {
          %v = alloca i32, !DIAssignID !16
            #dbg_assign(i1 poison, !17, !DIExpression(), !16, ptr %v, !DIExpression(), !18)
          br label %loop
        loop:
            #dbg_label(!19, !20)
          br label %loop, !dbg !20, !llvm.loop !21
        }
    """)
    assert new_nodes(before, after) == ir("""
        !15 = distinct !DISubprogram(name: "f", file: !2, retainedNodes: !{!24, !17}, unit: !1, \
spFlags: DISPFlagDefinition)
        !16 = distinct !DIAssignID()
        !17 = !DILocalVariable(name: "v", scope: !15, type: !3)
        !18 = !DILocation(line: 2, scope: !15)
        !19 = !DILabel(scope: !22, name: "again", file: !2, line: 4)
        !20 = !DILocation(line: 4, scope: !23)
        !21 = distinct !{!21, !20, !14}
        !22 = distinct !DILexicalBlock(scope: !15, file: !2, line: 3)
        !23 = !DILexicalBlockFile(scope: !22, file: !2, discriminator: 2)
        !24 = !DILocalVariable(name: "n", arg: 1, scope: !15, type: !3)
    """)


def test_inlined_code_keeps_its_scopes_even_in_a_function_inlined_into_itself():
    before = module(
        """
        define void @f(i32 %n) !dbg !4 {
            #dbg_value(i32 %n, !6, !DIExpression(), !5)
            #dbg_value(i32 0, !6, !DIExpression(), !8)
          ret void, !dbg !8
        }
        """,
        """
        !8 = !DILocation(line: 5, scope: !4, inlinedAt: !9)
        !9 = distinct !DILocation(line: 6, scope: !4, inlinedAt: !DILocation(line: 7, scope: !4))
        """,
    )
    after = cloned(before)
    assert "#dbg_value(i32 0, !6, !DIExpression(), !13)" in function(after, "@f.copy")
    assert new_nodes(before, after).splitlines()[1:] == [
        '!11 = !DILocalVariable(name: "n", arg: 1, scope: !10, type: !3)',
        "!12 = !DILocation(line: 2, scope: !10)",
        "!13 = !DILocation(line: 5, scope: !4, inlinedAt: !14)",
        "!14 = distinct !DILocation(line: 6, scope: !4, inlinedAt: !15)",
        "!15 = !DILocation(line: 7, scope: !10)",
    ]


def test_scopes_may_nest_deeply():
    scopes = (f"!{n} = distinct !DILexicalBlock(scope: !{n - 1})\n" for n in range(9, 1500))
    before = module(
        "define void @f() !dbg !4 {\n  ret void, !dbg !DILocation(line: 1, scope: !1499)\n}\n",
        "!8 = distinct !DILexicalBlock(scope: !4)\n" + "".join(scopes),
    )
    assert new_nodes(before, cloned(before)).count("!DILexicalBlock") == 1492


def test_a_call_that_becomes_direct_gets_a_location():
    before = module("""
        define void @f(ptr %g) !dbg !4 {
          call void %g(ptr null)
          ret void
        }
        define void @main() {
          call void @f(ptr @f)
          ret void
        }
    """)
    after = apply("specialize", before)
    assert "call void @f(ptr null), !dbg !9" in function(after, "@f_SPEC")
    assert new_nodes(before, after).endswith("!9 = !DILocation(line: 0, scope: !8)\n")


def test_a_function_without_a_subprogram_passes_on_no_locations():
    before = module("""
        define void @f(i32 %n) {
            #dbg_value(i32 %n, !6, !DIExpression(), !5)
          ret void, !dbg !5
        }
    """)
    after = cloned(before)
    assert function(after, "@f.copy") == "define internal void @f.copy(i32 %n) {\n  ret void\n}\n"
    assert new_nodes(before, after) == ""


def test_a_static_variable_is_described_in_each_scope_that_uses_it():
    before = module(
        """
        @count = internal global i32 0, !dbg !8
        define void @f() !dbg !4 {
          store i32 1, ptr @count
          ret void
        }
        """,
        """
        !8 = !DIGlobalVariableExpression(var: !9, expr: !DIExpression())
        !9 = distinct !DIGlobalVariable(name: "count", scope: !4, type: !3)
        !10 = !{!8}
        !11 = !{}
        """,
    ).replace("FullDebug", "FullDebug, globals: !10")
    after = cloned(before)
    assert "@count = internal global i32 0, !dbg !14, !dbg !8\n" in after
    assert "!10 = !{!8, !14}\n" in after
    assert new_nodes(before, after).splitlines()[1:] == [
        '!13 = distinct !DIGlobalVariable(name: "count", scope: !12, type: !3)',
        "!14 = !DIGlobalVariableExpression(var: !13, expr: !DIExpression())",
    ]
    assert cloned(after).count('name: "count"') == 4
    assert "@count = internal global i32 0\n" in apply("strip-debug-info", after)


COUNTING = """
    define i32 @f(i32 %n) !dbg !4 {
    entry:
        #dbg_value(i32 %n, !6, !DIExpression(), !5)
        #dbg_value(i32 0, !7, !DIExpression(), !5)
      br label %loop
    loop:
      %v = phi i32 [ 0, %entry ], [ %next, %loop ]
      %next = add i32 %v, 3, !dbg !5
        #dbg_value(i32 %next, !7, !DIExpression(), !5)
      %more = icmp slt i32 %next, %n
      br i1 %more, label %loop, label %exit
    exit:
      ret i32 %next, !dbg !5
    }
"""


def test_variables_cross_into_an_extracted_loop_and_back():
    before = module(COUNTING)
    after = apply("extract-loop", before)
    assert after.startswith(
        ir("""
        define i32 @f(i32 %n) !dbg !4 {
        entry:
          %next.out = alloca i32
            #dbg_value(i32 %n, !6, !DIExpression(), !5)
            #dbg_value(i32 0, !7, !DIExpression(), !5)
          br label %loop
        loop:
            #dbg_value(i1 poison, !7, !DIExpression(), !5)
          call void @f.loop(i32 %n, ptr %next.out), !dbg !5
          %next = load i32, ptr %next.out
            #dbg_value(i32 %next, !7, !DIExpression(), !5)
          br label %exit
        exit:
          ret i32 %next, !dbg !5
        }

        define internal void @f.loop(i32 %n, ptr %next.out) !dbg !8 {
        entry:
            #dbg_value(i32 %n, !9, !DIExpression(), !10)
            #dbg_value(i32 0, !11, !DIExpression(), !10)
          br label %loop

        loop:
          %v = phi i32 [ 0, %entry ], [ %next, %loop ]
          %next = add i32 %v, 3, !dbg !10
          store i32 %next, ptr %next.out
            #dbg_value(i32 %next, !11, !DIExpression(), !10)
    """)
    )
    assert new_nodes(before, after) == ir("""
        !8 = distinct !DISubprogram(name: "f.loop", scope: !2, file: !2, line: 2, \
type: !DISubroutineType(types: !{null}), scopeLine: 2, \
spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !1)
        !9 = !DILocalVariable(name: "n", scope: !8, type: !3)
        !10 = !DILocation(line: 2, scope: !8)
        !11 = !DILocalVariable(name: "v", scope: !8, type: !3)
    """)


@pytest.mark.parametrize("offset", ["", "i64 0, "])
def test_intrinsics_stay_intrinsics(offset):
    def as_call(record):
        value, variable, expression, location = record[1].split(", ")
        listed = f"metadata {value}, {offset}metadata {variable}, metadata {expression}"
        return f"call void @llvm.dbg.value({listed}), !dbg {location}"

    declared = f"declare void @llvm.dbg.value(metadata, {offset and 'i64, '}metadata, metadata)\n"
    old = re.sub(r"#dbg_value\((.*)\)", as_call, module(COUNTING)) + declared
    after, expected = apply("extract-loop", old), apply("extract-loop", module(COUNTING))
    assert "#dbg" not in after
    for name in ("@f", "@f.loop"):
        assert records(after, name) == records(expected, name)


def test_a_value_that_does_not_come_back_leaves_no_old_one_in_view():
    after = apply("extract-loop", module(COUNTING.replace("ret i32 %next", "ret i32 0")))
    assert records(after, "@f")[-2:] == ["value v: i1 poison ()", "@f.loop"]


def test_a_record_does_not_take_a_new_value_for_the_one_that_it_named():
    text = COUNTING.replace("(i32 %n)", "(i32 %n, i32 %args)").replace("(i32 %next,", "(i32 %args,")
    after = apply("extract-loop", module(text), aggregate_args=True)
    assert records(after, "@f.loop")[-1] == "value v: i32 poison ()"
    assert records(after, "@f")[-1] == "value v: i32 %args ()"


def extracted(entry, body="", nodes=""):
    text = f"""
        define void @f(i32 %n, i1 %c) !dbg !4 {{
        entry:
          %slot = alloca i32, !DIAssignID !8
          {entry}
          br label %loop
        loop:
          {body}
          store i32 %n, ptr %slot, !dbg !5
          br i1 %c, label %loop, label %exit
        exit:
          ret void
        }}
    """
    return apply("extract-loop", module(text, f"!8 = distinct !DIAssignID()\n{nodes}"))


DECLARE = "#dbg_declare(ptr %slot, !7, !DIExpression(), !5)"
HOME = "#dbg_assign(i1 poison, !7, !DIExpression(), !8, ptr %slot, !DIExpression(), !5)"


def value(of, fragment=""):
    fragment = fragment and f"DW_OP_LLVM_fragment, {fragment}"
    return f"#dbg_value({of}, !7, !DIExpression({fragment}), !5)"


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        (DECLARE, ["declare v: ptr %slot ()"]),
        (HOME, ["value v: ptr %slot (DW_OP_deref)"]),
        (HOME + HOME.replace("i1 poison", "i32 5").replace("!8", "!9"), ["value v: i32 5 ()"]),
        (value("i32 %n") + value("i32 poison"), []),
        (value("i32 %n") + "%other = add i32 %n, 1 " + value("i32 %other"), []),
        (
            value("i32 %n") + value("i16 1", "0, 16") + value("i16 2", "16, 16"),
            [
                "value v: i16 1 (DW_OP_LLVM_fragment, 0, 16)",
                "value v: i16 2 (DW_OP_LLVM_fragment, 16, 16)",
            ],
        ),
        (f"{value('i32 1')} br i1 %c, label %loop, label %b\nb: {value('i32 2')}", []),
        (
            f"{value('i32 1')} br i1 %c, label %loop, label %b\nb: {value('i32 1')}",
            ["value v: i32 1 ()"],
        ),
    ],
)
def test_what_holds_on_entry(entry, expected):
    after = extracted(entry, nodes="!9 = distinct !DIAssignID()\n")
    assert records(after, "@f.loop") == expected


def test_a_declaration_in_the_region_serves_both_functions():
    after = extracted("", DECLARE)
    assert records(after, "@f") == ["declare v: ptr %slot ()", "@f.loop"]
    assert records(after, "@f.loop") == ["declare v: ptr %slot ()"]


def test_a_declaration_of_memory_that_is_not_passed_stays_behind():
    after = extracted("%unused = alloca i32", DECLARE.replace("%slot", "%unused"))
    assert records(after, "@f") == ["declare v: ptr %unused ()", "@f.loop"]
    assert records(after, "@f.loop") == []


@pytest.mark.parametrize(
    ("between", "expected"),
    [("", ["value v: ptr %p ()"]), ("store ptr null, ptr %slot", [])],
)
def test_checks_show_a_variable_that_was_just_loaded(between, expected):
    before = module(f"""
        define void @f() !dbg !4 {{
          %slot = alloca ptr
          {DECLARE}
          %p = load ptr, ptr %slot
          {between}
          call void @poolcheck(ptr null, ptr %p), !dbg !5
          ret void
        }}
    """)
    assert records(apply("duplicate-block-checks", before), "@f.dup") == [*expected, "@poolcheck"]


def test_a_job_loses_a_variable_when_it_takes_a_value_from_outside_the_slice():
    before = module(f"""
        define void @f(ptr %p, i1 %c) !dbg !4 {{
        entry:
          {value("i32 1")}
          br label %loop
        loop:
          call void @poolcheck(ptr null, ptr %p), !dbg !5
          %x = load i32, ptr %p
          {value("i32 %x")}
          br i1 %c, label %loop, label %exit
        exit:
          ret void
        }}
    """)
    assert records(apply("duplicate-loop-checks", before), "@f.codedup") == [
        "value v: i32 1 ()",
        "@poolcheck.serial",
        "value v: i1 poison ()",
    ]


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_debug_info_changes_no_code(level):
    text = clang_ir("debugged/lists.c", level, "-g")
    results = []
    for each in (text, apply("strip-debug-info", text)):
        for name in ("specialize", "pool-allocate", "extract-loop", "strip-debug-info"):
            each = apply(name, each) if name != "strip-debug-info" or "!dbg" in each else each
        code = "".join(function.entity.text for function in Module.of(each).definitions)
        results.append(re.sub(r"![0-9]+", "!", code))
    assert results[0] == results[1]


@pytest.mark.parametrize("share", [*slow(*range(3)), 3])
def test_each_function_of_the_corpus_can_be_cloned(share):
    texts = [text for text in map(read, corpus("valid")) if "!DISubprogram" in text][share::4]
    for text in texts:
        assert set(faults(cloned(text))) <= set(faults(text)), text[:300]
    assert len(texts) > 20
