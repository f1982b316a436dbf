"""What all instructions have in common."""

from collections.abc import Sequence
from enum import Flag, auto
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from irls.ir.attributes import Attributes
from irls.ir.constants import Metadata, evaluate
from irls.ir.debug_records import Record, read_record
from irls.ir.operation import Operand, Operation, read_operation
from irls.ir.types import UNKNOWN, Type, TypeTable
from irls.ir.uses import module_level_uses
from irls.ir.values import Local, Value
from irls.syntax.outline import Place
from irls.syntax.text import Span
from irls.syntax.tree import Statement

if TYPE_CHECKING:
    from irls.ir.function import Block, Function

_UNPLACED = -1


class Item(Value):
    """A statement at its place in a function: by itself, one that does not parse."""

    __slots__ = ("block", "name", "offset", "statement", "type")

    def __init__(self, statement: Statement, offset: int, block: "Block") -> None:
        self.statement = statement
        self.offset = offset
        self.block = block
        #: One that is not written has its implicit number.
        self.name = None
        self.type = UNKNOWN

    def __repr__(self) -> str:
        return f"<{self.statement.text}>"

    @property
    def function(self) -> "Function":
        return self.block.function

    def at(self, span: Span) -> Place:
        """The place of a span of its statement."""
        return Place(self.block.function.entity, self.offset + span.start, self.offset + span.end)

    @property
    def place(self) -> Place:
        return self.at(Span(0, len(self.statement.text)))

    @property
    def name_place(self) -> Place:
        """Its name, or its first word if it has none."""
        return self.at(self.statement.token_span(0))

    @property
    def is_debug(self) -> bool:
        """Whether it is a debug record, or calls a debug intrinsic."""
        return False

    @property
    def record(self) -> Record | None:
        """What it says, if it is such."""
        return read_record(self.statement)

    @property
    def named_globals(self) -> list[str]:
        """The globals that it names anywhere, each once."""
        if not self.statement.tree.descendants("global"):
            return []
        names = (name for name, _ in module_level_uses(self.statement) if name[0] == "@")
        return list(dict.fromkeys(names))


class DebugRecord(Item):
    """Such as `#dbg_value(...)`."""

    __slots__ = ()

    @property
    def is_debug(self) -> bool:
        return True

    @property
    def kind(self) -> str:
        """`value`, `declare`, `assign` or `label`."""
        return self.statement.tokens[0].removeprefix("#dbg_")

    @property
    def arguments(self) -> list[Metadata]:
        """What it describes, its variable and so on. The last is its location."""
        listed = self.statement.tree.children[2::2]
        return [Metadata(self.statement.text_of(node)) for node in listed]


class FastMath(Flag):
    NONE = 0
    reassoc = auto()
    nnan = auto()
    ninf = auto()
    nsz = auto()
    arcp = auto()
    contract = auto()
    afn = auto()
    fast = reassoc | nnan | ninf | nsz | arcp | contract | afn


class Instruction(Item):
    """`operands` are in the order of the text, and no block is among them."""

    __slots__ = ("_operands", "index", "syntax", "types")

    #: For messages. Code tells instructions apart by their classes.
    opcode: ClassVar[str]
    _classes: ClassVar[dict[str, type["Instruction"]]] = {}

    #: Its index in `block.instructions`.
    index: int
    syntax: Operation
    types: TypeTable
    _operands: Sequence[Value] | None

    def __init_subclass__(cls, opcode: str = "") -> None:
        if opcode:
            cls.opcode = opcode
            cls._classes[opcode] = cls

    @staticmethod
    def unplaced(syntax: Operation, types: TypeTable) -> "Instruction":
        """One that is in no block. It knows local values only by their names."""
        self = object.__new__(Instruction._classes[syntax.opcode])
        self.statement, self.syntax, self.types = syntax.statement, syntax, types
        self.offset, self.name, self._operands = _UNPLACED, None, None
        self.type = syntax.type or syntax.result_type(types) or UNKNOWN
        return self

    @staticmethod
    def placed(statement: Statement, offset: int, block: "Block") -> "Instruction":
        """The next of a block."""
        self = Instruction.unplaced(read_operation(statement), block.function.types)
        self.offset, self.block, self.index = offset, block, len(block.instructions)
        return self

    @property
    def operation(self) -> "Instruction":
        return self

    @property
    def operands(self) -> Sequence[Value]:
        if self._operands is None:
            scope = {} if self.offset == _UNPLACED else self.block.function.body.values
            self._operands = tuple(
                [
                    scope.get(each.name) or Local(each.type, each.name)
                    if each.node.rule == "local" and each.name
                    else evaluate(each, self.types)
                    for each in self.syntax.operands
                ]
            )
        return self._operands

    def use(self, position: int) -> "Use":
        """Its use of one of its operands."""
        return Use(self, position)

    @property
    def uses(self) -> Sequence["Use"]:
        """The uses of its result."""
        return self.block.function.uses(self)

    @property
    def has_expression(self) -> bool:
        """Whether an operand is or holds a constant expression."""
        return bool(self.syntax.node.descendants("expression"))

    @property
    def fast_math(self) -> FastMath:
        flags = FastMath.NONE
        for word in self._flag_words:
            flags |= FastMath.__members__.get(word, FastMath.NONE)
        return flags

    @property
    def _flag_words(self) -> Sequence[str]:
        return self.syntax.flags

    @property
    def attachments(self) -> dict[str, Metadata]:
        return {name: Metadata(each.value) for name, each in self.syntax.attachments.items()}

    @property
    def location(self) -> Metadata | None:
        return self.attachments.get("!dbg") if "!dbg" in self.statement.text else None

    @property
    def description(self) -> str:
        """How a message refers to it."""
        return f"the {self.opcode} {self.name}" if self.name else f"the {self.opcode}"

    #: Which operand it reads or writes through, and which it calls.
    address_position: ClassVar[int | None] = None
    callee_position: ClassVar[int | None] = None


class Use(NamedTuple):
    """An operand in its instruction."""

    user: Instruction
    position: int

    @property
    def value(self) -> Value:
        return self.user.operands[self.position]

    @property
    def syntax(self) -> Operand:
        return self.user.syntax.operands[self.position]

    @property
    def place(self) -> Place:
        return self.user.at(self.syntax.span)

    @property
    def attributes(self) -> Attributes:
        """Those of an argument."""
        return self.syntax.attributes

    @property
    def is_address(self) -> bool:
        return self.position == self.user.address_position

    @property
    def is_callee(self) -> bool:
        return self.position == self.user.callee_position


# The kinds of field


class OperandField:
    def __init__(self, position: int) -> None:
        self._position = position

    def __get__(self, instruction: Instruction, _: object = None) -> Value:
        return instruction.operands[self._position]


class FlagField:
    """True if any of the words is written."""

    def __init__(self, *words: str) -> None:
        self._words = frozenset(words)

    def __get__(self, instruction: Instruction, _: object = None) -> bool:
        return not self._words.isdisjoint(instruction.syntax.flags)


class TypeField:
    """The type that stands by itself in the text."""

    def __get__(self, instruction: Instruction, _: object = None) -> Type:
        return instruction.syntax.stated_type or UNKNOWN
