import pytest

from tests.helpers.ir import apply, ir, refusal
from tests.helpers.tools import SAMPLES, behaviour, c_object, read

HEAD = """target datalayout = "e-i64:64"
%S = type { i8, [2 x i32], i64 }
@g = internal global ptr null
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
"""
FIELD = "%e = getelementptr inbounds %S, ptr %a, i64 %n"


def module(body="", allocation="%m = call ptr @malloc(i64 48)", head=HEAD):
    return f"""{head}define void @f(i64 %n, i32 %small, ptr %p) {{
{allocation}
store ptr %m, ptr @g
%a = load ptr, ptr @g
{FIELD}
{ir(body)}
ret void
}}
"""


def split(body="", **parts):
    return apply("split-heap", module(body, **parts))


@pytest.mark.parametrize(
    ("allocation", "expected"),
    [
        ("%m = call ptr @calloc(i64 24, i64 %n)", "%m.1.raw = call ptr @calloc(i64 %n, i64 8)"),
        ("%m = call ptr @calloc(i64 %n, i64 48)", "%m.1.raw = call ptr @calloc(i64 %n, i64 16)"),
        ("%m = call ptr @calloc(i64 1, i64 72)", "%m.0.raw = call ptr @calloc(i64 3, i64 1)"),
        (
            "%b = mul nuw i64 24, %n\n%m = call dereferenceable_or_null(24) ptr @malloc(i64 %b)",
            "%m.2.size = mul i64 %n, 8\n%m.2.raw = call ptr @malloc(i64 %m.2.size)",
        ),
        ("%b = mul i64 %n, 24\n%m = call ptr @malloc(i64 %b)", "mul i64 %m.count, 8"),
    ],
)
def test_each_field_gets_its_share(allocation, expected):
    assert expected in split(allocation=allocation)


def test_the_allocations_own_result_is_not_reloaded():
    after = split("store ptr null, ptr @g\nstore i8 1, ptr %m")
    assert "store ptr null, ptr @g.2\nstore i8 1, ptr %m.0\n" in after


@pytest.mark.parametrize("body", ["", "call arm_aapcscc void @free(ptr %a)"])
def test_new_calls_keep_the_librarys_convention(body):
    head = HEAD + ("declare void @free(ptr)\n" if body else "")
    head = head.replace("declare", "declare arm_aapcscc")
    after = split(body, allocation="%m = call arm_aapcscc ptr @malloc(i64 48)", head=head)
    mentions = [line for line in after.splitlines() if "@free" in line or "@malloc" in line]
    assert len(mentions) == (11 if body else 8)
    assert all(" arm_aapcscc " in line for line in mentions)


def test_a_call_that_does_not_fit_free_is_no_release():
    text = module("call void @free(ptr %a, ptr %p)", head=HEAD + "declare void @free(ptr)\n")
    assert "is passed to the call of @free" in refusal("split-heap", text)[0]


def thread_local(body):
    lookup = "%slot = call ptr @llvm.threadlocal.address.p0(ptr @g)"
    head = HEAD.replace("global", "thread_local global") + "declare void @free(ptr)\n"
    return module(body, head=head).replace("ptr @g", "ptr %slot").replace("{\n", f"{{\n{lookup}\n")


def test_each_array_of_a_thread_is_looked_up_once():
    after = apply("split-heap", thread_local("store i8 1, ptr %e"))
    assert after.count("call ptr @llvm.threadlocal.address.p0(ptr @g.") == 3
    assert "%a.0 = load ptr, ptr %slot.0" in after


@pytest.mark.parametrize("body", ["store ptr %slot, ptr %p", "getelementptr i8, ptr %slot, i64 1"])
def test_a_threads_address_may_only_be_loaded_and_stored(body):
    assert "other than by loading or storing" in refusal("split-heap", thread_local(body))[0]


def test_new_calls_in_a_strictfp_function_are_strictfp():
    text = thread_local("call void @free(ptr %a)").replace("%p) {", "%p) #0 {")
    after = apply("split-heap", text + "attributes #0 = { strictfp }\n")
    calls = [line for line in after.splitlines() if "call " in line]
    assert len(calls) == 12
    assert all(line.endswith(") strictfp") for line in calls)


@pytest.mark.parametrize(
    ("steps", "is_exact"),
    [
        ("%q = getelementptr %S, ptr %a, i64 %n", False),
        ("%q = getelementptr nuw %S, ptr %a, i64 %n", True),
        ("%q = getelementptr nusw %S, ptr %a, i64 %n", True),
        ("%q = getelementptr %S, ptr %a, i32 %small", True),
        ("%i = sext i32 %small to i64\n%q = getelementptr %S, ptr %e, i64 %i", True),
        ("%q = getelementptr %S, ptr %e, i64 %n", False),
        ("%i = lshr i64 %n, 4\n%q = getelementptr %S, ptr %a, i64 %i", False),
        ("%i = lshr i64 %n, 5\n%q = getelementptr %S, ptr %a, i64 %i", True),
        (
            "%r = getelementptr %S, ptr %a, i64 %n\n%q = getelementptr inbounds i8, ptr %r, i8 8",
            False,
        ),
        ("load i8, ptr %e\n%q = getelementptr %S, ptr %a, i64 %n, i32 2", True),
        ("%q = getelementptr %S, ptr %a, i64 %n\nload i8, ptr %q\nload i8, ptr %e", False),
    ],
)
def test_an_index_needs_a_proof_that_its_offset_does_not_wrap(steps, is_exact):
    text = module(f"{steps}\nstore i8 1, ptr %q")
    if is_exact:
        assert "store i8 1, ptr %q." in apply("split-heap", text)
    else:
        assert "does not wrap around" in refusal("split-heap", text)[0]


def test_a_32_bit_index_may_wrap_on_a_32_bit_target():
    body = "%q = getelementptr %S, ptr %a, i32 %small\nstore i8 1, ptr %q"
    text = module(body, head=HEAD.replace("e-", "e-p:32:32-"))
    assert "does not wrap around" in refusal("split-heap", text)[0]


def test_constant_offsets_wrap_around_together():
    body = f"""
        %far = getelementptr i8, ptr %e, i64 {2**63 - 1}
        %near = getelementptr i8, ptr %far, i64 {2**63 - 7}
        store i64 1, ptr %near
    """
    assert "%near.21 = getelementptr i64, ptr %near.2, i64 -1\n" in split(body)


def test_alignment_is_lowered_to_the_new_stride():
    assert "store i8 1, ptr %e.0, align 1\n" in split("store i8 1, ptr %e, align 8")


def test_a_byte_offset_picks_an_element_and_a_field():
    after = split("%q = getelementptr i8, ptr %e, i64 -16\nstore i32 1, ptr %q")
    assert ir("""
        %q.1 = getelementptr [2 x i32], ptr %a.1, i64 %n
        %q.11 = getelementptr [2 x i32], ptr %q.1, i64 -1
        %q.12 = getelementptr [2 x i32], ptr %q.11, i64 0, i64 1
        store i32 1, ptr %q.12
    """) in after  # fmt: skip


def test_a_phi_is_split_for_the_fields_that_are_reached_through_it():
    after = split("""
        br label %loop
        loop:
        %q = phi ptr [ %a, %0 ], [ %q, %loop ]
        %c = icmp eq ptr null, %q
        br i1 %c, label %loop, label %exit
        exit:
    """)
    assert (
        "loop:\n%q.0 = phi ptr [ %a.0, %0 ], [ %q.0, %loop ]\n%c = icmp eq ptr null, %q.0" in after
    )


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("store ptr %a, ptr %p", "is stored in memory"),
        ("store ptr %e, ptr @g", "is given %e"),
        ("store ptr %p, ptr @g", "is given %p"),
        ("%c = icmp eq ptr %a, %p", "is compared"),
        ("%c = icmp eq ptr %e, null", "is compared"),
        ("call void @f(i64 0, i32 0, ptr %e)", "is passed to"),
        ("call void @f(i64 0, i32 0, ptr @g)", "other than by loading or storing"),
        ("load i64, ptr @g", "other than a pointer"),
        ("load volatile ptr, ptr @g", "volatile"),
        ('call void asm "incq g(%rip)", ""()', "@g is named in assembly"),
        ("load %S, ptr %e", "more than one field"),
        ("%q = getelementptr %S, ptr %e, i64 0, i32 1, i64 %n\nload i32, ptr %q", "nothing proves"),
        ("%o = call ptr @malloc(i64 24)\nstore ptr %o, ptr @g", "more than one allocation"),
        ("br label %b\nb:\n%q = phi ptr [ %a, %0 ], [ %p, %b ]\nbr label %b", "is mixed with %p"),
    ],
)
def test_uses_that_are_refused(body, reason):
    assert reason in refusal("split-heap", module(body))[0]


@pytest.mark.parametrize(
    "allocation",
    [
        "%m = call ptr @malloc(i64 %n)",
        "%m = call ptr @malloc(i64 50)",
        "%m = call ptr @calloc(i64 %n, i64 8)",
        "%b = mul i64 %n, 24\n%c = add i64 %b, 8\n%m = call ptr @malloc(i64 %c)",
    ],
)
def test_a_size_needs_a_proof(allocation):
    assert "multiple of the struct's 24" in refusal("split-heap", module(allocation=allocation))[0]


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('target datalayout = "e-i64:64"', "", "no data layout"),
        ("ptr null", "ptr @f", "does not start as a null"),
        ("internal global", "global", "not internal"),
        ("declare ptr @malloc(i64)", "define ptr @malloc(i64) { ret ptr null }", "libc's"),
        ("declare ptr @calloc(i64, i64)", "define void @free(ptr) { ret void }", "C library's"),
        ("%S =", 'module asm "malloc: ret"\n%S =', "libc's"),
        ("%S =", 'module asm "free: ret"\ndeclare void @free(ptr)\n%S =', "C library's"),
        ("%S =", 'module asm ".quad g"\n%S =', "@g is named in assembly"),
        ('"e-i64:64"', '""', "no data layout"),
        ("internal global ptr null", "external global ptr", "join them with llvm-link"),
    ],
)
def test_modules_that_are_refused(old, new, reason):
    assert reason in refusal("split-heap", module(head=HEAD.replace(old, new)))[0]


def test_if_one_allocation_fails_the_others_are_freed():
    library = c_object(
        ir("""
        #include <stdio.h>
        static char arena[16];
        void *scarce_calloc(size_t count, size_t size) { return size == 1 ? arena : NULL; }
        void scarce_free(void *p) { if (p) puts(p == arena ? "freed" : "wild"); }
        """)
    )
    after = apply("split-heap", read(SAMPLES / "split-heap.ll"))
    after = after.replace("@calloc", "@scarce_calloc").replace("@free", "@scarce_free")
    assert behaviour(after, library) == (0, "freed\n")
