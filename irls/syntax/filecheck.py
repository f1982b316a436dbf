"""The comments of a lit test: its RUN lines and FileCheck directives. Nothing is ever run."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from irls.support.patterns import regex
from irls.syntax.lit_keywords import LIT_KEYWORDS
from irls.syntax.outline import Entity, Place
from irls.syntax.source import Source
from irls.syntax.text import Span
from irls.syntax.tokens import COMMENT

#: What may follow a prefix and a hyphen. `COUNT` takes a hyphen and a number too.
SUFFIXES = ("NEXT", "SAME", "NOT", "DAG", "LABEL", "EMPTY", "COUNT")

SUFFIX = r"-(?:NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-[0-9]+)"
MODIFIERS = r"(?:\{[ \t]*LITERAL[ \t]*(?:,[ \t]*LITERAL[ \t]*)*\})?"

_STRING_OR_COMMENT = regex(rf'"[^"]*+"|{COMMENT}')
_COMMAND = regex(r"(?:RUN|DEFINE):([^\r\n]*)")
_LIT_KEYWORD = regex(rf"(?<![-\w])(?:{'|'.join(LIT_KEYWORDS)}|COM):")
_FILECHECK = regex(r"FileCheck(?:(?!FileCheck)[^|;&\n])*", re.IGNORECASE)
_PREFIX_OPTION = regex(r"""-(check|comment)-prefix(?:es)?[=\s]\s*["']?([^\s"'|;&)]+)""")
_PREFIX = regex(r"[-\w]+", re.ASCII)
_BRACKETS = r"\[(?:\\.|\[[^][]*+\]|[^]])*+\]"
_PATTERN_PART = regex(
    rf"(?P<regex>\{{\{{.*?\}}\}}+)|(?P<variable>\[\[(?!\[)(?:\\.|{_BRACKETS}|[^][])*+\]\])"
)
_CONDITIONAL = regex(r"%if\b.*%\}")
#: A substitution that may stand for options. Those for paths cannot.
_OPTIONS = regex(r"(?<!\S)%(?![sStTp](?![a-zA-Z_])|/|\{/|if\b|else\b|\{\s|\})\S")
#: One that stands for the end of a pipeline, and is given the test.
_CHECKER = regex(r"\|\s*%(?!python|ll|if\b)[^|]*$")


class Call(NamedTuple):
    """One run of FileCheck."""

    prefixes: frozenset[str]
    #: Whether a label clears the variables that have no `$`.
    scopes_variables: bool = False
    #: Whether it takes its checks from this file, must pass, and hides no option from us.
    is_plain: bool = False


class LitTest(NamedTuple):
    #: What follows each `RUN:` or `DEFINE:`, with continued lines joined.
    commands: tuple[str, ...]
    #: The prefixes that some command gives to FileCheck; `CHECK` if one gives none.
    prefixes: frozenset[str]
    #: Those that make FileCheck skip the rest of a line.
    comment_prefixes: frozenset[str]
    #: False if a substitution such as `%target` may enable further prefixes.
    knows_all_prefixes: bool
    calls: frozenset[Call] = frozenset()


class Directive(NamedTuple):
    """Such as `CHECK-NEXT: ret void`."""

    #: From the prefix to the colon, inclusive.
    keyword: Place
    prefix: str
    #: Such as `NEXT` or `COUNT-3`. Empty for a plain directive.
    suffix: str
    #: The rest of the line.
    pattern: Place

    def pattern_parts(self) -> Iterator[tuple[str, Place]]:
        """Each `{{regex}}` and `[[variable]]` of the pattern, after the word for its kind."""
        entity, start, end = self.pattern
        if "LITERAL" not in self.keyword.text[len(self.prefix) :]:
            for match in _PATTERN_PART.finditer(entity.text, start, end):
                yield match.lastgroup or "", Place(entity, *match.span())


def read_lit_test(source: Source) -> LitTest:
    """Any file has one; it has no commands unless it is a test."""
    lines = [each.text.strip() for each in command_texts(source)]
    return _read_commands("\n".join(lines).replace("\\\n", " "))


@lru_cache(maxsize=16)
def _read_commands(script: str) -> LitTest:
    given: dict[str, set[str]] = {"check": set(), "comment": {"COM", "RUN"}}
    for kind, names in _PREFIX_OPTION.findall(script):
        given[kind].update(filter(None, names.split(",")))
    commands = tuple(script.split("\n")) if script else ()
    calls = {call for command in commands for call in _calls(command)}
    given["check"].update(*(call.prefixes for call in calls))
    prefixes = frozenset(filter(_PREFIX.fullmatch, given["check"]))
    is_hidden = any(map(_OPTIONS.search, _FILECHECK.findall(script))) or any(
        _CHECKER.search(each) for each in commands if not _FILECHECK.search(each)
    )
    if is_hidden and not calls:
        prefixes |= {"CHECK"}
    is_known = prefixes == given["check"] and not is_hidden
    return LitTest(commands, prefixes, frozenset(given["comment"]), is_known, frozenset(calls))


def _calls(command: str) -> Iterator[Call]:
    for match in _FILECHECK.finditer(command):
        words = match[0]
        is_plain = (
            bool(re.search(r"(?<![<=])(?<!<\s)(?<!file\s)%s(?!\S)", words))
            and not (_OPTIONS.search(words) or "%if" in words)
            and not re.search(r"\bnot\s+$", command[: match.start()])
        )
        for way in {words, _CONDITIONAL.sub("", words)}:
            lists = [names for kind, names in _PREFIX_OPTION.findall(way) if kind == "check"]
            prefixes = frozenset(filter(None, ",".join(lists or ["CHECK"]).split(",")))
            yield Call(prefixes, "-enable-var-scope" in way, is_plain)


def command_texts(source: Source) -> Iterator[Place]:
    """What follows each `RUN:` or `DEFINE:`, line by line."""
    for entity in source.entities:
        if "RUN:" in entity.text or "DEFINE:" in entity.text:
            yield from (Place(entity, *each.span(1)) for each in _COMMAND.finditer(entity.text))


class RunLine(NamedTuple):
    #: The `RUN:` that starts it.
    place: Place
    command: str


def run_lines(source: Source) -> list[RunLine]:
    """A line that ends in a backslash goes on in the next RUN line."""
    found: list[RunLine] = []
    for entity in (each for each in source.entities if "RUN:" in each.text):
        for match in re.finditer(r"(RUN:)([^\r\n]*)", entity.text):
            command = match[2].strip()
            if found and found[-1].command.endswith("\\"):
                place, start = found[-1]
                found[-1] = RunLine(place, f"{start[:-1].rstrip()} {command}")
            else:
                found.append(RunLine(Place(entity, *match.span(1)), command))
    return found


def comments(entity: Entity) -> Iterator[Span]:
    """Its `;` comments."""
    if ";" in entity.text:
        for match in _STRING_OR_COMMENT.finditer(entity.text):
            if match[0][0] == ";":
                yield Span(*match.span())


def lit_keywords(entity: Entity) -> Iterator[Place]:
    """Each `RUN:`, `REQUIRES:`, `COM:` and the like, with its colon."""
    for comment in comments(entity):
        if match := _LIT_KEYWORD.search(entity.text, *comment):
            yield Place(entity, *match.span())


def directives(entity: Entity, test: LitTest) -> Iterator[Directive]:
    """Those that FileCheck obeys. Until a file has RUN lines, its prefix is taken to be `CHECK`."""
    prefixes = test.prefixes if test.commands else frozenset({"CHECK"})
    if not any(prefix in entity.text for prefix in prefixes):
        return
    keyword = _keyword_pattern(prefixes, test.comment_prefixes)
    for comment in comments(entity):
        match = keyword.search(entity.text, *comment)
        if match and match["prefix"]:
            rest = entity.text[match.end() : comment.end]
            pattern = Place(entity, comment.end - len(rest.lstrip()), comment.end)
            suffix = (match["suffix"] or "")[1:]
            yield Directive(Place(entity, *match.span()), match["prefix"], suffix, pattern)


def all_directives(source: Source, test: LitTest) -> list[Directive]:
    return [each for entity in source.entities for each in directives(entity, test)]


@lru_cache(maxsize=16)
def _keyword_pattern(prefixes: frozenset[str], skipped: frozenset[str]) -> re.Pattern[str]:
    checks, skips = ("|".join(map(re.escape, sorted(each))) for each in (prefixes, skipped))
    return re.compile(
        rf"(?<![-\w])(?:(?P<prefix>{checks})(?P<suffix>{SUFFIX})?{MODIFIERS}|{skips}):"
    )
