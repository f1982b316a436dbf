"""Reads a file of checks."""

import argparse
import re
from collections.abc import Iterator
from typing import NamedTuple

from irls.lit.filecheck import MalformedError, UnsupportedError
from irls.lit.filecheck.patterns import Pattern

_SUFFIX = r"(?P<dash>[-_])(?P<suffix>NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-[1-9][0-9]{0,8})"
_LITERAL = r"\{\s*LITERAL\s*(?:,\s*LITERAL\s*)*\}"
_INVALID = r"[-_](?:COUNT-|(?:DAG|NEXT|SAME|EMPTY)-NOT:|NOT-(?:DAG|NEXT|SAME|EMPTY):)"


class Directive(NamedTuple):
    #: From 1. None for `--implicit-check-not`.
    line: int | None
    #: Such as `CHECK-NEXT`.
    name: str
    #: Such as `NEXT`. Empty for a plain check, and for `COUNT`.
    kind: str
    text: str
    pattern: Pattern
    repeats: int = 1


def canonical(data: bytes, options: argparse.Namespace) -> str:
    """FileCheck works on bytes, so each becomes one character."""
    text = data.decode("latin-1").replace("\r\n", "\n")
    return text if options.strict_whitespace else re.sub(r"[ \t]+", " ", text)


def implicit_directives(options: argparse.Namespace) -> list[Directive]:
    texts = (each.encode().decode("latin-1") for each in options.implicit_check_not)
    return [_directive(None, "IMPLICIT-CHECK-NOT", "NOT", each, False, options) for each in texts]


def read_directives(text: str, options: argparse.Namespace) -> list[Directive]:
    """Raises MalformedError or UnsupportedError."""
    names = [*options.prefixes, *options.comment_prefixes]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[-\w]+", e, re.ASCII) for e in names):
        raise MalformedError("each prefix must be a word of its own")
    directives, unused, has_match = [], set(options.prefixes), False
    for line, match in _keywords(text, options):
        prefix, (kind, _, count) = match["prefix"], (match["suffix"] or "").partition("-")
        name = f"{prefix}-{kind}" if kind else prefix
        if match["invalid"] is not None or match["dash"] == "_":
            raise MalformedError(f"misspelled directive '{match[0].partition(':')[0]}'", line)
        if kind in ("NEXT", "SAME", "EMPTY") and not has_match:
            raise MalformedError(f"found '{name}' without previous '{prefix}: line", line)
        pattern = match["pattern"]
        if not (options.strict_whitespace and options.match_full_lines):
            pattern = pattern.lstrip(" \t")
        directive = _directive(line, name, kind, pattern, bool(match["literal"]), options)
        directives.append(directive._replace(kind="", repeats=int(count)) if count else directive)
        unused.discard(prefix)
        has_match |= kind not in ("NOT", "DAG")
    is_needed = options.check_prefix or not options.implicit_check_not
    if is_needed and unused and not (directives and options.allow_unused_prefixes):
        listed = ", ".join(f"'{prefix}:'" for prefix in sorted(unused))
        raise MalformedError(f"no check strings found with prefix {listed}")
    defined = {name for each in directives for name in each.pattern.defined}
    if clash := next((name for name in defined if f"#{name}" in defined), None):
        raise UnsupportedError(f"the variable {clash}, which is both a string and a number,")
    return directives


def _keywords(text: str, options: argparse.Namespace) -> Iterator[tuple[int, re.Match[str]]]:
    """Each directive with its line. A comment prefix hides the rest of its line."""
    names = sorted([*options.prefixes, *options.comment_prefixes], key=len, reverse=True)
    # At each place, only the longest prefix is tried.
    keyword = re.compile(
        rf"(?<![-\w])(?>(?P<prefix>{'|'.join(map(re.escape, names))}))"
        rf"(?:(?:{_SUFFIX})?(?P<literal>{_LITERAL})?:(?P<pattern>[^\r\n]*)|(?P<invalid>{_INVALID}))",
        re.ASCII,
    )
    at, line = 0, 1
    while match := keyword.search(text, at):
        line += text.count("\n", at, match.start())
        is_comment = match["prefix"] in options.comment_prefixes
        if not is_comment:
            yield line, match
        is_a_word = is_comment and not text.startswith(":", match.end("prefix"))
        at = match.end("prefix") if is_a_word else match.end()


def _directive(
    line: int | None, name: str, kind: str, text: str, is_literal: bool, options: argparse.Namespace
) -> Directive:
    is_full_line = options.match_full_lines and kind != "NOT"
    if not (options.strict_whitespace and options.match_full_lines):
        text = text.rstrip(" \t")
    if bool(text) == (kind == "EMPTY"):
        adjective = "non-empty" if text else "empty"
        raise MalformedError(f"found {adjective} check string for '{name}:'", line)
    pattern, spaces = Pattern(options.ignore_case), "" if options.strict_whitespace else " *"
    if kind == "EMPTY":
        pattern.add_regex("\n$")
    elif is_literal:
        pattern.add_text(text)
    else:
        if is_full_line:
            pattern.add_regex(f"^{spaces}")
        pattern.add(text, line or 0)
        if is_full_line:
            pattern.add_regex(f"{spaces}$")
    if pattern.has_variables and line is None:
        raise UnsupportedError("a variable in --implicit-check-not")
    if pattern.has_variables and kind == "LABEL":
        if "[[#" in text:
            raise UnsupportedError("a numeric variable in a label")
        raise MalformedError(f"found '{name}:' with variable definition or use", line)
    return Directive(line, name, kind, text, pattern)
