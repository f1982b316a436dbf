"""Keeps lit's keywords out of generated checks.

lit obeys a keyword anywhere in a line. A check that repeated `RUN: rm x` from a program's output
would become a command of the test.
"""

import re

from irls.lit.checks.blocks import Blocks, parse_check
from irls.syntax.lit_keywords import LIT_KEYWORDS

_KEYWORD = rf"(?:{'|'.join(LIT_KEYWORDS)}):"
#: The name in the definition or use of a FileCheck variable, such as `[[X:%.*]]` or `[[#X]]`.
_VARIABLE = re.compile(r"(\[\[#?\$?)(\w+)(?=:|\]\])")
_REGEX_OR_KEYWORD = re.compile(rf"(?P<regex>\{{\{{.*?\}}\}}|\[\[#?\$?\w+:.*?\]\])|{_KEYWORD}")


def without_lit_keywords(blocks: Blocks) -> Blocks:
    """The checks match the same text as before."""
    names = _safe_names(blocks)
    return {slot: [_escape_line(line, names) for line in lines] for slot, lines in blocks.items()}


def _safe_names(blocks: Blocks) -> dict[str, str]:
    """New names for variables such as that of `%dry_run`, which is defined by `[[DRY_RUN:`."""
    lines = (line for block in blocks.values() for line in block)
    taken = {match[2] for line in lines for match in _VARIABLE.finditer(line)}
    names = {}
    for name in sorted(each for each in taken if each.endswith(LIT_KEYWORDS)):
        safe = name
        while safe in taken:
            safe += "_"
        names[name] = safe
    return names


def _escape_line(line: str, names: dict[str, str]) -> str:
    check = parse_check(line)
    if check is None:
        return line
    start = line.rindex(check.pattern)
    pattern = _VARIABLE.sub(lambda match: match[1] + names.get(match[2], match[2]), line[start:])
    pattern = _REGEX_OR_KEYWORD.sub(_escape_colon, pattern)
    # lit also stops reading the test at a line that ends with `END.`.
    return line[:start] + re.sub(r"END\.\s*$", "END{{[.]}}", pattern)


def _escape_colon(match: re.Match[str]) -> str:
    if match["regex"]:
        return re.sub(_KEYWORD, lambda keyword: keyword[0][:-1] + "[:]", match[0])
    return match[0][:-1] + "{{:}}"
