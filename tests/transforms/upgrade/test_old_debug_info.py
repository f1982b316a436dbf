"""The debug info of LLVM 3.7 to 6, and DXIL's layout. `«old¦new»` marks each change."""

import re

import pytest

from tests.helpers.ir import apply, diagnostics, ir
from tests.helpers.tools import need, run

WRAPPED = "!DIGlobalVariableExpression(var: {}, expr: !DIExpression({}))"
COUNT, LIMIT = (
    WRAPPED.format("!10", ""),
    WRAPPED.format("!11", "DW_OP_constu, 7, DW_OP_stack_value"),
)
COMMON = """
    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2}
    !1 = !DIFile(filename: "a.cpp", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
"""
LLVM_3_7 = f"""
    @count = global i32 0, align 4«¦, !dbg {COUNT}»
    define i32 @get(i32 %x) «¦!dbg !5 »{{
      call void @llvm.dbg.value(metadata i32 %x, i64 0, metadata !7, metadata !8), !dbg !9
      call void @llvm.dbg.value(metadata i32 %x, i64 0, metadata !7, metadata !14), !dbg !9
      ret i32 %x, !dbg !9
    }}
    declare void @llvm.dbg.value(metadata, i64, metadata, metadata)
    !0 = «¦distinct »!DICompileUnit(language: DW_LANG_C_plus_plus, file: !1, emissionKind: 1«,
        subprograms: !4¦», globals: !{{«!10¦{COUNT}», «!11¦{LIMIT}»}}, retainedTypes: !{{!12}})
    !4 = !{{!5}}
    !5 = «¦distinct »!DISubprogram(name: "get", scope: «!"_ZTS1S"¦!12», file: !1, line: 3, type: !6,
        isDefinition: true«, function: i32 (i32)* @get¦»,
        «variables¦retainedNodes»: !{{!7}}«¦, unit: !0»)
    !6 = !DISubroutineType(types: !{{!3, «!"_ZTS1S"¦!12»}})
    !7 = !DILocalVariable(«tag: DW_TAG_arg_variable, ¦»name: "x", arg: 1, scope: !5, type: !3)
    !8 = !DIExpression(«DW_OP_bit_piece¦DW_OP_LLVM_fragment», 0, 16)
    !9 = !DILocation(line: 4, scope: !5)
    !10 = !DIGlobalVariable(name: "count", scope: !13, type: !3«, variable: i32* @count¦»)
    !11 = !DIGlobalVariable(name: "limit", scope: !0, type: !3«, variable: i32 7¦»)
    !12 = !DICompositeType(tag: DW_TAG_structure_type, name: "S", size: 8, identifier: "_ZTS1S")
    !13 = !DINamespace(name: "n", scope: null«, file: !1, line: 1¦»)
    !14 = !DIExpression(«DW_OP_plus¦DW_OP_plus_uconst», 8,
        «DW_OP_minus, 2¦DW_OP_constu, 2, DW_OP_minus»)
"""
LLVM_4 = """
    @count = global i32 0, !dbg !4
    @part = global i32 0, !dbg «!7¦!DIGlobalVariableExpression(var: !7, expr: !8)»
    !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug,
        globals: !{!4}, imports: !{!6})
    !4 = !DIGlobalVariableExpression(var: !5«¦, expr: !DIExpression()»)
    !5 = distinct !DIGlobalVariable(name: "count", scope: !0, type: !3, isDefinition: true)
    !6 = !DIImportedEntity(tag: DW_TAG_imported_declaration, scope: !0, entity: !5«, line: 3¦»)
    !7 = distinct !DIGlobalVariable(name: "part", scope: !0, type: !3«, expr: !8¦»)
    !8 = !DIExpression(DW_OP_LLVM_fragment, 0, 16)
"""
LLVM_6 = """
    define void @f() !dbg !4 {
      ret void, !dbg !DILocation(line: 1, scope: !4)
    }
    !0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: FullDebug)
    !4 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}),
        flags: DIFlagPrototyped | «DIFlagMainSubprogram¦0», isDefinition: true, unit: !0,
        «variables¦retainedNodes»: !{})
"""
DXIL = """
    target datalayout = "e-m:e-p:32:32-i1:32-«i8:32¦i8:8»-i16:32-i32:32-i64:64-n8:16:32:64"
    target triple = "dxil-ms-dx"
"""


def both(marked):
    return (re.sub("«([^¦]*)¦([^»]*)»", side, ir(marked)) for side in (r"\1", r"\2"))


@pytest.mark.parametrize(
    "marked",
    [LLVM_3_7 + COMMON, LLVM_4 + COMMON, LLVM_6 + COMMON, DXIL],
    ids=["3.7", "4", "6", "dxil"],
)
def test_one_error_says_that_it_is_old_and_the_upgrade_is_clean(marked):
    old, new = both(marked)
    assert [each.code for each in diagnostics(old) if each.is_error] == ["old-syntax"]
    assert apply("upgrade", old) == new
    assert diagnostics(new) == []


def test_a_debugger_finds_the_upgraded_symbols(tmp_path):
    old, _ = both(LLVM_3_7 + COMMON)
    (tmp_path / "a.ll").write_text(apply("upgrade", old))
    run(need("llc-22"), "-filetype=obj", tmp_path / "a.ll", "-o", tmp_path / "a.o")

    def entry(name):
        return run(need("llvm-dwarfdump-22"), f"--name={name}", tmp_path / "a.o").stdout

    assert "DW_AT_low_pc" in entry("get")
    assert "DW_OP_addr" in entry("count")
    assert re.search(r"DW_AT_const_value\s+\(7\)", entry("limit"))


def test_a_warning_that_the_old_file_draws_too_is_no_reason_to_refuse():
    old, new = both((LLVM_3_7 + COMMON).replace("!llvm.module.flags = !{!2}", ""))
    assert apply("upgrade", old) == new


def test_each_subprogram_gets_the_unit_that_listed_it():
    units = "".join(
        f"!{n} = distinct !DICompileUnit(language: 12, file: !1, subprograms: !{{!{n + 5}}})\n"
        f'!{n + 5} = distinct !DISubprogram(name: "f", isDefinition: true)\n'
        for n in (0, 4)
    )
    new = apply("upgrade", units + ir(COMMON).replace("!{!0}", "!{!0, !4}"))
    assert re.findall(r"(!\d) = distinct !DISubprogram.*unit: (!\d)", new) == [
        ("!5", "!0"),
        ("!9", "!4"),
    ]
