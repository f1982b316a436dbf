"""A changed file goes where the user has said: to standard output, a file, a diff, or back."""

import difflib
import sys

from irls.cli.commands import Invocation
from irls.cli.inputs import files
from irls.cli.status import UsageError
from irls.settings.options import Settings
from irls.syntax.text import split_lines, to_bytes
from irls.verify.inputs import Input


def paths_to_change(invocation: Invocation) -> list[str]:
    settings, paths = invocation.settings, list(files.expand(invocation.paths))
    is_for_one = settings.at or settings.function or not (settings.in_place or settings.diff)
    if len(paths) != 1 and is_for_one:
        flag = invocation.command.flag
        raise UsageError(f"{flag} takes one file, or many with --in-place or --diff and no --at")
    if settings.in_place and "-" in paths:
        raise UsageError("--in-place cannot rewrite standard input")
    return paths


def deliver_change(original: Input, text: str, settings: Settings) -> None:
    if settings.diff:
        sys.stdout.buffer.write(to_bytes(_diff(original.module.source.text, text, original.path)))
    elif settings.in_place:
        if text != original.module.source.text:
            files.write(original.path, original.encode(text), original)
    elif settings.output not in (None, "-"):
        files.write(settings.output, original.encode(text), original)
    else:
        sys.stdout.buffer.write(original.encode(text))


def _diff(before: str, after: str, path: str) -> str:
    lines = difflib.unified_diff(split_lines(before), split_lines(after), path, path)
    unended = "\n\\ No newline at end of file\n"
    return "".join(line if line[-1] in "\r\n" else line + unended for line in lines)
