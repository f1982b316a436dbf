from irls.ir.constants import Integer
from irls.ir.debug_info import DILocalVariable, DILocation
from irls.ir.module import Module
from irls.ir.types import I32
from tests.helpers.ir import ir

MODULE = ir(r"""
    define void @f(i32 %x) !dbg !2 {
        #dbg_value(i32 %x, !6, !DIExpression(), !4)
      ret void, !dbg !DILocation(line: 9, column: 2, scope: !3, inlinedAt: !4)
    }
    !llvm.module.flags = !{!0}
    !0 = !{i32 2, !"Debug Info Version", i32 3}
    !1 = !DIFile(filename: "a\20b.c", directory: "/src")
    !2 = distinct !DISubprogram(name: "f", file: !1, line: 3)
    !3 = distinct !DILexicalBlock(scope: !2, file: !1, line: 4)
    !4 = !DILocation(line: 5, scope: !2)
    !5 = !DIDerivedType(tag: DW_TAG_typedef, baseType: !DIBasicType(name: "int", size: 32))
    !6 = !DILocalVariable(name: "x", arg: 1, scope: !2, type: !5)
    !7 = distinct !DILexicalBlock(scope: !7, file: !99, line: -1)
""")


def test_a_location_leads_to_its_function_and_its_callers():
    module = Module.of(MODULE)
    location = module.node(next(module.function("@f").instructions).location)
    assert isinstance(location, DILocation)
    assert [(each.line, each.column) for each in location.frames] == [(9, 2), (5, 0)]
    assert location.subprogram is module.metadata("!2")
    assert location.scope.file.filename == "a b.c"


def test_a_record_leads_to_its_variable():
    module = Module.of(MODULE)
    record = module.function("@f").blocks[0].items[0]
    variable = module.node(record.arguments[1])
    assert isinstance(variable, DILocalVariable)
    assert (record.kind, variable.name, variable.argument, variable.type.bits) == (
        "value",
        "x",
        1,
        32,
    )


def test_tuples_and_module_flags():
    module = Module.of(MODULE)
    assert module.metadata("!0").elements == [
        Integer(I32, 2),
        "Debug Info Version",
        Integer(I32, 3),
    ]
    assert (module.flag("Debug Info Version"), module.flag("PIC Level")) == (3, None)


def test_a_malformed_node_reads_as_empty():
    block = Module.of(MODULE).metadata("!7")
    assert (block.subprogram, block.file, block.line, block.name) == (None, None, 0, "")
