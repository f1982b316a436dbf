"""IR from an earlier LLVM gets one diagnostic that says so, and not an error on every line."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from irls.ir.module import Module
from irls.ir.old_debug_forms import MAY_BE_OLD_DEBUG_INFO
from irls.support.patterns import regex
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import parse_statements
from irls.syntax.tokens import find_in_code
from irls.verify.diagnostic import Diagnostic, Severity, error

if TYPE_CHECKING:  # Only a file with errors needs it loaded.
    from irls.ir.old_forms import OldForm

# Every old form has one of these, so no other entity need be read with the old grammar.
_MAY_BE_OLD = regex(
    r"\*|deplibs|metadata\s*!|inrange\s+[a-z<]|x86_mmx|singlethread|link(?:er|once_odr)_|comdat \$"
    rf"|datalayout|{MAY_BE_OLD_DEBUG_INFO.pattern}"
    r"|\n[ \t\w]*(?:global|constant) |^[ \t\w]*(?:global|constant) "
    r"|\b(?:f?mul|[usf](?:div|rem)|f(?:add|sub|neg|ptrunc|pext|pto[su]i)|shl|[al]shr|and|or|[sz]ext"
    r"|[su]itofp|[if]cmp \w+|select|(?:extract|insert)value)(?: nsw| nuw| exact)*\s*\("
)
_NUMBERED = regex(r"@[0-9]+")
_OPAQUE_POINTER = r"(?<![-\w$.%@!])ptr(?![-\w$.:])"


class OldStatement(NamedTuple):
    whole: Place
    #: Its oldest form, and where that is.
    form: "OldForm"
    place: Place


def explain_old_ir(module: Module, found: list[Diagnostic]) -> list[Diagnostic]:
    """The diagnostics, with those that only say that the IR is old made into one."""
    if old := old_statements(module, found):
        first = min(old, key=lambda each: each.form.gone_in != "3.7")
        if all(each.form.node.rule == "unnamed_variable" for each in old):
            # A name that was merely forgotten looks the same, and upsets only the numbers.
            others = [e for e in _elsewhere(found, old) if not _NUMBERED.fullmatch(e.place.text)]
        elif _is_very_old(first) and not _has_opaque_pointers(module):
            others = []  # In so old a file, no error can be told from a consequence of its age.
        else:
            others = _elsewhere(found, old)
        return [_old_syntax(first, len(old)), *others]
    if any(map(_may_have_typed_pointer, module.entities)) and (
        star := typed_pointer(module, found)
    ):
        message = "this file has typed pointers, from before LLVM 15: 'upgrade' rewrites them"
        return [*found, Diagnostic(star, "typed-pointers", message, severity=Severity.HINT)]
    return found


def _is_very_old(statement: OldStatement) -> bool:
    is_node = statement.place.entity.kind is Kind.METADATA
    return statement.form.gone_in == "3.7" or (statement.form.gone_in == "3.8" and not is_node)


def typed_pointer(module: Module, found: Sequence[Diagnostic]) -> Place | None:
    """The first `*`, unless it is a slip such as `%a * %b`, where no type can stand."""
    star = module.typed_pointer
    is_slip = any(each.code == "syntax" and each.place == star for each in found)
    return None if is_slip else star


def old_statements(module: Module, found: Sequence[Diagnostic]) -> list[OldStatement]:
    """The statements in an old form, of the entities that have errors."""
    faulty = dict.fromkeys(each.place.entity for each in found if each.is_error)
    suspects = sorted(
        (entity for entity in faulty if _MAY_BE_OLD.search(entity.text)), key=module.source.index_of
    )
    return [each for entity in suspects for each in _old_statements(entity, module)]


def _old_statements(entity: Entity, module: Module) -> Iterator[OldStatement]:
    from irls.ir.old_forms import old_forms, old_grammar

    for offset, statement in parse_statements(entity.text, old_grammar()):
        if form := next(old_forms(statement, module), None):
            whole = Place(entity, offset, offset + len(statement.text))
            yield OldStatement(whole, form, entity.place(statement.span(form.node).shifted(offset)))


def _may_have_typed_pointer(entity: Entity) -> bool:
    """Scans only the lines with a `*`. Debug info has thousands of lines, and a few `operator*`."""
    text, end = entity.text, 0
    while (star := text.find("*", end)) >= 0:
        start, end = text.rfind("\n", 0, star) + 1, text.find("\n", star) + 1 or len(text)
        if next(find_in_code(r"\*", text[start:end]), None):
            return True
    return False


def _has_opaque_pointers(module: Module) -> bool:
    texts = (entity.text for entity in module.entities if "ptr" in entity.text)
    return any(next(find_in_code(_OPAQUE_POINTER, text), None) for text in texts)


def _elsewhere(found: list[Diagnostic], old: list[OldStatement]) -> list[Diagnostic]:
    covered: dict[Entity, set[int]] = {}
    for entity, start, end in (each.whole for each in old):
        covered.setdefault(entity, set()).update(range(start, end + 1))
    return [each for each in found if each.place.start not in covered.get(each.place.entity, ())]


def _old_syntax(first: OldStatement, count: int) -> Diagnostic:
    form = first.form
    age = f"syntax from before LLVM {form.gone_in}" if form.gone_in else "no longer supported"
    more = f" ({count} statements are in an old syntax)" if count > 1 else ""
    message = f"{form.description} is {age}{more}: 'upgrade' rewrites the file"
    return error(first.place, "old-syntax", message)
