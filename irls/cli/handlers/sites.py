"""`irls --list`, and the query that it shares with `--apply`."""

import gc
import json
from collections.abc import Iterable, Sequence

from irls.cli.commands import Invocation
from irls.cli.handlers.explain import unknown_name
from irls.cli.inputs import files
from irls.cli.inputs.batch import each_file
from irls.cli.inputs.jobs import Failure
from irls.cli.status import Status, UsageError, plural, tell
from irls.ir.module import Module
from irls.llvm.verifier import Verifier
from irls.settings.options import Settings
from irls.settings.values import At
from irls.syntax.source import Position, Source
from irls.syntax.text import Span
from irls.transforms.base import Query, Site
from irls.transforms.engine import explain_refusal, find_sites
from irls.transforms.own_options import OptionError, read_own_options
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.diagnose import diagnose
from irls.verify.diagnostic import Diagnostic
from irls.verify.findings import locate, printable
from irls.verify.inputs import Input
from irls.verify.unreadable import past_a_limit


def require_transformations(names: Iterable[str]) -> None:
    for name in names:
        if name not in TRANSFORMATIONS:
            raise unknown_name(name, "a transformation", TRANSFORMATIONS)


def query_for(module: Module, diagnostics: Sequence[Diagnostic], settings: Settings) -> Query:
    for assignment in settings.assignments:
        require_transformations([name := assignment.partition(".")[0]])
        try:
            read_own_options(TRANSFORMATIONS[name], settings.assignments)
        except OptionError as error:
            raise UsageError(printable(f"--set: {error}")) from None
    at = settings.at
    focus = _span_of(at, module.source) if at else None
    return Query(module, diagnostics, settings, focus, is_selection=bool(at and at.last_line))


def _span_of(at: At, source: Source) -> Span:
    if at.line > source.line_count:
        raise UsageError(f"--at {at.line} is past the end of the file")
    if at.column:
        offset = source.offset(Position(at.line - 1, at.column - 1))
        return Span(offset, offset)
    last = (at.last_line or at.line) - 1
    return Span(
        source.line_start(at.line - 1), source.line_start(last) + len(source.line_text(last))
    )


def diagnose_for_transforming(given: Input, verifier: Verifier | None) -> list[Diagnostic]:
    found = diagnose(given.module, verifier, lints=False)
    for each in found:
        if each.code == "limit":
            raise UsageError(
                f"{locate(each.place, given.path, given.module.source)}: {each.message}"
            )
    return found


def run(invocation: Invocation, verifier: Verifier | None) -> Status:
    settings = invocation.settings
    status = Status.OK
    records = []
    paths = list(files.expand(invocation.paths))
    if len(paths) == 1:
        gc.disable()  # Nearly all that we make stays to the end.
    for result in each_file(invocation, paths, _list, verifier, can_be_sent=True):
        if isinstance(result, Failure):
            tell(f"irls: {result}")
            status = max(status, result.status)
            continue
        path, errors, found = result
        if errors:
            tell(f"{path} has {plural(errors, 'error')}; see irls --check.")
            status = max(status, Status.INPUT_HAS_ERRORS)
        records += found
        for record in found if settings.format == "text" else ():
            print(_format(record))
    if settings.format == "json":
        print(json.dumps({"sites": records}, indent=2))
    elif not records and status is not Status.USAGE:
        tell("No sites." if settings.all else "No eligible sites; --all lists the refused ones.")
    return status


def _list(
    settings: Settings, path: str, verifier: Verifier | None
) -> tuple[str, int, list[dict[str, object]]]:
    """The path, its number of errors, and its sites."""
    require_transformations(settings.only)
    given = files.read(path, verifier)
    module = given.module
    if not (settings.at or settings.only or past_a_limit(module)):
        for function in module.definitions:  # LLVM is verifying the file meanwhile.
            _ = function.body
    query = query_for(module, diagnose_for_transforming(given, verifier), settings)
    wanted = [TRANSFORMATIONS[name] for name in dict.fromkeys(settings.only or TRANSFORMATIONS)]
    sites = [s for s in find_sites(wanted, query) if s.plan or settings.all]
    sites.sort(key=lambda site: module.source.span_of(site.place).start)
    errors = sum(each.is_error for each in query.diagnostics)
    return path, errors, [_record(site, path, module) for site in sites]


def _record(site: Site, path: str, module: Module) -> dict[str, object]:
    line, column = module.source.position_of(site.place)
    return {
        "file": path,
        "line": line + 1,
        "column": column + 1,
        "transform": site.transformation.name,
        "eligible": site.refusal is None,
        "title": site.title,
        "reason": explain_refusal(site.refusal, module) if site.refusal else None,
    }


def _format(record: dict[str, object]) -> str:
    what = record["title"] if record["eligible"] else f"refused: {record['reason']}"
    return "{file}:{line}:{column}: {transform}: ".format_map(record) + printable(str(what))
