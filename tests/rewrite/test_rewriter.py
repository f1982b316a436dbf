import pytest

from irls.ir.module import Module
from irls.rewrite.render import RewriteError
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import apply_edits
from tests.helpers.ir import ir


def rewritten(text, change):
    rewriter = Rewriter(Module.of(text))
    change(rewriter.edit(rewriter.module.function("@f")))
    return apply_edits(text, rewriter.edits())


def erase_first(draft):
    draft.lines[0].erase()


def test_a_draft_that_nobody_changes_keeps_its_bytes():
    text = "  define void @f(i8) /* a */ { ; b\r\n\tbr label %2 2: ret void ; c\n\n } ; d"
    assert rewritten(text, lambda draft: None) == text


@pytest.mark.parametrize("spelling", ["%2", "%02"])
def test_a_blockaddress_follows_its_block(spelling):
    def module(address, body):
        return f"@a = global ptr blockaddress(@f, {address})\ndefine void @f() {{\n{body}\n}}"

    before = module(spelling, "%1 = alloca i8\nbr label %2\n2:\nbr label %3\n3:\nret void")
    assert rewritten(before, erase_first) == module(
        "%1", "br label %1\n1:\nbr label %2\n2:\nret void"
    )


def test_every_comment_of_an_erased_statement_stays():
    text = "define void @f() {\n  ; above\n  %x = add i8 1, ; inside\n    2 ; after\n  ret void\n}"
    assert rewritten(text, erase_first) == (
        "define void @f() {\n  ; above\n  ; inside\n  ; after\n  ret void\n}"
    )


def test_a_use_of_an_erased_number_is_not_taken_for_its_successor():
    text = "define i8 @f() {\n%1 = add i8 1, 1\n%2 = add i8 2, 2\nret i8 %1\n}"
    with pytest.raises(RewriteError, match="%1 is gone"):
        rewritten(text, erase_first)


def test_a_new_block_gets_a_number_and_a_preds_comment():
    def split_edge(draft):
        entry, last = draft.blocks
        middle = draft.add_block(draft.fresh(), after=entry)
        draft.at_end(middle).br(last.name)
        entry.terminator.retarget({last.name: middle.name})

    before = ir("""
        define void @f() {
            br label %1

        1:                                                ; preds = %0
            ret void
        }
    """)
    assert rewritten(before, split_edge) == ir("""
        define void @f() {
            br label %1

        1:                                                ; preds = %0
            br label %2

        2:                                                ; preds = %1
            ret void
        }
    """)


def test_a_fresh_global_is_no_intrinsic_and_no_clash():
    rewriter = Rewriter(Module.of("@llvm_loop = global i8 0"))
    assert [rewriter.fresh_global("@llvm", ".loop") for _ in "ab"] == [
        "@llvm_loop.1",
        "@llvm_loop.2",
    ]
