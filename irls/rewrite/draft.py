"""A function that is being changed.

Throughout a draft, values keep the names and numbers that they had in the text, and new ones get
theirs from `fresh`. Numbers are put in order only when the draft is rendered.
"""

import re
from collections.abc import Iterable, Mapping

from irls.ir.attributes import Attribute
from irls.ir.function import Block, Function, Item
from irls.ir.opcodes import Family
from irls.ir.operation import Operand, Operation, read_attachments, read_operation
from irls.ir.uses import local_uses
from irls.syntax.names import bare_name, canonical, is_numbered, spell
from irls.syntax.statements import parse_statement
from irls.syntax.text import Edit, Span, apply_edits
from irls.syntax.tree import Node, Statement

_REST_OF_LINE = re.compile(r"(?:[ \t]*+(?:;[^\r\n]*+|(?=[\r\n]|\Z)))?")
_INDENT = re.compile(r"[\r\n]([ \t]*)\Z")


class Line:
    """A statement with the text around it. Each change parses it again, so changes compose."""

    __slots__ = ("block", "erased", "lead", "name", "statement", "trail")

    def __init__(self, statement: Statement, lead: str = "", trail: str = "") -> None:
        self.statement = statement
        #: The line break, comment lines and indentation before it.
        self.lead = lead
        #: The comment after it.
        self.trail = trail
        #: The value that it defines.
        self.name: str | None = None
        self.block: BlockDraft | None = None
        self.erased = False

    @property
    def text(self) -> str:
        return self.statement.text

    @property
    def is_instruction(self) -> bool:
        return self.statement.rule == "instruction" and not self.erased

    @property
    def op(self) -> Operation:
        """What it says now. Its operands are stale after the next change."""
        return read_operation(self.statement)

    def erase(self) -> None:
        """Its comments stay, and debug records that name its value will say `poison`."""
        self.erased = True

    def replace(self, text: str) -> None:
        """Text without `%name =` defines what the line did, if it has a result."""
        self.statement = parse_statement(text)
        if result := self.statement.tree.child("RESULT"):
            self.name = canonical(self.statement.token(result))

    def edit(self, edits: Iterable[Edit]) -> None:
        if edits := list(edits):
            self.replace(apply_edits(self.text, edits))

    def set_operand(self, operand: Operand, text: str) -> None:
        assert operand.statement.text == self.text, "take the operand from `line.op`"
        self.edit([Edit(*operand.span, text)])

    def rename_uses(self, names: Mapping[str, str]) -> None:
        """Replace the values and labels that it uses, at once."""
        self.edit(
            Edit(*self.statement.token_span(index), names[name])
            for name, index, _ in local_uses(self.statement)
            if name in names
        )

    def set_incoming(self, entries: Iterable[tuple[str, str]]) -> None:
        """Give a phi these pairs of value and block."""
        old = self.op.node.each("incoming")
        span = Span(self.statement.span(old[0]).start, self.statement.span(old[-1]).end)
        self.edit([Edit(*span, format_incoming(entries))])

    def remove(self, parts: Iterable[Node | Attribute]) -> None:
        """Remove parts of the statement, each with the comma or space that sets it off."""
        statement = self.statement
        edits = []
        for node in (part.node if isinstance(part, Attribute) else part for part in parts):
            before = (
                node.first - 1 - (node.rule == "attachment" and _follows_comma(statement, node))
            )
            if before < 0 or statement.tokens[before] == "(":
                edits.append(
                    Edit(statement.starts[node.first], statement.starts[node.last + 1], "")
                )
            else:
                edits.append(Edit(statement.token_span(before).end, statement.span(node).end, ""))
        self.edit(edits)

    def detach(self, *names: str) -> None:
        """Remove attachments such as `!dbg`, where it has them."""
        attachments = read_attachments(self.statement)
        self.remove(attachments[name].node for name in names if name in attachments)

    def attach(self, name: str, value: str) -> None:
        self.detach(name)
        self.replace(f"{self.text}, {name} {value}")


def _follows_comma(statement: Statement, node: Node) -> bool:
    return statement.tokens[node.first - 1] == ","


def format_incoming(entries: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"[ {value}, {block} ]" for value, block in entries)


class BlockDraft:
    def __init__(self, name: str, label: Line | None, lead: str) -> None:
        self.name = name
        #: None while the block has an implicit number.
        self.label = label
        #: Erased lines stay in the list, for their comments.
        self.lines: list[Line] = []
        self.is_new = False
        self._lead = lead
        self._last_found = 0

    @property
    def instructions(self) -> list[Line]:
        return [line for line in self.lines if line.is_instruction]

    @property
    def phis(self) -> list[Line]:
        return [line for line in self.instructions if line.op.opcode == "phi"]

    @property
    def terminator(self) -> Line:
        return next(line for line in reversed(self.lines) if line.is_instruction)

    def append(self, text: str) -> Line:
        return self._insert(len(self.lines), text)

    def insert_before(self, anchor: Line, text: str) -> Line:
        return self._insert(self._index_of(anchor), text)

    def insert_after(self, anchor: Line, text: str) -> Line:
        return self._insert(self._index_of(anchor) + 1, text)

    def insert_last(self, text: str) -> Line:
        """Insert before the terminator."""
        return self.insert_before(self.terminator, text)

    def insert_first(self, text: str) -> Line:
        """Insert after the phis and any exception pad."""
        return self._insert(self._end_of_head(with_pad=True), text)

    def add_phi(self, text: str) -> Line:
        return self._insert(self._end_of_head(with_pad=False), text)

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

    def _index_of(self, line: Line) -> int:
        """Sites come in the order of the text, so the search starts where the last one ended."""
        try:
            self._last_found = self.lines.index(line, self._last_found)
        except ValueError:
            self._last_found = self.lines.index(line)
        return self._last_found

    def _end_of_head(self, with_pad: bool) -> int:
        end = 0
        for index, line in enumerate(self.lines):
            if line.statement.rule != "instruction":
                continue
            if line.op.opcode == "phi" or (with_pad and line.op.family is Family.PAD):
                end = index + 1
            elif not line.erased:
                break
        return end

    def _insert(self, index: int, text: str) -> Line:
        line = Line(parse_statement(text), self._lead)
        line.replace(text)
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
        #: What `replace_uses` has asked for.
        self.replacements: dict[str, str] = {}
        self._lines: dict[Item, Line] = {}
        self._blocks: dict[Block, BlockDraft] = {}
        self._taken = set(function.body.values)
        self._suffixes: dict[str, int] = {}
        numbers = (int(name[1:]) for name in self._taken if is_numbered(name))
        #: The next free number, in a cell that drafts which exchange lines share.
        self._number = [max(numbers, default=-1) + 1]
        self._read(function)

    def _read(self, function: Function) -> None:
        text = function.entity.text
        done = 0

        def line_at(offset: int, statement: Statement) -> Line:
            nonlocal done
            rest = _REST_OF_LINE.match(text, offset + len(statement.text))
            assert rest
            line = Line(statement, text[done:offset], rest[0])
            done = rest.end()
            return line

        self.header = line_at(function.place.start, function.statement)
        self.margin = self.header.lead
        first = next(function.instructions, None)
        indent = _INDENT.search(text, max(first.offset - 200, 0), first.offset) if first else None
        self.indent = indent[1] if indent else self.margin + "  "
        for block in function.blocks:
            label = line_at(block.offset, block.label) if block.label else None
            draft = self._blocks[block] = BlockDraft(block.name, label, self.newline + self.indent)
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

    def line(self, item: Item) -> Line:
        return self._lines[item]

    def block(self, block: Block) -> BlockDraft:
        return self._blocks[block]

    def fresh(self, base: str | None = None, suffix: str = "") -> str:
        """A name that is not in use: `base` with a suffix. A number or None gives a number."""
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
        label = Line(parse_statement(f"{name[1:]}:"), gap + self.margin)
        block = BlockDraft(name, label, self.newline + self.indent)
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

    def replace_uses(self, name: str, value: str) -> None:
        """Takes effect on rendering, so it covers lines that are added later too."""
        self.replacements[name] = value
