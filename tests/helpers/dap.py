"""A small client of the Debug Adapter Protocol, for a real `irls --debug-adapter`."""

import json
import queue
import subprocess
import threading
from itertools import count

from tests.helpers.tools import IRLS


class RefusalError(Exception):
    def __init__(self, response):
        super().__init__(response["message"])
        self.body = response["body"]


class Session:
    def __init__(self, folder, program=IRLS, process=None, **initialize):
        self.path = folder / "program.ll"
        self.process = subprocess.Popen(
            [*program, "--debug-adapter"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            **(process or {}),
        )
        self.text = ""
        #: The category and text of each output event so far.
        self.printed = []
        self._unclaimed = []
        self._incoming = queue.Queue()
        self._numbers = count(1)
        threading.Thread(target=self._listen, daemon=True).start()
        self.capabilities = self.request("initialize", adapterID="irls", **initialize)
        self.event("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def _listen(self):
        stream = self.process.stdout
        while header := stream.readline():
            stream.readline()
            self._incoming.put(json.loads(stream.read(int(header.split(b":")[1]))))
        self._incoming.put(None)

    def _wait_for(self, matches):
        while True:
            for index, message in enumerate(self._unclaimed):
                if matches(message):
                    return self._unclaimed.pop(index)
            message = self._incoming.get(timeout=120)
            assert message, "the adapter has gone"
            if message.get("event") == "output":
                self.printed.append((message["body"]["category"], message["body"]["output"]))
            self._unclaimed.append(message)

    def send(self, body):
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def post(self, command, /, **arguments):
        number = next(self._numbers)
        message = {"seq": number, "type": "request", "command": command, "arguments": arguments}
        self.send(json.dumps(message).encode())
        return number

    def response(self, number):
        response = self._wait_for(lambda message: message.get("request_seq") == number)
        if not response["success"]:
            raise RefusalError(response)
        return response["body"]

    def request(self, command, /, **arguments):
        return self.response(self.post(command, **arguments))

    def event(self, *names):
        """The body of the next of these, with its name."""
        found = self._wait_for(lambda message: message.get("event") in names)
        return {"event": found["event"], **found["body"]}

    def output(self, category):
        return "".join(text for kind, text in self.printed if kind == category)

    # Running

    def launch(self, text, **arguments):
        self.text = text
        self.path.write_bytes(text.encode())
        self.request("launch", program=str(self.path), **arguments)

    def line(self, part):
        return self.text[: self.text.index(part)].count("\n") + 1

    def break_at(self, *parts, **options):
        """Each is a line, or a part of its text."""
        lines = [self.line(each) if isinstance(each, str) else each for each in parts]
        listed = [{"line": line, **options} for line in lines]
        source = {"path": str(self.path)}
        return self.request("setBreakpoints", source=source, breakpoints=listed)["breakpoints"]

    def go(self, command="continue"):
        """Gives the next stop, or the exit."""
        self.request(command, threadId=1)
        return self.event("stopped", "exited")

    def start(self):
        return self.go("configurationDone")

    def run_to(self, text, part, **arguments):
        self.launch(text, **arguments)
        self.break_at(part)
        assert self.start().get("reason") == "breakpoint", self.printed

    # Looking

    def stack(self, **paging):
        return self.request("stackTrace", threadId=1, **paging)["stackFrames"]

    @property
    def here(self):
        """The text of the line that runs next."""
        return self.text.splitlines()[self.stack(levels=1)[0]["line"] - 1].strip()

    def expand(self, parent, **paging):
        reference = parent["variablesReference"]
        found = self.request("variables", variablesReference=reference, **paging)["variables"]
        return {each["name"]: each for each in found}

    def scope(self, name="Locals", depth=0):
        scopes = self.request("scopes", frameId=self.stack()[depth]["id"])["scopes"]
        return self.expand(next(each for each in scopes if each["name"] == name))

    def evaluate(self, text, depth=0):
        frame = self.stack(levels=depth + 1)[depth]["id"]
        return self.request("evaluate", expression=text, frameId=frame, context="watch")

    def hover(self, text, part=None, **more):
        """On the line that has `part`. Without that, the client does not say where it hovers."""
        place = {"line": self.line(part), "source": {"path": str(self.path)}} if part else {}
        arguments = {"expression": text, "context": "hover", "frameId": 1} | place | more
        return self.request("evaluate", **arguments)["result"]

    def value(self, text, depth=0):
        return self.evaluate(text, depth)["result"]


def values(variables):
    return {name: each["value"] for name, each in variables.items()}
