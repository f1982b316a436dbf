"""Functions, with their blocks and instructions. A body is parsed when first asked for."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar, TypeVarTuple

from irls.ir.attributes import Attributes, read_attributes
from irls.ir.constants import Constant, evaluate
from irls.ir.instructions import CallBase, DebugRecord, Instruction, Item, Pad, Phi, Terminator, Use
from irls.ir.operation import read_operand
from irls.ir.symbol import Symbol
from irls.ir.types import LABEL, UNKNOWN, VOID, FunctionType, TypeTable, read_type
from irls.ir.values import Value
from irls.support.caches import Cache, cached_property, kept
from irls.support.cancellation import checkpoint
from irls.syntax.names import canonical, is_numbered, label_name
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import parse_statements
from irls.syntax.tree import Node, Statement

T = TypeVar("T")
Keys = TypeVarTuple("Keys")


class Parameter(Value):
    name: str

    def __init__(self, function: "Function", index: int, node: Node, name: str) -> None:
        self.function = function
        self.index = index
        self.node = node
        self.name = name
        typed = node.rule == "parameter"  # All that a broken header offers is a name.
        self.type = read_type(function.statement, node.children[0]) if typed else UNKNOWN

    @cached_property
    def attributes(self) -> Attributes:
        return read_attributes(self.function.statement, self.node.children)

    @property
    def uses(self) -> Sequence[Use]:
        return self.function.uses(self)

    @property
    def place(self) -> Place:
        return self.function.at(self.function.statement.span(self.node))

    @property
    def name_place(self) -> Place:
        name = self.node.child("LOCAL") or self.node
        return self.function.at(self.function.statement.span(name))


class Block(Value):
    name: str
    type = LABEL

    def __init__(self, function: "Function", name: str, label: Statement | None, offset: int):
        self.function = function
        self.name = name
        #: None if the block has an implicit number.
        self.label = label
        self.offset = offset
        #: Every statement, debug records and broken ones included.
        self.items: list[Item] = []
        self.instructions: list[Instruction] = []

    def __repr__(self) -> str:
        return f"<block {self.name}>"

    @property
    def name_place(self) -> Place:
        """Its label, or its first word if it has none."""
        if self.label is None:
            return self.items[0].name_place
        return Place(self.function.entity, self.offset, self.offset + len(self.label.text))

    place = name_place

    @property
    def head(self) -> Place:
        """Its label, or its first statement if it has none."""
        return self.place if self.label else self.items[0].place

    @property
    def terminator(self) -> Terminator | None:
        last = self.instructions[-1] if self.instructions else None
        return last if isinstance(last, Terminator) else None

    @property
    def phis(self) -> list[Phi]:
        return [each for each in self.instructions if isinstance(each, Phi)]

    @property
    def pad(self) -> Pad | None:
        """The exception pad that it starts with."""
        first = next((each for each in self.instructions if not isinstance(each, Phi)), None)
        return first if isinstance(first, Pad) else None


#: What gives a local name its meaning.
Definition = Parameter | Item | Block


class Body:
    """A function's statements, sorted into blocks."""

    def __init__(self, function: "Function") -> None:
        self.blocks: list[Block] = []
        #: Every definition in order, and the first of each name.
        self.definitions: list[Definition] = list(function.parameters)
        self.values: dict[str, Definition] = {}
        #: The statements that do not parse. If LLVM reads them, their effects are unknown.
        self.broken: list[Item] = []
        #: The offset of the closing brace, if there is one.
        self.close: int | None = None
        #: Statements in no block: `uselistorder` directives, and whatever follows the brace.
        self.strays: list[tuple[int, Statement]] = []
        self._function = function
        self._next_number = _number_after(each.name for each in function.parameters)
        if function.is_definition:
            self._read()
        for value in reversed(self.definitions):
            assert value.name
            self.values[value.name] = value

    def _read(self) -> None:
        statements = parse_statements(self._function.entity.text)
        next(statements)
        block = None
        for offset, statement in statements:
            rule = statement.tree.rule
            if self.close is not None or rule == "use_order":
                self.strays.append((offset, statement))
            elif rule == "close":
                self.close = offset
            elif rule == "label":
                block = self._open(label_name(statement.text), statement, offset)
            else:
                block = block or self._open(f"%{self._next_number}", None, offset)
                if self._add(block, statement, offset):
                    block = None

    def _open(self, name: str, label: Statement | None, offset: int) -> Block:
        block = Block(self._function, name, label, offset)
        self.blocks.append(block)
        self._define(block, name)
        return block

    def _add(self, block: Block, statement: Statement, offset: int) -> bool:
        """Returns whether the statement ends its block."""
        tokens = statement.tokens
        named = len(tokens) > 1 and tokens[1] == "=" and tokens[0][0] == "%" and tokens[0] != "%"
        item: Item
        if statement.tree.rule == "instruction":
            item = Instruction.placed(statement, offset, block)
            block.instructions.append(item)
            ends = isinstance(item, Terminator)
            if not named and item.type is not VOID:
                self._define(item, f"%{self._next_number}")
        elif statement.tree.rule == "record":
            item, ends = DebugRecord(statement, offset, block), False
        else:
            item, ends = Item(statement, offset, block), False
            self.broken.append(item)
        block.items.append(item)
        if named:
            self._define(item, canonical(tokens[0]))
        return ends

    def _define(self, value: Item | Block, name: str) -> None:
        value.name = name
        self.definitions.append(value)
        if name[1:].isdigit() and len(name) < 20:
            self._next_number = int(name[1:]) + 1


def _number_after(names: Iterator[str]) -> int:
    numbers = [int(name[1:]) for name in names if is_numbered(name) and len(name) < 20]
    return numbers[-1] + 1 if numbers else 0


class Function(Symbol):
    """A definition or a declaration. It outlives edits to other functions."""

    def __init__(self, entity: Entity, types: TypeTable) -> None:
        super().__init__(entity, types)
        self.is_definition = entity.kind is Kind.DEFINE
        self.cache = Cache()

    @cached_property
    def parameters(self) -> list[Parameter]:
        statement = self.statement
        if listed := statement.tree.child("parameters"):
            nodes = listed.each("parameter")
        else:  # Any name in a broken header may be a parameter.
            nodes = statement.tree.each("LOCAL")
        parameters: list[Parameter] = []
        number = 0
        for index, node in enumerate(nodes):
            named = node if node.rule == "LOCAL" else node.child("LOCAL")
            name = canonical(statement.token(named)) if named else f"%{number}"
            number = _number_after(iter([name])) or number
            parameters.append(Parameter(self, index, node, name))
        return parameters

    @property
    def function_type(self) -> FunctionType | None:
        """None if the header is broken."""
        listed = self.statement.tree.child("parameters")
        if listed is None or self.stated_type is None:
            return None
        types = tuple(each.type for each in self.parameters if each.type)
        return FunctionType(self.stated_type, types, vararg=bool(listed.child("ELLIPSIS")))

    @property
    def result_attributes(self) -> Attributes:
        """Those before its name. With them stand the linkage, the convention and the like."""
        tree = self.statement.tree
        end = listed.first if (listed := tree.child("parameters")) else 0
        return read_attributes(self.statement, (node for node in tree.children if node.last < end))

    @property
    def data(self) -> dict[str, Constant]:
        """Its `personality`, `prefix` and `prologue`."""
        statement = self.statement
        return {
            statement.token(node): evaluate(read_operand(statement, node.children[1]), self.types)
            for node in statement.tree.each("function_data")
        }

    @cached_property
    def body(self) -> Body:
        checkpoint()
        return Body(self)

    def transient(self) -> "Function":
        """For one pass over a whole module: a twin, unless the body is parsed and held already."""
        return self if "body" in vars(self) else Function(self.entity, self.types)

    @property
    def blocks(self) -> list[Block]:
        return self.body.blocks

    @property
    def instructions(self) -> Iterator[Instruction]:
        for block in self.body.blocks:
            yield from block.instructions

    @property
    def calls(self) -> Iterator[CallBase]:
        return (each for each in self.instructions if isinstance(each, CallBase))

    def block(self, label: str | None) -> Block | None:
        value = self.body.values.get(label) if label else None
        return value if isinstance(value, Block) else None

    def uses(self, value: Value) -> Sequence[Use]:
        """The operands that name a value. Debug records and intrinsics do not count."""
        return self._uses.get(value.name, ())

    @cached_property
    def _uses(self) -> dict[str | None, list[Use]]:
        uses: dict[str | None, list[Use]] = {}
        for instruction in self.instructions:
            for position, operand in enumerate(instruction.syntax.operands):
                if operand.node.rule == "local":
                    uses.setdefault(operand.name, []).append(Use(instruction, position))
        return uses


def per_function(fact: Callable[[Function, *Keys], T]) -> Callable[[Function, *Keys], T]:
    """Keep a result with its function. It must not depend on the rest of the module."""
    return kept(fact)
