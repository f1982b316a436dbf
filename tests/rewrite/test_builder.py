import pytest

from irls.ir.constants import Integer, Null
from irls.ir.instructions import Add, Bundle, IntPredicate, SExt
from irls.ir.module import Module
from irls.ir.types import I8, I32, I64, PTR, VOID, FunctionType
from irls.rewrite.builder import Callee, Surroundings
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import apply_edits


def built(body, change):
    """The lines of a body after a change."""
    text = f"define void @f(i32 %a, ptr %p) {{\nentry:\n{body}\n}}"
    rewriter = Rewriter(Module.of(text))
    function = rewriter.module.function("@f")
    change(rewriter.edit(function), *function.parameters, *function.instructions)
    return [line.strip() for line in apply_edits(text, rewriter.edits()).splitlines()[2:-1]]


def test_results_are_named_typed_and_located():
    def change(draft, a, p, ret):
        build = draft.before(ret)
        wide = build.named(a, ".wide").cast(SExt, a, I64)
        at = build.named(a, ".wide").gep(I8, p, [build.binary(Add, wide, 1)], inbounds=True)
        build.located(None).store(build.named("%null").icmp(IntPredicate.EQ, at, Null()), at, 1)

    assert built("ret void, !dbg !1", change) == [
        "%a.wide = sext i32 %a to i64, !dbg !1",
        "%0 = add i64 %a.wide, 1, !dbg !1",
        "%a.wide1 = getelementptr inbounds i8, ptr %p, i64 %0, !dbg !1",
        "%null = icmp eq ptr %a.wide1, null, !dbg !1",
        "store i1 %null, ptr %a.wide1, align 1",
        "ret void, !dbg !1",
    ]


@pytest.mark.parametrize(
    ("one", "other", "shared"),
    [
        ("add nuw nsw i32 %a, 1", "add nsw i32 %a, 2", "add nsw i32 %a, 1"),
        ("fneg fast float 1.0", "fneg nsz nnan float 2.0", "fneg nnan nsz float 1.0"),
        (
            "getelementptr inbounds nuw i8, ptr %p, i32 1",
            "getelementptr nusw i8, ptr %p, i32 2",
            "getelementptr nusw i8, ptr %p, i32 1",
        ),
        (
            "load i8, ptr %p, !range !0, !tbaa !1, !unheard.of !1",
            "load i8, ptr %p, !tbaa !1, !range !2, !unheard.of !1",
            "load i8, ptr %p, !tbaa !1",
        ),
    ],
)
def test_only_what_all_models_share_is_kept(one, other, shared):
    def change(draft, a, p, x, y, ret):
        draft.before(ret).named("%z").like([x, y], x.operands)

    assert built(f"%x = {one}\n%y = {other}\nret void", change)[2] == f"%z = {shared}"


def test_a_call_carries_its_convention_and_its_surroundings():
    def change(draft, a, p, ret):
        callee = Callee("@g", FunctionType(VOID, (PTR,), vararg=True), "fastcc")
        build = draft.before(ret).within(Surroundings(True, [Bundle("tag", [a])]))
        build.call(callee, p, Integer(I32, 7))

    assert built("ret void", change)[0] == (
        'call fastcc void (ptr, ...) @g(ptr %p, i32 7) strictfp [ "tag"(i32 %a) ]'
    )


def test_a_replacement_keeps_the_name_and_the_comment():
    def change(draft, a, p, x, ret):
        draft.instead_of(x, keep_metadata=True).binary(Add, a, a)

    assert built("%x = shl i32 %a, 1, !k !0 ; twice\nret void", change)[0] == (
        "%x = add i32 %a, %a, !k !0 ; twice"
    )


def test_instructions_follow_each_other_after_the_phis():
    def change(draft, a, p, br, phi, ret):
        build = draft.after_phis(phi.block).named("%n")
        build.binary(Add, build.binary(Add, phi, 1), 2)

    lines = built("br label %b\nb:\n%i = phi i32 [ %a, %entry ]\nret void", change)
    assert lines[3:] == ["%n = add i32 %i, 1", "%n1 = add i32 %n, 2", "ret void"]
