"""Breakpoints and steps."""

import pytest

from tests.helpers.dap import RefusalError, Session, values
from tests.helpers.tools import SAMPLES, compile_c, read

SUM = read(SAMPLES / "debug.ll")
FACTORIAL = """\
define i32 @factorial(i32 %n) {
  %last = icmp eq i32 %n, 0
  br i1 %last, label %one, label %more
one:
  ret i32 1
more:
  %less = sub i32 %n, 1
  %rest = call i32 @factorial(i32 %less)
  %all = mul i32 %n, %rest
  ret i32 %all
}
"""


def stops(dap, expression):
    """The value at each breakpoint, until the program faults or ends."""
    found, stop = [], dap.start()
    while "breakpoint" in stop.get("reason", ""):
        found.append(dap.value(expression))
        stop = dap.go()
    return found


def test_a_breakpoint_moves_to_the_next_instruction_of_its_function(dap):
    dap.launch(SUM)
    wanted = "define i32 @sum", "loop:", dap.line("done:") - 1, dap.line("define i32 @main") - 1
    placed = dap.break_at(*wanted)
    assert all(each["verified"] for each in placed)
    moved_to = "br label %loop", "%i = phi", "ret i32 %total", "%four = call"
    assert [each["line"] for each in placed] == [*map(dap.line, moved_to)]
    assert dap.start()["hitBreakpointIds"] == [placed[3]["id"]]

    for each in dap.break_at("@squares =", "declare", dap.line("ret i32 %total") + 1, 0, 9999):
        assert not each["verified"]
        assert "line" in each["message"]
    assert dap.go()["reason"] == "exception"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"condition": "%i == 3"}, "3 3"),
        ({"condition": "%i > 2 && %numbers != null && %count != 4"}, "3 4"),
        ({"condition": "icmp eq i32 %i, 1"}, "1 1"),
        ({"condition": "%more"}, "1 2 3 1 2 3 4"),
        ({"condition": "%i < 4 && %numbers[%i] == 9"}, "2 2"),
        ({"hitCondition": "3"}, "2"),
        ({"hitCondition": ">= 8"}, "3 4"),
        ({"hitCondition": "% 2", "condition": "%i != 0"}, "2 1 3"),
    ],
)
def test_conditions_and_hit_counts(dap, options, expected):
    dap.launch(SUM)
    dap.break_at("%number = load", **options)
    assert stops(dap, "%i") == expected.split()
    assert ("%more has not been computed yet" in dap.output("console")) == (
        options.get("condition") == "%more"
    )


def test_a_bad_condition_says_what_is_wrong(dap, tmp_path):
    dap.launch(SUM)
    for condition, message in {
        "%cuont == 3": "@sum has no value %cuont. Did you mean %count?",
        "i == 3": "Did you mean %i?",
        "%i = 3": "To compare, write `==`",
        "%i ==": "expected a value at the end",
        "(%i == 3": "expected `)`",
        "%numbers == 3": "`%numbers` is a pointer",
        "%loop": "%loop is a block",
        "icmp eq i64 %i, 3": "%i has type i32, but is used as i64",
        "icmp eq i32 %i": "expected",
        "store i32 1, ptr %at": "`store` cannot be evaluated",
        "(" * 5000: "at most 1000 characters",
        f"open('{tmp_path}/made', 'w')": "expected a value, but found `open`",
    }.items():
        (answer,) = dap.break_at("%number = load", condition=condition)
        assert not answer["verified"]
        assert message in answer["message"]
        assert message in dap.output("console")
        assert message in dap.output("important")
    assert not (tmp_path / "made").exists()
    assert "bad hit count" in dap.break_at("%at =", hitCondition="% 0")[0]["message"]
    assert dap.start()["reason"] == "exception"


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"condition": "%j"}, "bad condition: @sum has no value %j"),
        ({"hitCondition": "often"}, "bad hit count: `often` should be written like"),
        ({"hitCondition": "0"}, "bad hit count: `0` is never reached"),
        ({"logMessage": "at {%j}"}, "bad log message: @sum has no value %j"),
        ({"condition": '%"[a](command:b)"'}, 'bad condition: @sum has no value %"[a] (command:b)"'),
    ],
)
def test_a_breakpoint_that_is_off_is_announced_once(dap, option, message):
    dap.text = SUM
    dap.break_at("%at =", **option)
    dap.launch(SUM)
    dap.break_at("%at =", **option)
    (warning,) = dap.output("important").splitlines()
    assert f"The breakpoint on line {dap.line('%at =')} is off. It has a {message}" in warning


def test_a_condition_that_never_had_its_value_is_announced_at_the_end(dap):
    dap.launch(SUM)
    dap.break_at("%four =", condition="%four == 30")
    dap.start()
    assert "could never be tested: %four has not been computed yet" in dap.output("important")


def test_a_condition_that_cannot_be_decided_stops_and_says_why(dap):
    dap.launch(SUM)
    dap.break_at("%number = load", condition="*%at < 0")
    assert stops(dap, "%i") == ["4"]
    assert "cannot be decided: out of bounds: @squares has 16 bytes" in dap.output("console")
    assert "condition failed: out of bounds" in dap.output("important")


def test_setting_another_breakpoint_keeps_the_count_of_hits(dap):
    dap.launch(SUM)
    dap.break_at("%at =", hitCondition=">= 3")
    dap.start()
    dap.break_at("%at =", "%five =", hitCondition=">= 3")
    dap.go()
    assert (dap.value("%count"), dap.value("%i")) == ("4", "3")


def test_a_log_point_prints_and_goes_on(dap):
    dap.launch(SUM, call="sum(@squares, 2)")
    dap.break_at("%next = add", logMessage="after {%i + 1}: {%total}")
    assert dap.start() == {"event": "exited", "exitCode": 0}
    assert dap.output("console").startswith("after 1: 1\nafter 2: 5\n")


def test_function_breakpoints(dap):
    dap.launch(SUM)
    wishes = [{"name": "sum", "condition": "%count == 5"}, {"name": "@main"}]
    wishes += [{"name": name} for name in ("printf", "@nothing", "")]
    answers = dap.request("setFunctionBreakpoints", breakpoints=wishes)["breakpoints"]
    assert [each["verified"] for each in answers] == [True, True, False, False, False]
    assert "only declared" in answers[2]["message"]
    assert dap.start()["reason"] == "function breakpoint"
    assert dap.here.startswith("%four")
    dap.go()
    assert values(dap.scope())["%count"] == "5"


def test_breakpoints_may_come_before_the_launch(dap):
    dap.text = SUM
    (early,) = dap.break_at("loop:")
    assert not early["verified"]
    dap.request("configurationDone")
    dap.launch(SUM)
    placed = dap.event("breakpoint")["breakpoint"]
    assert (placed["id"], placed["verified"]) == (early["id"], True)
    assert dap.event("stopped")["reason"] == "breakpoint"


def test_the_breakpoints_of_another_file_are_not_ours(dap, tmp_path):
    dap.launch(SUM)
    dap.break_at("%five =")
    other = {"source": {"path": str(tmp_path / "other.ll")}, "breakpoints": [{"line": 17}]}
    assert not dap.request("setBreakpoints", **other)["breakpoints"][0]["verified"]
    assert stops(dap, "%four") == ["30"]


def test_lines_may_count_from_zero(tmp_path):
    with Session(tmp_path, linesStartAt1=False, columnsStartAt1=False) as dap:
        dap.launch(FACTORIAL, call="factorial(1)")
        assert dap.break_at(4)[0]["line"] == 4
        dap.start()
        assert [(each["line"], each["column"]) for each in dap.stack()] == [(4, 2), (7, 2)]


def test_steps_keep_to_their_call_of_a_recursive_function(dap):
    dap.launch(FACTORIAL, call="@factorial(i32 4)", stopOnEntry=True)
    assert dap.start()["reason"] == "entry"
    assert values(dap.scope()) == {"%n": "4"}
    for command in ["next"] * 3 + ["stepIn"] + ["next"] * 3:
        assert dap.go(command)["reason"] == "step"
    assert (dap.here, dap.value("%n"), dap.value("%n", depth=1)) == (
        "%rest = call i32 @factorial(i32 %less)",
        *("3", "4"),
    )
    dap.go("next")
    assert (len(dap.stack()), dap.value("%rest")) == (2, "2")
    with pytest.raises(RefusalError, match="%all has not been computed yet"):
        dap.value("%all")
    dap.go("stepOut")
    assert (len(dap.stack()), dap.value("%rest")) == (1, "6")
    assert dap.go("stepOut") == {"event": "exited", "exitCode": 0}
    assert dap.output("stdout") == "i32 24\n"


def test_a_breakpoint_ends_a_step_over_a_call(dap):
    dap.launch(SUM, stopOnEntry=True)
    dap.break_at("ret i32 %total")
    dap.start()
    assert dap.go("next")["reason"] == "breakpoint"
    dap.break_at()
    assert dap.go()["reason"] == "exception"


def test_a_step_out_follows_a_longjmp_and_a_step_in_a_callback(dap):
    text = compile_c("""
        #include <setjmp.h>
        #include <stdlib.h>
        jmp_buf back;
        int order(const void *a, const void *b) { longjmp(back, 1); }
        void sort(void) { int two[] = {2, 1}; qsort(two, 2, 4, order); }
        int main(void) { if (setjmp(back)) return 7; sort(); }
    """)
    dap.run_to(text, "call void @qsort")
    dap.go("stepIn")
    assert [each["name"] for each in dap.stack()] == ["@order", "@sort", "@main"]
    dap.go("stepOut")
    assert [each["name"] for each in dap.stack()] == ["@main"]
    assert dap.go()["exitCode"] == 7
