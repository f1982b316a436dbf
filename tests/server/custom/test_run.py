"""`irls/run`, and the lenses that lead to it."""

import pytest

from irls.ide.trial import Limits, try_out
from irls.ir.module import Module
from tests.helpers.client import URI, Client, ResponseError, find, wait_until
from tests.helpers.tools import SAMPLES, compile_c, read

SUM = read(SAMPLES / "debug.ll")
#: Each step takes long, so that the limit on steps is far off.
SLOW = """\
@line = global [1000000 x i8] zeroinitializer
declare i32 @putchar(i32)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define i32 @main() {
  call i32 @putchar(i32 33)
  br label %again
again:
  call void @llvm.memset.p0.i64(ptr @line, i8 1, i64 1000000, i1 false)
  br label %again
}
define i32 @one() {
  ret i32 1
}
"""


@pytest.fixture
def client():
    with Client({"experimental": {"irlsCommands": ["irls.run", "irls.debug"]}}) as client:
        yield client


def start(client, **params):
    return client.start("irls/run", textDocument={"uri": URI}, **params)


def run(client, **params):
    return client.result(start(client, **params))


def runners(client):
    return client.workers("builtins:object")


@pytest.mark.parametrize("is_large", [False, True])
def test_each_function_has_the_lenses_that_the_client_can_run(client, is_large):
    client.open(SUM + ";" * 100_000 if is_large else SUM)
    offered = client.ask("codeLens")
    assert all(("command" not in each) == is_large for each in offered)
    lenses = [client.request("codeLens/resolve", **each) for each in offered]
    commands = [each["command"] for each in lenses if each["command"]["title"]]
    titles = ["Run…", "Debug…", "Run", "Debug"]
    assert [each["title"] for each in commands] == titles
    entry = {"function": "@sum", "parameters": "ptr %numbers, i32 %count"}
    assert (commands[0]["command"], commands[0]["arguments"]) == ("irls.run", [URI, entry])
    assert client.diagnostics() == []
    assert not runners(client)


def test_a_fault_is_a_diagnostic_until_a_clean_run_or_an_edit(client):
    client.open(SUM)
    assert client.diagnostics() == []
    result = run(client)
    assert (result["output"], result["status"], result["isFault"]) == ("30\n", 125, True)
    assert result["summary"].startswith("@main stopped on line 17: this reads 4 bytes at offset 16")
    (fault,) = client.diagnostics()
    assert (fault["code"], fault["range"]["start"]["line"]) == ("out-of-bounds", 16)
    notes = [each["location"]["range"]["start"]["line"] for each in fault["relatedInformation"]]
    assert notes == [3, 29]

    assert run(client, call="sum(@squares, 2)")["summary"] == "sum(@squares, 2) returned i32 5"
    assert client.diagnostics() == []

    run(client)
    assert len(client.diagnostics()) == 1
    line, column = find(SUM, "5)")
    client.change((line, column), (line, column + 1), "3")
    assert client.diagnostics() == []
    assert run(client)["summary"] == "@main exited with status 14"


def test_the_fault_of_an_earlier_version_is_dropped(client):
    client.open(SUM)
    number = start(client)
    wait_until(lambda: runners(client))
    client.change((0, 0), (0, 0), "\n")
    assert client.result(number)["isFault"]
    assert client.diagnostics() == client.diagnostics() == []


def test_what_cannot_run_says_why(client):
    for text, params, message in [
        (SUM.replace("i32 %five", "i32 %fiev"), {}, "no errors can be run. Line 31"),
        ("", {}, "defines no @main"),
        (SUM, {"call": "sum(null, 1.5)"}, "not a constant of the type i32|1.5"),
        (SUM, {"call": ""}, "starts with the name"),
        (SUM, {"call": 1}, "not valid"),
    ]:
        client.open(text)
        with pytest.raises(ResponseError, match=message):
            run(client, **params)
    assert client.request("irls/run", textDocument={"uri": "file:///closed.ll"}) is None


def test_a_run_stalls_nothing_and_is_killed_on_cancel(client):
    client.open(SLOW)
    number = start(client)
    wait_until(lambda: runners(client))
    assert len(client.ask("documentSymbol")) == 5
    client.notify("$/cancelRequest", id=number)
    with pytest.raises(ResponseError):
        client.result(number)
    wait_until(lambda: not runners(client))


def test_output_is_sent_while_the_program_runs(client):
    client.open(SLOW)
    number = start(client, token="a")
    output = client.wait_for(lambda message: message.get("method") == "irls/output")
    assert output["params"] == {"token": "a", "text": "!"}
    assert not any(each.get("id") == number for each in client.unclaimed)


def test_main_gets_arguments_and_input(client):
    source = '#include <stdio.h>\nint main(int n, char **v) { printf("%s %c", v[1], getchar()); }'
    client.open(compile_c(source))
    assert run(client, args=["é"], input="x", token="a")["output"] == "é x"
    sent = (each["params"] for each in client.unclaimed if each.get("method") == "irls/output")
    assert "".join(each["text"] for each in sent) == "é x"
    with pytest.raises(ResponseError, match="list of strings"):
        run(client, args=[1])


def test_a_call_reaches_what_it_names_also_through_a_table(client):
    client.open(
        "@table = constant ptr @listed\n"
        "define void @listed() {\n  ret void\n}\n"
        "define void @other() {\n  ret void\n}\n"
        "define ptr @f() {\n  ret ptr @table ; not @other\n}\n"
    )
    ranges = client.request("irls/reachable", textDocument={"uri": URI}, function="@f")
    assert sorted((e["start"]["line"], e["end"]["line"]) for e in ranges) == [(1, 3), (7, 9)]


def test_a_run_replaces_the_one_before(client):
    client.open(SLOW)
    numbers = [start(client) for _ in range(6)]
    assert run(client, call="one")["summary"] == "one returned i32 1"
    for number in numbers:
        with pytest.raises(ResponseError, match="later run"):
            client.result(number)
    wait_until(lambda: not runners(client))


@pytest.mark.slow
def test_a_late_run_keeps_its_output():
    trial = try_out(Module.of(SLOW), [], "slow.ll", None, Limits(seconds=3))
    assert (trial.output, trial.status, trial.fault) == ("!", None, None)
    assert "stopped after 3 s" in trial.summary


def test_steps_and_output_are_bounded_and_the_input_is_empty():
    source = '#include <stdio.h>\nint main() { for (int n = getchar();;) printf("%d\\n", n++); }'
    trial = try_out(Module.of(compile_c(source)), [], "a.ll", None, Limits(50_000, output=200))
    start, end = trial.output.split(" bytes are left out]\n")
    assert start.startswith("-1\n0\n1\n")
    assert len(end) == 100
    assert int(end.split()[-1]) > 1000
    assert "50,000 steps. On the command line" in trial.fault.message
    assert not trial.fault.is_error
