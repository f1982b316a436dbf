"""A draft as text: numbers in order, `; preds =` comments true, no debug record dangling."""

import re
from collections import Counter
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.ir.types import VOID
from irls.ir.uses import local_uses
from irls.rewrite.draft import BlockDraft, FunctionDraft
from irls.rewrite.line import Line
from irls.syntax.names import NAME, canonical, is_numbered
from irls.syntax.text import Edit, apply_edits
from irls.syntax.tokens import COMMENT
from irls.syntax.tree import Statement

_PREDS = re.compile(rf"(\s*); (?:preds = (%{NAME}(?:, %{NAME})*)|No predecessors!)(.*)")
_LAST_LINE = re.compile(r"(?:\r\n?|\n)[ \t]*\Z")
_COMMENT_OR_STRING = re.compile(rf'{COMMENT}|"[^"]*+"')
_COMMENT_COLUMN = 50  # Where LLVM puts `; preds`.


class RewriteError(Exception):
    """A transformation asked for something impossible, which is its bug."""


class Rendered(NamedTuple):
    text: str
    #: The numbers that changed.
    renumbered: dict[str, str]


def render(draft: FunctionDraft) -> Rendered:
    draft.apply_replacements()
    renderer = _Renderer(draft)
    return Rendered(
        renderer.text(), {old: new for old, new in renderer.names.items() if old != new}
    )


class _Renderer:
    def __init__(self, draft: FunctionDraft) -> None:
        self._draft = draft
        self._parts: list[str] = []
        self._in_comment = False
        #: The final name of everything that is defined.
        self.names: dict[str, str] = {}
        self._next_number = 0
        self._header_edits = self._define_parameters()
        for block in draft.blocks:
            self._define(block.name)
            for line in block.instructions:
                if (line.syntax.type or line.instruction.type) != VOID:
                    self._define(line.name or draft.fresh())

    def _define(self, name: str) -> str:
        if name in self.names:
            raise RewriteError(f"{name} is defined twice in {self._draft.name}")
        self.names[name] = f"%{self._next_number}" if is_numbered(name) else name
        self._next_number += is_numbered(name)
        return self.names[name]

    def _define_parameters(self) -> list[Edit]:
        header = self._draft.header.statement
        listed = header.tree.child("parameters")
        edits = []
        implicit = 0
        for parameter in listed.each("parameter") if listed else ():
            node = parameter.child("LOCAL")
            name = canonical(header.token(node)) if node else f"%{implicit}"
            if not node and name in self._draft.function.body.values and self._is_added(name):
                name = self._draft.fresh()
            implicit = int(name[1:]) + 1 if is_numbered(name) else implicit
            if self._define(name) != name and node:
                edits.append(Edit(*header.span(node), self.names[name]))
        return edits

    def _is_added(self, name: str) -> bool:
        """Whether an unnamed parameter's number belonged to something else in the text."""
        return all(parameter.name != name for parameter in self._draft.function.parameters)

    def text(self) -> str:
        draft = self._draft
        predecessors = self._predecessors()
        commented = any(block.label and _PREDS.match(block.label.trail) for block in draft.blocks)
        self._write(draft.header, apply_edits(draft.header.text, self._header_edits))
        for block in draft.blocks:
            self._write_label(block, predecessors[block.name], commented)
            for line in block.lines:
                if line.erased:
                    self._write_comments(line)
                else:
                    self._write(line, self._renamed(line))
        self._write_lead(draft.tail)
        return "".join(self._parts)

    def _write(self, line: Line, text: str, trail: str | None = None) -> None:
        trail = line.trail if trail is None else trail
        self._write_lead(line.lead)
        self._parts += text, trail
        self._in_comment = ";" in trail

    def _write_lead(self, lead: str) -> None:
        if self._in_comment and lead[:1] not in ("\r", "\n", ""):
            self._parts.append(self._draft.newline)
        self._parts.append(lead)

    def _write_comments(self, erased: Line) -> None:
        inner = (found for found in _COMMENT_OR_STRING.findall(erased.text) if found[0] != '"')
        comments = [each for each in (*inner, erased.trail.lstrip()) if each]
        kept = erased.lead + (self._draft.newline + self._draft.indent).join(comments)
        if not comments:
            kept = _LAST_LINE.sub("", erased.lead) if erased.lead.strip(" \t") else ""
        if kept:
            self._write_lead(kept)
            self._in_comment = True

    def _renamed(self, line: Line) -> str:
        statement = line.statement
        edits = []
        if (
            line.name
            and statement.text[0] == "%"
            and self.names.get(line.name, line.name) != line.name
        ):
            edits.append(Edit(*statement.token_span(0), self.names[line.name]))
        for name, index, _ in local_uses(statement):
            final = self.names.get(name)
            if final is None and not _is_in_metadata(statement, index):
                raise RewriteError(
                    f"{name} is gone from {self._draft.name}, but not from: {line.text}"
                )
            if final != name:
                edits.append(Edit(*statement.token_span(index), final or "poison"))
        return apply_edits(statement.text, edits) if edits else statement.text

    # Labels

    def _predecessors(self) -> dict[str | None, list[str]]:
        found: dict[str | None, list[str]] = {block.name: [] for block in self._draft.blocks}
        for block in reversed(self._draft.blocks):  # LLVM lists the last one first.
            for target in block.terminator.syntax.targets:
                found.get(target.name, []).append(block.name)
        return found

    def _write_label(self, block: BlockDraft, predecessors: list[str], commented: bool) -> None:
        if (label := block.label) is None:
            return
        name = self.names[block.name]
        text = label.text if name == block.name else f"{name[1:]}:"
        trail = label.trail
        if old := _PREDS.match(trail):
            listed = [canonical(each) for each in re.findall(f"%{NAME}", old[2] or "")]
            comment = self._preds_comment(block, listed, predecessors)
            if comment or text != label.text:
                gap = " " * max(len(label.text) + len(old[1]) - len(text), 1)
                trail = gap + (comment + old[3] if comment else trail.lstrip())
        elif block.is_new and commented and predecessors:
            trail = " " * max(_COMMENT_COLUMN - len(text), 1) + self._format(predecessors)
        self._write(label, text, trail)

    def _preds_comment(self, block: BlockDraft, listed: list[str], now: list[str]) -> str | None:
        """None if the comment says nothing that the rewrite has made untrue."""
        function = self._draft.function
        original = function.block(block.name)
        before = control_flow(function).predecessors[original] if original else []
        unmoved = Counter(each.name for each in before) == Counter(now)
        if unmoved and all(self.names.get(name, name) == name for name in listed):
            return None
        order = {name: index for index, name in reversed(list(enumerate(listed)))}
        return self._format(sorted(now, key=lambda name: order.get(name, -1)))

    def _format(self, predecessors: list[str]) -> str:
        names = ", ".join(self.names[name] for name in predecessors)
        return f"; preds = {names}" if names else "; No predecessors!"


def _is_in_metadata(statement: Statement, token: int) -> bool:
    operands = statement.tree.descendants("metadata_operand")
    return statement.rule == "record" or any(n.first <= token <= n.last for n in operands)
