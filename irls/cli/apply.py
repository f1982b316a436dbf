"""`irls --apply`."""

import difflib
import sys
from argparse import Namespace

from irls.cli import files
from irls.cli.explain import unknown_name
from irls.cli.report import finding_of, print_finding, printable
from irls.cli.sites import query_for
from irls.cli.status import Status, UsageError, plural, tell
from irls.ir.module import Module
from irls.syntax.text import split_lines, to_bytes
from irls.transforms.base import Transformation
from irls.transforms.engine import apply_sites, explain_refusal, find_sites
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.diagnose import diagnose
from irls.verify.gate import GateError
from irls.verify.llvm.judge import Judge


def run(arguments: Namespace, judge: Judge | None) -> Status:
    names = [name.strip() for name in arguments.apply.split(",")]
    for name in names:
        if name not in TRANSFORMATIONS:
            raise unknown_name(name, "a transformation", TRANSFORMATIONS)
    paths = list(files.expand(arguments.paths))
    if len(paths) != 1 and (arguments.at or not (arguments.in_place or arguments.diff)):
        raise UsageError("--apply takes one file, or many with --in-place or --diff and no --at")
    if arguments.in_place and "-" in paths:
        raise UsageError("--in-place cannot rewrite standard input")

    status = Status.OK
    for path in paths:
        try:
            outcome = _apply(path, [TRANSFORMATIONS[name] for name in names], arguments, judge)
        except UsageError as error:
            tell(f"irls: {error}")
            outcome = Status.USAGE
        except GateError as error:
            tell(f"irls: {path}: nothing was written: {printable(str(error))}")
            outcome = Status.BUG
        status = max(status, outcome)
    return status


def _apply(
    path: str, transformations: list[Transformation], arguments: Namespace, judge: Judge | None
) -> Status:
    original = files.read(path, judge)
    if original.is_bitcode and arguments.in_place:
        raise UsageError(f"{path}: --in-place would replace bitcode by text; use -o")
    module = original.module
    diagnostics = diagnose(module, judge)
    for transformation in transformations:
        name = transformation.name
        query = query_for(module, diagnostics, arguments)
        sites = list(find_sites([transformation], query))
        refusals = [explain_refusal(site.refusal, module) for site in sites if site.refusal]
        if chosen := transformation.choose([site for site in sites if site.plan]):
            _, module, diagnostics = apply_sites(chosen, query, judge)
            tell(f"{path}: {name}: applied at {plural(len(chosen), 'site')}")
        elif arguments.at:
            reason = refusals[0] if refusals else "there is no such site here"
            tell(f"{path}:{arguments.at.line}: {name}: refused: {printable(reason)}")
            return Status.INPUT_HAS_ERRORS
        else:
            why = f" ({len(refusals)} refused, first because {refusals[0]})" if refusals else ""
            tell(f"{path}: {name}: no eligible site{printable(why)}")

    _deliver(original, module, arguments)
    for each in diagnostics:
        if each.code not in arguments.ignore and (each.is_error or each.code == "llvm-unavailable"):
            print_finding(finding_of(each, path, module.source), sys.stderr)
    failed = any(each.is_error and each.code not in arguments.ignore for each in diagnostics)
    return Status.INPUT_HAS_ERRORS if failed else Status.OK


def _deliver(original: files.Input, result: Module, arguments: Namespace) -> None:
    text = result.source.text
    if arguments.diff:
        sys.stdout.buffer.write(to_bytes(_diff(original.module.source.text, text, original.path)))
    elif arguments.in_place:
        if result is not original.module:
            files.write(original.path, original.encode(text))
    elif arguments.output not in (None, "-"):
        files.write(arguments.output, original.encode(text))
    else:
        sys.stdout.buffer.write(original.encode(text))


def _diff(before: str, after: str, path: str) -> str:
    lines = difflib.unified_diff(split_lines(before), split_lines(after), path, path)
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line[-1] in "\r\n" else line + unended for line in lines)
