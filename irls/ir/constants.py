"""Constants, evaluated: `i8 255` equals `i8 -1`. Each still prints as its author spelt it."""

from collections.abc import Container, Hashable, Sequence
from typing import TYPE_CHECKING

from irls.ir.floats import bits_of, number_of
from irls.ir.operation import Operand, Operation
from irls.ir.types import (
    I8,
    METADATA,
    PTR,
    ArrayType,
    FloatType,
    IntegerType,
    PointerType,
    StructType,
    Type,
    TypeTable,
    VectorType,
    read_integer,
    signed,
)
from irls.ir.values import Value
from irls.syntax.names import canonical, unescape, unquote
from irls.syntax.text import Edit, apply_edits

if TYPE_CHECKING:
    from irls.ir.instructions import Instruction

_WIDEST_INTEGER = 1 << 23


class Constant(Value):
    """By itself, one that says nothing that we understand, or that does not fit its type."""

    __slots__ = ("_spelling", "name", "syntax", "type")

    def __init__(self, type_: Type, spelling: str = "") -> None:
        self.type = type_
        self.name = None
        self._spelling = spelling
        #: Where it is written, unless a program has made it.
        self.syntax: Operand | None = None

    def __str__(self) -> str:
        return self._spelling or (self.syntax.text if self.syntax else "")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.typed}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Constant) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> Hashable:
        return self.type, self.syntax.key if self.syntax else str(self)

    @property
    def is_local(self) -> bool:
        return False

    @property
    def globals(self) -> Sequence[str]:
        return self.syntax.globals if self.syntax else ()

    @property
    def has_expression(self) -> bool:
        """Whether it is a constant expression, or holds one."""
        return bool(self.syntax and self.syntax.node.descendants("expression"))

    @property
    def parts(self) -> Sequence["Constant"]:
        """The constants that are written inside it."""
        return ()

    def walk(self) -> list["Constant"]:
        """Itself, and its parts at any depth."""
        found: list[Constant] = [self]
        for each in found:
            found += each.parts
        return found


class Integer(Constant):
    __slots__ = ("_value", "bits")

    def __init__(self, type_: Type, value: int, spelling: str = "") -> None:
        assert isinstance(type_, IntegerType)
        super().__init__(type_, spelling or str(value))
        self.bits = type_.bits
        self._value = value % (1 << self.bits)

    @property
    def _key(self) -> Hashable:
        return self.bits, self._value

    @property
    def unsigned(self) -> int:
        return self._value

    @property
    def signed(self) -> int:
        return signed(self._value, self.bits)


class Float(Constant):
    __slots__ = ("bits", "format")

    def __init__(self, type_: FloatType, bits: int, spelling: str) -> None:
        super().__init__(type_, spelling)
        self.format = type_
        #: Its encoding, which tells apart the zeros and the NaNs.
        self.bits = bits

    @property
    def _key(self) -> Hashable:
        return self.format, self.bits

    @property
    def number(self) -> float | None:
        """None for the types that are wider than Python's own."""
        return number_of(self.bits, self.format)


class Null(Constant):
    """The null pointer, or the token `none`."""

    __slots__ = ()

    def __init__(self, type_: Type = PTR, spelling: str = "null") -> None:
        super().__init__(type_, spelling)

    @property
    def _key(self) -> Hashable:
        return self.type, Null


class Undef(Constant):
    __slots__ = ()

    def __init__(self, type_: Type) -> None:
        super().__init__(type_, "undef")

    @property
    def _key(self) -> Hashable:
        return self.type, Undef


class Poison(Constant):
    __slots__ = ()

    def __init__(self, type_: Type) -> None:
        super().__init__(type_, "poison")

    @property
    def _key(self) -> Hashable:
        return self.type, Poison


class Composite(Constant):
    """A struct, array or vector, in any of its four spellings."""

    __slots__ = ("_types",)

    def __init__(self, type_: Type, types: TypeTable, spelling: str = "") -> None:
        super().__init__(type_, spelling)
        self._types = types

    def element(self, index: int) -> Constant:
        raise NotImplementedError

    @property
    def _lane(self) -> Constant | None:
        """What all lanes of a vector are, if they are alike."""
        return self.element(0) if self._is_vector else None

    @property
    def _is_vector(self) -> bool:
        return isinstance(self._types.resolve(self.type), VectorType)

    @property
    def _key(self) -> Hashable:
        return self.type, self._lane or self._contents

    @property
    def _contents(self) -> Hashable:
        return type(self), *self.parts

    @property
    def unsigned(self) -> int | None:
        return lane.unsigned if (lane := self._lane) else None

    @property
    def signed(self) -> int | None:
        return lane.signed if (lane := self._lane) else None


class Aggregate(Composite):
    """One that lists its elements."""

    __slots__ = ("_elements",)

    def __init__(
        self, type_: Type, types: TypeTable, elements: Sequence[Constant] | None = None
    ) -> None:
        super().__init__(type_, types)
        self._elements = elements

    def __str__(self) -> str:
        if self._spelling or self.syntax:
            return super().__str__()
        listed = ", ".join(each.typed for each in self.parts)
        match self._types.resolve(self.type):
            case StructType(packed=packed):
                return f"<{{ {listed} }}>" if packed else f"{{ {listed} }}"
            case VectorType():
                return f"<{listed}>"
        return f"[{listed}]"

    @property
    def parts(self) -> Sequence[Constant]:
        if self._elements is None:
            written = self.syntax.elements if self.syntax else ()
            self._elements = [evaluate(each, self._types) for each in written]
        return self._elements

    def element(self, index: int) -> Constant:
        return self.parts[index]

    def without(self, indices: Container[int]) -> "Aggregate":
        """The same with `poison` for some elements, and otherwise spelt as it was."""
        parts = [Poison(each.type) if i in indices else each for i, each in enumerate(self.parts)]
        result = Aggregate(self.type, self._types, parts)
        if self.syntax:
            start, written = self.syntax.span.start, enumerate(self.syntax.elements)
            holes = (
                Edit(*each.span.shifted(-start), "poison") for i, each in written if i in indices
            )
            result._spelling = apply_edits(self.syntax.text, holes)
        return result

    @property
    def _lane(self) -> Constant | None:
        return self.parts[0] if self._is_vector and len(set(self.parts)) == 1 else None


class Splat(Composite):
    __slots__ = ()

    @property
    def parts(self) -> Sequence[Constant]:
        assert self.syntax
        return [evaluate(each, self._types) for each in self.syntax.elements]

    def element(self, index: int) -> Constant:
        return self.parts[0]


class Zeros(Composite):
    __slots__ = ()

    def element(self, index: int) -> Constant:
        return zero(self._types.element(self.type, index) or self.type, self._types)


class Bytes(Composite):
    """Such as `c"text"`."""

    __slots__ = ("data",)

    def __init__(self, type_: Type, types: TypeTable, spelling: str) -> None:
        super().__init__(type_, types, spelling)
        self.data = unescape(spelling[2:-1])

    def element(self, index: int) -> Constant:
        return Integer(I8, signed(self.data[index], 8))

    @property
    def _contents(self) -> Hashable:
        return self.data


class Global(Constant):
    """The address of a function, variable or alias. The module has the thing itself."""

    __slots__ = ()

    name: str

    def __init__(self, name: str, type_: Type = PTR) -> None:
        super().__init__(type_, name)
        self.name = canonical(name)

    @property
    def _key(self) -> Hashable:
        return self.name

    @property
    def globals(self) -> Sequence[str]:
        return (self.name,)


class Expression(Constant):
    __slots__ = ("_operation",)

    def __init__(self, type_: Type, operation: "Instruction") -> None:
        super().__init__(type_)
        self._operation = operation

    @property
    def operation(self) -> "Instruction":
        return self._operation

    @property
    def parts(self) -> Sequence[Constant]:
        return [each for each in self._operation.operands if isinstance(each, Constant)]


class BlockAddress(Constant):
    __slots__ = ("function", "label")

    def __init__(self, type_: Type, function: str, label: str) -> None:
        super().__init__(type_)
        self.function = function
        self.label = label


class Wrapper(Constant):
    """A global under `dso_local_equivalent`, `no_cfi` or `ptrauth`."""

    __slots__ = ()


class InlineAsm(Constant):
    __slots__ = ("code", "constraints", "has_side_effects")

    def __init__(self, type_: Type, words: Sequence[str]) -> None:
        super().__init__(type_)
        self.code = unquote(words[-3])
        self.constraints = listed.split(",") if (listed := words[-1][1:-1]) else []
        self.has_side_effects = "sideeffect" in words


class Metadata(Constant):
    """Such as `!7`, or a node that is written in place. `Module.node` looks inside."""

    __slots__ = ()

    def __init__(self, spelling: str) -> None:
        super().__init__(METADATA, spelling)

    @property
    def _key(self) -> Hashable:
        return METADATA, self._spelling

    @property
    def names_local(self) -> bool:
        return bool(self.syntax and self.syntax.node.descendants("local"))


def zero(type_: Type, types: TypeTable) -> Constant:
    """What `zeroinitializer` means."""
    spelling = "zeroinitializer"
    match resolved := types.resolve(type_):
        case IntegerType(bits) if bits <= _WIDEST_INTEGER:
            constant: Constant = Integer(resolved, 0, spelling)
        case FloatType():
            constant = Float(resolved, 0, spelling)
        case PointerType():
            constant = Null(type_, spelling)
        case _:
            constant = Zeros(type_, types, spelling)
    constant.type = type_
    return constant


def spelt_zero(type_: Type, types: TypeTable) -> str | None:
    """As a person would write it. None for a token, a target's own type and the like."""
    match types.resolve(type_):
        case IntegerType(bits):
            return "false" if bits == 1 else "0"
        case FloatType() as resolved if resolved.bits <= 64:  # The others have no decimal form.
            return "0.0"
        case PointerType():
            return "null"
        case FloatType() | VectorType() | ArrayType() | StructType():
            return "zeroinitializer"
    return None


def element_of(constant: Constant, index: int, type_: Type) -> Constant | None:
    """The part of type `type_`. None for an expression, whose parts only the linker knows."""
    if isinstance(constant, Undef | Poison):
        return type(constant)(type_)
    return constant.element(index) if isinstance(constant, Composite) else None


def evaluate(operand: Operand, types: TypeTable) -> Constant:
    constant = _evaluate(operand, types) or Constant(operand.type)
    constant.type, constant.syntax = operand.type, operand
    return constant


def _evaluate(operand: Operand, types: TypeTable) -> Constant | None:
    statement, node, type_ = operand.statement, operand.node, operand.type
    word = statement.tokens[node.first]
    match node.rule, types.resolve(type_), word:
        case "global", _, _:
            return Global(word, type_)
        case "integer", IntegerType(bits) as resolved, _ if bits <= _WIDEST_INTEGER:
            return Integer(resolved, read_integer(word), word)
        case "float", FloatType() as resolved, _:
            encoding = bits_of(word, resolved)
            return None if encoding is None else Float(resolved, encoding, word)
        case "constant", IntegerType(1) as resolved, "true" | "false":
            return Integer(resolved, word == "true", word)
        case "constant", _, "null" | "none":
            return Null(type_, word)
        case "constant", _, "undef":
            return Undef(type_)
        case "constant", _, "poison":
            return Poison(type_)
        case "constant", _, "zeroinitializer":
            return zero(type_, types)
        case "string", ArrayType(), _:
            return Bytes(type_, types, word)
        case "aggregate", _, _:
            return Aggregate(type_, types)
        case "splat", _, _:
            return Splat(type_, types)
        case "expression", _, _:
            from irls.ir.instructions import Instruction  # Its operands are constants in turn.

            return Expression(type_, Instruction.unplaced(Operation(statement, node), types))
        case "blockaddress", _, _:
            function, label = statement.tokens[node.first + 2 : node.last : 2]
            return BlockAddress(type_, canonical(function), canonical(label))
        case "wrapper", _, _:
            return Wrapper(type_)
        case "asm", _, _:
            return InlineAsm(type_, statement.tokens[node.first : node.last + 1])
        case "metadata_operand", _, _:
            return Metadata(statement.text_of(node.children[1]))
    return None
