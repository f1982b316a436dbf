"""Comments that look like FileCheck directives, and that FileCheck ignores or rejects."""

import re
from collections.abc import Iterator, Sequence

from irls.ir.opcodes import FAMILIES
from irls.support.patterns import regex
from irls.syntax.filecheck import (
    SUFFIX,
    SUFFIXES,
    Directive,
    LitTest,
    all_directives,
    comments,
    read_lit_test,
)
from irls.syntax.lit_keywords import LIT_KEYWORDS
from irls.syntax.outline import Place
from irls.syntax.source import Source
from irls.syntax.spelling import near_misses
from irls.verify.diagnostic import Diagnostic, warning
from irls.verify.lints.lit_names import lint_names

_FIRST_WORD = regex(
    r";[;\s]*+(?P<word>[A-Za-z][-\w]*+)(?P<modifiers>\{[\w, ]*+\}(?P<late>-[-\w]++)?)?"
    r"(?P<mark>\s*+[:;]|(?=\s|$))\s*+(?P<rest>.*)"
)
_WITH_NOT = regex(r"(.+)-(?:(?:DAG|NEXT|SAME|EMPTY)-NOT|NOT-(?:DAG|NEXT|SAME|EMPTY))")
_SUFFIXED = regex(rf"(.+?)({SUFFIX})?")
_LOOKS_LIKE_CODE = regex(
    r"[%@!]\S|.*(?:\[\[|\{\{)|(?:define|declare|ret|br|call)\b.*[%@]|ret void|\S+:$"
    rf"|(?:{'|'.join(FAMILIES)}) (?:i[0-9]|ptr|<)"
)
# Authors switch a directive off by putting such a word in it.
_NOTE = regex(r"TODO|FIXME|XXX|NOTE|DISABLE|XFAIL|BUG", re.IGNORECASE)
_NAMED_PREFIXES = regex(r"-check-prefix(?:es)?[= ]([-\w,]+)")


def lint_lit_test(source: Source) -> Iterator[Diagnostic]:
    test = read_lit_test(source)
    if not test.commands:
        return
    checks = all_directives(source, test)
    yield from lint_names(checks, source, test)
    disabled: dict[str, list[tuple[Place, str]]] = {}
    for place, match in _ignored_words(checks, source, test):
        prefix, suffix = _split(match["word"], test)
        has_colon = match["mark"] == ":"
        combined = _WITH_NOT.fullmatch(match["word"])
        if combined and has_colon and combined[1] in test.prefixes:
            message = f"FileCheck stops with an error at {place.text}: NOT takes no other suffix"
            yield warning(place, "filecheck-directive", message).suggesting(f"{combined[1]}-NOT")
        elif prefix in test.prefixes:
            if has_colon and match["modifiers"]:
                yield _wrong_modifier(place, match)
            elif not has_colon and (suffix or _is_meant_as_directive(prefix, match)):
                yield _missing_colon(place, match)
        elif ":" in match["mark"] and (meant := _corrected(prefix, suffix, test)):
            message = f"FileCheck ignores {place.text}; did you mean {meant}?"
            yield warning(place, "filecheck-directive", message).suggesting(meant)
        elif has_colon:
            disabled.setdefault(prefix, []).append((place, suffix))
    if test.knows_all_prefixes and disabled:
        yield from _unused_prefixes(disabled, source, test)


def _ignored_words(
    checks: Sequence[Directive], source: Source, test: LitTest
) -> Iterator[tuple[Place, re.Match[str]]]:
    """The first word of each comment in which FileCheck finds no directive."""
    obeyed = {(each.pattern.entity, each.pattern.end) for each in checks}
    for entity in source.entities:
        for comment in comments(entity):
            if (entity, comment.end) in obeyed:
                continue
            match = _FIRST_WORD.match(entity.text, *comment)
            if match is None or match["word"] in (*LIT_KEYWORDS, *test.comment_prefixes):
                continue
            if _split(match["word"], test)[0] in test.prefixes or not _NOTE.search(match["word"]):
                yield Place(entity, *match.span("word")), match


def _split(word: str, test: LitTest) -> tuple[str, str]:
    """Split a word such as `CHECK-NEXT` into its prefix and its suffix."""
    parts = _SUFFIXED.fullmatch(word)
    return (parts[1], parts[2] or "") if parts and word not in test.prefixes else (word, "")


def _is_meant_as_directive(prefix: str, match: re.Match[str]) -> bool:
    """Whether a prefix without a colon starts a check, and not a sentence of prose."""
    if match["mark"] or _LOOKS_LIKE_CODE.match(match["rest"]):
        return bool(match["rest"])
    return prefix.startswith("CHECK") and 0 < len(match["rest"].split()) <= 3


def _missing_colon(word: Place, match: re.Match[str]) -> Diagnostic:
    keyword = word.entity.text[word.start : match.start("mark")]
    message = f"FileCheck ignores this line: a colon must follow {keyword} directly"
    place = word._replace(end=match.end("mark"))
    return warning(place, "filecheck-colon", message).suggesting(f"{keyword}:")


def _wrong_modifier(word: Place, match: re.Match[str]) -> Diagnostic:
    place = word._replace(end=match.end("modifiers"))
    is_empty = not match["modifiers"].partition("}")[0].strip("{ ")
    meant = word.text + (match["late"] or "") + ("" if is_empty else "{LITERAL}")
    message = f"FileCheck ignores {place.text}; did you mean {meant}?"
    return warning(place, "filecheck-directive", message).suggesting(meant)


def _corrected(prefix: str, suffix: str, test: LitTest) -> str | None:
    """The directive that this word is probably a misspelling of, if there is one."""
    enabled = sorted(test.prefixes, key=lambda each: (-len(each), each))
    for known in enabled if not suffix else ():
        starts = prefix.startswith(known) or prefix.upper().startswith(f"{known}-")
        if starts and (meant := _corrected_suffix(prefix[len(known) :])):
            return known + meant
    if not suffix and (prefix.istitle() or prefix.islower()):  # Prose, such as `Check:`.
        return None
    for known in near_misses(prefix, enabled, most=1):
        # `CHECK2` or `AVX1` is more likely to be another prefix than a misspelling.
        same_letters = sorted(known.upper()) == sorted(prefix.upper())
        if len(known) > 3 and (same_letters or (known == "CHECK" and known not in prefix)):
            return known + suffix
    return None


def _corrected_suffix(written: str) -> str | None:
    word = written.lstrip("-_").upper()
    if count := re.fullmatch(r"COUNT[-_]?([0-9]*)", word):
        return f"-COUNT-{count[1] or 1}"
    plain = [each for each in SUFFIXES if each != "COUNT"]
    if word not in plain and word.isalpha():
        word = next(iter(near_misses(word, plain, most=len(word) // 5 + 1)), "")
    return f"-{word}" if word in plain else None


def _unused_prefixes(
    disabled: dict[str, list[tuple[Place, str]]], source: Source, test: LitTest
) -> Iterator[Diagnostic]:
    """Warn once for each prefix that no RUN line enables, at its first use."""
    # A prefix that a disabled RUN line names is unused on purpose.
    named = {name for names in _NAMED_PREFIXES.findall(source.text) for name in names.split(",")}
    for prefix, uses in disabled.items():
        is_prefix = prefix.startswith("CHECK") or any(suffix for _, suffix in uses)
        if not is_prefix and prefix.isupper() and len(prefix) > 1:
            is_prefix = all(_LOOKS_LIKE_CODE.match(_pattern_after(place)) for place, _ in uses)
        if is_prefix and prefix not in named:
            first = uses[0][0]
            lines = "this line" if len(uses) == 1 else f"its {len(uses)} lines"
            message = f"no RUN line enables the prefix {prefix}, so FileCheck ignores {lines}"
            yield warning(
                first._replace(end=first.start + len(prefix)), "filecheck-prefix", message
            )


def _pattern_after(word: Place) -> str:
    return word.entity.text[word.end : word.end + 200].partition("\n")[0].lstrip(": \t").rstrip()
