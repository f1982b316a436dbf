"""Edits to one statement, in terms of its nodes."""

import re

from irls.analysis.refusal import Refusal
from irls.ir.old_forms import pointee
from irls.ir.types import Type, TypeTable
from irls.rewrite.line import comments_between
from irls.syntax.outline import Entity
from irls.syntax.text import Edit, Span, apply_edits
from irls.syntax.tree import Node, Statement

#: What LLVM's own bitcode reader makes of `x86_mmx`.
MMX = "<1 x i64>"

_WORD_CHARACTER = re.compile(r"[-\w$.]")
_MMX_IN_TYPE = re.compile(r'%(?:"[^"]*"|[-\w$.]+)|(x86_mmx)')


class Splice:
    """An edit inside a stretch that another replaces is dropped. Of two alike, the later stays."""

    def __init__(self, entity: Entity, offset: int, statement: Statement, types: TypeTable) -> None:
        self.entity = entity
        self.offset = offset
        self.statement = statement
        self.tree = statement.tree
        self.types = types
        self._edits: list[Edit] = []

    def refusal(self, reason: str, node: Node) -> Refusal:
        return Refusal(reason, self.entity.place(self.statement.span(node).shifted(self.offset)))

    def spell_pointee(self, pointer: Type, node: Node) -> str:
        """Today's spelling of what a pointer points to. `node` is to blame if it does not say."""
        if (target := pointee(pointer, self.types)) is None:
            raise self.refusal(f"a type is needed here, and {pointer} has no pointee", node)
        return spell(target)

    def before(self, node: Node, text: str) -> None:
        start = self.statement.starts[node.first]
        self._edits.append(Edit(start, start, text))

    def after(self, node: Node, text: str) -> None:
        end = self.statement.span(node).end
        self._edits.append(Edit(end, end, text))

    def replace(self, node: Node, text: str) -> None:
        source = self.statement.text
        start, end = self.statement.span(node)
        text += comments_between(self.statement, node.first, node.last)
        # `i8*null` is two tokens, and `ptrnull` one.
        if start and _WORD_CHARACTER.match(source, start - 1) and _WORD_CHARACTER.match(text):
            text = " " + text
        if _WORD_CHARACTER.match(source, end) and _WORD_CHARACTER.match(text[-1:]):
            text += " "
        self._edits.append(Edit(start, end, text))

    def remove(self, first: int, last: int) -> None:
        """Remove a run of tokens that is not the statement's first, and the space before it."""
        start, end = (self.statement.token_span(index).end for index in (first - 1, last))
        gap = " " if _WORD_CHARACTER.match(self.statement.text, end) else ""
        self._edits.append(
            Edit(start, end, comments_between(self.statement, first - 1, last) or gap)
        )

    def remove_word(self, node: Node) -> None:
        """Remove words that are not the statement's last, and the space after them."""
        start, end = (self.statement.starts[index] for index in (node.first, node.last + 1))
        self._edits.append(
            Edit(start, end, comments_between(self.statement, node.first, node.last + 1))
        )

    def edits(self, within: Span | None = None) -> list[Edit]:
        kept: list[Edit] = []
        for edit in sorted(self._edits, key=lambda e: (e.start, e.start != e.end, -e.end)):
            if within and not within.start <= edit.start <= edit.end <= within.end:
                continue
            if not kept or edit.start >= kept[-1].end:
                kept.append(edit)
            elif (edit.start, edit.end) == (kept[-1].start, kept[-1].end):
                kept[-1] = edit
        return kept

    def text_of(self, node: Node) -> str:
        """What a node says after the edits so far."""
        start, end = span = self.statement.span(node)
        edits = (Edit(e.start - start, e.end - start, e.text) for e in self.edits(span))
        return apply_edits(self.statement.text[start:end], edits)


def spell(type_: Type) -> str:
    text = str(type_)
    if "x86_mmx" not in text:
        return text
    return _MMX_IN_TYPE.sub(lambda match: MMX if match[1] else match[0], text)
