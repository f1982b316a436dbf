"""The value graph: values, memories and facts as nodes, of which equal ones are one object."""

from collections.abc import Hashable, Iterable, Sequence
from enum import Enum, IntFlag, auto
from typing import Any

from irls.ir.constants import Constant, Integer, Poison
from irls.ir.types import I1, Type


class Kind(Enum):
    """Each comment gives the operands, and after a semicolon the `data`."""

    CONSTANT = auto()  # ; a constant without globals or `undef`
    UNDEF = auto()  # ; `undef`, or a constant with some
    PARAMETER = auto()  # ; an `Origin`
    OBJECT = auto()  # ; the `Origin` of a global or an alloca
    #: A value at the head of a loop. A pointer may have the one that it is based on as an operand.
    VARIABLE = auto()  # ; a name, and the header of the target's loop
    RESULT = auto()  # the memory after a call; an `Origin`
    LOAD = auto()  # memory, address
    #: An operation that may give another result each time, such as `freeze` or a pure call.
    CHOICE = auto()  # its inputs; the operation, a serial number, and the target's loop around it
    APPLY = auto()  # operands; a `Template`
    OFFSET = auto()  # pointer, index; the stride and the flags
    ANNOTATED = auto()  # a value; the annotations that make it poison
    SELECT = auto()  # condition, if true, if false. Also stands for a phi.
    NOT = auto()

    # Guards are conditions on paths. They are never poison or `undef`.
    AMONG = auto()  # a value; a set of numbers
    ALL = auto()

    ENTRY = auto()
    STORE = auto()  # memory, value; a `Location`
    CALL = auto()  # memory; a `Clobber` and the source's instruction
    LOOP = auto()  # the memory on entry; a `Clobber` and the loop

    # Any `i1` is also a fact, which says that it is true and neither poison nor `undef`.
    DEFINED = auto()  # a value that is neither poison nor `undef`
    SINGLE = auto()  # a value without `undef`, which may be poison
    UNLESS_POISON = auto()  # a condition that is true or poison
    SAFE = auto()  # operands; a `Template` that is not undefined for them
    #: The last operand is the write whose bytes a load with `!tbaa` may read.
    ACCESS = auto()  # pointer, the `Clock`'s heap, a moment, a memory; an `Accessed`
    MADE = auto()  # the inputs of a pure call that is not undefined; its description
    WHEN = auto()  # a guard, and a fact that holds where the guard does


class By(IntFlag):
    """Which functions compute a node. This steers the search, and never decides a claim."""

    NEITHER = 0
    SOURCE = 1
    TARGET = 2
    BOTH = 3


class Node:
    __slots__ = ("by", "data", "kind", "number", "operands", "type")

    def __init__(
        self, kind: Kind, type_: Type | None, operands: "tuple[Node, ...]", data: Any, number: int
    ) -> None:
        self.kind, self.operands, self.data, self.number = kind, operands, data, number
        #: None for a memory or a moment.
        self.type = type_
        self.by = By.NEITHER

    def __hash__(self) -> int:
        return self.number

    def __repr__(self) -> str:
        listed = " ".join(f"#{each.number}" for each in self.operands)
        return f"#{self.number}={self.kind.name}({listed}; {self.data})"

    @property
    def signed(self) -> int | None:
        """Its number, if it is an integer constant."""
        return self.data.signed if isinstance(self.data, Integer) else None

    @property
    def is_poison(self) -> bool:
        return isinstance(self.data, Poison)


class Graph:
    def __init__(self, has_no_undef: bool) -> None:
        """`has_no_undef` takes arguments, memory and the results of calls to hold no `undef`."""
        self.has_no_undef = has_no_undef
        self._nodes: dict[Hashable, Node] = {}
        self.true, self.false = self.integer(I1, 1), self.integer(I1, 0)

    def node(self, kind: Kind, type_: Type | None, *operands: Node, data: Hashable = None) -> Node:
        key = kind, type_, operands, data
        if (found := self._nodes.get(key)) is None:
            found = self._nodes[key] = Node(kind, type_, operands, data, len(self._nodes))
        return found

    def fact(self, kind: Kind, *operands: Node, data: Hashable = None) -> Node:
        return self.node(kind, I1, *operands, data=data)

    def constant(self, value: Constant) -> Node:
        return self.node(Kind.CONSTANT, value.type, data=value)

    def integer(self, type_: Type, number: int) -> Node:
        return self.constant(Integer(type_, number))

    def defined(self, value: Node) -> Node:
        if value.kind is Kind.NOT:
            return self.defined(value.operands[0])
        if value.kind in (Kind.CONSTANT, Kind.OBJECT) and _is_never_poison(value):
            return self.true
        is_never = value.is_poison or value.kind is Kind.UNDEF
        return self.false if is_never else self.fact(Kind.DEFINED, value)

    def negated(self, condition: Node) -> Node:
        if condition.kind is Kind.NOT:
            return condition.operands[0]
        if condition.signed is not None:
            return self.false if condition.signed else self.true
        return self.fact(Kind.NOT, condition)

    def select(self, condition: Node, if_true: Node, if_false: Node) -> Node:
        if condition.kind is Kind.NOT:
            return self.select(condition.operands[0], if_false, if_true)
        if condition.signed is not None:
            return if_true if condition.signed else if_false
        return self.node(Kind.SELECT, if_true.type, condition, if_true, if_false)

    def merged(self, guards: Sequence[Node], values: Sequence[Node]) -> Node:
        """The value that goes with the guard that holds. The last guard is not looked at."""
        result = values[-1]
        for guard, value in zip(guards[-2::-1], values[-2::-1], strict=True):
            result = result if value is result else self.select(guard, value, result)
        return result

    def all_of(self, guards: Iterable[Node]) -> Node:
        listed = sorted({*guards} - {self.true}, key=hash)
        if self.false in listed or any(self.negated(each) in listed for each in listed):
            return self.false
        return self.fact(Kind.ALL, *listed) if listed[1:] else listed[0] if listed else self.true

    def any_of(self, guards: Iterable[Node]) -> Node:
        return self.negated(self.all_of(map(self.negated, guards)))


def _is_never_poison(value: Node) -> bool:
    return value.kind is Kind.OBJECT or not any(isinstance(e, Poison) for e in value.data.walk())
