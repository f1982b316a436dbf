"""Gives a function's values and blocks new names. Unlike a draft, it copes with invalid code."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping

from irls.ir.bindings import bindings, is_implicit
from irls.ir.function import Block, Definition, Function, Parameter
from irls.ir.instructions import Terminator
from irls.ir.parts import parts_of
from irls.ir.references import entities_with, find_blockaddresses
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import NAME, canonical, is_numbered
from irls.syntax.outline import Entity, Place

NewNames = Mapping[Definition, str]

_PREDS = re.compile(rf"([ \t]*+); preds = (%{NAME}(?:, %{NAME})*)")


def consecutive_numbers(function: Function) -> dict[Definition, str]:
    numbered = (each for each in function.body.definitions if is_numbered(each.name or "%"))
    return {value: f"%{number}" for number, value in enumerate(numbered)}


def rename_locals(rewriter: Rewriter, renamings: Mapping[Function, NewNames]) -> None:
    """Uses, `; preds =` comments and `blockaddress` constants follow."""
    for function, names in renamings.items():
        for place, text in _changes(function, names, rewriter.module.source.newline):
            if text != place.text:
                rewriter.replace_text(place, text)
    source = rewriter.module.source
    part_starts = [part.start for part in parts_of(rewriter.module)]

    def scoped(name: str, entity: Entity) -> tuple[str, int]:
        """The parts of a `split-file` test may each have a function of one name."""
        return name, bisect_right(part_starts, source.start_of(entity))

    functions = {scoped(each.name, each.entity): each for each in renamings}
    for entity in entities_with(rewriter.module, "blockaddress"):
        for match in find_blockaddresses(entity.text):
            if owner := functions.get(scoped(canonical(match["function"]), entity)):
                block = owner.body.values.get(canonical(match["block"]))
                if block and (name := renamings[owner].get(block)):
                    rewriter.replace_text(Place(entity, *match.span("block")), name)


def _changes(function: Function, names: NewNames, newline: str) -> Iterator[tuple[Place, str]]:
    for value in function.body.definitions:
        if (name := names.get(value)) is None:
            continue
        if not is_implicit(value):
            yield value.name_place, f"{name[1:]}:" if isinstance(value, Block) else name
        elif not is_numbered(name):
            yield _written_out(value, name, newline)
    sources: dict[Definition, list[Block]] = {}
    for _, place, user, used in bindings(function):
        if used and used in names:
            yield place, names[used]
        if isinstance(used, Block) and isinstance(user, Terminator):
            sources.setdefault(used, []).append(user.block)
    if not function.body.broken:  # Otherwise some edges are unknown.
        for block in function.blocks:
            yield from _preds_comment(block, sources.get(block, []), names)


def _written_out(value: Definition, name: str, newline: str) -> tuple[Place, str]:
    """The insertion that names something whose number was implicit."""
    entity, start, end = value.place
    if isinstance(value, Parameter):
        return Place(entity, end, end), f" {name}"
    if not isinstance(value, Block):
        return Place(entity, start, start), f"{name} = "
    line_start = start
    while entity.text[line_start - 1] in " \t":
        line_start -= 1
    if entity.text[line_start - 1] not in "\r\n":
        return Place(entity, start, start), f"{name[1:]}: "
    margin = entity.text[: value.function.place.start]
    return Place(entity, line_start, line_start), f"{margin}{name[1:]}:{newline}"


def _preds_comment(
    block: Block, sources: list[Block], names: NewNames
) -> Iterator[tuple[Place, str]]:
    entity, start, end = block.name_place
    if not block.label or not sources or not (comment := _PREDS.match(entity.text, end)):
        return
    listed = [canonical(name) for name in re.findall(f"%{NAME}", comment[2])]
    order = {name: index for index, name in enumerate(listed)}
    sources = sorted(sources, key=lambda each: order.get(each.name, -1))
    growth = len(names[block]) - (end - start) if block in names else 0
    gap = " " * max(len(comment[1]) - growth, 1) if len(comment[1]) > 1 else comment[1]
    text = ", ".join(names.get(each, each.name) for each in sources)
    yield Place(entity, *comment.span()), f"{gap}; preds = {text}"
