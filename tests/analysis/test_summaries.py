import pytest

from irls.analysis.summaries import Summary, depends_on_thread, summary_of
from irls.ir.module import Module


def call_of(body, linkage="internal"):
    module = Module.of(f"""
        @g = global i8 0
        @mine = thread_local global i8 0
        declare void @unknown()
        declare ptr @__errno_location() memory(none) nounwind willreturn
        define internal void @set(ptr %to) {{
          store i8 1, ptr %to
          ret void
        }}
        define {linkage} void @callee(ptr %a, ptr %b) {{
          {body}
          ret void
        }}
        define void @caller() {{
          call void @callee(ptr null, ptr null)
          ret void
        }}""")
    (call,) = module.function("@caller").calls
    return call, module


@pytest.mark.parametrize(
    ("body", "may_read", "writes"),
    [
        ("%own = alloca i8\nstore i8 1, ptr %own\nload i8, ptr %own", False, set()),
        ("load i8, ptr %a", True, set()),
        ("store i8 1, ptr @g", False, {"@g"}),
        ("call void @set(ptr %b)", False, {1}),
        ("%p = load ptr, ptr %a\nstore i8 1, ptr %p", True, None),
    ],
)
def test_a_body_tells_what_a_call_touches(body, may_read, writes):
    assert summary_of(*call_of(body)) == (True, False, may_read, writes)


@pytest.mark.parametrize(
    "body",
    ["call void @unknown()", "call void @callee(ptr %a, ptr %b)", "load volatile i8, ptr %a"],
)
def test_what_cannot_be_followed_may_do_anything(body):
    assert summary_of(*call_of(body)) == Summary()


def test_a_body_that_the_linker_may_replace_tells_nothing():
    assert summary_of(*call_of("")).is_pure
    assert summary_of(*call_of("", "weak")) == Summary()


def test_a_loop_may_not_end():
    assert not summary_of(*call_of("br label %l\nl:\nbr i1 true, label %l, label %e\ne:")).returns


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("load i8, ptr @g", False),
        ("load i8, ptr @mine", True),
        ("call ptr @__errno_location()", True),
    ],
)
def test_which_calls_depend_on_their_thread(body, expected):
    assert depends_on_thread(*call_of(body)) == expected
