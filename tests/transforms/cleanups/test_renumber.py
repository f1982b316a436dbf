import random
import re

import pytest

from tests.helpers.cleanups import check, check_sample, printed
from tests.helpers.ir import apply, sites
from tests.helpers.tools import SAMPLES, behaviour, clang_ir, irls, need, read, run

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
        copy = f"  {match[1]} = freeze i32 {match[1]}\n"
        return match[0] + copy if chance.random() < 0.5 else match[0]

    edited = re.sub(r"  (%\d+) = (?:load|add|add nsw) i32\b.*\n", insert, before)
    after = apply("renumber", edited)
    assert after.count("freeze") - before.count("freeze") > 3
    run(need("llvm-as-22"), "-disable-output", stdin=after)
    assert re.findall(r"^ *%?\d+(?: =|:)", after, re.M) == re.findall(
        r"^ *%?\d+(?: =|:)", printed(after), re.M
    )
    assert behaviour(after) == behaviour(before)


def test_the_sample_runs():
    check_sample("renumber", "120\n")
