"""A definition that is still being typed draws one error, and none at each use of its name."""

from collections import Counter

from irls.support.patterns import regex
from irls.syntax.names import NAME
from irls.syntax.outline import Place
from irls.syntax.statements import begins_keyword
from irls.verify.diagnostic import Diagnostic

# All that a line has, when it is too little for the outline to see a definition in it.
_UNFINISHED = regex(rf"([@!$]{NAME}?)\s*|(%{NAME}?)\s*(?:=\s*(?:t|ty|typ)?\s*)?")
_HEADER = regex(rf"(d[a-z]*)\b[^@]*(@{NAME}?)?(.*)")


def without_half_typed(found: list[Diagnostic]) -> list[Diagnostic]:
    """Each such definition excuses one undefined name: the likeliest that it may come to have."""
    uses = Counter(each.place.text for each in found if _is_undefined_in_module(each))
    broken = [each.place for each in found if each.code == "syntax"] if uses else []
    excused = set()
    for typed in filter(None, map(_name_so_far, broken)):
        if names := [name for name in uses if name.startswith(typed) and name not in excused]:
            excused.add(typed if typed in names else max(names, key=uses.__getitem__))
    return [e for e in found if not (e.place.text in excused and _is_undefined_in_module(e))]


def _is_undefined_in_module(diagnostic: Diagnostic) -> bool:
    if diagnostic.code != "undefined":
        return False
    return diagnostic.place.text[0] != "%" or diagnostic.message.startswith("the type")


def _name_so_far(fault: Place) -> str | None:
    text = fault.entity.text
    start = text.rfind("\n", 0, fault.start) + 1
    line = text[start : text.find("\n", start) + 1 or None].strip()
    if unfinished := _UNFINISHED.fullmatch(line):
        return unfinished[1] or unfinished[2]
    header = _HEADER.fullmatch(line)
    if header is None or not begins_keyword(header[1]):
        return None
    has_defined = header[3] and header[1] in ("define", "declare")
    return None if has_defined else header[2] or "@"
