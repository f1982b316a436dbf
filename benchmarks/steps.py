"""How much of what O2 does to real functions is proved: `python -m benchmarks.steps MODE FILE...`.

The files come from `clang -O2 -Xclang -disable-llvm-passes -S -emit-llvm`. Functions of 30 to 250
lines are sampled from each.

- `steps` proves each step of those functions, as O2 makes it on the whole module.
- `ends` extracts each function, and proves it across all of O2 from the two ends alone.
- `bugs` plants a bug in the target of a step, to see that it is not proved.
"""

import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from pathlib import Path
from random import Random
from statistics import median

from irls.explore.optimizer import Optimizer
from irls.explore.preview import preview_passes
from irls.explore.subject import Subject as Explored
from irls.explore.trace import Trace
from irls.ir.module import Module
from irls.prover.ladder import decide
from irls.prover.pairs import Subject
from irls.prover.proof import Limits, Proof, Verdict
from irls.prover.running import compare_runs
from irls.support.tuning import tune_interpreter
from irls.syntax.limits import RECURSION_LIMIT
from irls.validation.steps import Cutter
from tests.helpers.planting import planted
from tests.helpers.tools import need, run

LINES = range(30, 251)
LIMITS = Limits(unroll=8, seconds=5)
COMMON = """sroa early-cse simplifycfg instcombine reassociate loop-rotate licm gvn indvars
jump-threading""".split()  # noqa: SIM905


class Tally:
    def __init__(self):
        self._rows = defaultdict(list)

    def add(self, row, verdict, seconds=0.0):
        self._rows[row].append((str(verdict), seconds))

    def show(self):
        print("| | pairs | proved | bounded | unknown | wrong | median |")
        for row, found in sorted(self._rows.items()):
            counts, middle = Counter(each for each, _ in found), median(each for _, each in found)
            cells = (counts[each] for each in ("proved", "bounded", "unknown", "wrong"))
            print("", row, len(found), *cells, f"{middle:.2f} s", "", sep=" | ")


def sampled(text, count):
    functions = Module.of(text).definitions
    names = [each.name for each in functions if each.entity.text.count("\n") in LINES]
    return Random(0).sample(names, min(count, len(names)))


def steps_of(text, names):
    subject, optimizer = Explored(text), Optimizer.of("O2", need("opt-22"))
    trace = Trace(subject, optimizer, preview_passes(subject, optimizer))
    list(trace.survey())
    return [each for each in Cutter(trace).steps() if each.function in names]


def subjects(name, *texts):
    return [Subject(module.function(name), module) for module in map(Module.of, texts)]


def timed_proof(name, before, after):
    pair, start = subjects(name, before, after), time.monotonic()
    return decide(*pair, LIMITS, needs_evidence=True), time.monotonic() - start


def prove_steps(text, names, tally):
    whole = dict.fromkeys(names, Verdict.PROVED)
    for step in steps_of(text, names):
        name, question, row = step.function, step.question, step.run.name
        is_settled = isinstance(question, Proof)
        proof, seconds = (question, 0) if is_settled else timed_proof(name, *question[:2])
        if not is_settled and question.is_partial and proof.verdict is Verdict.WRONG:
            proof = Proof(Verdict.UNKNOWN, "it may rest on the rest of the module")
        if proof.verdict is not Verdict.PROVED:
            print(f"{row} on {name}: {proof.verdict}: {proof.reason}", flush=True)
            whole[name] = Verdict.UNKNOWN
        if step.is_own:
            tally.add(row, proof.verdict, seconds)
        if step.is_own and row in COMMON:
            tally.add("(the ten common passes)", proof.verdict, seconds)
    for verdict in whole.values():
        tally.add("(functions, by all their steps)", verdict)


def prove_ends(text, names, tally):
    for name in names:
        alone = run(need("llvm-extract-22"), "-S", f"--func={name[1:]}", stdin=text).stdout
        proof, seconds = timed_proof(
            name, alone, run(need("opt-22"), "-S", "-O2", stdin=alone).stdout
        )
        if proof.verdict is not Verdict.PROVED:
            print(f"{name}: {proof.verdict}: {proof.reason}", flush=True)
        tally.add("O2", proof.verdict, seconds)


def plant_bugs(text, names, tally):
    """Some bugs change nothing. A long search shows which of the unrefuted ones do."""
    random = Random(0)
    for step in (e for e in steps_of(text, names) if e.is_own and e.run.name in COMMON):
        if isinstance(step.question, Proof):
            continue
        name, (before, after, _) = step.function, step.question
        if not (bug := next(planted(after, name, random), None)):
            continue
        proof, seconds = timed_proof(name, before, bug.text)
        is_exposed = proof.verdict is Verdict.WRONG or isinstance(
            compare_runs(
                *subjects(name, after, bug.text), LIMITS, time.monotonic() + LIMITS.seconds
            ),
            Proof,
        )
        if proof.verdict is not Verdict.WRONG:
            print(
                f"{name}, {bug.line}: {proof.verdict}, {'' if is_exposed else 'not '}exposed",
                flush=True,
            )
        for row in (bug.kind, "(all)") if is_exposed else ["(no run exposes it)"]:
            tally.add(row, proof.verdict, seconds)


MODES = {"steps": prove_steps, "ends": prove_ends, "bugs": plant_bugs}


def main():
    parser = ArgumentParser(prog="python -m benchmarks.steps")
    parser.add_argument("mode", choices=MODES)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--functions", type=int, default=5, help="how many of each file")
    options, tally = parser.parse_args(), Tally()
    tune_interpreter(RECURSION_LIMIT)
    for text in (each.read_text() for each in options.files):
        MODES[options.mode](text, sampled(text, options.functions), tally)
    tally.show()


if __name__ == "__main__":
    main()
