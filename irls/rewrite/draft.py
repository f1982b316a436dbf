"""A function that is being changed.

Throughout a draft, values keep the names and numbers that they had in the text, and new ones get
theirs from `fresh`. Numbers are put in order only when the draft is rendered.
"""

import re
from collections.abc import Iterable
from functools import partial

from irls.ir.function import Block, Function
from irls.ir.instructions import Item, Pad, Phi
from irls.ir.types import Type, TypeTable
from irls.ir.values import Local, Value
from irls.rewrite.builder import Builder
from irls.rewrite.line import Line
from irls.syntax.names import bare_name, canonical, is_numbered, spell
from irls.syntax.statements import parse_statement
from irls.syntax.text import Edit
from irls.syntax.tree import Statement

_REST_OF_LINE = re.compile(r"(?:[ \t]*+(?:;[^\r\n]*+|(?=[\r\n]|\Z)))?")
_INDENT = re.compile(r"[\r\n]([ \t]*)\Z")


class BlockDraft:
    def __init__(self, name: str, label: Line | None, lead: str, types: TypeTable) -> None:
        self.name = name
        #: None while the block has an implicit number.
        self.label = label
        #: Erased lines stay in the list, for their comments.
        self.lines: list[Line] = []
        self.is_new = False
        self._lead = lead
        self._types = types
        self._last_found = 0

    @property
    def instructions(self) -> list[Line]:
        return [line for line in self.lines if line.is_instruction]

    @property
    def phis(self) -> list[Line]:
        return [line for line in self.instructions if isinstance(line.instruction, Phi)]

    @property
    def terminator(self) -> Line:
        return next(line for line in reversed(self.lines) if line.is_instruction)

    def adopt(self, line: Line) -> None:
        """Move a line here from its block, to the end, with its comments."""
        if line.block:
            line.block.lines.remove(line)
        line.block = self
        self.lines.append(line)

    def adopt_all(self, source: "BlockDraft") -> None:
        for line in source.lines:
            line.block = self
        self.lines += source.lines
        source.lines = []

    def index_of(self, line: Line) -> int:
        """Sites come in the order of the text, so the search starts where the last one ended."""
        try:
            self._last_found = self.lines.index(line, self._last_found)
        except ValueError:
            self._last_found = self.lines.index(line)
        return self._last_found

    def end_of_head(self, *kinds: type) -> int:
        """The index after the leading instructions of these kinds."""
        end = 0
        for index, line in enumerate(self.lines):
            if line.statement.rule != "instruction":
                continue
            if isinstance(line.instruction, kinds):
                end = index + 1
            elif not line.erased:
                break
        return end

    def insert_text(self, index: int, text: str) -> Line:
        line = Line(parse_statement(text), self._types, self._lead)
        line.replace_text(text)
        line.block = self
        self.lines.insert(index, line)
        return line


class FunctionDraft:
    def __init__(self, function: Function, newline: str) -> None:
        self.function = function
        self.newline = newline
        self._order: list[BlockDraft] = []
        # Changes of order wait until `blocks` is read, so that each takes constant time.
        self._followers: dict[BlockDraft, list[BlockDraft]] = {}
        self._leaders: dict[BlockDraft, list[BlockDraft]] = {}
        self._removed: set[BlockDraft] = set()
        self._lines: dict[Item, Line] = {}
        self._blocks: dict[Block, BlockDraft] = {}
        self._taken = set(function.body.values)
        self._suffixes: dict[str, int] = {}
        numbers = (int(name[1:]) for name in self._taken if is_numbered(name))
        #: The next free number, in a cell that drafts which exchange lines share.
        self._number = [max(numbers, default=-1) + 1]
        #: The value that is to take over each local's uses.
        self._replacements: dict[str, Value] = {}
        self._read(function)

    def _read(self, function: Function) -> None:
        text = function.entity.text
        done = 0

        def line_at(offset: int, statement: Statement) -> Line:
            nonlocal done
            rest = _REST_OF_LINE.match(text, offset + len(statement.text))
            assert rest
            line = Line(statement, function.types, text[done:offset], rest[0])
            done = rest.end()
            return line

        self.header = line_at(function.place.start, function.statement)
        self.margin = self.header.lead
        first = next(function.instructions, None)
        indent = _INDENT.search(text, max(first.offset - 200, 0), first.offset) if first else None
        self.indent = indent[1] if indent else self.margin + "  "
        for block in function.blocks:
            label = line_at(block.offset, block.label) if block.label else None
            draft = self._blocks[block] = BlockDraft(
                block.name, label, self.newline + self.indent, self.function.types
            )
            self._order.append(draft)
            for item in block.items:
                line = self._lines[item] = line_at(item.offset, item.statement)
                line.name, line.block = item.name, draft
                draft.lines.append(line)
        #: The closing brace and what surrounds it.
        self.tail = text[done:]

    @property
    def name(self) -> str:
        node = self.header.statement.tree.child("GLOBAL")
        assert node
        return canonical(self.header.statement.token(node))

    @property
    def blocks(self) -> list[BlockDraft]:
        if self._followers or self._leaders or self._removed:
            pending, self._order = self._order[::-1], []
            while pending:
                block = pending.pop()
                if block in self._followers or block in self._leaders:
                    pending += *self._followers.pop(block, ()), block
                    pending += reversed(self._leaders.pop(block, []))
                elif block not in self._removed:
                    self._order.append(block)
            self._removed.clear()
        return self._order

    @blocks.setter
    def blocks(self, blocks: list[BlockDraft]) -> None:
        self.blocks[:] = blocks

    @property
    def lines(self) -> list[Line]:
        return [line for block in self.blocks for line in block.lines if not line.erased]

    def line(self, item: Item | Line) -> Line:
        return item if isinstance(item, Line) else self._lines[item]

    def block(self, block: Block | BlockDraft) -> BlockDraft:
        return block if isinstance(block, BlockDraft) else self._blocks[block]

    # Builders

    def before(self, anchor: Item | Line) -> Builder:
        """New instructions get the anchor's debug location."""
        line = self.line(anchor)
        return Builder(self, partial(_insert_before, line), line.instruction.location)

    def after(self, anchor: Item | Line) -> Builder:
        line = self.line(anchor)
        assert line.block
        return self._from(line.block, line.block.index_of(line) + 1)

    def among_phis(self, block: Block | BlockDraft) -> Builder:
        return self._from(block := self.block(block), block.end_of_head(Phi))

    def after_phis(self, block: Block | BlockDraft) -> Builder:
        """And after any exception pad."""
        return self._from(block := self.block(block), block.end_of_head(Phi, Pad))

    def before_terminator(self, block: Block | BlockDraft) -> Builder:
        return self.before(self.block(block).terminator).located(None)

    def at_end(self, block: BlockDraft) -> Builder:
        return Builder(self, lambda text: block.insert_text(len(block.lines), text))

    def instead_of(self, old: Item | Line, keep_metadata: bool = False) -> Builder:
        """For one instruction, which takes over the line with its comments and its name."""
        line = self.line(old)

        def put(text: str) -> Line:
            if keep_metadata:
                operation = parse_statement(text).tree.child("operation")
                assert operation
                text = parse_statement(text).text_of(operation)
                line.edit_text([Edit(*line.statement.span(line.syntax.node), text)])
            else:
                line.replace_text(text)
            return line

        return Builder(self, put, next_name=lambda: line.name or self.fresh())

    def _from(self, block: BlockDraft, index: int) -> Builder:
        last: Line | None = None

        def put(text: str) -> Line:
            nonlocal last
            last = block.insert_text(block.index_of(last) + 1 if last else index, text)
            return last

        return Builder(self, put)

    # Names and blocks

    def replace(self, old: Item, value: Value) -> None:
        """Erase an instruction, and give all its uses to a value, even those of later sites."""
        self.line(old).erase()
        if old.name:
            self._replacements[old.name] = value

    def apply_replacements(self) -> None:
        """This waits until all sites are applied, since each may name what another replaces."""

        def final(value: Value) -> Value:
            for _ in self._replacements:  # Unreachable code may hold a cycle.
                if not (value.is_local and value.name in self._replacements):
                    break
                value = self._replacements[value.name]
            return value

        values = {name: final(value) for name, value in self._replacements.items()}
        for line in self.lines if values else ():
            line.replace_uses(values)

    def fresh_value(self, type_: Type, like: Value | str | None, suffix: str = "") -> Local:
        """One that is to be defined later, or as a parameter."""
        return Local(type_, self.fresh(like, suffix))

    def fresh(self, like: Value | str | None = None, suffix: str = "") -> str:
        """A name that is not in use, from a local's. Anything without one gives a number."""
        base = (like.name if like.is_local else None) if isinstance(like, Value) else like
        if base is None or is_numbered(base):
            self._number[0] += 1
            return f"%{self._number[0] - 1}"
        stem = bare_name(base) + suffix
        name = spell("%", stem)
        while name in self._taken:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = spell("%", f"{stem}{self._suffixes[stem]}")
        self._taken.add(name)
        return name

    def reserve_names_of(self, other: "FunctionDraft", names: Iterable[str] | None = None) -> None:
        """Call this before moving another draft's lines here, so that no fresh name is theirs.

        `names` are those that the lines define and use; the default is all of the other's.
        """
        self._taken.update(other._taken if names is None else names)
        self._number[0] = other._number[0] = max(self._number[0], other._number[0])
        self._number = other._number

    def add_block(
        self, name: str, after: BlockDraft | None = None, before: BlockDraft | None = None
    ) -> BlockDraft:
        """An empty block, by default the last. `name` comes from `fresh`."""
        gap = self.newline * (2 if self._order else 1)
        label = Line(parse_statement(f"{name[1:]}:"), self.function.types, gap + self.margin)
        block = BlockDraft(name, label, self.newline + self.indent, self.function.types)
        block.is_new = True
        if after:
            self._followers.setdefault(after, []).append(block)
        elif before:
            self._leaders.setdefault(before, []).append(block)
        else:
            self._order.append(block)
        return block

    def adopt_block(self, block: BlockDraft, source: "FunctionDraft") -> None:
        """Move a block here from another function, to the end."""
        source._removed.add(block)
        self._order.append(block)


def _insert_before(anchor: Line, text: str) -> Line:
    assert anchor.block
    return anchor.block.insert_text(anchor.block.index_of(anchor), text)
