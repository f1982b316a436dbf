"""The time to a verdict, and what a hard query costs the editor: `python -m benchmarks.proving`."""

from statistics import median
from time import sleep

from benchmarks.speed import keystrokes
from benchmarks.trees import this_tree, timed
from tests.helpers.client import URI, find, wait_until
from tests.helpers.proving import pair
from tests.helpers.verdicts import CAPABILITIES, HARD, busy_solver, solvers, verdicts

ROUNDS, SAMPLES = 5, 11
#: Each is right. Its parameters are %x and %y, and its result is %r.
PEEPHOLES = [
    pair("i32 @f(i32 %x, i32 %y)", f"{source}; ret i32 %r", f"{target}; ret i32 %r")
    for source, target in [
        ("%r = mul i32 %x, 8", "%r = shl i32 %x, 3"),
        ("%r = urem i32 %x, 16", "%r = and i32 %x, 15"),
        ("%n = sub i32 0, %y; %r = add i32 %x, %n", "%r = sub i32 %x, %y"),
        ("%n = xor i32 %x, -1; %r = add i32 %n, 1", "%r = sub i32 0, %x"),
        ("%o = or i32 %x, %y; %a = and i32 %x, %y; %r = sub i32 %o, %a", "%r = xor i32 %x, %y"),
        ("%c = icmp slt i32 %x, 0; %r = select i1 %c, i32 -1, i32 0", "%r = ashr i32 %x, 31"),
        ("%s = shl i32 %x, 8; %r = lshr i32 %s, 8", "%r = and i32 %x, 16777215"),
    ]
]


def verdict_in_server(client, text):
    """A document that is opened is verified at once, so there is no pause to subtract."""

    def prove():
        client.open(text)
        assert verdicts(client) == ["proved"]

    seconds = timed(prove)
    client.notify("textDocument/didClose", textDocument={"uri": URI})
    return seconds


def in_warm_server(tree):
    with tree.server(CAPABILITIES) as client:
        verdict_in_server(client, PEEPHOLES[0])
        return median(verdict_in_server(client, each) for each in PEEPHOLES * ROUNDS)


def on_command_line(tree):
    def prove(text):
        return timed(lambda: tree.irls("--prove", "--strict", "-", stdin=text.encode()))

    return median(map(prove, PEEPHOLES * 2))


def latencies(tree, text, prepare):
    """Of a hover and of a keystroke. A keystroke ends the query, so each gets a new one."""
    line, column = find(text, "%q, %y")
    at, hovers, keys = (line, column + 1), [], []
    with tree.server(CAPABILITIES) as client:
        client.notify("workspace/didChangeConfiguration", settings={"irls": {"timeout": 600}})
        client.open(text)
        for _ in range(SAMPLES):
            prepare(client)
            hovers.append(timed(lambda: client.ask("hover", at)))
            keys.append(keystrokes(client, at, 2)[0])
            wait_until(lambda: not solvers(client))
    return median(hovers), median(keys)


def row(measure, seconds, beside):
    print(f"| {measure} | {seconds * 1000:,.1f} ms | {beside} |", flush=True)


def main():
    tree = this_tree()
    print("| measure | median | beside |\n| --- | --- | --- |")
    row("an integer peephole, in a warm server", in_warm_server(tree), "target: under 100 ms")
    row("the same, from the command line", on_command_line(tree), "target: under 1,000 ms")
    idle = latencies(tree, HARD.replace("@tgt", "@other"), lambda _: sleep(0.5))
    busy = latencies(tree, HARD, busy_solver)
    for name, during, without in zip(("hover", "keystroke"), busy, idle, strict=True):
        row(f"a {name} during a hard query", during, f"with no query: {without * 1000:,.1f} ms")


if __name__ == "__main__":
    main()
