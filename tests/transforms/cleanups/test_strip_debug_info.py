import re

import pytest

from tests.helpers.cleanups import check, check_sample, printed
from tests.helpers.ir import apply, diagnostics, ir, refusal
from tests.helpers.tools import SAMPLES, clang_ir, read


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


def test_the_sample_runs():
    check_sample("strip-debug-info", "0\n1\n2\n")


SOUND = ir("""
    define i8 @f(ptr %p) !dbg !4 {
        #dbg_value(ptr %p, !5, !DIExpression(), !6)
      %x = load i8, ptr %p, !dbg !6, !range !7
      ret i8 %x, !dbg !6
    }
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
    !1 = !DIFile(filename: "f.c", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !4 = distinct !DISubprogram(name: "f", spFlags: DISPFlagDefinition, unit: !0)
    !5 = !DILocalVariable(name: "p", scope: !4)
    !6 = !DILocation(line: 1, scope: !4)
    !7 = !{i8 0, i8 10}
""")


@pytest.mark.parametrize(
    "damage",
    [
        ("unit: !0", "unit: !0, variables: !{}"),
        ("unit: !0", "unit: !99"),
        ("%x, !dbg !6", "%x, !dbg !99"),
        ("%x, !dbg !6", "%x, !dbg"),
        ("!dbg !6, !range", "!dbg, !range"),
        (") !dbg !4", ") !dbg"),
        ("(line: 1, scope: !4)", "(line: 1, sco"),
        ("!DILocation", "!DILocashun"),
        ('name: "p"', 'name: "p'),
        ("!DIExpression(), !6)", "!DIExpr"),
        ("ptr %p, !5", "ptr %gone, !5"),
        ("!6 = !DILocation(line: 1, scope: !4)\n", ""),
        ("!6 = ", '!5 = !DILocalVariable(name: "q", scope: !4)\n!6 = '),
        ("!llvm.dbg.cu = !{!0}", "!llvm.dbg.cu = !{!0,"),
    ],
)
def test_strip_debug_info_takes_broken_debug_info(damage):
    broken = SOUND.replace(*damage)
    assert any(each.is_error for each in diagnostics(broken))
    assert apply("strip-debug-info", broken) == apply("strip-debug-info", SOUND)


def test_strip_debug_info_leaves_other_errors_as_they_are():
    def spoilt(text):
        return text.replace("i8 0, i8 10", "i8 0 i8 10").replace("load i8,", "load i8")

    assert apply("strip-debug-info", spoilt(SOUND)) == spoilt(apply("strip-debug-info", SOUND))


def test_what_is_too_old_to_upgrade_can_be_stripped_first():
    text = ir("""
        define i8 @f(i8* %p) {
          call void @llvm.dbg.value(metadata !{i8* %p}, i64 0, metadata !1), !dbg !0
          %x = load i8* %p, !dbg !0
          ret i8 %x
        }
        declare void @llvm.dbg.value(metadata, i64, metadata)
        !llvm.dbg.cu = !{!1}
        !0 = metadata !{i32 1, i32 2, metadata !1, null}
        !1 = metadata !{i32 786449, metadata !"f.c"}
    """)
    assert apply("upgrade", apply("strip-debug-info", text)) == (
        "define i8 @f(ptr %p) {\n  %x = load i8, ptr %p\n  ret i8 %x\n}\n"
    )
