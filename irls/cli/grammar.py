"""The grammar of a command line, as argparse takes it."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from irls.cli.commands import USAGE, Command
from irls.settings.declaration import Option
from irls.settings.options import OPTIONS


def grammar(commands: Sequence[Command]) -> argparse.ArgumentParser:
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
