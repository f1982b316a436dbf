"""Reads a command line, by the table of commands and the declarations of the options."""

import argparse
import sys
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from irls.cli.commands import COMMANDS, SERVE, Command, Invocation
from irls.cli.status import UsageError
from irls.settings.declaration import Option
from irls.settings.options import OPTIONS, Settings

USAGE = "irls COMMAND [OPTION...] [PATH...]"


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

    given = vars(_grammar(commands).parse_intermixed_args(words))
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


def _grammar(commands: Sequence[Command]) -> argparse.ArgumentParser:
    """Its result has the paths, the command under its flag, and just the options given."""
    parser = argparse.ArgumentParser(
        "irls", USAGE, argument_default=argparse.SUPPRESS, add_help=False, allow_abbrev=False
    )
    parser.add_argument("paths", nargs="*", default=[])
    parser.add_argument("--clientProcessId")
    one_command = parser.add_mutually_exclusive_group()
    for command in commands:
        if command.operand:
            one_command.add_argument(command.flag, dest=command.flag)
        else:
            one_command.add_argument(
                command.flag, dest=command.flag, action="store_const", const=""
            )
    rivals: dict[str, Any] = defaultdict(parser.add_mutually_exclusive_group)
    for option in OPTIONS.values():
        group = rivals[option.about.one_of] if option.about.one_of else parser
        if option.is_switch:
            group.add_argument(option.flag, dest=option.name, action="store_true")
        else:
            action = "append" if option.is_list else "store"
            group.add_argument(
                option.flag, dest=option.name, action=action, type=partial(_value_of, option)
            )
    return parser


def _value_of(option: Option, text: str) -> object:
    try:
        return option.parse(text)
    except ValueError as error:  # For which argparse would put a message of its own.
        raise argparse.ArgumentTypeError(str(error)) from None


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
