import pytest

from tests.helpers.ir import apply, ir, refusal, sites

PRELUDE = """
declare void @unknown()
declare void @pure() memory(none)
declare void @llvm.lifetime.end.p0(ptr)
!0 = !{}
!1 = !{i32 0, i32 5}
"""


def diamond(left, right, type_="i32", after=""):
    """`left` defines %x and `right` %y; `;` separates statements."""
    text = f"""define {type_} @f(i1 %c, i32 %a, i32 %b, ptr %p, ptr %q) personality ptr @unknown {{
        entry:; %slot = alloca i32; %error = alloca swifterror ptr; br i1 %c, label %l, label %r
        l:; {left}{"" if "label %j" in left else "; br label %j"}
        r:; {right}; br label %j
        j:; %v = phi {type_} [ %x, %l ], [ %y, %r ]; ret {type_} %v; {after}
        }}"""
    return "\n".join(line.strip() for line in text.replace(";", "\n").split("\n")) + PRELUDE


def folded(*arguments):
    result = apply("fold-phi", diamond(*arguments))
    return result[result.index("j:\n") + 3 : result.index("\nret")].split("\n")


@pytest.mark.parametrize(
    ("left", "right", "type_", "expected"),
    [
        (
            "sub nuw nsw i32 7, %a",
            "sub nsw i32 7, %b",
            "i32",
            ["%v.in = phi i32 [ %a, %l ], [ %b, %r ]", "%v = sub nsw i32 7, %v.in"],
        ),
        (
            "icmp samesign ult i32 %a, 1",
            "icmp ult i32 %b, 2",
            "i1",
            [
                "%v.in = phi i32 [ %a, %l ], [ %b, %r ]",
                "%v.in1 = phi i32 [ 1, %l ], [ 2, %r ]",
                "%v = icmp ult i32 %v.in, %v.in1",
            ],
        ),
        ("zext nneg i32 %a to i64", "zext i32 %a to i64", "i64", ["%v = zext i32 %a to i64"]),
        (
            "fadd fast float 1.0, 2.0",
            "fadd nnan nsz float 1.0, 2.0",
            "float",
            ["%v = fadd nnan nsz float 1.0, 2.0"],
        ),
        (
            "getelementptr inbounds { i8, [4 x i8] }, ptr %p, i32 0, i32 1, i32 2",
            "getelementptr nusw nuw { i8, [4 x i8] }, ptr %p, i32 0, i32 1, i32 %a",
            "ptr",
            [
                "%v.in = phi i32 [ 2, %l ], [ %a, %r ]",
                "%v = getelementptr nusw { i8, [4 x i8] }, ptr %p, i32 0, i32 1, i32 %v.in",
            ],
        ),
        (
            "load i32, ptr %p, align 16, !noundef !0, !range !1; call void @pure()",
            "load i32, ptr %p, !noundef !0",
            "i32",
            ["%v = load i32, ptr %p, align 4, !noundef !0"],
        ),
        (
            "load volatile i32, ptr %p, align 1",
            "load volatile i32, ptr %p, align 4",
            "i32",
            ["%v = load volatile i32, ptr %p, align 1"],
        ),
    ],
)
def test_what_is_kept(left, right, type_, expected):
    assert folded(f"%x = {left}", f"%y = {right}", type_) == expected


LOAD = "load i32, ptr %q"
VOLATILE = "load volatile i32, ptr %q"


@pytest.mark.parametrize(
    ("left", "right", "reason", "place"),
    [
        (f"{LOAD}; store i32 0, ptr %p", LOAD, "the store to %p may write", "store i32 0, ptr %p"),
        (f"{LOAD}; call void @unknown()", LOAD, "the call of @unknown may write", "call void"),
        (f"{LOAD}; fence seq_cst", LOAD, "the fence may write", "fence"),
        (f"{LOAD}; %z = {VOLATILE}", LOAD, "the load %z may write", "%z"),
        (f"{LOAD}; call void @llvm.lifetime.end.p0(ptr %slot)", LOAD, "lifetime.end", "call"),
        (f"{LOAD}; %z = add i32 %x, 1", LOAD, "%x is also used by the add %z", "%x"),
        (VOLATILE, LOAD, "only one of %x and %y is volatile", "%y"),
        (f"{VOLATILE}; call void @pure()", VOLATILE, "might not return", "call void @pure"),
        (f"{VOLATILE}; br i1 %c, label %j, label %r", VOLATILE, "other paths", "br i1"),
        ("load atomic i32, ptr %p unordered, align 4", LOAD, "%x is atomic", "%x"),
        ("load i32, ptr addrspace(1) null", LOAD, "differ in address space", "%y"),
        ("zext i8 1 to i32", "zext i16 1 to i32", "differ in operand type: i8 and i16", "%y"),
    ],
)
def test_refusals(left, right, reason, place):
    why, where = refusal("fold-phi", diamond(f"%x = {left}", f"%y = {right}"))
    assert reason in why
    assert where.startswith(place)


@pytest.mark.parametrize(
    ("left", "right", "type_", "reason"),
    [
        ("icmp eq i32 %a, 0", "icmp ne i32 %a, 0", "i1", "differ in predicate: eq and ne"),
        ("load ptr, ptr %error", "load ptr, ptr %p", "ptr", "swifterror"),
        ("getelementptr i8, ptr %p", "getelementptr i16, ptr %p", "ptr", "source element type"),
        ("getelementptr i8, ptr %p", "getelementptr i8, ptr %p, i8 1", "ptr", "number of indices"),
        (
            "getelementptr { i8, i8 }, ptr %p, i32 0, i32 0",
            "getelementptr { i8, i8 }, ptr %p, i32 0, i32 1",
            "ptr",
            "differ in a struct index: 0 and 1",
        ),
    ],
)
def test_unlike_inputs(left, right, type_, reason):
    assert reason in refusal("fold-phi", diamond(f"%x = {left}", f"%y = {right}", type_))[0]


def test_an_invoke_ends_the_block_of_a_load():
    left = f"%x = {LOAD}; invoke void @pure() to label %j unwind label %u"
    text = diamond(left, f"%y = {LOAD}", after="u:; landingpad i8 cleanup; unreachable")
    assert refusal("fold-phi", text)[0] == "the invoke of @pure may write memory after %x"


def test_a_load_must_be_in_its_incoming_block():
    text = diamond("", f"%y = {LOAD}").replace("%slot =", f"%x = {LOAD}\n%slot =")
    assert refusal("fold-phi", text)[0] == "%x is not in its incoming block %l"


@pytest.mark.parametrize("right", ["sub i32 %a, 1", "call i32 @unknown()"])
def test_different_operations_are_nothing_like_a_site(right):
    assert sites("fold-phi", diamond("%x = add i32 %a, 1", f"%y = {right}")) == []


def test_an_unreachable_block_is_skipped():
    body = "ret void\nl:\n%p = phi i8 [ %x, %l ]\n%x = add i8 %p, 1\nbr label %l"
    assert sites("fold-phi", f"define void @f() {{\n{body}\n}}") == []


def test_an_error_blocks_only_its_own_function():
    good = diamond("%x = add i32 %a, 1", "%y = add i32 %b, 1")
    bad = good[: good.index("}") + 2].replace("@f", "@g").replace("ret i32 %v", "ret i32 %w")
    first, second = sites("fold-phi", good + bad)
    assert first.plan
    assert second.refusal.reason == "@g has an error: %w is not defined in @g"
    assert apply("fold-phi", good + bad).endswith(bad)


def test_typed_pointers_are_sent_to_upgrade():
    text = diamond("%x = add i32 %a, 1", "%y = add i32 %b, 1") + "declare void @old(i8*)"
    assert refusal("fold-phi", text) == ("the file has typed pointers: apply 'upgrade' first", "*")


def test_pads_come_first_and_a_catchswitch_has_no_room():
    text = ir("""
        declare void @g(i32)
        define void @f(i32 %a) personality ptr @g {
        entry:
          %x = add i32 %a, 1
          invoke void @g(i32 0) to label %ok unwind label %pad
        ok:
          ret void
        pad:
          %v = phi i32 [ %x, %entry ]
          %s = cleanuppad within none []
          cleanupret from %s unwind to caller
        }
    """)
    assert "within none []\n  %v = add i32 %a, 1\n" in apply("fold-phi", text)
    assert "the cleanuppad uses %v" in refusal("fold-phi", text.replace("[]", "[i32 %v]"))[0]
    switch = "catchswitch within none [label %h] unwind to caller\nh:\n%c = catchpad within %s []"
    text = text.replace("cleanuppad within none []", switch).replace("cleanupret", "unreachable ;")
    assert "catchswitch block" in refusal("fold-phi", text)[0]


def test_a_loop_with_numbers_comments_and_duplicate_edges():
    before = ir("""
        @target = global ptr blockaddress(@f, %7)
        define i32 @f(i32 %0) {
        \t; the first step
        \t%2 = add i32 %0, 1 ; goes away
        \tswitch i32 %0, label %3 [ i32 0, label %3 ]

        3:                                                ; preds = %3, %1, %1
        \t%4 = phi i32 [ %2, %1 ], [ %2, %1 ], [ %5, %3 ]
        \t%5 = add i32 %4, 1
        \t%6 = icmp   eq i32 %4, 9 ; %5 is only a comment
        \tbr i1 %6, label %7, label %3

        7:                                                ; preds = %3
        \tret i32 %4
        }
    """)
    assert apply("fold-phi", before) == ir("""
        @target = global ptr blockaddress(@f, %6)
        define i32 @f(i32 %0) {
        \t; the first step
        \t; goes away
        \tswitch i32 %0, label %2 [ i32 0, label %2 ]

        2:                                                ; preds = %2, %1, %1
        \t%3 = phi i32 [ %0, %1 ], [ %0, %1 ], [ %4, %2 ]
        \t%4 = add i32 %3, 1
        \t%5 = icmp   eq i32 %4, 9 ; %5 is only a comment
        \tbr i1 %5, label %6, label %2

        6:                                                ; preds = %2
        \tret i32 %4
        }
    """)


@pytest.mark.parametrize(
    "use",
    [
        "#dbg_value(i32 {}, !0, !DIExpression(), !0)",
        "call void @llvm.dbg.value(metadata !DIArgList(i32 {}), metadata !0, metadata !0)",
    ],
)
def test_debug_info_is_no_use_and_does_not_dangle(use):
    text = diamond(f"%x = add i32 %a, 1; {use.format('%x')}", "%y = add i32 %b, 1")
    assert use.format("poison") in apply("fold-phi", text)


def test_a_stale_use_list_order_goes():
    text = diamond(
        "%x = add i32 %a, 1", "%y = add i32 %a, 1", after="uselistorder i32 %a, { 1, 0 }"
    )
    assert "uselistorder" not in apply("fold-phi", text)


def test_comments_between_entries_stay_and_several_sites_keep_their_order():
    before = ir("""
        define ptr @f(i1 %c, ptr %p, ptr %q) {
        entry:
          %a = fadd float 1.0, 2.0
          %x = getelementptr [4 x i8], ptr %p, i32 1, i32 2
          br i1 %c, label %r, label %j
        r:
          %b = fadd float 1.0, 4.0
          %y = getelementptr [4 x i8], ptr %q, i32 3, i32 4
          br label %j
        j:
          %v = phi ptr [ %x, %entry ], ; straight
                       [ %y, %r ] ; round
          %w = phi nnan float [%a, %entry], [%b, %r], !note !{}
          ret ptr %v
        }
    """)
    assert apply("fold-phi", before).partition("j:\n")[2].splitlines()[:-2] == [
        "  %v.in = phi ptr [ %p, %entry ], ; straight",
        "               [ %q, %r ] ; round",
        "  %v.in1 = phi i32 [ 1, %entry ], [ 3, %r ]",
        "  %v.in2 = phi i32 [ 2, %entry ], [ 4, %r ]",
        "  %w.in = phi float [2.0, %entry], [4.0, %r]",
        "  %v = getelementptr [4 x i8], ptr %v.in, i32 %v.in1, i32 %v.in2",
        "  %w = fadd float 1.0, %w.in",
    ]


def test_a_struct_index_is_equal_however_it_is_spelt():
    field = "getelementptr { i8, i8 }, ptr %p, i32 0, i32"
    result = folded(f"%x = {field} 0", f"%y = {field} zeroinitializer", "ptr")
    assert result == [f"%v = {field} 0"]


def test_an_unstated_alignment_is_the_targets():
    """On i386 a double has alignment 4, and in LLVM's default layout 8."""
    text = diamond("%x = load double, ptr %p", "%y = load double, ptr %p, align 8", "double")
    result = apply("fold-phi", f'target triple = "i386-linux"\n{text}')
    assert "%v = load double, ptr %p, align 4\n" in result
    result = apply("fold-phi", f'target triple = "nonesuch-linux"\n{text}')
    assert "%v = load double, ptr %p, align 1\n" in result


def test_a_stray_star_elsewhere_is_no_typed_pointer():
    slip = "define i8 @g(i8 %a) {\n%b = %a * %a\nret i8 %b\n}\n"
    (site,) = sites("fold-phi", diamond("%x = add i32 %a, 1", "%y = add i32 %b, 1") + slip)
    assert site.plan
