"""irls beside llvm-as and opt, in one run: `python -m benchmarks.speed [SECTION...]`."""

import compileall
import re
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles
from time import perf_counter, sleep

import psutil

import irls
from benchmarks import inputs
from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.client import Client, find

IRLS = [sys.executable, "-m", "irls"]
RUNS = 7
# Only LLVM's verifier sees this fault, so to locate it irls parses and checks the whole file.
WORST_FAULT = "define void @faulty() {\n  load i8, ptr null, !nonnull !{}\n  ret void\n}\n"


def timed(action):
    start = perf_counter()
    action()
    return perf_counter() - start


def command(*words, stdin=None):
    return lambda: subprocess.run(words, input=stdin, capture_output=True, check=True)


def llvm_as(path):
    return command("llvm-as-22", "-disable-output", path)


def interleaved(*actions, runs=RUNS):
    """The median time of each. They take turns, so that a busy moment hits all alike."""
    rounds = [[timed(action) for action in actions] for _ in range(runs)]
    return [median(times) for times in zip(*rounds, strict=True)]


def size(path):
    return f"{path.stat().st_size / 1e6:.1f} MB"


def row(measure, ours, peer, limit, peer_name="llvm-as", unit="ms"):
    scale = 1000 if unit == "ms" else 1
    met = "yes" if ours <= limit * peer else "**no**"
    print(
        f"| {measure} | {ours * scale:,.1f} {unit} | {peer_name}: {peer * scale:,.1f} {unit} "
        f"| {ours / peer:.2f} | {limit:.2f} | {met} |",
        flush=True,
    )


def place_to_type(text, function=None):
    """Just after the `%` of an operand, in the middle of the file or of a function."""
    start = len(text) // 2
    if function:
        start = text.index(f"{function}(")
        start = (start + text.index("\n}", start)) // 2
    at = re.compile(r"= load \w+, ptr %").search(text, start).end()
    return text.count("\n", 0, at), at - text.rindex("\n", 0, at) - 1


def end_of(text):
    return text.count("\n"), 0


def keystrokes(client, at, count):
    """Types a letter that makes an error and deletes it again, timing each to its diagnostics."""
    after = at[0], at[1] + 1
    times = []
    for end, text in islice(cycle([(at, "x"), (after, "")]), count):
        start = perf_counter()
        client.change(at, end, text)
        errors = [each for each in client.diagnostics() if each["severity"] == 1]
        times.append(perf_counter() - start)
        assert bool(errors) == bool(text)
    return times


def keystroke_time(path, places):
    with Client() as client:
        client.open(path.read_text())
        client.diagnostics()
        return median(each for at in places for each in keystrokes(client, at, 200 // len(places)))


def typing():
    small, large, long = inputs.unoptimized(), inputs.repeated(10), inputs.with_long_function()
    (peer,) = interleaved(llvm_as(small))
    text = small.read_text()
    places = [place_to_type(text[: len(text) * tenth // 10]) for tenth in range(1, 11)]
    ours = keystroke_time(small, places)
    row(f"keystroke to diagnostic, {size(small)}", ours, peer, 1 / 20)
    larger = keystroke_time(large, places)  # It starts with the same text.
    row(f"the same, {size(large)}", larger, ours, 2, f"irls on {size(small)}")
    lengthy = keystroke_time(long, [place_to_type(long.read_text(), "@lengthy")])
    row("the same, in a function of 5,000 lines", lengthy, peer, 1 / 3)


def opening():
    path = inputs.with_debug_info()
    text = path.read_text()
    at = place_to_type(text[: text.index("\n!0 = ")])
    ours, peers = [], []
    for _ in range(RUNS):
        with Client() as client:
            ours.append(timed(lambda: (client.open(text), client.ask("hover", at))))
        peers.append(timed(llvm_as(path)))
    row(f"open to first hover, {size(path)}", median(ours), median(peers), 1)


def busy():
    """After an edit, LLVM and then our checks go over all of it. A hover on an
    allocation sets the points-to analysis going as well."""
    path = inputs.unoptimized()
    allocation = "define void @allocate() {\n  %p = call ptr @malloc(i64 8)\n  ret void\n}\n"
    text = path.read_text() + allocation + "declare ptr @malloc(i64)\n"
    (peer,) = interleaved(llvm_as(path))
    line, column = find(text, "call ptr @malloc(i64 8)")
    times = {"hover": [], "completion": [], "code actions": []}
    for _ in range(3):
        with Client() as client:
            client.open(text)
            client.diagnostics()
            client.change(end_of(text), end_of(text), WORST_FAULT)
            document = {"uri": next(iter(client.versions))}
            position = {"line": line, "character": column}
            client.start("textDocument/hover", textDocument=document, position=position)
            for step in range(30):
                near = place_to_type(text[: len(text) * (step + 10) // 40])
                times["hover"].append(timed(lambda c=client, at=near: c.ask("hover", at)))
                times["completion"].append(timed(lambda c=client, at=near: c.ask("completion", at)))
                times["code actions"].append(timed(lambda c=client, at=near: c.actions(at)))
                sleep(0.01)
    for name, each in times.items():
        row(f"{name} while busy, 95th percentile", quantiles(each, n=20)[-1], peer, 1 / 5)


def checking():
    path = inputs.with_debug_info()
    row(
        f"`--check`, {size(path)}",
        *interleaved(command(*IRLS, "--check", path), llvm_as(path), runs=15),
        1.3,
    )
    paths = inputs.small_files(300)
    names = "\0".join(map(str, paths)).encode()
    peer = command("xargs", "-0", "-P2", "-n1", "llvm-as-22", "-disable-output", stdin=names)
    times = interleaved(command(*IRLS, "--check", *paths), peer, runs=3)
    row("`--check`, 300 small files", *times, 0.5, "`xargs -P2 -n1 llvm-as`")


def applying():
    path = inputs.unoptimized()
    (peer,) = interleaved(command("opt-22", "-S", "-passes=verify", path))
    for name in TRANSFORMATIONS:
        ours = timed(command(*IRLS, "--apply", name, path))
        row(f"`--apply {name}`, {size(path)}", ours, peer, 20, "opt")


def scaling():
    """All the sites are in one function, which is where the time could grow with their square."""

    def folding(count):
        diamonds = "".join(
            f"j{i}:\n  %v{i} = phi i32 [ %x{i}, %l{i} ], [ %y{i}, %r{i} ]\n"
            f"  br i1 %c, label %l{i + 1}, label %r{i + 1}\n"
            f"l{i}:\n  %x{i} = add i32 %a, 1\n  br label %j{i}\n"
            f"r{i}:\n  %y{i} = add i32 %a, 2\n  br label %j{i}\n"
            for i in range(count)
        )
        text = "define void @f(i1 %c, i32 %a) {\n  br i1 %c, label %l0, label %r0\n"
        text += f"{diamonds}l{count}:\n  ret void\nr{count}:\n  ret void\n}}\n"
        return command(*IRLS, "--apply", "fold-phi", "-", stdin=text.encode())

    many, few = interleaved(folding(10_000), folding(1_000), runs=3)
    row("`--apply fold-phi`, 10,000 sites", many, few, 10, "1,000 sites")


def memory():
    for path in (inputs.unoptimized(), inputs.with_debug_info()):
        text = path.read_text()
        at = place_to_type(text[: text.index("\n!0 = ")])
        with Client() as client:
            client.open(text + WORST_FAULT)
            client.diagnostics()
            client.change(end_of(text), end_of(text + WORST_FAULT), "")
            client.diagnostics()
            process = psutil.Process(client.process.pid)
            used = []
            for _ in range(10):
                keystrokes(client, at, 1000)
                client.diagnostics()
                used.append(process.memory_info().rss / 1e6)
        allowed = 100 + 15 * len(text) / 1e6
        row(f"server memory, {size(path)}", max(used), allowed, 1, "100 MB + 15 x the file", "MB")
        row("the same, after 10,000 edits", used[-1], used[0], 1.05, "after 1,000", "MB")


SECTIONS = [typing, opening, busy, checking, applying, scaling, memory]

if __name__ == "__main__":
    compileall.compile_dir(Path(irls.__file__).parent, quiet=1)  # As an installer does.
    print("| measure | irls | beside | ratio | target, at most | met |")
    print("| --- | --- | --- | --- | --- | --- |")
    for section in SECTIONS:
        if section.__name__ in sys.argv[1:] or not sys.argv[1:]:
            section()
