"""Every request gets a reply, and only a bug is logged."""

import io
import json
import subprocess

import pytest

from irls.server.core import Server
from tests.helpers.client import URI, Client, ResponseError, position

INVALID_REQUEST, INVALID_PARAMS, NOT_INITIALIZED, UNPARSED = -32600, -32602, -32002, -32700
DOCUMENT = {"textDocument": {"uri": URI}}
HOVER = {**DOCUMENT, "position": position((0, 0))}
BROKEN = "@g = global ptr @h\n"


def refusal(client, method, /, **params):
    with pytest.raises(ResponseError) as caught:
        client.request(method, **params)
    return caught.value.code


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    log = tmp_path_factory.mktemp("server") / "log"
    with log.open("w") as stream, Client(stderr=stream) as client:
        client.open(BROKEN)
        yield client
    assert log.read_text() == ""


@pytest.mark.parametrize(
    ("method", "params", "code"),
    [
        ("textDocument/hover", {}, INVALID_PARAMS),
        ("textDocument/hover", DOCUMENT, INVALID_PARAMS),
        ("textDocument/hover", {**DOCUMENT, "position": position((-1, 0))}, INVALID_PARAMS),
        ("textDocument/hover", {**DOCUMENT, "position": "here"}, INVALID_PARAMS),
        ("codeAction/resolve", {"title": "", "data": {"a": 1}}, INVALID_PARAMS),
        ("workspace/executeCommand", {"command": "nothing"}, INVALID_PARAMS),
        ("irls/graph", {}, INVALID_PARAMS),
        ("irls/nothing", {}, -32601),
        ("initialized", {"a": 1}, INVALID_REQUEST),
        ("initialize", {"processId": None, "capabilities": {}}, INVALID_REQUEST),
        ("textDocument/rename", {**HOVER, "newName": "llvm.g"}, -32803),
    ],
)
def test_a_bad_request_is_refused(client, method, params, code):
    assert refusal(client, method, **params) == code
    assert client.request("textDocument/hover", **HOVER)


@pytest.mark.parametrize(
    ("body", "number", "code"),
    [
        (b"{oops", None, UNPARSED),
        (b'"\xff"', None, UNPARSED),
        (b"[]", None, INVALID_REQUEST),
        (b'{"id": "a", "method": "shutdown"}', "a", INVALID_REQUEST),
        (b'{"jsonrpc": "1.0", "id": "b", "method": "shutdown"}', "b", INVALID_REQUEST),
        (b'{"jsonrpc": "2.0", "id": "c", "method": []}', "c", INVALID_REQUEST),
        (b'{"jsonrpc": "2.0", "id": "d"}', "d", INVALID_REQUEST),
    ],
)
def test_what_is_no_request_is_refused(client, body, number, code):
    client.write(body)
    reply = client.wait_for(lambda message: "error" in message, timeout=20)
    assert (reply["id"], reply["error"]["code"]) == (number, code)


def test_requests_before_initialize_and_after_shutdown():
    with Client(None, flags=["--clientProcessId=1"], stderr=subprocess.PIPE) as client:
        client.open(BROKEN)
        assert refusal(client, "textDocument/hover", **HOVER) == NOT_INITIALIZED
        assert refusal(client, "initialize", capabilities=3) == INVALID_PARAMS
        client.request("initialize", processId=None, capabilities={})
        assert client.request("textDocument/hover", **HOVER) is None  # It was never opened.
        client.request("shutdown")
        assert refusal(client, "textDocument/hover", **HOVER) == INVALID_REQUEST
        client.notify("exit")
        assert (client.process.wait(30), client.process.stderr.read()) == (0, b"")


def test_values_from_a_newer_protocol_are_passed_over():
    kinds = {"valueSet": [23, 99]}
    text_document = {
        "hover": {"contentFormat": ["asciidoc", "markdown"]},
        "documentSymbol": {"symbolKind": kinds, "tagSupport": kinds},
        "completion": {"completionItemKind": kinds, "insertTextMode": 9},
        "rename": {"prepareSupportDefaultBehavior": 9},
        "semanticTokens": {
            "requests": {},
            "tokenTypes": [],
            "tokenModifiers": [],
            "formats": ["x"],
        },
        "publishDiagnostics": {"tagSupport": kinds},
    }
    capabilities = {
        "general": {"positionEncodings": ["utf-7", "utf-8"]},
        "textDocument": text_document,
        "workspace": {"workspaceEdit": {"resourceOperations": ["copy"], "failureHandling": "x"}},
    }
    with Client(None, flags=["--clientProcessId", "1"]) as client:
        found = client.request("initialize", processId=1, trace="loud", capabilities=capabilities)
        assert found["capabilities"]["positionEncoding"] == "utf-8"
        client.open(BROKEN)
        assert client.ask("hover", (0, 0))["contents"]["kind"] == "markdown"
        assert client.ask("completion", (0, 17), context={"triggerKind": 9})["items"]


@pytest.mark.parametrize(("ending", "status"), [("exit", 1), ("shutdown", 0), ("hang up", 1)])
def test_the_end_comes_at_once_with_a_request_in_flight(ending, status):
    with Client({"workspace": {"configuration": True}}, stderr=subprocess.PIPE) as client:
        client.open("define void @main() {\n  br label %l\nl:\n  br label %l\n}\n")
        running = client.start("irls/run", **DOCUMENT)
        client.ask("hover", (0, 0))
        if ending == "shutdown":
            client.request("shutdown")
            with pytest.raises(ResponseError, match="cancel"):
                client.result(running)
        if ending == "hang up":
            client.process.stdin.close()
        else:
            client.notify("exit")
        assert (client.process.wait(20), client.process.stderr.read()) == (status, b"")


@pytest.mark.parametrize("handler", [lambda _: 1 / 0, lambda _: {1}], ids=["raises", "no JSON"])
def test_a_bug_is_logged_and_answered(handler, caplog):
    server, output = Server({}), io.BytesIO()
    server.feature("irls/bug")(handler)
    server.protocol.set_writer(output)
    for number, method in enumerate(("initialize", "irls/bug")):
        message = {"jsonrpc": "2.0", "id": number, "method": method, "params": {"capabilities": {}}}
        server.protocol.handle_message(server.protocol.structure_message(message))
    server.shutdown()
    sent = [part.partition(b"Content-Length")[0] for part in output.getvalue().split(b"\r\n\r\n")]
    (reply,) = (each for each in map(json.loads, sent[1:]) if each.get("id") == 1)
    assert reply["error"]["code"] == -32603
    assert "irls has a bug\nTraceback" in caplog.text


def codes(client):
    return [each["code"] for each in client.diagnostics()]


@pytest.mark.parametrize("empty", [{"irls": {}}, {"irls": None}, {}, None])
def test_removing_the_last_setting_takes_effect(empty):
    with Client() as client:
        client.notify(
            "workspace/didChangeConfiguration", settings={"irls": {"ignore": ["undefined"]}}
        )
        client.open(BROKEN)
        assert codes(client) == []
        client.notify("workspace/didChangeConfiguration", settings=empty)
        assert codes(client) == ["undefined"]


def test_an_empty_answer_undoes_an_earlier_one_but_not_the_initial_options():
    with Client(
        {"workspace": {"configuration": True}}, settings={"ignore": ["undefined"]}
    ) as client:
        client.answer("workspace/configuration", result=[None])
        client.open(BROKEN)
        assert codes(client) == []
        for section, expected in (({"ignore": ["undefined", "phi"]}, []), (None, ["undefined"])):
            client.notify("workspace/didChangeConfiguration", settings=None)
            client.answer("workspace/configuration", result=[section])
            assert codes(client) == expected
