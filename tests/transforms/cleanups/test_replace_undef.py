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
    define i8 @one_lane(i1 %c, i8 %x) {
      %a = select i1 %c, <2 x i8> <i8 1, i8 <poison>>, <2 x i8> <i8 <0>, i8 2>
      %b = add <2 x i8> %a, <i8 3, i8 <poison>>
      %r = extractelement <2 x i8> %b, i32 0
      ret i8 %r
    }
    define i16 @other_lanes(i8 %x, i32 %index) {
      %a = insertelement <2 x i8> <zeroinitializer>, i8 %x, i32 %index
      %b = insertelement <2 x i8> <zeroinitializer>, i8 %x, i32 0
      %unused = udiv <2 x i8> %a, %b
      %c = insertelement <2 x i8> <zeroinitializer>, i8 %x, i32 0
      %r = bitcast <2 x i8> %c to i16
      ret i16 %r
    }
    define i8 @nested(i8 %x) {
      %a = insertvalue { i8, [2 x i8] } <poison>, i8 %x, 1, 1
      %b = insertvalue { i8, [2 x i8] } <zeroinitializer>, i8 %x, 1, 0
      %c = select i1 true, { i8, [2 x i8] } %a, { i8, [2 x i8] } <poison>
      %d = extractvalue { i8, [2 x i8] } %c, 1
      %e = extractvalue [2 x i8] %d, 1
      %f = extractvalue { i8, [2 x i8] } %b, 1, 1
      %frozen = freeze i8 <poison>
      %g = add i8 %e, %f
      %r = add i8 %g, %frozen
      ret i8 %r
    }
    define <vscale x 2 x i8> @splat(i8 %x) {
      %a = insertelement <vscale x 2 x i8> <poison>, i8 %x, i32 0
      %r = shufflevector <vscale x 2 x i8> %a, <vscale x 2 x i8> <poison>,
                         <vscale x 2 x i32> zeroinitializer
      ret <vscale x 2 x i8> %r
    }
    define i8 @always_undefined() {
      store i8 1, ptr null
      %r = and i8 <0>, 0
      ret i8 %r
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


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_path_that_the_prover_takes_for_undefined_gets_a_zero(level):
    """The prover has no model of a pointer that is stored as an integer and loaded again."""
    text = ir("""
        define i32 @read(ptr %p, i1 %c) noinline {
          %slot = alloca i64
          br i1 %c, label %pun, label %other
        pun:
          %bits = ptrtoint ptr %p to i64
          store i64 %bits, ptr %slot
          %same = load ptr, ptr %slot
          %value = load i32, ptr %same
          %nothing = mul i32 undef, 0
          %sum = add i32 %value, %nothing
          ret i32 %sum
        other:
          ret i32 1
        }
        @five = global i32 5
        define i32 @main() {
          %r = call i32 @read(ptr @five, i1 true)
          ret i32 %r
        }
        """)
    result = apply(NAME, text)
    assert result == text.replace("undef", "0")
    assert behaviour(text, level) == behaviour(result, level) == (5, "")
