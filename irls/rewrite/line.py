"""One statement of a draft, and the changes that leave the rest of its text as it is.

The methods that end in `_text` are for this package, and for the transformations of text.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from irls.ir.attributes import Attribute, Attributes, read_attributes
from irls.ir.constants import Metadata
from irls.ir.instructions import CallBase, Instruction, NamesBlocks, Phi
from irls.ir.operation import Operation, read_attachments, read_operation
from irls.ir.survival import Change, metadata_survives
from irls.ir.types import TYPE_RULES, VOID, FunctionType, TypeTable
from irls.ir.uses import local_uses, module_level_uses
from irls.ir.values import Local, Value
from irls.syntax.names import canonical
from irls.syntax.statements import parse_statement
from irls.syntax.text import Edit, Span, apply_edits
from irls.syntax.tree import Node, Statement

if TYPE_CHECKING:
    from irls.rewrite.draft import BlockDraft

#: A phi's value, with the label of the block that it comes from.
Entry = tuple[Value, str]


class Line:
    """A statement with the text around it. Each change parses it again, so changes compose."""

    __slots__ = ("_view", "block", "erased", "lead", "name", "statement", "trail", "types")

    def __init__(
        self, statement: Statement, types: TypeTable, lead: str = "", trail: str = ""
    ) -> None:
        self.statement = statement
        self.types = types
        #: The line break, comment lines and indentation before it.
        self.lead = lead
        #: The comment after it.
        self.trail = trail
        #: The value that it defines.
        self.name: str | None = None
        self.block: BlockDraft | None = None
        self.erased = False
        self._view: Instruction | None = None

    # Reading

    @property
    def text(self) -> str:
        return self.statement.text

    @property
    def is_instruction(self) -> bool:
        return self.statement.rule == "instruction" and not self.erased

    @property
    def syntax(self) -> Operation:
        return read_operation(self.statement)

    @property
    def instruction(self) -> Instruction:
        """What it says now. It knows local values only by their names."""
        if self._view is None or self._view.statement is not self.statement:
            self._view = Instruction.unplaced(self.syntax, self.types)
        return self._view

    @property
    def value(self) -> Local:
        return Local(self.instruction.type, self.name or "")

    @property
    def labels(self) -> list[str]:
        instruction = self.instruction
        return instruction.labels if isinstance(instruction, NamesBlocks) else []

    @property
    def incoming(self) -> list[Entry]:
        phi = self.instruction
        assert isinstance(phi, Phi)
        return list(zip(phi.inputs, phi.labels, strict=True))

    @property
    def attachments(self) -> list[str]:
        """Their kinds, such as `!dbg`."""
        return list(read_attachments(self.statement)) if "!" in self.text else []

    @property
    def function_attributes(self) -> Attributes:
        """Those after the parameters of a header, or after the arguments of a call."""
        if (listed := self.statement.tree.child("parameters")) is None:
            return self.syntax.attributes
        following = (node for node in self.statement.tree.children if node.first > listed.last)
        return read_attributes(self.statement, following)

    @property
    def result_attributes(self) -> Attributes:
        """With them stand the linkage, the convention and the like."""
        if (listed := self.statement.tree.child("parameters")) is None:
            return self.syntax.leading_attributes
        preceding = (node for node in self.statement.tree.children if node.last < listed.first)
        return read_attributes(self.statement, preceding)

    @property
    def parameter_attributes(self) -> list[Attributes]:
        if (listed := self.statement.tree.child("parameters")) is None:
            return [argument.attributes for argument in self.syntax.arguments]
        return [read_attributes(self.statement, node.children) for node in listed.each("parameter")]

    # Text

    def replace_text(self, text: str) -> None:
        """Text without `%name =` defines what the line did, if it has a result."""
        self.statement = parse_statement(text)
        if result := self.statement.tree.child("RESULT"):
            self.name = canonical(self.statement.token(result))

    def edit_text(self, edits: Iterable[Edit]) -> None:
        if edits := list(edits):
            self.replace_text(apply_edits(self.text, edits))

    def remove(self, parts: Iterable[Node | Attribute]) -> None:
        """Remove parts of the statement, each with the comma or space that sets it off."""
        statement, edits = self.statement, []
        for node in (part.node if isinstance(part, Attribute) else part for part in parts):
            has_comma = node.rule == "attachment" and statement.tokens[node.first - 1] == ","
            before = node.first - 1 - has_comma
            if before < 0 or statement.tokens[before] == "(":
                start, end = statement.starts[node.first], statement.starts[node.last + 1]
            else:
                start, end = statement.token_span(before).end, statement.span(node).end
            edits.append(Edit(start, end, ""))
        self.edit_text(edits)

    # Any statement

    def erase(self) -> None:
        """Its comments stay, and debug records that name its value will say `poison`."""
        self.erased = True

    def set_operand(self, position: int, value: Value) -> None:
        self.set_operands({position: value})

    def set_operands(self, values: Mapping[int, Value]) -> None:
        """Comments inside an old operand stay."""
        edits = []
        for position, value in values.items():
            old = self.syntax.operands[position]
            comments = comments_between(self.statement, old.node.first, old.node.last)
            edits.append(Edit(*old.span, f"{comments.lstrip(' ')}{value}"))
        self.edit_text(edits)

    def replace_uses(self, values: Mapping[str, Value]) -> None:
        """Replace the local values of these names, at once."""
        self.edit_text(
            Edit(*self.statement.token_span(index), str(values[name]))
            for name, index, _ in local_uses(self.statement)
            if name in values
        )

    def forget_global(self, name: str) -> None:
        """For a debug record that names a global which is gone."""
        self.edit_text(
            Edit(*self.statement.token_span(index), "poison")
            for used, index in module_level_uses(self.statement)
            if used == name
        )

    def detach(self, *names: str) -> None:
        """Remove attachments such as `!dbg`, where it has them."""
        attachments = read_attachments(self.statement)
        self.remove(attachments[name].node for name in names if name in attachments)

    def keep_metadata(self, change: Change) -> None:
        """Remove the attachments that are not known to survive."""
        self.detach(*(kind for kind in self.attachments if not metadata_survives(kind, change)))

    def attach(self, name: str, node: Metadata) -> None:
        self.detach(name)
        self.replace_text(f"{self.text}, {name} {node}")

    def drop_flag(self, word: str) -> None:
        """Such as `nsw`. The fast-math flags of a call stand among its attributes."""
        flags = (e for e in self.syntax.node.each("flag") if self.statement.token(e) == word)
        self.remove([next(flags, None) or self.syntax.leading_attributes[word]])

    def set_alignment(self, position: int, alignment: int) -> None:
        """Of the access through one of its operands."""
        syntax = self.syntax
        stated = syntax.operands[position].attributes.get("align")
        if node := stated.node if stated else syntax.node.child("align"):
            self.edit_text([Edit(*self.statement.span(node), f"align {alignment}")])
        else:
            end = self.statement.span(syntax.node).end
            self.edit_text([Edit(end, end, f", align {alignment}")])

    # Branches and phis

    def retarget(self, labels: Mapping[str, str]) -> None:
        targets = zip(self.syntax.targets, self.labels, strict=True)
        self.edit_text(Edit(*old.span, labels[name]) for old, name in targets if name in labels)

    def set_incoming(self, entries: Iterable[Entry]) -> None:
        old = self.syntax.node.each("incoming")
        span = Span(self.statement.span(old[0]).start, self.statement.span(old[-1]).end)
        self.edit_text([Edit(*span, format_incoming(entries))])

    def become_phi(self, result: Local, inputs: Sequence[Value]) -> None:
        """Make a phi another over the same edges. What stands between its entries stays."""
        syntax = self.syntax
        head = self.statement.token_span(syntax.node.each("incoming")[0].first - 1)
        pairs = zip(syntax.operands, inputs, strict=True)
        values = (Edit(*old.span, str(new)) for old, new in pairs)
        self.edit_text([Edit(0, head.end, f"{result} = phi {result.type}"), *values])
        self.detach(*(name for name in syntax.attachments if name != "!dbg"))

    # Calls and headers

    def insert_parameters(self, index: int, values: Sequence[Value]) -> None:
        """Add to a header's parameters or a call's arguments, after the first `index` of them."""
        statement = self.statement
        listed = statement.tree.child("parameters") or self.syntax.node.child("arguments")
        assert listed
        present = listed.each("parameter", "operand", "metadata_operand", "ELLIPSIS")
        added = ", ".join(value.typed for value in values)
        if index:
            at, added = statement.span(present[index - 1]).end, f", {added}"
        else:
            at, added = statement.token_span(listed.first).end, added + (", " if present else "")
        self.edit_text([Edit(at, at, added)])

    def add_to_header(self, attributes: Iterable[Attribute], comdat: str | None) -> None:
        """The grammar has attributes before the section, and the comdat right after that."""
        statement, present = self.statement, self.function_attributes
        later = [*statement.tree.each("function_data", "attachment")]
        later += (present[name].node for name in ("align", "prefalign", "gc") if name in present)
        section = [present["section"].node] if "section" in present else []
        edits = []
        for words, following in (
            (attributes, later + section),
            ([f"comdat({comdat})"] if comdat else [], later),
        ):
            first = min((node.first for node in following), default=len(statement.tokens) - 1)
            end = statement.token_span(first - 1).end
            edits.append(Edit(end, end, "".join(f" {word}" for word in words)))
        self.edit_text(edits)

    def set_function_type(self, type_: FunctionType) -> None:
        """Nothing changes in a call that states only its result."""
        if isinstance(self.syntax.stated_type, FunctionType):
            (node,) = self.syntax.node.each(*TYPE_RULES)
            self.edit_text([Edit(*self.statement.span(node), str(type_))])

    def call_instead(self, name: str, type_: FunctionType, arguments: Sequence[Value]) -> None:
        """Give a call another callee and other arguments. It keeps all else that still fits."""
        statement, node = self.statement, self.syntax.node
        stated, listed = node.each(*TYPE_RULES, "arguments")
        start, call = statement.span(stated).start, statement.span(node).start
        text = f"{type_.result} {name}({', '.join(each.typed for each in arguments)})"
        edits = [Edit(start, statement.span(listed).end, text)]
        if type_.result == VOID:  # The old result may have had a name and attributes.
            opcode = self.instruction.opcode
            opcode_end = statement.text.index(opcode, call) + len(opcode)
            edits += Edit(0, call, ""), Edit(opcode_end, start, " ")
        self.edit_text(edits)

    def mark_tail(self) -> None:
        if isinstance(call := self.instruction, CallBase) and call.is_unmarked:
            start = self.statement.span(self.syntax.node).start
            self.edit_text([Edit(start, start, "tail ")])

    def drop_tail(self) -> None:
        if isinstance(call := self.instruction, CallBase) and call.is_tail:
            self.remove(self.syntax.node.each("flag"))

    def drop_bundles(self) -> None:
        self.remove(self.syntax.node.each("bundles"))


def format_incoming(entries: Iterable[tuple[object, str]]) -> str:
    return ", ".join(f"[ {value}, {label} ]" for value, label in entries)


def comments_between(statement: Statement, first: int, last: int) -> str:
    """The gaps between these tokens that hold a comment."""
    if ";" not in statement.text and "/*" not in statement.text:
        return ""
    gaps = (
        statement.text[statement.token_span(index).end : statement.starts[index + 1]]
        for index in range(first, last)
    )
    return "".join(gap for gap in gaps if gap.strip())
