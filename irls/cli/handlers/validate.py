"""`--validate`. It reports on standard error, since standard output has the result."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing

from irls.cli.status import Status, tell, tell_counts
from irls.explore.preview import Preview
from irls.prover.proof import Limits
from irls.settings.options import Settings
from irls.transforms.base import Query, Site
from irls.transforms.engine import Outcome
from irls.validation.evidence import Evidence
from irls.validation.validator import Validator
from irls.verify.findings import locate, printable


def validate_sites(
    sites: Sequence[Site], query: Query, outcome: Outcome, path: str, settings: Settings
) -> Status:
    with _validator(settings) as validator:
        found = validator.of_sites(sites, query, outcome)
    for site, each in zip(sites, found, strict=True):
        where = locate(site.place, path, query.module.source)
        tell(printable(f"{where}: {site.transformation.name}: {each}"))
    return _conclude([each.evidence for each in found], "site", Status.BUG, settings)


def validate_stages(preview: Preview, only: str | None, path: str, settings: Settings) -> Status:
    found = []
    with _validator(settings) as validator:
        for stage, each in validator.of_stages(preview, only):
            found.append(each.evidence)
            on = f" on {stage.function}" if stage.function else ""
            tell(printable(f"{path}: step {len(found)}, {stage.name}{on}: {each}"))
    return _conclude(found, "step", Status.INPUT_HAS_ERRORS, settings)


def _validator(settings: Settings) -> closing[Validator]:
    return closing(Validator(Limits.of(settings)))


def _conclude(found: Sequence[Evidence], noun: str, if_wrong: Status, settings: Settings) -> Status:
    counts = Counter(found)
    tell_counts(noun, {each: counts[each] for each in Evidence})
    if counts[Evidence.WRONG]:
        return if_wrong
    is_short = settings.strict and counts[Evidence.PROVED] < len(found)
    return Status.INPUT_HAS_ERRORS if is_short else Status.OK
