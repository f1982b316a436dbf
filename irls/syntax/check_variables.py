"""FileCheck's variables: where each is defined and used, and which definition a use sees."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from irls.support.patterns import regex
from irls.syntax.filecheck import Call, Directive, LitTest, command_texts
from irls.syntax.outline import Place
from irls.syntax.source import Source

VARIABLE_NAME = r"\$?[A-Za-z_][A-Za-z0-9_]*+"

_OF_A_STRING = regex(rf"\[\[({VARIABLE_NAME})(?:(:)|\]\])")
_OF_A_NUMBER = regex(rf"\[\[#\s*+(?:%[^,]*+,)?\s*+(?:({VARIABLE_NAME})\s*+:)?")
_OPERAND = regex(rf"(?<![\w@$]){VARIABLE_NAME}(?!\s*+\()")
_OPTION = regex(rf"""(?<![^\s"'])--?D[\s"']*+(?:#(?:%[^,]*+,)?)?({VARIABLE_NAME})=""")


class Mention(NamedTuple):
    #: Its name.
    place: Place
    is_definition: bool
    #: The `[[...]]` around it, or the option that defines it.
    whole: Place


class Use(NamedTuple):
    mention: Mention
    definition: Mention | None
    call: Call
    #: The variables that are defined at that point, if this one is not.
    known: Sequence[str] = ()


def mentions_in(directive: Directive) -> Iterator[Mention]:
    """In the order in which they take effect."""
    if "[[" not in directive.pattern.text:
        return
    for kind, whole in directive.pattern_parts():
        entity, start, end = whole
        if kind != "variable":
            continue
        if match := _OF_A_STRING.match(entity.text, start, end):
            yield Mention(Place(entity, *match.span(1)), bool(match[2]), whole)
        elif match := _OF_A_NUMBER.match(entity.text, start, end):
            for operand in _OPERAND.finditer(entity.text, match.end(), end):
                yield Mention(Place(entity, *operand.span()), False, whole)
            if match[1]:
                yield Mention(Place(entity, *match.span(1)), True, whole)


def given_variables(source: Source) -> Iterator[Mention]:
    """Those that a `-D` defines. The same option of a compiler, before FileCheck, defines none."""
    is_in_call = False
    for entity, start, end in command_texts(source):
        for piece in re.compile(r"[^|]+").finditer(entity.text, start, end):
            is_in_call = bool(re.search("(?i)check", piece[0])) or (
                is_in_call and piece.start() == start
            )
            for match in _OPTION.finditer(entity.text, *piece.span()) if is_in_call else ():
                yield Mention(Place(entity, *match.span(1)), True, Place(entity, *match.span()))
        is_in_call &= entity.text[start:end].rstrip().endswith("\\")


def resolve_uses(checks: Sequence[Directive], source: Source, test: LitTest) -> Iterator[Use]:
    """A use comes once for each run of FileCheck that has its prefix, and each `-D` of its name."""
    lines = [(each, list(mentions_in(each))) for each in checks]
    given: dict[str, list[Mention]] = {}
    for each in given_variables(source):
        given.setdefault(each.place.text, []).append(each)
    calls = test.calls or {Call(test.prefixes | {"CHECK"})}
    for call in sorted(calls, key=lambda each: sorted(each.prefixes)):
        defined = dict(given)
        for directive, mentions in _in_matching_order(lines, call):
            if directive.suffix == "LABEL" and call.scopes_variables:
                defined = {name: each for name, each in defined.items() if name[0] == "$"}
            for mention in mentions:
                name = mention.place.text
                if mention.is_definition:
                    defined[name] = [mention]
                elif name in defined:
                    yield from (Use(mention, each, call) for each in defined[name])
                else:
                    yield Use(mention, None, call, list(defined))


_Line = tuple[Directive, list[Mention]]


def _in_matching_order(lines: Sequence[_Line], call: Call) -> Iterator[_Line]:
    """A `NOT` is tried once the check or the group of `DAG`s after it has matched."""
    waiting: list[_Line] = []
    is_in_group = False
    for line in (each for each in lines if each[0].prefix in call.prefixes):
        suffix = line[0].suffix
        if suffix == "LABEL" or (is_in_group and suffix != "DAG"):
            yield from waiting
            waiting = []
        is_in_group = suffix == "DAG"
        if suffix == "NOT":
            waiting.append(line)
            continue
        yield line
        if not is_in_group:
            yield from waiting
            waiting = []
    yield from waiting
