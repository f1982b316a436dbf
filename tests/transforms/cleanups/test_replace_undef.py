import re

import pytest

from tests.helpers.ir import apply, ir, refusal
from tests.helpers.tools import behaviour, optimized

NAME = "replace-undef"
#: A word in angle brackets is what an `undef` becomes.
CASES = ir("""
    @table = global { i8, ptr, double } { i8 1, ptr <null>, double <0.0> }
    declare void @take(i1)

    define i8 @result() {
      ret i8 <0> ; undef stays in a comment
    }
    define void @effects(ptr noundef %undef) {
      store <2 x i8> <i8 1, i8 <0>>, ptr %undef
      call void @take(i1 <false>)
      store fp128 <zeroinitializer>, ptr %undef
      ret void
    }
    define { i8, i8 } @filled(i8 %x) {
      %half = insertvalue { i8, i8 } <poison>, i8 %x, 0
      %whole = insertvalue { i8, i8 } %half, i8 %x, 1
      ret { i8, i8 } %whole
    }
    define { i8, i8 } @half_filled(i8 %x) {
      %half = insertvalue { i8, i8 } <zeroinitializer>, i8 %x, 0
      ret { i8, i8 } %half
    }
    define i8 @one_of_two(i8 %x) {
      %unused = add i8 %x, <poison>
      %masked = and i8 %x, <0>
      ret i8 %masked
    }
    define <2 x i8> @mask(<2 x i8> %x) {
      %r = shufflevector <2 x i8> %x, <2 x i8> %x, <2 x i32> <i32 1, i32 <poison>>
      ret <2 x i8> %r
    }
    define i8 @twice(i8 %x) {
    entry:
      switch i8 %x, label %out [ i8 1, label %out ]
    out:
      %r = phi i8 [ <0>, %entry ], [ <0>, %entry ]
      ret i8 %r
    }
    define void @in_a_loop(i8 %x, ptr %p) {
      br label %loop
    loop:
      %one = insertelement <2 x i8> <poison>, i8 %x, i32 0
      %both = shufflevector <2 x i8> %one, <2 x i8> <poison>, <2 x i32> zeroinitializer
      store volatile <2 x i8> %both, ptr %p
      br label %loop
    }
    """)
MARK = re.compile(r"<(poison|null|false|zeroinitializer|0|0\.0)>")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_poison_goes_only_where_it_changes_nothing(newline):
    marked = CASES.replace("\n", newline)
    assert apply(NAME, MARK.sub("undef", marked)) == MARK.sub(r"\1", marked)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("@shared = addrspace(3) global i8 undef", "another address space"),
        ('define target("t") @f() {\n  ret target("t") undef\n}', "its type has no zero"),
    ],
)
def test_refusals(text, reason):
    assert reason in refusal(NAME, text)[0]


def test_a_program_runs_the_same():
    text = ir("""
        define i32 @main(i32 %count) {
          %one = insertelement <2 x i32> undef, i32 %count, i32 0
          %both = shufflevector <2 x i32> %one, <2 x i32> undef, <2 x i32> zeroinitializer
          %second = extractelement <2 x i32> %both, i32 1
          %odd = or i32 undef, 41
          %bits = and i32 %odd, 41
          %sum = add i32 %second, %bits
          ret i32 %sum
        }
        """)
    result = apply(NAME, text)
    assert ("undef" in result, result.count("poison")) == (False, 2)
    assert behaviour(text) == behaviour(result) == behaviour(optimized(result))
