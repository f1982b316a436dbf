import pytest

from tests.helpers.ir import apply, ir, refusal, sites


def test_edges_merge_numbers_follow_and_the_loop_id_moves():
    before = ir("""
        define i32 @f(i32 %0) {
          br label %2

        2:                                                ; preds = %2, %2, %1
          %3 = phi i32 [ %4, %2 ], [ %0, %1 ], [ %4, %2 ]
          %4 = add i32 %3, 1
          switch i32 %4, label %2 [ i32 0, label %2 i32 9, label %5 ], !llvm.loop !0

        5:                                                ; preds = %2
          ret i32 %4
        }
        !0 = distinct !{!0}
    """)
    assert apply("break-self-loop", before) == ir("""
        define i32 @f(i32 %0) {
          br label %2

        2:                                                ; preds = %5, %1
          %3 = phi i32 [ %4, %5 ], [ %0, %1 ]
          %4 = add i32 %3, 1
          switch i32 %4, label %5 [ i32 0, label %5 i32 9, label %6 ]

        5:                                                ; preds = %2, %2
          br label %2, !llvm.loop !0

        6:                                                ; preds = %2
          ret i32 %4
        }
        !0 = distinct !{!0}
    """)


def function(branch, first=""):
    return ir(f"""
        declare void @g()
        define void @f() personality ptr null {{
          {"invoke void @g() to label %out unwind label %b" if first else "br label %b"}
        b:
          {first}
          {branch}
        out:
          ret void
        }}
    """)


@pytest.mark.parametrize(
    ("branch", "first", "reason"),
    [
        ("indirectbr ptr null, [label %b]", "", "the edges of the indirectbr cannot be redirected"),
        (
            'callbr void asm "", "!i"() to label %out [label %b]',
            "",
            "the edges of the callbr cannot be redirected",
        ),
        (
            "invoke void @g() to label %out unwind label %b",
            "landingpad i32 cleanup",
            "%b reaches itself by an unwind edge",
        ),
    ],
)
def test_refusals(branch, first, reason):
    assert refusal("break-self-loop", function(branch, first)) == (reason, branch)


def test_it_is_offered_on_the_branch_and_only_for_a_self_edge():
    assert "b.self_loop_edge:" in apply("break-self-loop", function("br <|>label %b"))
    assert not sites("break-self-loop", function("br label %out"))
