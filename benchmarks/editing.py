"""How long the editing features take in a large file: `python -m benchmarks.editing`."""

import re
from argparse import ArgumentParser
from statistics import median

from benchmarks import comparison, inputs
from benchmarks.speed import llvm_as, place_to_type, size
from benchmarks.trees import this_tree, timed
from tests.helpers.client import span

EDITS = 3


def requests(client, text, at):
    callee = re.compile(r"call \w+ @_Z").search(text, len(text) // 2).end()
    call = text.count("\n", 0, callee), callee - text.rindex("\n", 0, callee) - 1
    screen = span(at, (at[0] + 60, 0))
    last = {"resultId": ""}

    def delta():
        last.update(client.ask("semanticTokens/full/delta", previousResultId=last["resultId"]))

    return {
        "hover": lambda: client.ask("hover", at),
        "definition": lambda: client.ask("definition", call),
        "completion of a value": lambda: client.ask("completion", at),
        "completion of a callee": lambda: client.ask("completion", call),
        "highlight of a function": lambda: client.ask("documentHighlight", call),
        "semantic tokens, 60 lines": lambda: client.ask("semanticTokens/range", range=screen),
        "inlay hints, 60 lines": lambda: client.ask("inlayHint", range=screen),
        "code lenses": lambda: client.ask("codeLens"),
        "folding": lambda: client.ask("foldingRange"),
        "document symbols": lambda: client.ask("documentSymbol"),
        "semantic tokens, whole file": delta,
    }


def session(text, tree):
    """The time of each request: at first, and after an edit."""
    at = place_to_type(text)
    nested = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}
    with tree.server({"textDocument": nested}) as client:
        client.open(text)
        client.diagnostics()
        asks, rounds = requests(client, text, at), []
        for _ in range(1 + EDITS):
            rounds.append([timed(ask) for ask in asks.values()])
            end = at[0], 1 << 20
            client.change(end, end, " ")
            client.diagnostics()
            client.diagnostics()
    times = zip(asks, zip(*rounds, strict=True), strict=True)
    return {name: (first, median(later)) for name, (first, *later) in times}


def report(path):
    times = session(path.read_text(), this_tree())
    print(f"| request, in a file of {size(path)} | first | after an edit |\n| --- | --- | --- |")
    for name, (first, later) in times.items():
        print(f"| {name} | {first * 1000:,.1f} ms | {later * 1000:,.1f} ms |")
    peer = median(timed(llvm_as(path)) for _ in range(3))
    print(f"| for scale: llvm-as reads the file | {peer * 1000:,.1f} ms | |")


def compare(path, bench):
    names = []

    def take(tree):
        times = session(path.read_text(), tree)
        names[:] = [f"{name}, {when}" for name in times for when in ("first", "after an edit")]
        return [time for pair in times.values() for time in pair]

    bench.header()
    figures = bench.measure(take, seconds=80)
    for name, samples in zip(names, figures, strict=True):
        bench.row(name, samples)


def main():
    parser = ArgumentParser(prog="python -m benchmarks.editing")
    comparison.add_option(parser)
    if revision := parser.parse_args().against:
        with comparison.against(revision) as bench:
            compare(inputs.unoptimized(), bench)
    else:
        report(inputs.unoptimized())


if __name__ == "__main__":
    main()
