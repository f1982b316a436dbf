"""irls on a large dump, and on small files: `python -m benchmarks.dumps [SECTION...]`."""

import json
import sys
from functools import partial
from statistics import median
from time import perf_counter, sleep

from benchmarks import inputs
from benchmarks.speed import BesidePeers, command, keystroke_time, llvm_as, place_to_type, size
from benchmarks.trees import run, timed
from tests.helpers.client import FULL_CAPABILITIES, URI, Client, position
from tests.helpers.tools import corpus

DOCUMENT = {"textDocument": {"uri": URI}}
WHOLE_FILE = (
    "textDocument/semanticTokens/full",
    "textDocument/documentSymbol",
    "textDocument/foldingRange",
    "textDocument/codeLens",
    "irls/sites",
)
NESTED = {"hierarchicalDocumentSymbolSupport": True}
CAPABILITIES = FULL_CAPABILITIES | {
    "textDocument": FULL_CAPABILITIES["textDocument"] | {"documentSymbol": NESTED}
}


class Hasty(Client):
    """It does not decode a long reply, since that time would be the editor's and not ours."""

    def decode(self, body):
        if len(body) < 100_000:
            return json.loads(body)
        return {"id": int(body[:100].partition(b'"id":')[2].partition(b",")[0]), "result": None}

    def has_answered(self, number):
        return any(each.get("id") == number and "method" not in each for each in self.unclaimed)


def opened(text):
    client = Hasty(CAPABILITIES)
    client.open(text)
    client.diagnostics()
    return client


def in_code(text):
    return place_to_type(text[: text.index("\n!0 = ")])


def hovering(bench):
    path = inputs.large_with_debug_info()
    text = path.read_text()
    at = in_code(text)
    for method in WHOLE_FILE:
        with opened(text) as client:
            hover = partial(client.ask, "hover", at)
            hover()
            number, times = client.start(method, **DOCUMENT), []
            while not client.has_answered(number):
                times.append(timed(hover))
                sleep(0.02)
        name = method.removeprefix("textDocument/")
        bench.row(f"slowest hover during `{name}`, {size(path)}", max(times), 0.1, 1, "the limit")

    table = (
        f"@table = constant [150000 x i32] [{', '.join(f'i32 {n % 97}' for n in range(150000))}]"
    )
    with opened(f"{table}\ndefine ptr @f() {{\n  ret ptr @table\n}}\n") as client:
        client.ask("hover", (2, 3))
        for column in (3, 40, 5000, 600_000):
            number = client.start("textDocument/hover", position=position((0, column)), **DOCUMENT)
            client.notify("$/cancelRequest", id=number)
        times = [timed(partial(client.ask, "hover", at)) for at in ((2, 12), (0, 3), (0, 600_000))]
    bench.row(
        "slowest hover on a 1 MB array, after four cancelled", max(times), 0.1, 1, "the limit"
    )


def outline(path, request):
    with opened(path.read_text()) as client:
        start = perf_counter()
        client.ask(request)
        return [perf_counter() - start]


def whole_file(bench):
    path = inputs.large_with_debug_info()
    peer = llvm_as(path)
    for request in ("documentSymbol", "foldingRange"):
        take = lambda _, request=request: outline(path, request)  # noqa: E731
        times = bench.measure(take, peer=peer, runs=3, seconds=0)
        bench.row(f"first `{request}`, {size(path)}", *times, 2)
    ours = keystroke_time(bench, path, [in_code(path.read_text())])
    bench.row(f"keystroke to diagnostic, {size(path)}", ours, bench.peer(peer), 1 / 50)
    times = bench.measure(command("--list", "--all", path), peer=peer, runs=3, seconds=0)
    bench.row(f"`--list --all`, {size(path)}", *times, 6)


def growth(bench):
    small, large = inputs.unoptimized(), inputs.repeated(10)
    measures = {
        "`documentSymbol`": lambda path: outline(path, "documentSymbol"),
        "`foldingRange`": lambda path: outline(path, "foldingRange"),
        "`--check`": lambda path: command("--check", path)(bench.tree),
        "`--list --all`": lambda path: command("--list", "--all", path)(bench.tree),
    }
    for name, take in measures.items():
        (more,), less = take(large), median(take(small)[0] for _ in range(3))
        bench.row(f"{name}, {size(large)}", more, less, 12, f"irls on {size(small)}")


def small_files(bench):
    paths = [each for each in corpus("valid") if each.stat().st_size < 10_000]
    paths = paths[:: len(paths) // 300][:300]
    one = inputs.small_files(1)[0]
    times = bench.measure(command("--check", one), peer=llvm_as(one), runs=31, seconds=0)
    bench.row("`--check`, one small file", *times, 5)
    names = "\0".join(map(str, paths)).encode()
    peer = partial(run, "xargs", "-0", "-P2", "-n1", "llvm-as-22", "-disable-output", stdin=names)
    times = bench.measure(command("--check", *paths), peer=peer, runs=5, seconds=0)
    bench.row("`--check`, 300 small files of the corpus", *times, 0.4, "`xargs -P2 -n1 llvm-as`")


SECTIONS = {each.__name__: each for each in (hovering, whole_file, growth, small_files)}

if __name__ == "__main__":
    measuring = BesidePeers()
    measuring.header()
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section](measuring)
