import pytest

from irls.syntax.names import canonical, label_name, spell
from irls.syntax.statements import parse_statements


def texts(text):
    found = list(parse_statements(text))
    assert all(text.startswith(each.text, offset) for offset, each in found)
    return [("!" if each.fault else "") + each.text for _, each in found]


@pytest.mark.parametrize(
    "statement",
    [
        "%x = fadd float f0x3F800000, inf",
        "%x = fmul double -inf, +qnan",
        "%x = fsub double +nan(0x1), 0x1.8p-3",
        "%x = fadd x86_fp80 0xK3FFF8000000000000000, %y",
        '%x = atomicrmw volatile sub ptr %p, i32 1 syncscope("agent") seq_cst, align 4',
        "%x = cmpxchg weak ptr %p, i32 0, i32 1 acq_rel monotonic, !a !0",
        "%x = fcmp fast true <2x float> %a, splat (float 1.0)",
        "%x = alloca inalloca <{ i8 }>, i64 %n, align 8, addrspace(5)",
        'musttail call cc 10 void (...) asm sideeffect "nop", ""(...) #0 [ "deopt"(i32 1) ]',
        "call void @f(metadata !DIArgList(i32 %a), metadata ptr %p, ptr byval(%T) align(8) %q)",
        "%c = catchswitch within none [label %a, label %b] unwind to caller",
        "%x = load i8 addrspace(1)*, i8 addrspace(1)** getelementptr (%T, %T* @g, inrange i32 0)",
        "#dbg_value(i32 %x, !1, !DIExpression(DW_OP_plus_uconst, 4), !2)",
        "@a = weak alias i8, getelementptr inbounds (i8, ptr @g, i64 1)",
        "declare !kcfi_type !0 range(i32 0, 2) i32 @f(float nofpclass(nan sub), ...) a_new(one: 1)",
        '^1 = gv: (name: "f", summaries: (function: (module: ^0, refs: (readonly ^2))))',
        '!0 = distinct !GenericDINode(tag: 3, flags: A | B, operands: {!1, null, !"s"})',
    ],
)
def test_one_statement(statement):
    assert texts(f"  {statement}  ; and a comment\n") == [statement]


@pytest.mark.parametrize(
    "statements",
    [
        ["switch i32 %a, label %d [\n  i32 0, label %x ; zero\n\n  i32 1, label %y\n]", "ret void"],
        ["%x = invoke i32 @f()\n  to label %a\n  unwind label %b", "a:"],
        ["%l = landingpad i32\n  cleanup\n  catch ptr null", "cleanup:"],
        ["%x =\n  add i32\n  %a,\n  %b", "%y = load i32, ptr %p\n  , align 4"],
        ["call void @f()\n  nounwind", "unreachable"],
        ['call void asm "one\ntwo", ""()', "ret void"],
        ["store i8 0, ptr /* a\ncomment */\n  getelementptr (i8, ptr @g, i64 1)", "}"],
    ],
)
@pytest.mark.parametrize("gap", ["\n", " ", "\r\n\r\n", " ; comment\n"])
def test_statements_are_free_form(statements, gap):
    assert texts(gap.join(statements)) == statements


@pytest.mark.parametrize(
    ("broken", "token", "message"),
    [
        ("%x = add i32 %a %b", "%b", "expected ',', found '%b'"),
        ("%x = add i32 %a,", ",", "expected a value after ','"),
        ("%x = ad i32 %a, %b", "ad", "'ad' is not an instruction"),
        ("stoer i32 1, ptr %p", "stoer", "'stoer' is not an instruction"),
        ("%x = add int %a, %b", "int", "'int' is not a type"),
        ("%x = call i32 f()", "f", "'f' is not a value: a name starts with % or @"),
        ("br %next", "%next", "expected a value after '%next'"),
        ('call void @"f()', "@", "this string is never closed"),
        ("ret \x1b[1mvoid", "\x1b", "this is a terminal's colour code"),
        ("ret i32 \u201c1", "\u201c", "only comments and quotes can hold this character"),
    ],
)
def test_a_fault_stays_in_its_statement(broken, token, message):
    text = f'call void @f()\n{broken}\n%y = call i32 @"g"()\nret void'
    assert texts(text) == ["call void @f()", f"!{broken}", '%y = call i32 @"g"()', "ret void"]
    statement = list(parse_statements(text))[1][1]
    assert statement.text[slice(*statement.fault.span)] == token
    assert statement.fault.message.startswith(message)


def test_an_unclosed_comment_is_a_fault():
    *_, (_, last) = parse_statements("ret void\n/* the rest")
    assert last.fault.message == "this comment is never closed"


def test_a_name_has_one_spelling():
    assert canonical('%"x"') == canonical('%"\\78"') == "%x"
    assert canonical('%"42"') == spell("%", "42") != canonical("%042") == "%42"
    assert canonical('@"caf\u00e9"') == '@"caf\\C3\\A9"'
    assert [label_name(each) for each in ("7:", '"7":', "7up:")] == ["%7", '%"7"', '%"7up"']
