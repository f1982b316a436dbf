import re

import pytest

from tests.helpers.cleanups import check, check_sample, printed
from tests.helpers.ir import apply, sites
from tests.helpers.marks import slow
from tests.helpers.tools import clang_ir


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
@pytest.mark.parametrize("program", ["interpreter.c", *slow("containers.cpp")])
def test_name_values_changes_nothing_but_names(program, flags):
    before = clang_ir(program, *flags.split())
    after = apply("name-values", before)
    assert not re.search(r"%\d|^\d+:", after, re.M)
    assert sites("name-values", after) == []
    assert printed(after, "-passes=strip-nondebug") == printed(before, "-passes=strip-nondebug")


def test_the_sample_runs():
    check_sample("name-values", "45\n")
