"""Names and strings that mean something to LLVM's log, to a shell, to lit or to FileCheck."""

import json
import shlex

import pytest

from irls.explore.lit_tests import lit_test
from irls.syntax.filecheck import command_texts
from irls.syntax.source import Source
from tests.helpers.ir import ir
from tests.helpers.tools import irls, need, optimized

NAMES = ["two words", "a, b", "(x) on y in function z", "[module]", r"line\0A*** IR", r"\FF\22\5C"]


def calling(name):
    return ir(f"""
        $"{name}" = comdat any
        define i32 @"{name}"(i32 %x) comdat {{
          %p = mul i32 %x, 4
          ret i32 %p
        }}
        define i32 @other(i32 %x) {{
          %p = call i32 @"{name}"(i32 %x)
          %q = mul i32 %p, 16
          ret i32 %q
        }}
    """)


@pytest.mark.parametrize("opt", [None, "opt-22"])
@pytest.mark.parametrize("name", NAMES)
def test_the_steps_of_a_function_with_any_name(name, opt):
    options = "--passes", "O2", "--at", "3", *(["--opt", need(opt)] if opt else [])
    done = irls(*options, "--each", "--format", "json", "-", stdin=calling(name))
    steps = json.loads(done.stdout)["steps"]
    assert {step["function"] for step in steps} == {f'@"{name}"'}
    number, step = next(e for e in enumerate(steps, 1) if e[1]["pass"] == "instcombine")
    assert "+  %p = shl i32 %x, 2" in step["diff"]
    test = irls(*options, "--step", number, "-", stdin=calling(name)).stdout
    assert f'define i32 @"{name}"(' in test
    assert "shl i32 %x, 2" in optimized(test, "instcombine")


def test_a_remark_gives_the_real_name():
    done = irls("--remarks", "O2", "-", stdin=calling("a, b"))
    assert "'a, b' inlined into 'other'" in done.stdout


def test_no_text_of_a_step_becomes_a_directive(tmp_path):
    text = ir(r"""
        @s = constant [33 x i8] c"XFAIL\3A * CHECK-NOT\3A ret REQUIRES\3A"
        define ptr @"DEFINE\3A"(i32 %x, ptr %p) "a"="\52UN: touch ran #" {
          br label %"RUN"
        "RUN":
          %y = mul i32 %x, 2
          store i32 %y, ptr %p
          br label %"xRUN\3A touch ran #"
        "xRUN\3A touch ran #":
          br label %"CHECK"
        "CHECK":
          ret ptr @s
        }
    """)
    test = irls("--passes", "instcombine", "--step", "1", "-", stdin=text).stdout
    body = test.partition("\n")[2]
    for keyword in ("RUN:", "DEFINE:", "XFAIL:", "REQUIRES:", "CHECK:", "CHECK-NOT:"):
        assert keyword not in body
    assert optimized(body, "verify") == optimized(text, "verify")
    (path := tmp_path / "step.ll").write_text(f"{test}; CHECK: shl i32 %x, 1\n")
    assert irls("--test", "--opt", need("opt-22"), path, cwd=tmp_path).returncode == 0


def test_an_option_stays_one_word_of_one_command():
    test = lit_test(["llc", "-mtriple=x'; touch $HOME %s\n; RUN: y"], "; RUN: old\n")
    (command,) = command_texts(Source.of(test))
    assert shlex.split(command.text) == ["llc", "-mtriple=x'; touch $HOME %%s?; RUN: y", "<", "%s"]
