"""`renumber`, `name-values` and `strip-debug-info`."""

import random
import re

import pytest

from tests.helpers.ir import apply, apply_counting, diagnostics, ir, refusal, sites
from tests.helpers.slips import Slip
from tests.helpers.tools import SAMPLES, behaviour, clang_ir, irls, need, read, run


def check(name, marked):
    """`«old¦new»` marks each change."""
    change = Slip(name, ir(marked))
    assert apply(name, change.before) == change.after
    assert not any(each.is_error for each in diagnostics(change.after))


def printed(text, *options):
    return run(need("opt-22"), "-S", *options, stdin=text).stdout


RENUMBERINGS = {
    "a deleted line, with a block whose address is taken": """
        @target = global ptr blockaddress(@f, «%4¦%2»)
        define void @f(i32 %0) {
          br label «%4¦%2» ; to %4
        «4¦2»:      ; preds = %1
          ret void
        }
        """,
    "an inserted call whose result is not assigned": """
        define i32 @f(ptr %p) {
          br label %1
        1:
          %2 = phi i32 [ 0, %0 ], [ «%3¦%4», %1 ]
          call i32 %p()
          «%3¦%4» = add i32 %2, 1
          br label %1
        }
        """,
    "a value with the number of a block": """
        define i32 @f(i1 %c) {
          %1 = add i32 1, 2
          %2 = add i32 %1, 2
          br label «%2¦%3»
        «2¦3»:
          ret i32 %2
        }
        """,
    "one number on both ways into a phi": """
        define i32 @f(i1 %c) {
          br i1 %c, label %a, label %b
        a:
          %1 = add i32 1, 2
          br label %join
        b:
          «%1¦%2» = add i32 3, 4
          br label %join
        join:
          «%2¦%3» = phi i32 [ %1, %a ], [ «%1¦%2», %b ]
          ret i32 «%2¦%3»
        }
        """,
    "a line inserted in a loop, whose phi is above both definitions": """
        define void @f() {
          br label %1
        1:
          %2 = phi i32 [ 0, %0 ], [ «%3¦%4», %1 ]
          %3 = add i32 %2, 1
          «%3¦%4» = mul i32 %3, 2
          br label %1
        }
        """,
    "an added parameter": """
        define i32 @f(i32 %0, i32 %1) {
          br label «%2¦%3»
        «2¦3»: ; preds = «%1¦%2»
          «%3¦%4» = phi i32 [ %1, «%1¦%2» ]
          ret i32 «%3¦%4»
        }
        """,
    "types, quoted numbers and strings are not values": """
        %5 = type { i32 }
        define void @f() {
          «%5¦%1» = alloca %5
          %"5" = load %5, ptr «%5¦%1»
          call void asm "%5", ""()
          ret void
        }
        """,
    "the parts of a split file": """
        ; RUN: split-file %s %t
        ;--- a.ll
        @target = global ptr blockaddress(@f, «%4¦%1»)
        define void @f() {
          br label «%4¦%1»
        «4¦1»:
          ret void
        }
        ;--- b.ll
        define void @f(i8) {
          indirectbr ptr blockaddress(@f, «%4¦%2»), [label «%4¦%2»]
        «4¦2»:
          ret void
        }
        """,
    "a numbered type in the header": """
        %0 = type { i8 }
        define i8 @f(%0 %x) {
          «%2¦%1» = add i8 1, 1
          ret i8 «%2¦%1»
        }
        """,
    "a definition on the line of its label": """
        define i8 @f() {
          br label %a
        a: «%2¦%1» = add i8 1, 1
          ret i8 «%2¦%1»
        }
        """,
    "globals and the parameters of a declaration": """
        «@3¦@0» = global ptr «@1¦@1»
        @1 = global ptr «@3¦@0»
        declare void «@7¦@2»(i8 «%2¦%0», i8)
        """,
}


@pytest.mark.parametrize("marked", RENUMBERINGS.values(), ids=RENUMBERINGS)
def test_renumber(marked):
    check("renumber", marked)


def test_renumber_refuses_to_let_another_value_take_a_deleted_number():
    (site,) = sites("renumber", "define i8 @f() {\n  %2 = add i8 %1, 1\n  ret i8 %2\n}\n")
    assert (site.refusal.reason, site.refusal.place.text) == (
        "%1 is used, but nothing defines it",
        "%1",
    )


def test_renumber_lets_debug_info_lose_a_deleted_value():
    sample = read(SAMPLES / "strip-debug-info.ll").replace("value(i32 %i,", "value(i32 %3,")
    after = apply("renumber", sample.replace("%next", "%5"))
    assert "#dbg_value(i32 poison," in after
    assert "%1 = add" in after


def test_renumber_mends_invalid_input_on_the_command_line():
    done = irls(
        "--apply", "renumber", "-", stdin="define i8 @f() {\n%0 = add i8 1, 1\nret i8 %0\n}"
    )
    assert (done.returncode, done.stdout) == (0, "define i8 @f() {\n%1 = add i8 1, 1\nret i8 %1\n}")


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
def test_renumber_after_lines_were_inserted_all_over_clang_output(flags):
    before = clang_ir("interpreter.c", *flags.split())
    assert sites("renumber", before) == []
    chance = random.Random(0)

    def insert(match):
        return match[0] + f"  {match[1]} = freeze i32 {match[1]}\n" * (chance.random() < 0.5)

    edited = re.sub(r"  (%\d+) = (?:load|add|add nsw) i32\b.*\n", insert, before)
    after = apply("renumber", edited)
    assert after.count("freeze") - before.count("freeze") > 3
    run(need("llvm-as-22"), "-disable-output", stdin=after)
    assert re.findall(r"^ *%?\d+(?: =|:)", after, re.M) == re.findall(
        r"^ *%?\d+(?: =|:)", printed(after), re.M
    )
    assert behaviour(after) == behaviour(before)


def test_name_values_writes_out_what_was_implicit_and_avoids_clashes():
    check(
        "name-values",
        """
        @target = global ptr blockaddress(@f, «%4¦%return»)
        declare i32 @get()
        define i32 @f(i32«¦ %arg0», i32 %add) {
          ; CHECK: %2
        «¦entry:
        »  «%2¦%add.1» = add i32 «%0¦%arg0», %add
          «¦%get = »call i32 @get()
          br label «%4¦%return»
        «4¦return»:
          call i32 @get()
          ret i32 «%3¦%get»
        }
        define void @g() { «¦entry: »ret void }
        """,
    )


def test_name_values_takes_names_from_debug_info():
    after = apply("name-values", clang_ir("idioms.c", "-g"))
    assert "@sum(i32 noundef %count, ...)" in after
    assert "%total.val = load i32, ptr %total.addr" in after


def test_name_values_leaves_a_faulty_function_alone():
    faulty = "define i8 @f() {\n  ret i8 %9\n}\n"
    after = apply("name-values", faulty + "define void @g() {\n  ret void\n}\n")
    assert after == faulty + "define void @g() {\nentry:\n  ret void\n}\n"


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
@pytest.mark.parametrize("program", ["interpreter.c", "containers.cpp"])
def test_name_values_changes_nothing_but_names(program, flags):
    before = clang_ir(program, *flags.split())
    after = apply("name-values", before)
    assert not re.search(r"%\d|^\d+:", after, re.M)
    assert sites("name-values", after) == []
    assert printed(after, "-passes=strip-nondebug") == printed(before, "-passes=strip-nondebug")


@pytest.mark.parametrize(
    ("program", "flags", "version"),
    [
        ("interpreter.c", "-O0 -g", 22),
        ("interpreter.c", "-O2 -g", 14),
        ("interpreter.c", "-O2 -g", 16),
        ("containers.cpp", "-O2 -g", 22),
    ],
)
def test_strip_debug_info_agrees_with_llvm(program, flags, version):
    before = clang_ir(program, *flags.split(), version=version)
    after = apply("strip-debug-info", before)
    assert not re.search("dbg|!DI|Dwarf|Debug Info", after)
    assert after.count("!tbaa") == before.count("!tbaa")

    def code(text):
        """Without the numbers of nodes, since LLVM keeps the module flags."""
        functions = re.findall(r"^define .*?^}", text, re.M | re.S)
        return re.sub(r"[!#]\d+", "!", "\n".join(functions))

    assert code(printed(after)) == code(printed(before, "-strip-debug"))
    defined = set(re.findall(r"^(!\d+) =", after, re.M))
    assert defined == set(re.findall(r"(?<!^)!\d+", after, re.M))


def test_strip_debug_info_in_all_the_places_where_it_hides():
    check(
        "strip-debug-info",
        """
        @g = global i8 0«, !dbg !5, !dbg !5¦», !type !9
        declare« !dbg !6¦» void @h()
        define void @f()« !dbg !4¦» {
          br label %a«, !dbg !DILocation(line: 1, scope: !4)¦»
        a: ; the !dbg !4 in a comment stays
          br label %a«, !llvm.loop !7¦»
        }
        «!llvm.dbg.cu = !{!0}
        !llvm.module.flags = !{!2}
        !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
        !1 = !DIFile(filename: "a;b !9", directory: "/")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        !3 = distinct !DIGlobalVariable(name: "g", type: !DIBasicType(name: "c"))
        !4 = distinct !DISubprogram(name: "f",
                                    spFlags: DISPFlagDefinition, unit: !0)
        !5 = !DIGlobalVariableExpression(var: !3, expr: !DIExpression())
        !6 = !DISubprogram(name: "h", spFlags: 0)
        !7 = distinct !{!7, !8}
        !8 = !DILocation(line: 2, scope: !4)
        ¦»!9 = !{i64 0, !"kept"}
        !10 = !{!"unused, but no debug info"}
        """,
    )


def test_strip_debug_info_keeps_comments_inside_statements_and_reads_nodes_in_place():
    check(
        "strip-debug-info",
        """
        define void @f()« !dbg !4¦» {
          br label %a«,¦» ; onward
            «!dbg¦» «!5¦»
        a:
          br label %a, !llvm.loop !{!3}
        }
        «!llvm.dbg.cu = !{!0}
        ¦»!llvm.module.flags = !{«!2,¦» ; the version
                               !3}
        «!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
        !1 = !DIFile(filename: "f.c", directory: "/")
        !2 = !{i32 2, !"Debug Info Version", i32 3}
        ¦»!3 = !{i32 1, !"wchar_size", i32 4}
        «!4 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)
        !5 = !DILocation(line: 1, scope: !4)
        ¦»""",
    )


def test_strip_debug_info_refuses_a_split_file():
    text = "; RUN: split-file %s %t\n;--- a.ll\n" + read(SAMPLES / "strip-debug-info.ll")
    assert refusal("strip-debug-info", text) == (
        "split-file cuts this file into several modules",
        "!dbg",
    )


@pytest.mark.parametrize(
    ("name", "output"),
    [("renumber", "120\n"), ("name-values", "45\n"), ("strip-debug-info", "0\n1\n2\n")],
)
def test_the_sample_runs(name, output):
    before = read(SAMPLES / f"{name}.ll")
    after = apply(name, before)
    assert behaviour(before) == behaviour(after) == (0, output)
    assert apply_counting(name, after) == (after, 0)
