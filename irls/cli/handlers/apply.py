"""`irls --apply`."""

import sys
from collections.abc import Sequence

from irls.analysis.refusal import Refusal
from irls.cli.commands import Invocation
from irls.cli.handlers.sites import diagnose_for_transforming, query_for, require_transformations
from irls.cli.inputs import files
from irls.cli.inputs.jobs import verifier_for
from irls.cli.inputs.projects import settings_of
from irls.cli.output.delivery import deliver_change, paths_to_change
from irls.cli.output.report import print_finding
from irls.cli.status import Status, UsageError, internal_error, plural, tell
from irls.ide.checks.outdating import notice, outdates_checks
from irls.llvm.verifier import Verifier
from irls.settings.options import Settings
from irls.transforms.base import Query, Site, Transformation
from irls.transforms.engine import Outcome, apply_sites, choose_sites, explain_refusal
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.diagnostic import Diagnostic
from irls.verify.findings import finding_of, locate, printable
from irls.verify.gate import GateError
from irls.verify.silencing import not_silenced


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    names = [name.strip() for name in invocation.operand.split(",")]
    require_transformations(names)
    paths = paths_to_change(invocation)

    status = Status.OK
    for path in paths:
        try:
            own = settings_of(invocation, path)
            with verifier_for(path, own, invocation.settings, verifier) as its_verifier:
                outcome = _apply(path, [TRANSFORMATIONS[name] for name in names], own, its_verifier)
        except UsageError as error:
            tell(f"irls: {error}")
            outcome = Status.USAGE
        except GateError as error:
            tell(f"irls: {path}: nothing was written: {printable(str(error))}")
            outcome = Status.USAGE if error.fault.is_timeout else Status.BUG
        except OSError:  # Standard output has failed, and would for every file.
            raise
        except Exception as error:
            tell(f"irls: {path}: nothing was written: {internal_error(error)}")
            outcome = Status.BUG
        status = max(status, outcome)
    return status


def _apply(
    path: str, transformations: list[Transformation], settings: Settings, verifier: Verifier | None
) -> Status:
    original = files.read(path, verifier)
    if original.is_bitcode and settings.in_place:
        raise UsageError(f"{path}: --in-place would replace bitcode by text; use -o")
    if original.is_bitcode and files.is_overwritten_by(settings.output, path):
        raise UsageError(f"{path}: -o would replace bitcode by text; name another file")
    module = original.module
    diagnostics: Sequence[Diagnostic] = diagnose_for_transforming(original, verifier)
    status = Status.OK
    for transformation in transformations:
        try:
            query = query_for(module, diagnostics, settings)
            if applied := _apply_one(transformation, query, path, verifier):
                sites, outcome = applied
                module, diagnostics = outcome.module, outcome.diagnostics
                if settings.validate:
                    status = max(status, _validate(sites, query, outcome, path, settings))
        except Refusal as refusal:
            where = locate(refusal.place, path, module.source)
            tell(f"{where}: {transformation.name}: refused: {printable(refusal.reason)}")
            tell(f"{where.excerpt}\n{where.underline}")
            if settings.at:
                return Status.INPUT_HAS_ERRORS
            status = Status.INPUT_HAS_ERRORS
        if status is Status.BUG:
            tell(f"irls: {path}: nothing was written: {transformation.name} has a bug")
            return status

    deliver_change(original, module.source.text, settings)
    if outdates_checks(original.module, module):
        tell(f"{path}: {notice()} `irls --update-checks` writes them anew.")
    for each in not_silenced(original.warnings, original.module.source, settings.ignore):
        print_finding(finding_of(each, path, original.module.source), sys.stderr)
    diagnostics = not_silenced(diagnostics, module.source, settings.ignore)
    for each in diagnostics:
        if each.is_error or each.code == "llvm-unavailable":
            print_finding(finding_of(each, path, module.source), sys.stderr)
    failed = any(each.is_error for each in diagnostics)
    return Status.INPUT_HAS_ERRORS if failed else status


def _apply_one(
    transformation: Transformation, query: Query, path: str, verifier: Verifier | None
) -> tuple[list[Site], Outcome] | None:
    """Raises Refusal where the user has named the one site: by `--at`, or as the whole file."""
    name, module = transformation.name, query.module
    chosen, refusals = choose_sites(transformation, query)
    if chosen:
        outcome = apply_sites(chosen, query, verifier)
        tell(f"{path}: {name}: applied at {plural(len(chosen), 'site')}")
        return chosen, outcome
    why = ""
    if refusals:
        why = f"; {len(refusals)} refused, the first because {explain_refusal(refusals[0], module)}"
    tell(f"{path}: {name}: no eligible site{printable(why)}")
    return None


def _validate(
    sites: Sequence[Site], query: Query, outcome: Outcome, path: str, settings: Settings
) -> Status:
    from irls.cli.handlers.validate import validate_sites

    return validate_sites(sites, query, outcome, path, settings)
