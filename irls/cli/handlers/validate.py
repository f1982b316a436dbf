"""`--validate`. It reports on standard error, since standard output has the result."""

import sys
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import closing

from irls.cli.output.progress import Progress
from irls.cli.status import Status, tell, tell_counts
from irls.explore.optimizer import Optimizer
from irls.explore.preview import Preview
from irls.explore.steps import steps_of
from irls.explore.subject import Subject
from irls.explore.trace import Trace
from irls.prover.proof import Limits
from irls.prover.prover import Prover
from irls.settings.options import Settings
from irls.transforms.base import Query, Site
from irls.transforms.engine import Outcome as Applied
from irls.validation.evidence import Evidence
from irls.validation.pipeline import Pipeline
from irls.validation.standings import Outcome, Standing
from irls.validation.validator import Validator
from irls.verify.findings import locate, printable


def validate_sites(
    sites: Sequence[Site], query: Query, outcome: Applied, path: str, settings: Settings
) -> Status:
    with closing(Validator(Limits.of(settings))) as validator:
        found = validator.of_sites(sites, query, outcome)
    for site, each in zip(sites, found, strict=True):
        where = locate(site.place, path, query.module.source)
        tell(printable(f"{where}: {site.transformation.name}: {each}"))
    return _conclude([each.evidence for each in found], "site", Status.BUG, settings)


def validate_passes(
    subject: Subject, optimizer: Optimizer, preview: Preview, path: str, settings: Settings
) -> Status:
    if preview.before == preview.after:
        return Status.OK
    sys.stdout.flush()  # The diff is ready long before the verdicts.
    trace, found = Trace(subject, optimizer, preview), []
    with closing(Prover(settings.jobs)) as prover:
        with Progress("Finding the steps", "pass") as progress:
            for count, _ in enumerate(trace.survey(), 1):
                progress.reach(count)
        # One function's steps have the numbers that `--each` and `--step` give them.
        listed = [each.run for each in steps_of(subject, optimizer)] if subject.function else None
        pipeline = Pipeline(trace, prover, Limits.of(settings), listed)
        with (
            Progress("Proving", "pass", trace.expected) as progress,
            closing(pipeline.steps()) as steps,
        ):
            for checked in steps:
                _, step, each = checked
                found.append(each.evidence)
                on = f" on {step.function}" if step.function else ""
                progress.tell(printable(f"{path}: {checked.title}{on}: {each}"))
                progress.reach(step.moment + 1)
                if each.evidence is Evidence.WRONG:
                    break
    standings = {} if Evidence.WRONG in found else pipeline.standings.of_all()
    for name, standing in standings.items():
        if standing.outcome is not Outcome.UNCHANGED:
            tell(printable(f"{path}: {name}: {standing}"))
    status = _conclude(found, "step", Status.INPUT_HAS_ERRORS, settings)
    if standings:
        _tell_outcomes(standings.values())
    return status


def _tell_outcomes(standings: Collection[Standing]) -> None:
    counts = Counter(each.outcome for each in standings)
    words = {Outcome.PROVED: "proved through the whole pipeline"}
    if inherited := sum(e.is_inherited for e in standings if e.outcome is Outcome.NOT_PROVED):
        words[Outcome.NOT_PROVED] = f"not proved ({inherited} only because of a callee)"
    tell_counts("function", {words.get(each, each): counts[each] for each in Outcome})


def _conclude(found: Sequence[Evidence], noun: str, if_wrong: Status, settings: Settings) -> Status:
    counts = Counter(found)
    if found:
        tell_counts(noun, {each: counts[each] for each in Evidence})
    if counts[Evidence.WRONG]:
        return if_wrong
    is_short = settings.strict and counts[Evidence.PROVED] < len(found)
    return Status.INPUT_HAS_ERRORS if is_short else Status.OK
