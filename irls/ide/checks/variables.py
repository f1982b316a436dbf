"""Definition, references, rename and hover for `[[VAR]]`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from irls.ide.checks.reading import checks_of, lit_test_of
from irls.ide.wording.markdown import Section, code
from irls.ir.module import Module, per_module
from irls.syntax.check_variables import (
    VARIABLE_NAME,
    Mention,
    given_variables,
    mentions_in,
    resolve_uses,
)
from irls.syntax.filecheck import directives
from irls.syntax.text import Edit, apply_edits
from irls.transforms.base import Query


class Variable(NamedTuple):
    #: The one at the cursor.
    mention: Mention
    #: Those that it may see. Runs with different prefixes may see different ones.
    definitions: list[Mention]
    #: All that must have the same name, in the order of the text.
    mentions: list[Mention]


def variable_at(module: Module, offset: int) -> Variable | None:
    source = module.source
    line = source.line_text(source.position(offset).line)
    if "[[" not in line and "-D" not in line:
        return None
    entity, at, _ = source.place_at(offset)
    here = [each for each in given_variables(source) if each.place.entity is entity]
    for directive in directives(entity, lit_test_of(module)):
        if directive.pattern.start <= at <= directive.pattern.end:
            here += mentions_in(directive)
    on_name = (each for each in here if each.place.start <= at <= each.place.end)
    in_brackets = (each for each in here if each.whole.start <= at < each.whole.end)
    if (mention := next(on_name, None) or next(in_brackets, None)) is None:
        return None
    links, found, pending = _links(module), set(), [mention]
    while pending:
        if (each := pending.pop()) not in found:
            found.add(each)
            pending += links.get(each, ())
    mentions = sorted(found, key=lambda each: source.span_of(each.place))
    seen = [mention] if mention.is_definition else links.get(mention, ())
    return Variable(mention, [each for each in mentions if each in seen], mentions)


@per_module
def _links(module: Module) -> dict[Mention, set[Mention]]:
    """From each use to its definitions, and back."""
    links: dict[Mention, set[Mention]] = defaultdict(set)
    for use in resolve_uses(checks_of(module), module.source, lit_test_of(module)):
        if use.definition:
            links[use.mention].add(use.definition)
            links[use.definition].add(use.mention)
    return links


def rename_variable(variable: Variable, wanted: str, module: Module) -> list[Edit]:
    """Raises ValueError, with a message for the user."""
    name = wanted.strip()
    if not re.fullmatch(VARIABLE_NAME, name):
        raise ValueError("A FileCheck variable takes letters, digits and _, and no digit first.")
    if name == variable.mention.place.text:
        return []
    edits = [Edit(*module.source.span_of(each.place), name) for each in variable.mentions]
    if not variable.definitions:  # This is how one mends a misspelt use.
        return edits
    renamed = Module.of(apply_edits(module.source.text, edits))
    if _shape(renamed) != _shape(module) or _kinds(name, renamed) > max(_kinds(name, module), 1):
        raise ValueError(f"With the name {name}, some check would mean another variable.")
    return edits


def _shape(module: Module) -> list[tuple[int, int]]:
    """For each use that has a definition, where both come among all mentions."""
    in_order = [*given_variables(module.source), *_mentions(module)]
    index = {each: number for number, each in enumerate(in_order)}
    return sorted(
        (index[use], index[definition])
        for use, definitions in _links(module).items()
        if not use.is_definition
        for definition in definitions
    )


def _kinds(name: str, module: Module) -> int:
    """FileCheck lets no string and number share a name, however far apart they are."""
    return len({_is_numeric(each) for each in _mentions(module) if each.place.text == name})


def _mentions(module: Module) -> Iterator[Mention]:
    return (each for check in checks_of(module) for each in mentions_in(check))


def _is_numeric(mention: Mention) -> bool:
    return "#" in mention.whole.text[: mention.place.start - mention.whole.start]


def sections(query: Query) -> Iterator[Section]:
    source = query.module.source
    if variable := query.focus and variable_at(query.module, query.focus.start):
        mention = variable.mention
        kind = "numeric variable" if _is_numeric(mention) else "variable"
        uses = sum(not each.is_definition for each in variable.mentions)
        head = f"FileCheck {kind} {code(mention.place.text)}"
        if not variable.definitions:
            yield Section(mention.place, f"{head}. No earlier check defines it.")
            return
        lines = [source.position_of(each.place).line for each in variable.definitions]
        listed = (
            f"Defined on line {n + 1}: {code(source.line_text(n).strip('; '))}" for n in lines
        )
        count = f"{head}, with {uses} use{'s' if uses != 1 else ''}."
        yield Section(mention.place, "\n\n".join([count, *listed]))
