import pytest

from irls.ir.old_forms import old_grammar
from irls.syntax.grammar import llvm_grammar
from tests.helpers.ir import diagnostics, ir
from tests.helpers.tools import SAMPLES, corpus, read


def found(text, **options):
    return [(str(d.severity), d.code, d.place.text) for d in diagnostics(ir(text), **options)]


@pytest.mark.parametrize("llvm", [True, False])
def test_the_old_syntax_is_one_error(llvm):
    (only,) = diagnostics(read(SAMPLES / "upgrade.ll"), llvm)
    assert (only.code, only.place.text) == ("old-syntax", "getelementptr")
    assert "before LLVM 3.7" in only.message
    assert "'upgrade'" in only.message


def test_typed_pointers_are_one_hint():
    assert found("declare i8* @f(i32*)\n@g = global i8* null") == [("hint", "typed-pointers", "*")]


def test_a_star_in_a_comment_or_string_is_no_pointer():
    assert found('@s = constant [1 x i8] c"*" ; i8*') == []


def test_errors_in_a_typed_file_stand():
    text = "define i8* @f() {\n  ret i8* %nothing\n}"
    assert found(text) == [("hint", "typed-pointers", "*"), ("error", "undefined", "%nothing")]


def test_a_forgotten_type_is_not_old_syntax():
    text = "define void @f(ptr %p) {\n  %x = load ptr %p\n  ret void\n}"
    assert [code for _, code, _ in found(text)] == ["syntax"]


def test_one_old_line_in_a_modern_file_hides_no_other_error():
    text = """
        define i32 @f(ptr %p) {
          %x = load i32* %p
          ret i32 %y
        }
    """
    assert found(text) == [("error", "old-syntax", "load"), ("error", "undefined", "%y")]


def test_removed_constant_expressions_are_one_error():
    text = "".join(f"define i64 @f{n}() {{\n  ret i64 zext (i8 1 to i64)\n}}\n" for n in range(3))
    assert found(text) == [("error", "old-syntax", "zext")]


def test_each_legacy_file_gets_one_error():
    others = [
        path.name
        for path in corpus("legacy")
        if [each.code for each in diagnostics(read(path))] != ["old-syntax"]
    ]
    assert others == ["mdlocation.ll"]  # Nothing else in it is old, and `upgrade` cannot mend it.


def test_the_old_grammar_has_all_of_todays_tokens():
    old, new = old_grammar(), llvm_grammar()
    assert new.spellings.items() <= old.spellings.items()
    assert new.openers <= old.openers


def test_an_alias_that_lacks_its_type_is_a_slip_if_its_pointer_is_opaque():
    assert found("@g = global i32 0\n@a = alias ptr @g ; not a*\n") == [("error", "syntax", "@g")]


def test_a_forgotten_name_hides_no_other_error():
    text = "global i32 0\ndefine i32 @f() {\n  ret i32 %nope\n}\n"
    assert [code for _, code, _ in found(text)] == ["old-syntax", "undefined"]


def test_a_multiplication_sign_is_no_typed_pointer():
    text = "define i32 @f(i32 %a) {\n  %x = add i32 %a * %a\n  ret i32 %x\n}\n"
    assert found(text) == [("error", "syntax", "*")]
