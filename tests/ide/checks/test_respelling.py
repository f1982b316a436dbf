"""Renames and copies take a test's checks along."""

import random

import pytest
from lit.ShUtil import ShLexer

from irls.ide.actions import ActionError
from irls.ide.checks.duplicating import doubt_about_copy, duplicate, function_to_duplicate
from irls.ide.navigation.rename import RenameError, Renaming, renaming
from irls.ir.module import Module
from irls.syntax.filecheck import read_lit_test
from irls.syntax.text import apply_edits, to_bytes
from tests.helpers.fixes import fixes
from tests.helpers.ir import CURSOR, diagnostics, embedded_llvm, ir
from tests.helpers.lit import codes_of_plain_lit, corpus_tests, result_for
from tests.helpers.slips import Slip
from tests.helpers.tools import compile_c, read, run

OPT = "; RUN: opt -S -passes=instcombine < %s | FileCheck %s\n"
LLC = "; RUN: llc < %s | FileCheck %s\n"


def renamed(marked, name):
    text = marked.replace(CURSOR, "")
    edits, doubt = renaming(Module.of(text), marked.index(CURSOR), name)
    return apply_edits(text, edits), doubt


def check(marked, name):
    change = Slip(name, marked)
    for newline in ("\n", "\r\n"):
        before, after = (e.replace("\n", newline) for e in (change.before, change.after))
        assert renamed(before, name) == (after.replace(CURSOR, ""), None)


def function(name):
    return f"define i8 @{CURSOR}{name}(i8 %x) {{\n  %y = add i8 %x, 1\n  ret i8 %y\n}}\n"


@pytest.mark.parametrize(
    ("run", "old", "line"),
    [
        (OPT, "f", "CHECK-LABEL: define {{[^@]+}}@«f¦new»(i8 %f)"),
        (OPT, "f", "CHECK: call @«f¦new».l(@f.other, @__profc_«f¦new») [[f:.*]] {{@«f¦new»|x}}"),
        (OPT, "f", "CHECK: br label %«f¦new».exit"),
        (OPT, "folding", "CHECK-LABEL: @«fold¦new»"),
        (OPT, "add", "CHECK: add i8 @«add¦new»"),
        (OPT, '"a b"', 'CHECK-LABEL: @«"a b"¦new»('),
        (OPT, "f", "CHECK: Printing analysis for function '«f¦new»':"),
        (LLC, "f", "CHECK-LABEL: «f¦new»: # @«f¦new»"),
        (LLC, "f", "CHECK-LABEL: _«f¦new»:"),
        (LLC, "f", "CHECK: callq «f¦new»@PLT"),
        (LLC, "my_test", "CHECK: .size «my_test¦new», .Lfunc_end0-«my_test¦new»"),
        (OPT, "f", "OFF-LABEL: @«f¦new»("),
        (OPT, "f", "RUN: llvm-extract -func=«f¦new» %s -o %t.f"),
    ],
)
def test_how_a_check_spells_a_function(run, old, line):
    check(f"{run}declare void @f.other()\n\n; {line}\n{function(f'«{old}¦new»')}", "new")


def test_a_new_name_is_quoted_as_llvm_will_print_it():
    check(OPT + '\n; CHECK: @«f¦"a b"»( @«f.l¦"a b.l"»\n' + function('«f¦"a b"»'), "a b")


def test_a_local_is_renamed_only_in_the_checks_of_its_function():
    text = ir(f"""
        ; CHECK-LABEL: @g(
        ; CHECK: loop:
        define void @f() {{
        ; CHECK-LABEL: @f(
        ; CHECK: «loop¦head».preheader:
        ; CHECK: call void @f.1.«loop¦head»(
        ; CHECK: br label %«loop¦head», label %loop.end, label %«loop¦head»1
          br label %«loop¦head»
        {CURSOR}«loop¦head»:
          br label %loop.end
        loop.end:
          ret void
        }}
        define void @g() {{
        loop:
          ret void
        }}
        """)
    check(OPT + text, "head")


@pytest.mark.parametrize(
    ("old", "line", "doubt"),
    [
        ("test", "CHECK: test %eax, %eax", "line 2 may still depend on the old name"),
        ("strlen", "CHECK: ret", "passes may know @strlen by its name"),
        ("0", "CHECK: ret", "LLVM will number the rest anew"),
        (
            "f",
            "CHECK: ret\n; RUN: llvm-link %s %S/Inputs/a.ll",
            "another input of the test may name @f",
        ),
    ],
)
def test_it_says_when_the_test_may_fail(old, line, doubt):
    after, said = renamed(f"{LLC}; {line}\n{function(old)}", "new")
    assert (line in after, said) == (True, doubt)


def test_one_of_two_definitions_is_renamed_with_its_own_checks():
    one = "\n; CHECK-LABEL: @f(\ndefine void @f() {\n  call void @f()\n  ret void\n}\n"
    after = OPT + one + one.replace("@f", "@f2")
    assert fixes(OPT + one + one) == {"Rename this @f to @f2": after}
    first = one.replace("void @f() {", f"void @{CURSOR}f() {{")
    assert renamed(OPT + first + one, "g") == (OPT + one.replace("@f", "@g") + one, None)


def duplicated(text, name):
    module = Module.of(text)
    copied = function_to_duplicate(text.index(f"{name}(", text.index("\ndefine")), module)
    return apply_edits(text, duplicate(copied, module, diagnostics(text), embedded_llvm()))


COPIED = ir("""
    ; Adding nothing folds.
    define i8 @test1(i8 %x) {
    ; CHECK-LABEL: @test1(
    ; CHECK-NEXT: ret i8 [[X:%.*]]
      %y = add i8 %x, 0 ; this one
      ret i8 %y
    }
    """)


def test_a_copy_has_its_comments_and_checks():
    head, tail = f"{OPT}\n; CHECK: @g = global\n\n", "; CHECK: attributes #0\ndeclare void @test2()"
    after = duplicated(head + COPIED + tail, "@test1")
    assert after == f"{head}{COPIED}\n{COPIED.replace('test1', 'test3')}{tail}"


def test_checks_that_stand_apart_are_copied_where_they_are():
    checks, code = "; CHECK-LABEL: @f(\n; CHECK: ret\n", "define void @f() {\n  ret void\n}\n"
    before = f"{OPT}{checks}\n@g = global i8 0\n{code.rstrip()}"
    twice = (f"{each}\n{each.replace('@f', '@f2')}" for each in (checks, code))
    assert duplicated(before, "@f") == OPT + "\n@g = global i8 0\n".join(twice)


@pytest.mark.slow
def test_a_copy_with_debug_info_passes():
    code = compile_c("int twice(int x) { int y = x + x; return y; }", "-O1", "-g")
    after = duplicated(f"{OPT}; CHECK-LABEL: @twice(\n; CHECK: #dbg_value\n{code}", "@twice")
    assert (after.count("!DISubprogram"), diagnostics(after)) == (2, [])
    assert (after.count("CHECK-LABEL"), result_for(after).status) == (2, "passed")


def renaming_of(function, module):
    return renaming(module, module.source.span_of(function.name_place).start, "renamed_fn")


def copying_of(function, module):
    if not function.is_definition:
        raise ActionError
    edits = duplicate(function, module, diagnostics(module.source.text), embedded_llvm())
    return Renaming(edits, doubt_about_copy(function, module))


@pytest.mark.slow
@pytest.mark.parametrize("change", [renaming_of, copying_of])
def test_a_passing_test_of_llvm_still_passes_unless_we_warn(change, tmp_path, request):
    doubts = {}
    for number, path in enumerate(corpus_tests("opt|llc")[:: request.config.option.corpus_step]):
        text = read(path)
        module = Module.of(text)
        functions = [each for each in module.functions if not each.name.startswith("@llvm.")]
        try:
            edits, doubt = change(random.Random(path.name).choice(functions), module)
        except (ActionError, RenameError, IndexError):
            continue
        doubts[f"{number}.ll"] = doubt, path
        (tmp_path / f"old{number}.ll").write_bytes(to_bytes(text))
        (tmp_path / f"{number}.ll").write_bytes(to_bytes(apply_edits(text, edits)))
    codes = codes_of_plain_lit(tmp_path)
    passed = [name for name in doubts if codes[f"old{name}"] == "PASS"]
    silent = [name for name in passed if doubts[name][0] is None]
    failed = [name for name in passed if codes[name] != "PASS"]
    print(f"{len(passed)} passed, {len(failed)} now fail, {len(silent)} had no warning")
    assert [doubts[name][1] for name in failed if name in silent] == []
    assert len(silent) > len(passed) / 2


@pytest.mark.parametrize(
    "option", ["-func={}", "-func='{}'", '-func="{}"', '"a \\\n; RUN: -func={}"']
)
def test_the_shell_does_not_expand_a_new_name(option):
    after, _ = renamed(f"; RUN: echo {option.format('old')}\n{function('old')}", "a$HOME")
    (command,) = read_lit_test(Module.of(after).source).commands
    assert run("sh", "-c", command).stdout.endswith("-func=a$HOME\n")
    assert list(ShLexer(command).lex())[-1].endswith("-func=a$HOME")


@pytest.mark.parametrize("name", ["RUN: touch x", r'"a\0A; \52UN: touch x"'])
def test_a_new_name_starts_no_command(name):
    after, doubt = renamed(f"{LLC}; CHECK-LABEL: old:\n{function('old')}", name)
    assert (after.count("RUN:"), after.count("\n")) == (1, 6)
    assert doubt == "line 2 may still depend on the old name"


@pytest.mark.parametrize("name", ["RUN", "XFAIL", "CHECK-NOT"])
def test_a_label_may_not_become_a_directive(name):
    with pytest.raises(RenameError, match=f"would read the label {name}: as a directive"):
        renamed(f"{OPT}define void @f() {{\n{CURSOR}entry:\n  ret void\n}}\n", name)
