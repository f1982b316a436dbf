"""FileCheck's command line."""

import argparse
import re
from collections.abc import Sequence
from typing import NoReturn

from irls.lit.filecheck import UnsupportedError

_SWITCHES = (
    "allow-empty allow-unused-prefixes enable-var-scope ignore-case match-full-lines "
    "strict-whitespace color vv"
)
_WITHOUT_EFFECT = "dump-input dump-input-context dump-input-filter"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UnsupportedError("this command line")


def read_options(words: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """The options, and those that we do not know. Raises UnsupportedError."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("file", nargs="?")
    parser.add_argument("--check-prefix", "--check-prefixes", action="append", default=[])
    parser.add_argument("--comment-prefixes", action="append", default=[])
    parser.add_argument("--implicit-check-not", action="append", default=[])
    parser.add_argument("--input-file", default="-")
    parser.add_argument("-D", dest="definitions", action="append", default=[])
    parser.add_argument("-v", action="store_true")
    for name in _SWITCHES.split():
        parser.add_argument(f"--{name}", action="store_true")
    for name in _WITHOUT_EFFECT.split():
        parser.add_argument(f"--{name}")
    # LLVM takes one dash for two, and `=true` after a switch.
    words = [re.sub(r"^-(?=[a-z][-\w])", "--", word) for word in words]
    words = [re.sub(r"^(--allow-[-\w]+)=true$", r"\1", word) for word in words]
    options, unknown = parser.parse_known_args(words)
    options.prefixes = ",".join(options.check_prefix or ["CHECK"]).split(",")
    options.comment_prefixes = ",".join(options.comment_prefixes or ["COM,RUN"]).split(",")
    return options, unknown
