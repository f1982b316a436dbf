"""Proofs of a change from its regions alone. Each function has a loop that cannot be followed."""

import pytest

from irls.ir.module import Module
from irls.prover.proof import Limits
from irls.prover.regions.context import keeps_context
from irls.prover.solving.changes import ChangeProver, standalone
from tests.helpers.ir import embedded_llvm, ir

MODULE = ir("""
    @g = global [4 x i32] zeroinitializer
    declare void @look() memory(read)
    declare void @poke()
    declare void @take(ptr)
    """)
FRAME = """define i32 @f(i1 %c, ptr %p, ptr %q, i32 %x, i32 %y) {{
entry: br label %spin
spin: %k = phi i32 [%y, %entry], [%less, %spin]; %less = lshr i32 %k, 1
%go = icmp ugt i32 %less, 9; br i1 %go, label %spin, label %start
start: {}
}}"""


def diamond(left, right, join):
    arms = f"l: {left}; br label %j; r: {right}; br label %j"
    return f"br i1 %c, label %l, label %r; {arms}; j: {join}; ret i32 %v"


def loads(after="", kind="load", folded_kind=None):
    old = diamond(
        f"%a = {kind} i32, ptr %p; {after}",
        f"%b = {kind} i32, ptr %q",
        "%v = phi i32 [%a, %l], [%b, %r]",
    )
    join = f"%in = phi ptr [%p, %l], [%q, %r]; %v = {folded_kind or kind} i32, ptr %in"
    return old, diamond(after, "", join)


def arithmetic(left, right, folded):
    old = diamond(f"%a = {left} 9, %x", f"%b = {right} 9, %y", "%v = phi i32 [%a, %l], [%b, %r]")
    return old, diamond("", "", f"%in = phi i32 [%x, %l], [%y, %r]; %v = {folded} 9, %in")


def counting(phi, step, back="%loop", more=""):
    return (
        f"%first = add i32 %x, 1; br label %loop; loop: {phi}; {step}; "
        f"%end = icmp eq i32 %i, %y; br i1 %end, label %out, label {back}; {more}; out: ret i32 %i"
    )


COUNT = counting("%i = phi i32 [%first, %start], [%next, %loop]", "%next = add i32 %i, 1")
LATCH = "%next = add i32 %i, 1", "%latch", "latch: br label %loop"
INDEXED = "%n = add {} i32 %x, 2; %at = getelementptr i32, ptr %p, i32 %n; {}"
SPLIT = "%base = getelementptr i32, ptr %p, i32 %x; %at = getelementptr i8, ptr %base, i64 {}; {}"
READ = "%v = load i32, ptr %at; ret i32 %v"
TAKE = "call void @take(ptr {}); ret i32 0"
SECOND = TAKE.format("getelementptr (i32, ptr @g, i64 1)")
WHOLE = "%v = fptosi half %h to i32"
LANE = "%a = insertelement <2 x i32> {}, i32 %x, i8 0; %v = extractelement <2 x i32> %a, i8 {}"

RIGHT = {
    "loads": loads(),
    "loads past a reader": loads("call void @look()"),
    "volatile loads": loads(kind="load volatile"),
    "shared flags": arithmetic("add nsw i32", "add i32", "add i32"),
    "divisions": arithmetic("udiv i32", "udiv i32", "udiv i32"),
    "a phi of its own block": (
        COUNT,
        counting("%in = phi i32 [%x, %start], [%i, %loop]", "%i = add i32 %in, 1"),
    ),
    "a latch": (COUNT, counting("%i = phi i32 [%first, %start], [%next, %latch]", *LATCH)),
    "an offset": (INDEXED.format("nsw", READ), SPLIT.format(8, READ)),
    "an index that stays": (
        INDEXED.format("nsw", "store i32 %n, ptr %at; ret i32 0"),
        "%n = add nsw i32 %x, 2; " + SPLIT.format(8, "store i32 %n, ptr %at; ret i32 0"),
    ),
    "an argument": (SECOND, "%e = getelementptr i8, ptr @g, i64 4; " + TAKE.format("%e")),
    "a float operation": (
        diamond(
            "%a = fneg nsz half 2.0",
            "%b = fneg nsz half 0.0",
            f"%h = phi half [%a, %l], [%b, %r]; {WHOLE}",
        ),
        diamond("", "", f"%in = phi half [2.0, %l], [0.0, %r]; %h = fneg nsz half %in; {WHOLE}"),
    ),
    "an unread lane": tuple(f"{LANE.format(e, 0)}; ret i32 %v" for e in ("undef", "poison")),
}
WRONG = {
    "loads past a store": loads("store i32 1, ptr %q"),
    "loads past a writer": loads("call void @poke()"),
    "a gained flag": arithmetic("add nsw i32", "add i32", "add nsw i32"),
    "a new division": arithmetic("udiv i32", "or i32", "udiv i32"),
    "the round before": (
        COUNT,
        counting("%in = phi i32 [%x, %start], [%in, %loop]", "%i = add i32 %in, 1"),
    ),
    "a latch's input": (COUNT, counting("%i = phi i32 [%first, %start], [%i, %latch]", *LATCH)),
    "a wrong offset": (INDEXED.format("nsw", READ), SPLIT.format(4, READ)),
    "an index that wraps": (INDEXED.format("", READ), SPLIT.format(8, READ)),
    "another argument": (SECOND, "%e = getelementptr i8, ptr @g, i64 8; " + TAKE.format("%e")),
    "a read lane": tuple(f"{LANE.format(e, 1)}; ret i32 %v" for e in ("undef", "poison")),
    "a lost store": ("store i32 1, ptr %p; ret i32 0", "ret i32 0"),
    "a new load": ("ret i32 0", "%v = load i32, ptr %p; ret i32 0"),
    "a load and a store change places": (
        "%v = load i32, ptr %p; store i32 1, ptr %q; ret i32 %v",
        "store i32 1, ptr %q; %v = load i32, ptr %p; ret i32 %v",
    ),
    "two freezes for one": (
        "%a = freeze i32 %x; %v = sub i32 %a, %a; ret i32 %v",
        "%a = freeze i32 %x; %b = freeze i32 %x; %v = sub i32 %a, %b; ret i32 %v",
    ),
    "swapped branches": tuple(
        f"br i1 %c, label %{a}, label %{b}; l: ret i32 1; r: ret i32 2" for a, b in ("lr", "rl")
    ),
    "a gained annotation": tuple(
        f"%v = load i32, ptr %p{more}; ret i32 %v" for more in ("", ", !noundef !{}")
    ),
}


def verdict(bodies, renumbered):
    embedded_llvm()
    module = Module.of(MODULE)
    old, new = (standalone(FRAME.format(each).replace("; ", "\n"), module) for each in bodies)
    proving = ChangeProver(module, Limits(1, 30)).verdict(old, new, renumbered)
    try:
        while True:
            next(proving)
    except StopIteration as end:
        return end.value.verdict


@pytest.mark.parametrize("bodies", RIGHT.values(), ids=RIGHT)
def test_a_right_change_is_proved(bodies):
    assert verdict(bodies, {}) == "proved"


@pytest.mark.parametrize("bodies", WRONG.values(), ids=WRONG)
def test_a_wrong_change_is_found(bodies):
    assert verdict(bodies, {}) == "wrong"


@pytest.mark.parametrize("first", ["%a", "0.0"])
def test_a_choice_is_made_once_for_all_its_users(first):
    body = "%a = fadd nsz half 0.0, 0.0; store half {}, ptr %p; store half {}, ptr @g; ret i32 0"
    assert verdict([body.format("%a", "%a"), body.format(first, "-0.0")], {}) != "proved"


def test_a_choice_is_not_made_anew_in_each_round():
    choose = "%a = fadd nsz half 0.0, 0.0"
    body = "{}; br label %loop; loop: {}; store volatile half %a, ptr %p; br i1 %c, label %loop, label %out; out: ret i32 0"  # noqa: E501
    assert verdict([body.format(choose, ""), body.format("", choose)], {}) != "proved"


@pytest.mark.parametrize("kinds", [("load volatile", "load"), ("load", "load volatile")])
def test_a_volatile_load_may_neither_come_nor_go(kinds):
    assert verdict(loads("", *kinds), {}) in ("wrong", "unknown")


def test_a_bad_guess_at_the_matching_values_proves_nothing():
    body = "%1 = add i32 %x, 1; %2 = add i32 %x, 2; ret i32 %{}"
    assert verdict([body.format(1), body.format(2)], {"%1": "%2", "%2": "%1"}) == "wrong"


@pytest.mark.parametrize(
    ("change", "is_kept"),
    [
        (("ret i8 0", "ret i8 1"), True),
        (("!0 = !{}", "!0 = !{}\n!1 = !{}"), True),
        (("!0 = !{}", "!0 = !{i8 1}"), False),
        (("global i8 0", "global i8 1"), False),
        (("define i8", "define noundef i8"), False),
    ],
)
def test_regions_need_all_else_to_have_stayed(change, is_kept):
    text = "@g = global i8 0\ndefine i8 @f() {\n  ret i8 0\n}\n!0 = !{}\n"
    assert keeps_context(Module.of(text), Module.of(text.replace(*change))) is is_kept
