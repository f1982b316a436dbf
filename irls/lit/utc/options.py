"""The flags of LLVM's scripts, as a test records them after `UTC_ARGS:`."""

import argparse
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, NoReturn

from irls.lit.checks.blocks import Check

NEWEST_VERSION = 7
_LATER_FLAGS = re.compile(r"^[ \t]*;.*?UTC_ARGS:(.*)", re.MULTILINE)
_SWITCHES = {
    "preserves_names": ["-p", "--preserve-names"],
    "checks_signature": ["--function-signature"],
    "scrubs_attributes": ["--scrub-attributes"],
    "checks_attributes": ["--check-attributes"],
    "checks_comments": ["--check-inst-comments"],
    "includes_generated": ["--include-generated-funcs"],
    "omits_unused": ["--no-generate-body-for-unused-prefixes"],
    "resets_names": ["--reset-variable-names"],
}
#: They do not bear on what is written, or `Layout` deals with them.
_IGNORED = "--force-update", "--update-only", "-u", "--verbose", "-v", "--enable", "--disable"


class Filter(NamedTuple):
    #: `--filter`, `--filter-out` or `--filter-out-after`.
    flag: str
    pattern: re.Pattern[str]


@dataclass(frozen=True)
class Options:
    version: int = 1
    tool: str = "opt"
    #: The only function that gets checks, without its sigil.
    function: str | None = None
    preserves_names: bool = False
    checks_signature: bool = False
    scrubs_attributes: bool = False
    checks_attributes: bool = False
    checks_comments: bool = False
    includes_generated: bool = False
    omits_unused: bool = False
    resets_names: bool = False
    #: `none`, `all`, or `smart` for the metadata that checked instructions name.
    globals: str = "none"
    #: Whether an attachment in a function's header, such as `!prof !0`, is checked.
    checks_header_metadata: bool = False
    global_patterns: Sequence[re.Pattern[str]] = ()
    filters: Sequence[Filter] = ()
    #: It sets a value named `%tmp1` apart from the unnamed `%1`, which is also `TMP1`.
    name_prefix: str = ""
    #: Flags that only the real script can follow.
    unsupported: Sequence[str] = ()

    def covering(self, checks: Sequence[Check]) -> "Options":
        """Options that check at least what a function's old checks did.

        Flags were not always recorded, and people add to generated checks.
        """
        options = self
        for index, (_, suffix, pattern) in enumerate(checks):
            if pattern.startswith("Function Attrs:"):
                options = replace(options, checks_attributes=True)
            elif suffix == "LABEL" and re.match(r"define (?!\{\{).*\S.*@", pattern):
                options = replace(options, version=max(options.version, 2), checks_signature=True)
            elif suffix == "SAME" or (suffix == "LABEL" and re.search(r"@.*\(.", pattern)):
                options = replace(options, checks_signature=True)
            is_of_header = suffix in ("LABEL", "SAME") or _goes_on_with_header(index, checks)
            if is_of_header and re.search(r"!(?!dbg )[\w.]+ (?:\[\[|!)", pattern):
                options = replace(options, checks_header_metadata=True)
        return options


def _goes_on_with_header(index: int, checks: Sequence[Check]) -> bool:
    """People also check an attachment of the header with a plain check below the label."""
    return index > 0 and checks[index - 1].suffix == "LABEL" and checks[index].pattern[:1] == "!"


def read_options(flags: str, rest_of_test: str = "") -> Options:
    """`flags` are those of the note. Further down, we follow only `--disable` and `--enable`."""
    try:
        given, unknown = _parser().parse_known_args(shlex.split(flags))
    except ValueError as error:
        return Options(unsupported=[f"{flags} ({error})"])
    later = (word for match in _LATER_FLAGS.finditer(rest_of_test) for word in match[1].split())
    unsupported = [each for each in (*unknown, *later) if each[0] == "-" and each not in _IGNORED]
    if not 1 <= given.version <= NEWEST_VERSION:
        unsupported.append(f"--version {given.version}")
    given.globals = given.globals or ("smart" if given.version >= 4 else "none")
    given.checks_signature |= given.version >= 2
    return Options(
        **vars(given), checks_header_metadata=given.globals != "none", unsupported=unsupported
    )


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(message)


def _parser() -> _Parser:
    parser = _Parser(add_help=False)
    for field, flags in _SWITCHES.items():
        parser.add_argument(*flags, dest=field, action="store_true")
    parser.add_argument("--version", type=int, default=1)
    parser.add_argument("--tool", default="opt")
    parser.add_argument("--function")
    parser.add_argument("--prefix-filecheck-ir-name", dest="name_prefix", default="")
    parser.add_argument(
        "--check-globals", dest="globals", nargs="?", const="all", choices=["none", "smart", "all"]
    )
    parser.add_argument(
        "--global-value-regex", dest="global_patterns", nargs="+", type=_global_name, default=[]
    )
    for flag in "--filter", "--filter-out", "--filter-out-after":

        def to_filter(text: str, flag: str = flag) -> Any:
            return Filter(flag, _regex(text.strip('"')))

        parser.add_argument(flag, dest="filters", action="append", type=to_filter, default=[])
    return parser


def _global_name(text: str) -> re.Pattern[str]:
    return _regex(f"[@!]{text} = ")


def _regex(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None
