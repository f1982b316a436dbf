"""A small LSP client that talks plain JSON to a real server process."""

import json
import queue
import subprocess
import sys
import threading
import time
from itertools import count

import psutil

URI = "file:///test.ll"
#: The least with which a client gets code actions that carry their edits.
LITERALS = {
    "textDocument": {
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}
    }
}
_KINDS = {"valueSet": list(range(1, 26))}
_MARKDOWN = ["markdown", "plaintext"]
FULL_CAPABILITIES = {
    "textDocument": {
        "hover": {"contentFormat": _MARKDOWN},
        "completion": {
            "completionItem": {"documentationFormat": _MARKDOWN},
            "completionItemKind": _KINDS,
        },
        "signatureHelp": {
            "signatureInformation": {
                "documentationFormat": _MARKDOWN,
                "parameterInformation": {"labelOffsetSupport": True},
            }
        },
        "documentSymbol": {"symbolKind": _KINDS},
        "codeAction": {
            **LITERALS["textDocument"]["codeAction"],
            "disabledSupport": True,
            "dataSupport": True,
            "resolveSupport": {"properties": ["edit"]},
        },
    },
    "workspace": {"workspaceEdit": {"documentChanges": True}, "symbol": {"symbolKind": _KINDS}},
}


class ResponseError(Exception):
    def __init__(self, error):
        super().__init__(error["message"])
        self.code = error["code"]
        self.data = error.get("data")


class Client:
    def __init__(
        self,
        capabilities=FULL_CAPABILITIES,
        encoding="utf-16",
        settings=None,
        root=None,
        flags=(),
        program=(sys.executable, "-m", "irls"),
        **process,
    ):
        """With None for `capabilities`, the server is left uninitialized."""
        command = [*program, "--stdio", *flags]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **process
        )
        self.versions = {}
        #: What the server has sent and nobody has waited for yet.
        self.unclaimed = []
        self._incoming = queue.Queue()
        self._ids = count(1)
        threading.Thread(target=self._listen, daemon=True).start()
        if capabilities is None:
            return
        capabilities = {**capabilities, "general": {"positionEncodings": [encoding]}}
        self.capabilities = self.request(
            "initialize",
            processId=None,
            rootUri=root,
            capabilities=capabilities,
            initializationOptions=settings,
        )["capabilities"]
        self.notify("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _listen(self):
        stream = self.process.stdout
        while header := stream.readline():
            while stream.readline().strip():
                pass
            self._incoming.put(self.decode(stream.read(int(header.split(b":")[1]))))
        self._incoming.put(None)

    def decode(self, body):
        return json.loads(body)

    def _send(self, **message):
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def write(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def wait_for(self, matches, timeout=120):
        while True:
            for index, message in enumerate(self.unclaimed):
                if matches(message):
                    return self.unclaimed.pop(index)
            message = self._incoming.get(timeout=timeout)
            assert message is not None, "the server has ended"
            self.unclaimed.append(message)

    def answer(self, method, **reply):
        """Waits for a request of the server's, and returns its parameters."""
        asked = self.wait_for(lambda message: message.get("method") == method)
        self._send(id=asked["id"], **reply)
        return asked.get("params")

    def notify(self, method, /, **params):
        self._send(method=method, params=params)

    def start(self, method, /, **params):
        number = next(self._ids)
        self._send(id=number, method=method, **({"params": params} if params else {}))
        return number

    def result(self, number):
        reply = self.wait_for(
            lambda message: message.get("id") == number and "method" not in message
        )
        if "error" in reply:
            raise ResponseError(reply["error"])
        return reply.get("result")

    def request(self, method, /, **params):
        return self.result(self.start(method, **params))

    def workers(self, host):
        """The server's child processes that have this host."""
        children = psutil.Process(self.process.pid).children()
        try:
            return [each for each in children if host in each.cmdline()]
        except psutil.NoSuchProcess:
            return self.workers(host)

    # Documents

    def open(self, text, uri=URI):
        self.unclaimed.clear()
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        document = {"uri": uri, "languageId": "llvm", "version": version, "text": text}
        self.notify("textDocument/didOpen", textDocument=document)

    def change(self, start, end, text, uri=URI):
        self.versions[uri] += 1
        self.notify(
            "textDocument/didChange",
            textDocument={"uri": uri, "version": self.versions[uri]},
            contentChanges=[{"range": span(start, end), "text": text}],
        )

    def diagnostics(self, uri=URI):
        """The next set for the current version. An edit draws two: ours, and then LLVM's too."""
        return self.wait_for(
            lambda message: (
                message.get("method") == "textDocument/publishDiagnostics"
                and message["params"]["uri"] == uri
                and message["params"].get("version") == self.versions[uri]
            )
        )["params"]["diagnostics"]

    def ask(self, feature, at=None, uri=URI, **params):
        """A `textDocument/` request, with `at` as its position."""
        params |= {"position": position(at)} if at else {}
        return self.request(f"textDocument/{feature}", textDocument={"uri": uri}, **params)

    def actions(self, start, end=None, uri=URI, **context):
        context = {"diagnostics": [], **context}
        return self.ask("codeAction", uri=uri, range=span(start, end or start), context=context)

    def resolve(self, action):
        return self.request("codeAction/resolve", **action)


def wait_until(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def position(pair):
    return {"line": pair[0], "character": pair[1]}


def span(start, end):
    return {"start": position(start), "end": position(end)}


def find(text, needle):
    """The line and column of the first occurrence, for a line that is ASCII up to there."""
    before = text[: text.index(needle)]
    return before.count("\n"), len(before) - before.rfind("\n") - 1


def edited(text, workspace_edit):
    """The text after a workspace edit, whose columns are taken to count characters."""
    lines = text.split("\n")

    def offset(at):
        return sum(len(line) + 1 for line in lines[: at["line"]]) + at["character"]

    versioned = [each["edits"] for each in workspace_edit.get("documentChanges", ())]
    (listed,) = versioned or workspace_edit["changes"].values()
    edits = [(offset(e["range"]["start"]), offset(e["range"]["end"]), e) for e in listed]
    for start, end, edit in sorted(edits, key=lambda each: each[:2])[::-1]:
        text = text[:start] + edit["newText"] + text[end:]
    return text
