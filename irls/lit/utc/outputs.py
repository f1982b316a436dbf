"""Cuts what `opt` prints into functions, and finds what the runs that share a prefix agree on."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from irls.lit.running import Recording
from irls.lit.utc.captures import without_locals
from irls.lit.utc.options import Options

#: The scripts pass over a function whose name needs quotes.
_FUNCTION = re.compile(
    r"^(?:[ \t]*; Function Attrs: (?P<attributes>.*)\n)?[ \t]*define\s+(?P<result>[^@\n]*)"
    r"@(?P<name>[-\w.$]+)(?P<signature>\(.*\{)\n(?P<body>(?:.*\n)*?)\}$",
    re.MULTILINE,
)
_ANALYSIS_START = re.compile("Printing analysis ")
_ANALYSIS = re.compile(r"\s*'[-\w\s]+'\s+for\s+function\s+'([-\w.$]+)':\s*\n(.*)", re.DOTALL)
_LOOP_LOG_START = re.compile("(?:LV|LDist|HashRecognize): Checking a loop in ")
_LOOP_LOG = re.compile(r"\s*'([-\w.$]+)'[^\n]*\s*\n(.*)", re.DOTALL)
#: It also takes the indentation from a line whose first word is one character long.
_SPACE_AFTER_A_WORD = re.compile(r"(?<=[\s\S])[ \t]*(\S)[ \t]+")
_COMMENT = re.compile(r"\s*;.*")


class Printed(NamedTuple):
    """One function of an output, without the parts that are not to be checked."""

    body: str
    #: From the opening parenthesis to the brace, or else just that parenthesis.
    signature: str = ""
    #: What stands between `define` and the name.
    result: str = ""
    attributes: str = ""


#: For each prefix, its functions in the order of the output. None marks one on which runs differ.
Functions = dict[str, dict[str, Printed | None]]


def functions_in_ir(
    output: str, options_of: Callable[[str], Options]
) -> Iterator[tuple[str, Printed]]:
    for match in _FUNCTION.finditer(output):
        name = f"@{match['name']}"
        options = options_of(name)
        printed = Printed(_body(name, match["body"], options), "(")
        if options.checks_signature:
            printed = printed._replace(
                signature=_tidied(match["signature"], options), result=match["result"]
            )
        if options.checks_attributes:
            printed = printed._replace(attributes=match["attributes"] or "")
        yield name, printed


def functions_in_analysis(output: str, options: Options) -> Iterator[tuple[str, Printed]]:
    is_printer = bool(_ANALYSIS_START.search(output))
    start, part = (_ANALYSIS_START, _ANALYSIS) if is_printer else (_LOOP_LOG_START, _LOOP_LOG)
    for match in filter(None, map(part.match, start.split(output)[1:])):
        yield f"@{match[1]}", Printed(_body(f"@{match[1]}", match[2], options))


def agreed_functions(
    runs: Sequence[Recording], split: Callable[[str], Iterator[tuple[str, Printed]]], version: int
) -> Functions:
    functions: Functions = {}
    for run in runs:
        printed = list(split(run.output))
        for prefix in dict.fromkeys(run.prefixes):
            is_first_run = prefix not in functions
            known = functions.setdefault(prefix, {})
            for name, function in printed:
                if name not in known:
                    known[name] = function if is_first_run else None
                elif earlier := known[name]:
                    known[name] = function if _agree(earlier, function, version) else None
    return functions


def _agree(one: Printed, other: Printed, version: int) -> bool:
    """They may differ in their comments, and in the names of their parameters."""
    if one == other:
        return True
    if (one.result, one.attributes) != (other.result, other.attributes):
        return False
    parameters: set[str] = set()
    signatures = {
        without_locals(each.signature, version, parameters, True) for each in (one, other)
    }
    bodies = {_COMMENT.sub("", without_locals(e.body, version, parameters)) for e in (one, other)}
    return len(signatures) == len(bodies) == 1


def _body(name: str, text: str, options: Options) -> str:
    if options.filters:
        text = "\n".join(_filtered(text.splitlines(), options))
    text = _tidied(text, options)
    # The scripts take a name like this to mean that only the result matters.
    return "\n".join(text.splitlines()[-1:]) if name.startswith("@stress") else text


def _filtered(lines: list[str], options: Options) -> Iterator[str]:
    """The first `--filter` or `--filter-out` that matches a line decides about it."""
    has_allow_list = any(each.flag == "--filter" for each in options.filters)
    for line in lines:
        flags = [each.flag for each in options.filters if each.pattern.search(line)]
        deciding = next((flag for flag in flags if flag != "--filter-out-after"), None)
        if deciding == "--filter" or (deciding is None and not has_allow_list):
            yield line
        if "--filter-out-after" in flags:
            return


def _tidied(text: str, options: Options) -> str:
    text = _SPACE_AFTER_A_WORD.sub(r"\1 ", text).expandtabs(2)
    line_end = r"(?:[ \t]|#[0-9]+)+$" if options.scrubs_attributes else r"[ \t]+$"
    return re.sub(line_end, "", text, flags=re.MULTILINE)
