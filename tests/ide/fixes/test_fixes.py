"""Quick fixes: text in, text out, and LLVM's word on the result."""

import random
import re

import pytest

from irls.ide.fixes import quick_fixes
from irls.ir.module import Module
from irls.syntax.text import apply_edits
from irls.syntax.tokens import scan
from irls.verify.diagnose import diagnose
from tests.helpers.fixes import fixes
from tests.helpers.ir import diagnostics, ir
from tests.helpers.marks import slow
from tests.helpers.slips import SLIPS
from tests.helpers.tools import clang_ir, corpus, need, read, run

each_slip = pytest.mark.parametrize("slip", SLIPS.values(), ids=SLIPS)


@each_slip
def test_the_fix_leaves_nothing_to_report(slip):
    assert fixes(slip.before)[slip.title] == slip.after
    assert diagnostics(slip.after) == []


@each_slip
def test_line_ends_are_kept(slip):
    before, after = (text.replace("\n", "\r\n") for text in (slip.before, slip.after))
    assert fixes(before)[slip.title] == after


def test_a_name_of_another_type_or_kind_is_not_suggested():
    text = """
        define i32 @f(i64 %sum1, i32 %sum2) {
        sum3:
          %sum4 = add i32 %sum, 1
          ret i32 %sum4
        }
        """
    assert list(fixes(ir(text))) == ["Change to %sum2"]


def test_a_number_that_nothing_defines_blocks_renumbering():
    text = """
        define i32 @f() {
          %0 = add i32 1, 2
          %3 = add i32 %2, 2
          ret i32 %3
        }
        """
    assert fixes(ir(text)) == {}


def test_calls_that_differ_make_the_declaration_variadic():
    text = """
        define void @f(ptr %p) {
          call void @log(ptr %p, i32 1)
          call void @log(ptr %p, double 1.0)
          ret void
        }
        """
    assert list(fixes(ir(text))) == ["Add 'declare void @log(ptr, ...)'"]


def test_a_fix_stays_within_its_part_of_a_split_file():
    text = """
        ; RUN: split-file %s %t
        ;--- a.ll
        declare void @g()
        ;--- b.ll
        define void @f() {
          call void @g()
          ret void
        }
        """
    (after,) = fixes(ir(text)).values()
    assert ";--- b.ll\ndeclare void @g()\n\ndefine" in after
    assert diagnostics(after) == []


@pytest.mark.parametrize("flags", ["-O0", "-O2 -g"])
@pytest.mark.parametrize("program", ["interpreter.c", *slow("containers.cpp", "images.c")])
def test_one_fix_makes_a_pasted_function_valid(program, flags):
    functions = re.findall(r"^define .*?^}\n", clang_ir(program, *flags.split()), re.M | re.S)
    small = [text for text in functions if len(text) < 20_000 and "call" in text]
    for text in random.Random(0).sample(small, min(len(small), 12)):
        offered = fixes(text)
        after = offered[max(offered, key=lambda title: "that are missing" in title)]
        run(need("llvm-as-22"), "-disable-output", stdin=after)
        # A guessed struct may be too small, and then the user should hear of it.
        assert {each.code for each in diagnostics(after)} <= {"oversized-access", "out-of-bounds"}


@pytest.mark.slow
def test_no_damage_makes_a_fix_raise():
    """Every fix of every diagnostic, after a token of a corpus file is dropped or replaced."""
    chance = random.Random(1)
    offered = 0
    for path in chance.sample(corpus("valid/llvm21", "invalid", "typed"), 250):
        text = read(path)[:6000]
        tokens = list(scan(text))
        for start, token in sorted(chance.sample(tokens, min(len(tokens), 3)), reverse=True):
            other = chance.choice(["", token[:-1], chance.choice(tokens)[1]])
            text = text[:start] + other + text[start + len(token) :]
        module = Module.of(text)
        found = diagnose(module, None)
        for each in found[:10]:
            for fix, _, _ in quick_fixes(module.source.span_of(each.place), found, module):
                assert apply_edits(text, fix.edits) != text, (path, fix)
                offered += 1
    assert offered > 200
