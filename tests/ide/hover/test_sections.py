import gc
import weakref

import pytest
from markdown_it import MarkdownIt

from irls.ide.hover.sections import hover
from irls.ide.navigation.sources import described_node, source_lines
from irls.ide.navigation.structure import folds
from irls.ide.reading.cursor import token_at
from irls.ide.wording.demangling import demangled
from irls.ide.wording.glossary import glossary
from irls.ir.module import Module
from irls.ir.opcodes import FAMILIES, PREDICATES
from irls.syntax.text import Edit, Span
from irls.transforms.base import Query
from tests.helpers.ir import CURSOR, ir
from tests.helpers.tools import PROGRAMS, clang_ir


def hovered(module, offset):
    found = hover(Query(module, focus=Span(offset, offset)))
    return found.markdown if found else ""


def in_function(line):
    text = f"define void @f() {{\n  {line}\n}}\n"
    return hovered(Module.of(text.replace(CURSOR, "")), text.index(CURSOR))


def test_every_opcode_and_predicate_is_explained():
    assert set(glossary()["opcodes"]) == set(FAMILIES)
    for opcode, predicates in PREDICATES.items():
        assert set(glossary()[opcode]) == set(predicates)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("%c = icmp u<|>lt i8 0, 1", "Less, as unsigned"),
        ("%c = fcmp u<|>lt float 0.0, 1.0", "Less, or either is NaN"),
        ("%x = cmpxchg we<|>ak ptr null, i8 0, i8 1 acquire acquire", "may fail"),
        ("%x = a<|>dd nsw i32 1,", "Integer sum"),
        ("%x = add n<|>sw i32 1,", "No signed wrap"),
        ("%x = call i8 @llvm.sadd.with.<|>overflow.i8(", "whether it overflowed"),
        ("store i8 0, ptr null, al<|>ign 1", "multiple of"),
        ("ret void\nde<|>ad:\n  ret void", "no path from the entry reaches"),
    ],
)
def test_a_word_is_explained_for_its_place(line, expected):
    assert expected in in_function(line)


@pytest.mark.parametrize(
    "line", ["ret void ; a<|>dd", "ret void\n<|>\n", 'call void asm "a<|>dd", ""()']
)
def test_nothing_to_say(line):
    assert in_function(line) == ""


@pytest.mark.parametrize(
    ("name", "readable"),
    [
        ("@_ZNSt6vectorIiSaIiEE5clearEv", "std::vector<int, std::allocator<int>>::clear()"),
        ('@"\\01?f@@YAXH@Z"', "void __cdecl f(int)"),
        ('@"_ZN4core3ptr13drop$LT$T$GT$17h0123456789abcdefE"', "core::ptr::drop<T>"),
        ("@_RNvC4demo4main", "demo::main"),
        ("@_Reset", None),
        ("@_Z1f" + "P" * 9000 + "i", None),
        ('@"_Z\\FF\\00"', None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_demangling(name, readable):
    assert demangled(name) == readable


@pytest.mark.parametrize(
    "bait",
    [
        "[BAIT](command:run) ![BAIT](x) <b>BAIT</b> **BAIT** <http://BAIT.example>",
        "` [BAIT](x) `` *BAIT* ``` <i>BAIT</i>",
        "a\\0A\\0A```\\0A# BAIT\\0A[BAIT](x)\\0D- BAIT",
        "a\n```\n# BAIT\n[BAIT](x)",
    ],
)
def test_names_and_strings_stay_plain_text(bait):
    text = ir("""
        %"T?" = type { i8, i8 }
        @"s?" = constant [1 x i8] c"?"
        define void @"_Z200?"(%"T?" %"p?", ptr %q) #0 {
        "e?":
          %"g?" = getelementptr %"T?", ptr %q, i32 0, i32 1, !dbg !0
          br label %"b?"
        "b?":
          %"v?" = phi ptr [ %"g?", %"e?" ], [ %"g?", %"b?" ]
          call void @"llvm.trap.?"(ptr @"s?")
          br label %"b?"
        }
        attributes #0 = { "?"="?" }
        !0 = !DILocation(line: 1, scope: !1, inlinedAt: !3)
        !1 = distinct !DISubprogram(name: "?", file: !2)
        !2 = !DIFile(filename: "?", directory: "?")
        !3 = !DILocation(line: 2, scope: !1)
    """).replace("?", bait)
    module = Module.of(text)
    shown = {hovered(module, offset) for offset in range(len(text))}
    assert sum("BAIT" in each for each in shown) >= 5
    for markdown in shown:
        for block in MarkdownIt().parse(markdown):
            assert block.type not in ("html_block", "heading_open"), markdown
            styled = 0
            for part in block.children or ():
                assert part.type not in ("html_inline", "image"), markdown
                styled += part.nesting
                assert not (styled and "BAIT" in part.content), markdown
                if part.type == "link_open":
                    assert part.attrs["href"].startswith("https://llvm.org/docs/LangRef.html#")


def test_locations_of_real_output_name_the_line_of_a_return():
    text = clang_ir("interpreter.c", "-O0", "-g")
    module, lines = Module.of(text), (PROGRAMS / "interpreter.c").read_text().splitlines()
    offset = text.index("!dbg", text.index("  ret i32", text.index("@main(")))
    (found,) = source_lines(described_node(token_at(module, offset), module))
    assert (found.find(PROGRAMS), found.function) == (PROGRAMS / "interpreter.c", "main")
    assert lines[found.line - 1][found.column - 1 :].startswith(("return", "}"))


def test_inlined_locations_and_cyclic_scopes():
    module = Module.of(
        ir("""
        !0 = !DILocation(line: 4, column: 2, scope: !1, inlinedAt: !3)
        !1 = distinct !DILexicalBlock(scope: !1, file: !2)
        !2 = !DIFile(filename: "a.h", directory: "")
        !3 = !DILocation(line: 9, scope: !1, inlinedAt: !0)
        """)
    )
    assert hovered(module, 0).endswith("Source: `a.h:4:2`\n- inlined at `a.h:9`")


def test_caches_let_go_of_an_edited_function():
    text = "define void @f() {\nentry:\n  ret void\n}\n"
    module = Module.of(text)
    assert hovered(module, text.index("entry"))
    assert folds(module)
    entity = weakref.ref(module.entities[0])
    module = module.edited(Edit(text.index("ret"), text.index("ret"), " "))[0]
    gc.collect()
    assert entity() is None
