import os
import signal

import pytest

from tests.helpers.cancelling import has_ended
from tests.helpers.client import (
    FULL_CAPABILITIES,
    URI,
    Client,
    ResponseError,
    edited,
    position,
    span,
    wait_until,
)
from tests.helpers.lit import tools
from tests.helpers.tools import SAMPLES, irls, read

COMMANDS = ["irls.runTest", "irls.updateChecks", "irls.showTestOutput"]
DOCUMENT = {"uri": URI}


@pytest.fixture
def client():
    capabilities = FULL_CAPABILITIES | {"experimental": {"irlsCommands": COMMANDS}}
    with Client(capabilities, settings={"tools": tools()}) as client:
        yield client


@pytest.mark.slow
def test_write_break_see_and_mend(client):
    client.open(text := read(SAMPLES / "lit.ll"))
    text = edited(text, client.request("irls/updateChecks", textDocument=DOCUMENT)["edit"])
    client.open(broken := text.replace("mul i32 %x, 8", "mul i32 %x, 16"))
    result = client.request("irls/runTest", textDocument=DOCUMENT)
    (failure,) = result["failures"]
    assert "shl i32 [[X]], 3" in broken.splitlines()[failure["range"]["start"]["line"]]
    assert "shl i32 %x, 4" in result["output"].splitlines()[failure["outputLine"]]

    shown = client.wait_for(lambda each: "check-failed" in str(each))["params"]["diagnostics"]
    context = {"diagnostics": shown, "only": ["quickfix"]}
    fixes = client.ask("codeAction", range=failure["range"], context=context)
    assert [each["title"] for each in fixes] == [
        "Update the checks of @times_eight",
        "Update all checks",
        "Show the real output",
    ]
    details = fixes[0]["command"]["arguments"][1]
    update = client.request("irls/updateChecks", textDocument=DOCUMENT, **details)
    client.open(edited(broken, update["edit"]))
    assert client.request("irls/runTest", textDocument=DOCUMENT)["status"] == "passed"


def test_hand_written_checks_need_a_second_request(client):
    client.open(read(SAMPLES / "lit.ll").replace("  ret", "; CHECK: shl\n  ret"))
    with pytest.raises(ResponseError, match="hand-written"):
        client.request("irls/updateChecks", textDocument=DOCUMENT)
    assert client.request("irls/updateChecks", textDocument=DOCUMENT, replaces=True)["edit"]


def test_only_a_request_to_run_runs_a_run_line(client, tmp_path):
    path, mark = tmp_path / "a.ll", tmp_path / "ran"
    text = f"; RUN: touch {mark} \\\n; RUN: {mark}\n; RUN: false\n{read(SAMPLES / 'fold-phi.ll')}"
    path.write_text(text)
    client.open(text, uri := path.as_uri())
    client.diagnostics(uri)
    lenses = [
        each for each in client.ask("codeLens", uri=uri) if each["range"]["start"]["line"] < 3
    ]
    assert [(each["range"]["start"]["line"], each["command"]["title"]) for each in lenses] == [
        (0, "Run this line"),
        (0, "Run all"),
        (0, "Update the checks"),
        (2, "Run this line"),
    ]
    for feature in ("hover", "completion", "definition"):
        client.ask(feature, (0, 9), uri)
    for action in client.ask(
        "codeAction", uri=uri, range=span((0, 9), (0, 9)), context={"diagnostics": []}
    ):
        client.request("codeAction/resolve", **action)
    for command in (["--check", "--fix"], ["--list"], ["--apply", "fold-phi"], ["--passes", "O1"]):
        irls(*command, path)
    assert not mark.exists()
    result = client.request("irls/runTest", textDocument={"uri": uri}, line=0)
    assert (result["status"], mark.exists()) == ("passed", True)


def test_run_lines_are_listed_from_the_editor_or_else_from_disk(client, tmp_path):
    path = tmp_path / "a.ll"
    path.write_text(
        "; RUN: echo one | \\\n; RUN:   cat\n\n; RUN: true\n", "utf-8-sig", newline="\r\n"
    )
    document = {"uri": path.as_uri()}
    assert client.request("irls/runLines", textDocument=document) == [
        {"line": 0, "command": "echo one | cat"},
        {"line": 3, "command": "true"},
    ]
    path.unlink()
    assert client.request("irls/runLines", textDocument=document) is None
    client.open("\n; RUN: false\n")
    listed = client.request("irls/runLines", textDocument=DOCUMENT)
    assert listed == [{"line": 1, "command": "false"}]


@pytest.mark.slow
def test_a_test_that_is_not_open_runs_from_disk(client, tmp_path):
    path = tmp_path / "a.ll"
    text = "; RUN: true\n; RUN: echo one | \\\n; RUN: FileCheck %s\n; RUN: true\n; CHECK: two\n"
    path.write_text(text, "utf-8-sig", newline="\r\n")
    result = client.request("irls/runTest", textDocument={"uri": path.as_uri()})
    assert (result["status"], result["runLine"], result["output"]) == ("failed", 1, "one\n")
    assert [each["range"] for each in result["failures"]] == [span((4, 2), (4, 12))]
    path.unlink()
    assert client.request("irls/runTest", textDocument={"uri": path.as_uri()}) is None


@pytest.mark.parametrize(
    ("text", "method", "params", "reason"),
    [
        ("; nothing\n", "runTest", {}, "there is no RUN line"),
        ("; RUN: true\n", "runTest", {"line": 9}, "line 10 is no RUN line"),
        ("; RUN: true\n", "updateChecks", {"position": position((0, 0))}, "in no function"),
    ],
)
def test_a_request_about_nothing_says_so(client, text, method, params, reason):
    client.open(text)
    with pytest.raises(ResponseError, match=reason):
        client.request(f"irls/{method}", textDocument=DOCUMENT, **params)


@pytest.mark.slow
@pytest.mark.parametrize(
    "end", ["exit", "end of input", "didClose", "SIGHUP", "SIGTERM", "SIGKILL"]
)
def test_a_run_ends_with_the_server_or_its_document(tmp_path, end):
    noted = tmp_path / "pid"
    with Client(env=os.environ | {"TMPDIR": str(tmp_path)}) as client:
        client.open(f"; RUN: sh -c 'echo $$ > {noted}; exec sleep 100'\n")
        client.start("irls/runTest", textDocument=DOCUMENT)
        wait_until(lambda: noted.exists() and read(noted).endswith("\n"))
        if end == "exit":
            client.request("shutdown")
            client.notify("exit")
        elif end == "end of input":
            client.process.stdin.close()
        elif end == "didClose":
            client.notify("textDocument/didClose", textDocument=DOCUMENT)
        else:
            client.process.send_signal(signal.Signals[end])
        wait_until(lambda: has_ended(int(read(noted))))
        wait_until(lambda: list(tmp_path.iterdir()) == [noted])


def test_closing_a_document_ends_its_run_in_the_interpreter(client):
    client.open("define void @main() {\n  br label %l\nl:\n  br label %l\n}\n")
    running = client.start("irls/run", textDocument=DOCUMENT)
    client.notify("textDocument/didClose", textDocument=DOCUMENT)
    with pytest.raises(ResponseError, match="cancel"):
        client.result(running)


@pytest.mark.slow
def test_an_untitled_test_has_the_workspaces_tools(tmp_path):
    (tmp_path / "irls.toml").write_text('tools = "."\n')
    (tmp_path / "ours").symlink_to("/bin/true")
    with Client(settings={"trustedFolders": [str(tmp_path)]}, root=tmp_path.as_uri()) as client:
        client.open("; RUN: ours\n", uri := "untitled:Untitled-1")
        assert client.request("irls/runTest", textDocument={"uri": uri})["status"] == "passed"
