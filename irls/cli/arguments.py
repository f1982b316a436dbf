"""Reads a command line, by the table of commands and the declarations of the options."""

import sys
from collections.abc import Sequence
from typing import Any

from irls.cli.commands import COMMANDS, SERVE, Command, Invocation
from irls.cli.status import UsageError
from irls.settings.options import OPTIONS, Settings


class HelpWanted(Exception):
    """About one command, or with None about all."""

    def __init__(self, command: Command | None) -> None:
        self.command = command


def parse(words: list[str], commands: Sequence[Command] = COMMANDS) -> Invocation:
    """Raises HelpWanted or UsageError. Where the grammar is broken, argparse exits with 2."""
    # Two things depend on the command before the grammar applies: `--apply --help` has no operand,
    # and what follows `--` may not be ours.
    end = words.index("--") if "--" in words else len(words)
    flags = {word.partition("=")[0] for word in words[:end]}
    named = next((each for each in commands if each.flag in flags), None)
    arguments: list[str] = []
    if named and named.passes_arguments:
        words, arguments = words[:end], words[end + 1 :]
    if "--help" in words or "-h" in words:
        raise HelpWanted(named)

    given = _read(words, named, commands)
    # Some editors add it. The server needs no watch on them, since it ends with its input.
    given.pop("clientProcessId", None)
    chosen = next((each for each in commands if each.flag in given), None)
    command, paths = chosen or SERVE, given.pop("paths")
    operand = given.pop(command.flag, "")
    _check_paths(command, paths)
    if not chosen and sys.stdin and sys.stdin.isatty():
        raise HelpWanted(None)
    values = _values_for(command, given)
    return Invocation(command, operand, paths, Settings(**values), arguments, values)


def _read(words: list[str], named: Command | None, commands: Sequence[Command]) -> dict[str, Any]:
    """The paths, the command under its flag, and just the options given."""
    flags = [word for word in words if word.startswith("-")]
    if named and not named.operand and flags == [named.flag] == words[:1]:
        return {named.flag: "", "paths": words[1:]}
    # Loading argparse and building the grammar would be a fifteenth of a small check.
    from irls.cli.grammar import grammar

    return vars(grammar(commands).parse_intermixed_args(words))


def _check_paths(command: Command, paths: list[str]) -> None:
    if command.paths and not paths:
        raise UsageError("name a file, a folder, or - for standard input")
    if paths and not command.paths:
        if command.flag in ("--stdio", "--version"):
            raise UsageError(f"what should be done with {paths[0]}? Try --check, or --help")
        raise UsageError(f"{command.flag} takes no path")


def _values_for(command: Command, given: dict[str, Any]) -> dict[str, Any]:
    if "in_place" in given and command.flag in ("--cfg", "--passes"):
        raise UsageError(f"{command.flag} never changes its input, so it takes no --in-place")
    values: dict[str, Any] = {}
    for name, value in given.items():
        if name not in command.options:
            raise UsageError(f"{command.flag} does not use {OPTIONS[name].flag}")
        values[name] = OPTIONS[name].items(value) if OPTIONS[name].is_list else value
    if "ignore" in values:
        _check_codes(values["ignore"])
    if values.get("format") in ("sarif", "github") and command.flag != "--check":
        raise UsageError(f"--format {values['format']} is only for --check")
    if command.flag == "--check" and "diff" in values and "fix" not in values:
        raise UsageError("--check does not use --diff without --fix")
    return values


def _check_codes(codes: Sequence[str]) -> None:
    from irls.verify.codes import CODES

    for code in codes:
        if code not in CODES:
            from difflib import get_close_matches

            advice = "".join(f". Did you mean '{c}'?" for c in get_close_matches(code, CODES, n=1))
            raise UsageError(f"--ignore {code!r} is not a diagnostic code{advice}")
