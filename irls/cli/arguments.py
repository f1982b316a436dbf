"""The command line's grammar."""

import argparse
import re
from typing import NamedTuple

_FORMATS = ("text", "json", "sarif", "github")


class At(NamedTuple):
    """Lines and columns count from 1."""

    line: int
    column: int | None
    last_line: int | None


def _at(text: str) -> At:
    match = re.fullmatch(r"([1-9]\d*)(?::([1-9]\d*)|-([1-9]\d*))?", text)
    if match is None or int(match[3] or match[1]) < int(match[1]):
        raise argparse.ArgumentTypeError(f"'{text}' is not LINE, LINE:COLUMN or LINE-LINE")
    return At(int(match[1]), *(int(each) if each else None for each in match.groups()[1:]))


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive number")
    return int(text)


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="irls",
        usage="irls COMMAND [OPTION...] [PATH...]",
        description="Check and transform LLVM IR, or serve it to an editor.",
        epilog="Exit status: 0 done; 1 the input has errors, or the site is refused; "
        "2 wrong usage or an unreadable path; 3 a bug in irls.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "paths", nargs="*", metavar="PATH", help="a .ll or .bc file, a folder, or -"
    )

    command = parser.add_argument_group("commands").add_mutually_exclusive_group().add_argument
    command("--check", action="store_true", help="report every diagnostic")
    command("--list", action="store_true", help="list the sites where a transformation applies")
    command("--apply", metavar="NAME[,NAME...]", help="apply transformations, and print the result")
    command("--explain", metavar="NAME", help="explain a transformation or a diagnostic code")
    command("--cfg", metavar="FUNCTION", help="print a function's control-flow graph as DOT")
    command("--passes", metavar="PIPELINE", help="show what O1 to O3 or a pass would do, as a diff")
    command("--runtime", action="store_true", help="print the paths of the runtime's C files")
    command("--stdio", action="store_true", help="serve LSP on standard input and output")
    command("--version", action="store_true", help="print the versions of irls and LLVM")

    checking = parser.add_argument_group("checking").add_argument
    checking("--format", choices=_FORMATS, default="text", help="--list has only the first two")
    checking("--strict", action="store_true", help="warnings fail --check")
    checking("--ignore", action="append", default=[], metavar="CODE", help="silence a diagnostic")
    checking("--jobs", type=_positive, metavar="N", help="worker processes (default: one a core)")
    checking("--llvm", metavar="PATH", help="an llvm-as to judge with, for the embedded LLVM")
    checking("--opt", metavar="PATH", help="an opt to run --passes with, for any pipeline")
    checking("--no-llvm", action="store_true", help="run only irls's own checks")

    transforming = parser.add_argument_group("transforming")
    option = transforming.add_argument
    option("--all", action="store_true", help="also list refused sites, with their reasons")
    option("--at", type=_at, metavar="LINE[:COLUMN|-LINE]", help="only that site or region")
    option("--aggregate-args", action="store_true", help="extraction passes one struct")
    option(
        "--check-function",
        action="append",
        default=[],
        metavar="GLOB",
        help="further names that count as run-time checks",
    )
    option("--whole-program", action="store_true", help="only main is used from outside the module")
    output = transforming.add_mutually_exclusive_group().add_argument
    output("-o", dest="output", metavar="FILE", help="write the result to FILE")
    output("--in-place", action="store_true", help="rewrite each file")
    output("--diff", action="store_true", help="print a unified diff")
    return parser
