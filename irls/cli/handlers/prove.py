"""`irls --prove`."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import NamedTuple

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.inputs.batch import each_file
from irls.cli.inputs.jobs import Failure
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, tell, tell_counts
from irls.ir.function import Function
from irls.llvm.verifier import Verifier
from irls.prover.pairs import Pair, pairs_between, pairs_in
from irls.prover.proof import VACUOUS, Executed, Limits, Proof, Verdict
from irls.prover.prover import Prover
from irls.settings.options import Settings
from irls.verify.diagnose import diagnose
from irls.verify.findings import Finding, Location, finding_of, locate, printable

_WIDEST_COLUMN = 60


class _Result(NamedTuple):
    pair: Pair
    proof: Proof
    source: Location
    target: Location


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    settings, paths = invocation.settings, list(files.expand(invocation.paths))
    if settings.against and len(paths) != 1:
        raise UsageError("--against compares one file with another")
    idle: SimpleQueue[Prover] = SimpleQueue()
    status, results = Status.OK, []
    with ExitStack() as provers:

        def work(
            own: Settings, path: str, verifier: Verifier | None
        ) -> list[_Result] | list[Finding]:
            is_new = idle.empty()
            prover = provers.enter_context(closing(Prover(settings.jobs))) if is_new else idle.get()
            try:
                return _prove(path, own, verifier, prover)
            finally:
                idle.put(prover)

        for outcome in each_file(invocation, paths, work, verifier):
            if isinstance(outcome, Failure):
                tell(f"irls: {outcome}")
                status = max(status, outcome.status)
                continue
            for each in outcome:
                if isinstance(each, Finding):
                    print_finding(each, sys.stderr)
                    status = max(status, Status.INPUT_HAS_ERRORS)
                else:
                    results.append(each)
                    _print(each) if settings.format == "text" else None
    return max(status, _conclude(results, settings, is_complete=not status))


def _prove(
    path: str, settings: Settings, verifier: Verifier | None, prover: Prover
) -> list[_Result] | list[Finding]:
    """The errors, if a file has any."""
    old = new = files.read(path, verifier)
    if settings.against:
        new = files.read(settings.against, verifier)
    if faults := [
        finding_of(each, given.path, given.module.source)
        for given in ([old] if new is old else [old, new])
        for each in diagnose(given.module, verifier, lints=False)
        if each.is_error
    ]:
        return faults
    pairs = list(pairs_in(old.module) if new is old else pairs_between(old.module, new.module))
    proofs = prover.prove(pairs, old.module, new.module, Limits.of(settings))
    results = []
    for pair, proof in zip(pairs, proofs, strict=True):
        source = locate(pair.source.name_place, old.path, old.module.source)
        target = (
            locate(pair.target.name_place, new.path, new.module.source) if pair.target else source
        )
        results.append(_Result(pair, proof, source, target))
    return results


def _conclude(results: Sequence[_Result], settings: Settings, is_complete: bool) -> Status:
    if settings.format == "json":
        print(json.dumps({"proofs": [*map(_record, results)]}, indent=2))
    sys.stdout.flush()
    counts = Counter(each.proof.verdict for each in results)
    if results:
        tell_counts("pair", {each: counts[each] for each in Verdict})
    elif is_complete:
        raise UsageError(
            "there is nothing to prove: define @src and @tgt, or name another file with --against"
        )
    failed = len(results) - counts[Verdict.PROVED] if settings.strict else counts[Verdict.WRONG]
    return Status.INPUT_HAS_ERRORS if failed else Status.OK


def _record(result: _Result) -> dict[str, object]:
    pair, (verdict, reason, counterexample, is_vacuous), source, _ = result
    record: dict[str, object] = {
        "file": source.file,
        "line": source.line,
        "function": pair.source.name,
    }
    record |= {"verdict": verdict, **({"reason": reason} if reason else {})}
    record |= {"warning": VACUOUS} if is_vacuous else {}
    if counterexample:
        record["counterexample"] = counterexample.arguments
    if counterexample and counterexample.calls:
        record["surroundings"] = counterexample.surroundings
        record["calls"] = dict(zip(("source", "target"), counterexample.calls, strict=True))
    return record


def _print(result: _Result) -> None:
    pair, (verdict, reason, counterexample, is_vacuous), source, target = result
    if is_vacuous:
        print(printable(f"{source}: {pair.source.name}: {verdict}"))
        print_finding(Finding(source, "warning", VACUOUS, reason, []), sys.stdout)
        return
    if not (counterexample and pair.target):
        print(printable(f"{source}: {pair.source.name}: {verdict}{': ' if reason else ''}{reason}"))
        return
    print_finding(Finding(target, "error", verdict, reason, []), sys.stdout)
    lines = [f"  {name} = {value}" for name, value in counterexample.arguments.items()]
    lines += (f"  {each}" for each in counterexample.surroundings)
    lines = ["With", *lines] if lines else []
    for function, at, executed in (
        (pair.source, source, counterexample.source),
        (pair.target, target, counterexample.target),
    ):
        lines += [f"{function.name} ({at.file}:{at.line}) runs", *_lines(function, executed)]
    if counterexample.calls:
        lines.append("To run or debug either side, --format json gives the argument for --call")
    print(*map(printable, lines), "", sep="\n")


def _lines(function: Function, executed: Sequence[Executed]) -> Iterator[str]:
    texts = {each.offset: " ".join(each.statement.text.split()) for each in function.instructions}
    width = min(max((len(texts[each.offset]) for each in executed), default=0), _WIDEST_COLUMN)
    for each in executed:
        remark = "undefined behaviour" if each.is_undefined else each.value
        yield f"  {texts[each.offset]:{width}}  ; {remark}" if remark else f"  {texts[each.offset]}"
