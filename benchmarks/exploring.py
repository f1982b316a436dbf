"""One function of a large module through LLVM, beside `llvm-extract` piped into `opt` or `llc`.

python -m benchmarks.exploring
"""

import json
from functools import partial

from benchmarks import inputs
from benchmarks.trees import run, this_tree, timed
from irls.ir.module import Module
from tests.helpers.client import URI, position, span

RUNS = 5
#: For each view: its request, its flags, and what the peer pipes the extract into.
VIEWS = {
    "Extract": ("extract", ["--extract"], "llvm-dis-22 -o -"),
    "Preview of O2": ("runPasses", ["--passes", "O2", "--function"], "opt-22 -O2 -S"),
    "Steps of O2": (
        "steps",
        ["--passes", "O2", "--each", "--function"],
        "opt-22 -O2 -print-changed=quiet -disable-output",
    ),
    "Remarks of O2": (
        "remarks",
        ["--remarks", "O2", "--function"],
        "opt-22 -O2 -pass-remarks=. -pass-remarks-missed=. -pass-remarks-analysis=. -S",
    ),
    "Assembly": ("assembly", ["--asm", "--function"], "llc-22"),
}


def least(*actions):
    """They take turns, so that a busy moment does not fall on one alone."""
    rounds = [[timed(action) for action in actions] for _ in range(RUNS)]
    return map(min, zip(*rounds, strict=True))


def requests_about(name, module, client):
    line = module.source.position_of(module.function(name).place).line
    cursor = {"position": position((line, 0)), "range": span((line, 0), (line, 0))}
    about = {"textDocument": {"uri": URI}, "pipeline": "O2", **cursor}
    return lambda request: client.request(f"irls/{request}", **about)


def opened(tree, path):
    client = tree.server()
    client.open(path.read_text())
    client.diagnostics()
    return client


def main():
    tree, path, smaller = this_tree(), inputs.large_with_debug_info(), inputs.with_debug_info()
    module, other = Module.of(path.read_text()), Module.of(smaller.read_text())
    shared = [each for each in module.definitions if other.function(each.name)]
    by_size = sorted(shared, key=lambda each: len(each.entity.text))
    megabytes = [f"{each.stat().st_size / 1e6:.0f} MB" for each in (path, smaller)]
    print(f"| view | function | editor | command | peer | reply, {' | reply, '.join(megabytes)} |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    with opened(tree, path) as client, opened(tree, smaller) as second:
        for function in (by_size[len(by_size) // 2], by_size[len(by_size) * 9 // 10]):
            name, size = function.name, f"{len(function.entity.text) / 1e3:.0f} KB"
            ask = requests_about(name, module, client)
            for view, (request, flags, consumer) in VIEWS.items():
                peer = f'llvm-extract-22 -func="$0" "$1" | {consumer}'
                times = least(
                    partial(ask, request),
                    partial(tree.irls, *flags, name, path),
                    partial(run, "sh", "-c", peer, name[1:], path),
                )
                replies = ask(request), requests_about(name, other, second)(request)
                cells = [f"{each:.2f} s" for each in times]
                cells += [f"{len(json.dumps(each)) / 1e3:,.0f} KB" for each in replies]
                print(f"| {view} | {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
