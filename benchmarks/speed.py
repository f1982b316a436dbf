"""irls beside llvm-as and opt, or beside an older revision: `python -m benchmarks.speed`."""

import re
from argparse import ArgumentParser
from contextlib import nullcontext
from functools import partial
from itertools import cycle, islice
from statistics import median, quantiles
from time import perf_counter, sleep

import psutil

from benchmarks import comparison, inputs
from benchmarks.trees import run, this_tree, timed
from irls.transforms.registry import TRANSFORMATIONS
from tests.helpers.client import find

RUNS = 7
OPERAND = re.compile(r"= load \w+, ptr %")
# Only LLVM's verifier sees this fault, so to locate it irls parses and checks the whole file.
WORST_FAULT = "define void @faulty() {\n  load i8, ptr null, !nonnull !{}\n  ret void\n}\n"


class BesidePeers:
    """Measures this tree, and prints each figure beside its peer's and its target."""

    keystrokes = 200

    def __init__(self):
        self.tree = this_tree()

    def header(self):
        print("| measure | irls | beside | ratio | target, at most | met |")
        print("| --- | --- | --- | --- | --- | --- |")

    def peer(self, action):
        return median(timed(action) for _ in range(RUNS))

    def measure(self, take, *, seconds, peer=None, runs=1):
        """The median of each figure that `take(tree)` gives, and then of the peer's time.

        They take turns, so that a busy moment hits both alike. `seconds` is for a comparison.
        """
        rounds = [take(self.tree) + ([timed(peer)] if peer else []) for _ in range(runs)]
        return [median(figures) for figures in zip(*rounds, strict=True)]

    def measure_sizes(self, take):
        return take(self.tree)

    def knows(self, transformation):
        return True

    def row(self, measure, ours, peer, limit, peer_name="llvm-as", unit="ms"):
        scale = 1000 if unit == "ms" else 1
        met = "yes" if ours <= limit * peer else "**no**"
        print(
            f"| {measure} | {ours * scale:,.1f} {unit} | {peer_name}: {peer * scale:,.1f} {unit} "
            f"| {ours / peer:.2f} | {limit:.2f} | {met} |",
            flush=True,
        )


def command(*arguments, stdin=None):
    return lambda tree: [timed(lambda: tree.irls(*arguments, stdin=stdin))]


def llvm_as(path):
    return partial(run, "llvm-as-22", "-disable-output", path)


def size(path):
    return f"{path.stat().st_size / 1e6:.1f} MB"


def place_to_type(text, function=None):
    """Just after the `%` of an operand, in the middle of the file or of a function."""
    start = len(text) // 2
    if function:
        start = text.index(f"{function}(")
        start = (start + text.index("\n}", start)) // 2
    return position_of(text, OPERAND.search(text, start).end())


def position_of(text, offset):
    return text.count("\n", 0, offset), offset - text.rindex("\n", 0, offset) - 1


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


def keystroke_time(bench, path, places):
    text, count = path.read_text(), bench.keystrokes // len(places)

    def take(tree):
        with tree.server() as client:
            client.open(text)
            client.diagnostics()
            return [median(each for at in places for each in keystrokes(client, at, count))]

    return bench.measure(take, seconds=25)[0]


def typing(bench):
    small, large, long = inputs.unoptimized(), inputs.repeated(10), inputs.with_long_function()
    peer = bench.peer(llvm_as(small))
    text = small.read_text()
    places = [place_to_type(text[: len(text) * tenth // 10]) for tenth in range(1, 11)]
    ours = keystroke_time(bench, small, places)
    bench.row(f"keystroke to diagnostic, {size(small)}", ours, peer, 1 / 20)
    larger = keystroke_time(bench, large, places)  # It starts with the same text.
    bench.row(f"the same, {size(large)}", larger, ours, 2, f"irls on {size(small)}")
    lengthy = keystroke_time(bench, long, [place_to_type(long.read_text(), "@lengthy")])
    bench.row("the same, in a function of 5,000 lines", lengthy, peer, 1 / 3)


def untouched(bench):
    """The first keystroke in each of 40 functions, which the server has had no reason to parse."""
    path = inputs.unoptimized()
    text = path.read_text()
    # Evenly spread over the text, as a reader's places are. That favours the longer functions.
    loads = list(OPERAND.finditer(text))
    places = {
        text.rindex("\ndefine ", 0, load.end()): position_of(text, load.end())
        for load in loads[:: len(loads) // 40]
    }

    def take(tree):
        with tree.server() as client:
            client.open(text)
            client.diagnostics()
            sleep(0.5)  # Nobody types sooner, and the server uses the time to fill its caches.
            return [median(keystrokes(client, at, 2)[0] for at in places.values())]

    times = bench.measure(take, peer=llvm_as(path), runs=RUNS, seconds=25)
    bench.row(f"first keystroke in a function, {size(path)}", *times, 1 / 50)


def opening(bench):
    path = inputs.with_debug_info()
    text = path.read_text()
    at = place_to_type(text[: text.index("\n!0 = ")])

    def take(tree):
        with tree.server() as client:
            return [timed(lambda: (client.open(text), client.ask("hover", at)))]

    times = bench.measure(take, peer=llvm_as(path), runs=RUNS, seconds=20)
    bench.row(f"open to first hover, {size(path)}", *times, 1)


def busy(bench):
    """After an edit, LLVM and then our checks go over all of it. A hover on an
    allocation sets the points-to analysis going as well."""
    path = inputs.unoptimized()
    allocation = "define void @allocate() {\n  %p = call ptr @malloc(i64 8)\n  ret void\n}\n"
    text = path.read_text() + allocation + "declare ptr @malloc(i64)\n"
    peer = bench.peer(llvm_as(path))
    line, column = find(text, "call ptr @malloc(i64 8)")
    requests = {
        "hover": lambda client, at: client.ask("hover", at),
        "completion": lambda client, at: client.ask("completion", at),
        "code actions": lambda client, at: client.actions(at),
    }

    def session(tree):
        with tree.server() as client:
            client.open(text)
            client.diagnostics()
            client.change(end_of(text), end_of(text), WORST_FAULT)
            document = {"uri": next(iter(client.versions))}
            position = {"line": line, "character": column}
            client.start("textDocument/hover", textDocument=document, position=position)
            for step in range(30):
                near = place_to_type(text[: len(text) * (step + 10) // 40])
                yield [timed(partial(ask, client, near)) for ask in requests.values()]
                sleep(0.01)

    def take(tree):
        steps = [times for _ in range(3) for times in session(tree)]
        return [quantiles(times, n=20)[-1] for times in zip(*steps, strict=True)]

    for name, ours in zip(requests, bench.measure(take, seconds=50), strict=True):
        bench.row(f"{name} while busy, 95th percentile", ours, peer, 1 / 5)


def checking(bench):
    path = inputs.with_debug_info()
    times = bench.measure(command("--check", path), peer=llvm_as(path), runs=15, seconds=15)
    bench.row(f"`--check`, {size(path)}", *times, 1.3)
    paths = inputs.small_files(300)
    names = "\0".join(map(str, paths)).encode()
    peer = partial(run, "xargs", "-0", "-P2", "-n1", "llvm-as-22", "-disable-output", stdin=names)
    times = bench.measure(command("--check", *paths), peer=peer, runs=3, seconds=15)
    bench.row("`--check`, 300 small files", *times, 0.5, "`xargs -P2 -n1 llvm-as`")


def applying(bench):
    path = inputs.unoptimized()
    peer = bench.peer(partial(run, "opt-22", "-S", "-passes=verify", path))
    for name in filter(bench.knows, TRANSFORMATIONS):
        (ours,) = bench.measure(command("--apply", name, path), seconds=12)
        bench.row(f"`--apply {name}`, {size(path)}", ours, peer, 20, "opt")


def scaling(bench):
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
        return command("--apply", "fold-phi", "-", stdin=text.encode())

    many, few = folding(10_000), folding(1_000)
    times = bench.measure(many, peer=lambda: few(bench.tree), runs=3, seconds=40)
    bench.row("`--apply fold-phi`, 10,000 sites", *times, 10, "1,000 sites")


def resident_sizes(text, tree):
    """In MB: the most, after 1,000 edits, and after 10,000."""
    at = place_to_type(text[: text.index("\n!0 = ")])
    with tree.server() as client:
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
    return max(used), used[0], used[-1]


def memory(bench):
    for path in (inputs.unoptimized(), inputs.with_debug_info()):
        text = path.read_text()
        most, first, last = bench.measure_sizes(partial(resident_sizes, text))
        allowed = 100 + 15 * len(text) / 1e6
        bench.row(f"server memory, {size(path)}", most, allowed, 1, "100 MB + 15 x the file", "MB")
        bench.row("the same, after 10,000 edits", last, first, 1.05, "after 1,000", "MB")


SECTIONS = {
    each.__name__: each
    for each in (typing, untouched, opening, busy, checking, applying, scaling, memory)
}


def main():
    parser = ArgumentParser(prog="python -m benchmarks.speed")
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    comparison.add_option(parser)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"no section is called {unknown[0]}: choose from {', '.join(SECTIONS)}")
    revision = arguments.against
    with comparison.against(revision) if revision else nullcontext(BesidePeers()) as bench:
        bench.header()
        for name in arguments.sections or SECTIONS:
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
