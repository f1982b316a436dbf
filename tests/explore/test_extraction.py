import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from irls.explore.extraction import extract
from irls.explore.subject import for_llvm
from irls.ir.module import Module
from irls.ir.parts import parts_of
from tests.helpers.ir import embedded_llvm
from tests.helpers.marks import slow
from tests.helpers.tools import clang_ir, corpus, irls, need, read, run


def extracted(text, *names):
    module = Module.of(text)
    result = extract(module, map(module.function, names))
    run(need("llvm-as-22"), "--disable-output", stdin=result)
    return result


def test_the_authors_text_and_comments_and_nothing_else():
    text = """; RUN: opt -S < %s
target triple = "x86_64-linux"

%pair = type { i32, %inner } ; two things
%inner = type { i8 }
%unused = type { i64 }

; The table.
@table = internal constant [1 x ptr] [ptr @helper]
@other = global i32 0

; About the helper.
define internal fastcc i32 @helper(i32 %0, ptr %named) #1 personality ptr @unused !prof !2 {
  ret i32 %0
}
; CHECK: after the helper

; About f; it does not use @other.

define i32 @f(ptr %p) #0 {   ; the header
  %x = load   %pair, ptr @table, !nosanitize !0
  ret i32 0
}
; CHECK: after f

; About unused.
declare void @unused()

attributes #0 = { nounwind }
attributes #1 = { cold }
attributes #2 = { hot }

!unrelated = !{!2}
; Empty.
!0 = !{}
!2 = !{!"function_entry_count", i64 1}
"""
    assert (
        extracted(text, "@f")
        == """; RUN: opt -S < %s
target triple = "x86_64-linux"

%pair = type { i32, %inner } ; two things
%inner = type { i8 }

; The table.
@table = internal constant [1 x ptr] [ptr @helper]

declare dso_local fastcc i32 @helper(i32, ptr %named) #1

; About f; it does not use @other.

define i32 @f(ptr %p) #0 {   ; the header
  %x = load   %pair, ptr @table, !nosanitize !0
  ret i32 0
}
; CHECK: after f

attributes #0 = { nounwind }
attributes #1 = { cold }

; Empty.
!0 = !{}
"""
    )
    for ending in ("\r\n", "\r"):
        assert extracted(text.replace("\n", ending), "@f") == extracted(text, "@f").replace(
            "\n", ending
        )


def test_aliases_comdats_and_block_addresses():
    text = """$f = comdat any
$g = comdat any
@data = global i32 0
@to_data = alias i32, ptr @data
@to_g = internal alias void (i32, ...), ptr @g
@label = constant ptr blockaddress(@h, %there)
define void @f() comdat {
  call void (i32, ...) @to_g(i32 0, ptr @to_data, ptr @label, ptr @g)
  ret void
}
define linkonce_odr void @g(i32, ...) comdat {
  ret void
}
define void @h() {
  br label %there
there:
  ret void
}
"""
    result = extracted(text, "@f")
    assert "$f = comdat any" in result
    assert "$g" not in result
    assert "@to_data = alias i32, ptr @data" in result
    assert "declare dso_local void @to_g(i32, ...)" in result
    assert [each.name for each in Module.of(result).definitions] == ["@f", "@h"]
    assert "@to_g = internal alias" in extracted(text, "@f", "@g")


def test_an_alias_keeps_its_address_space_where_functions_have_another():
    text = """target datalayout = "P1"
@to_g = alias void (), ptr @g
define void @g() addrspace(0) {
  ret void
}
define ptr @f() {
  ret ptr @to_g
}
"""
    assert "declare void @to_g() addrspace(0)" in extracted(text, "@f")


def test_a_global_with_an_empty_name_gets_its_number():
    text = '@3 = global i8 3\n@"" = global i8 4\n@"" = global i8 5\n'
    text += "define ptr @f() {\n  ret ptr @5\n}\n"
    assert extracted(text, "@f").startswith("@5 = global i8 5\n\ndefine")


def test_a_group_that_is_defined_twice():
    text = "define void @f() #7 {\n  ret void\n}\n\n"
    text += "attributes #7 = { cold }\nattributes #7 = { noinline }\n"
    assert extracted(text, "@f") == text


def test_the_unit_lists_only_the_variables_that_stay():
    source = "enum colour { red } shade; int used; int f(void) { return used; }"
    text = run(need("clang-22"), "-g", "-S", "-emit-llvm", "-xc", "-o-", "-", stdin=source).stdout
    result = extracted(text, "@f")
    assert 'name: "used"' in result
    assert re.search(r"globals: !\{!\d+\}", result)
    assert not re.search("colour|shade|llvm.ident", result)


def body_of(name, printed):
    """With metadata and attributes numbered as they appear, and without the linkage."""
    code = Module.of(printed).entity(name).text
    numbers = {}
    code = code[code.index(name) : code.index("\n}")].replace(" comdat", "")
    return re.sub(r"[!#]\d+", lambda m: str(numbers.setdefault(m[0], len(numbers))), code)


@pytest.mark.parametrize("source", ["interpreter.c", *slow("images.c", "containers.cpp")])
def test_every_function_is_valid_and_has_the_body_that_llvm_extract_gives(source, tmp_path):
    module = Module.of(clang_ir(source, "-O2", "-g"))
    run(need("llvm-as-22"), "-o", tmp_path / "a.bc", stdin=module.source.text)

    def compare(function):
        ours = run(need("opt-22"), "-S", stdin=extract(module, [function]))
        command = need("llvm-extract-22"), "-S", f"-func={function.name[1:]}", tmp_path / "a.bc"
        assert not ours.stderr  # It only warns of bad debug info.
        assert body_of(function.name, ours.stdout) == body_of(function.name, run(*command).stdout)

    with ThreadPoolExecutor(2) as pool:
        assert len(list(pool.map(compare, module.definitions))) > 1


@pytest.mark.slow
def test_extracts_from_the_corpus_are_valid():
    faults, count = [], 0
    for path in corpus("valid"):
        module = Module.of(read(path))
        functions = list(module.definitions)
        if parts_of(module) or not embedded_llvm().verify(for_llvm(read(path))).accepts:
            continue
        for function in functions[:: len(functions) // 3 + 1]:
            verdict = embedded_llvm().verify(for_llvm(extract(module, [function])))
            count += 1
            if not verdict.accepts or verdict.warnings:
                faults.append((path.name, function.name, verdict))
    assert not faults
    assert count > 500


def test_the_command(tmp_path):
    text = 'define void @a() {\n  ret void\n}\ndefine void @"b,c"() {\n  ret i8 0\n}\n'
    result = irls("--extract", "a", "-", "-o", tmp_path / "out.ll", stdin=text)
    assert (result.returncode, read(tmp_path / "out.ll")) == (
        0,
        "define void @a() {\n  ret void\n}\n",
    )
    result = irls("--extract", '@a,@"b,c"', "-", stdin=text)
    assert (result.returncode, result.stdout) == (1, text)
    assert "-:5:" in result.stderr
    result = irls("--extract", "aa", "-", stdin=text)
    assert (result.returncode, result.stdout) == (2, "")
    assert "Did you mean @a?" in result.stderr
