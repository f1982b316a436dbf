import re

import pytest

from tests.helpers.cleanups import check, check_sample, printed
from tests.helpers.ir import apply, refusal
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
