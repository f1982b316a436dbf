import pytest

from tests.helpers.ir import apply, ir, refusal, sites

HEAD = "@g = global [4 x i32] zeroinitializer\n"
ADDRESS = "ptrtoint (ptr @g to i32)"


def function(body):
    return f"{HEAD}define void @f(i32 %x) personality ptr @f {{\n{ir(body).strip()}\nret void\n}}\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "store i8 0, ptr getelementptr inbounds nuw inrange(0, 4) (i32, ptr @g, i64 1)",
            "%gep = getelementptr inbounds nuw i32, ptr @g, i64 1\nstore i8 0, ptr %gep",
        ),
        (
            f"%y = mul i32 add nsw (i32 {ADDRESS}, i32 1), {ADDRESS}",
            """
            %ptrtoint = ptrtoint ptr @g to i32
            %add = add nsw i32 %ptrtoint, 1
            %y = mul i32 %add, %ptrtoint
            """,
        ),
        (
            f"store {{ i8, [1 x i32] }} {{ i8 1, [1 x i32] [i32 {ADDRESS}] }}, ptr @g",
            """
            %ptrtoint = ptrtoint ptr @g to i32
            %insertvalue = insertvalue [1 x i32] [i32 poison], i32 %ptrtoint, 0
            %insertvalue1 = insertvalue { i8, [1 x i32] } { i8 1, [1 x i32] poison }, """
            """[1 x i32] %insertvalue, 1
            store { i8, [1 x i32] } %insertvalue1, ptr @g
            """,
        ),
        (
            f"store <2 x i32> splat (i32 {ADDRESS}), ptr @g",
            """
            %ptrtoint = ptrtoint ptr @g to i32
            %insertelement = insertelement <2 x i32> poison, i32 %ptrtoint, i32 0
            %shufflevector = shufflevector <2 x i32> %insertelement, <2 x i32> poison, """
            """<2 x i32> zeroinitializer
            store <2 x i32> %shufflevector, ptr @g
            """,
        ),
        (
            f'call void asm "", "i,r"(i32 {ADDRESS}, i32 {ADDRESS})',
            f"""
            %ptrtoint = ptrtoint ptr @g to i32
            call void asm "", "i,r"(i32 {ADDRESS}, i32 %ptrtoint)
            """,
        ),
        (
            f"""
            switch i32 %x, label %next [ i32 1, label %next ]
            next:
            %y = phi i32 [ {ADDRESS}, %0 ], [ {ADDRESS}, %0 ]
            """,
            """
            %ptrtoint = ptrtoint ptr @g to i32
            switch i32 %x, label %next [ i32 1, label %next ]
            next:
            %y = phi i32 [ %ptrtoint, %0 ], [ %ptrtoint, %0 ]
            """,
        ),
    ],
)
def test_expressions_become_instructions(before, after):
    assert apply("expand-constexpr", function(before)) == function(after)


ONE = "add (i32 0, i32 1)"


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (f"%p = alloca i8, i32 {ADDRESS}", "no longer be static"),
        (f"%p = getelementptr {{ i8, i8 }}, ptr @g, i32 0, i32 {ONE}", "struct index"),
        (f"switch i32 %x, label %b [ i32 {ONE}, label %b ]\nb:", "case value"),
        (f"shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 {ONE}>", "shuffle mask"),
        (f'call void asm "", "i"(i32 {ADDRESS})', "immediate"),
        (f"call void @llvm.prefetch.p0(ptr @g, i32 0, i32 {ONE}, i32 1)", "immarg"),
        (f"call i1 @llvm.is.constant.i32(i32 {ADDRESS})", "inspects"),
        (f'call void @f(i32 0) [ "deopt"(i32 {ADDRESS}) ]', "bundle"),
        (
            "invoke void @f(i32 0) to label %b unwind label %pad\npad:\n"
            "landingpad i8 catch ptr getelementptr (i8, ptr @g, i32 1)\nunreachable\nb:",
            "landingpad must be constants",
        ),
        (
            "invoke void @f(i32 0) to label %b unwind label %s\n"
            "s:\n%t = catchswitch within none [label %h] unwind to caller\n"
            f"h:\n%y = phi i32 [ {ADDRESS}, %s ]\ncatchpad within %t []\nunreachable\nb:",
            "before the catchswitch",
        ),
    ],
)
def test_what_must_be_constant_is_refused(body, reason):
    assert reason in refusal("expand-constexpr", function(body))[0]


def test_an_initializer_is_no_site():
    assert not sites("expand-constexpr", f"{HEAD}@h = global i32 {ADDRESS}\n")


def test_the_volatile_flag_of_a_memory_intrinsic_stays():
    call = "call void @llvm.memset.p0.i32(ptr @g, i8 0, i32 4, i1 trunc (i32 0 to i1))"
    assert "immarg" in refusal("expand-constexpr", function(call))[0]
