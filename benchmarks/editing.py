"""How long the editing features take in a large file: `python -m benchmarks.editing`."""

import re
from statistics import median

from benchmarks import inputs
from benchmarks.speed import interleaved, llvm_as, place_to_type, size, timed
from tests.helpers.client import Client, span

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


def main():
    path = inputs.unoptimized()
    text = path.read_text()
    at = place_to_type(text)
    nested = {"documentSymbol": {"hierarchicalDocumentSymbolSupport": True}}
    with Client({"textDocument": nested}) as client:
        client.open(text)
        client.diagnostics()
        asks, rounds = requests(client, text, at), []
        for _ in range(1 + EDITS):
            rounds.append([timed(ask) * 1000 for ask in asks.values()])
            end = at[0], 1 << 20
            client.change(end, end, " ")
            client.diagnostics()
            client.diagnostics()
    print(f"| request, in a file of {size(path)} | first | after an edit |\n| --- | --- | --- |")
    for name, (first, *later) in zip(asks, zip(*rounds, strict=True), strict=True):
        print(f"| {name} | {first:,.1f} ms | {median(later):,.1f} ms |")
    (peer,) = interleaved(llvm_as(path), runs=3)
    print(f"| for scale: llvm-as reads the file | {peer * 1000:,.1f} ms | |")


if __name__ == "__main__":
    main()
