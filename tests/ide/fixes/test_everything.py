"""`--check --fix` tries its fixes in batches, and gets what trying them one by one would get."""

import pytest

from irls.ide.fixes import everything
from irls.ir.module import Module
from tests.helpers.ir import embedded_llvm, ir


def fixed(text):
    (module, _), count = everything.fix_everything(
        Module.of(text), embedded_llvm(), lambda found, _: found
    )
    return module.source.text, count


def function(lines, name="f"):
    body = "".join(f"  {line}\n" for line in lines)
    return f"define i32 @{name}(i32 %v0, ptr %p) {{\n{body}  ret i32 %v0\n}}\n"


def chain(instruction, length):
    return function(f"%v{n + 1} = {instruction.format(f'%v{n}')}" for n in range(length))


@pytest.fixture
def checks(monkeypatch):
    """The modules that have been checked."""
    seen, diagnose = [], everything.diagnose
    monkeypatch.setattr(everything, "diagnose", lambda *a: seen.append(a[0]) or diagnose(*a))
    return seen


@pytest.mark.parametrize(
    ("slip", "right"), [("add i32 {} 1", "add i32 {}, 1"), ("mull i32 {}, 2", "mul i32 {}, 2")]
)
def test_a_thousand_fixes_in_one_function_take_a_few_checks(slip, right, checks):
    assert fixed(chain(slip, 1000)) == (chain(right, 1000), 1000)
    assert len(checks) <= 8


def test_each_function_gets_the_reading_that_cures_it(checks):
    def module(integers, floats):
        lines = [f"%a = {integers} eq i32 %v0, 1", f"%b = {floats} oeq float 1.0, 2.0"]
        return "".join(function(lines, f"f{n}") for n in range(100))

    assert fixed(module("cmp", "cmp")) == (module("icmp", "fcmp"), 200)
    assert len(checks) <= 8


def test_a_slip_with_two_readings_stays_among_those_with_one():
    lines = ["%a = ad i32 %v0, 1", "%b = add i32 %a{} 1", "%c = ad i32 %b, 1"]
    text = function(lines)
    assert fixed(text.replace("{}", "")) == (text.replace("{}", ","), 1)


def test_a_fix_that_brings_an_error_on_another_line_does_not_stop_the_others():
    text = function(["%a = add i32 %v0{} 1", "%b = add i64 1 2", "%c = add i32 %a, %b"])
    assert fixed(text.replace("{}", "")) == (text.replace("{}", ","), 1)


def test_a_function_that_many_call_is_declared_once():
    text = "".join(function(["call void @helper()"], f"f{n}") for n in range(50))
    assert fixed(text) == (f"declare void @helper()\n\n{text}", 1)


RUN = "; RUN: opt -S < %s | FileCheck %s\n"
VARIADIC = "declare void @log(ptr, ...)\n" + function(["call void @log(ptr %p)"])


@pytest.mark.parametrize(
    "text",
    [
        f"{RUN}; CHECK: define\n; CHECK-NEXT %gone = add i32\n{function([])}",
        f"{RUN}; CHECK: call void @log(\n{VARIADIC}",
        f"; RUN: sed s/mull/mul/ %s | opt -S\n{chain('mull i32 {}, 2', 1)}",
        f"{RUN}; XFAIL: *\n{chain('add i32 {} 1', 1)}",
        function(["call i32 @printf(ptr %p, double 1.0)"]),
        function(["call i32 (ptr, ...) @pritnf(ptr %p)"]),
        function(["call fastcc void @g()", "call void @g()"]),
        function(["call void @g(i8 signext 1)", "call void @g(i8 zeroext 1)"]),
        ir("""
            @buffer = global [64 x i8] c"hi\\00"
            @end = global ptr getelementptr (i8, ptr @buffer, i64 63)
        """),
    ],
    ids=[
        *("dormant check", "warning in a test", "template", "expected failure", "variadic libc"),
        *("misspelt libc", "conventions", "extensions", "padded buffer"),
    ],
)
def test_text_with_another_reading_stays(text):
    assert fixed(text) == (text, 0)


def test_outside_a_test_a_variadic_call_gets_its_type():
    assert fixed(VARIADIC) == (VARIADIC.replace("call void", "call void (ptr, ...)"), 1)
