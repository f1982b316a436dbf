"""Types, as values: equal when LLVM takes them for the same, and printed as LLVM prints them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from irls.syntax.names import canonical
from irls.syntax.tree import Node, Statement

FLOAT_BITS = {
    "half": 16,
    "bfloat": 16,
    "float": 32,
    "double": 64,
    "x86_fp80": 80,
    "fp128": 128,
    "ppc_fp128": 128,
}


@dataclass(frozen=True, slots=True)
class SimpleType:
    """`void`, `label`, `metadata`, `token` or `x86_amx`."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class IntegerType:
    bits: int

    def __str__(self) -> str:
        return f"i{self.bits}"


@dataclass(frozen=True, slots=True)
class FloatType:
    name: str

    @property
    def bits(self) -> int:
        return FLOAT_BITS[self.name]

    @property
    def exponent_bits(self) -> int:
        return {"half": 5, "bfloat": 8, "float": 8, "double": 11}.get(self.name, 15)

    @property
    def precision(self) -> int:
        """The bits of its significand. Only `x86_fp80` stores the first of them."""
        return self.bits - self.exponent_bits - (self.name == "x86_fp80")

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class PointerType:
    #: A number, or a symbolic name such as `"A"` with its quotes.
    address_space: int | str = 0
    #: What a typed pointer points to. Today's LLVM ignores it, and so does equality.
    pointee: "Type | None" = field(default=None, compare=False)

    def __str__(self) -> str:
        return f"ptr addrspace({self.address_space})" if self.address_space else "ptr"


@dataclass(frozen=True, slots=True)
class ArrayType:
    length: int
    element: "Type"

    def __str__(self) -> str:
        return f"[{self.length} x {self.element}]"


@dataclass(frozen=True, slots=True)
class VectorType:
    length: int
    element: "Type"
    scalable: bool = False

    def __str__(self) -> str:
        return f"<{'vscale x ' if self.scalable else ''}{self.length} x {self.element}>"


@dataclass(frozen=True, slots=True)
class StructType:
    fields: tuple["Type", ...]
    packed: bool = False
    _hash: int = field(default=0, init=False, repr=False, compare=False)

    def __hash__(self) -> int:
        # A struct can have thousands of fields or levels, and is looked up once for each use.
        if not self._hash:
            object.__setattr__(
                self, "_hash", hash((len(self.fields), self.fields[:8], self.packed))
            )
        return self._hash

    def __reduce__(self) -> tuple[object, ...]:
        """Another process hashes names differently, so the hash is not sent along."""
        return StructType, (self.fields, self.packed)

    def __str__(self) -> str:
        body = f"{{ {', '.join(map(str, self.fields))} }}" if self.fields else "{}"
        return f"<{body}>" if self.packed else body


@dataclass(frozen=True, slots=True)
class NamedType:
    """A type by name. `TypeTable.resolve` gives its body."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, slots=True)
class FunctionType:
    result: "Type"
    parameters: tuple["Type", ...]
    vararg: bool = False

    def __str__(self) -> str:
        parameters = [*map(str, self.parameters), *(["..."] if self.vararg else [])]
        return f"{self.result} ({', '.join(parameters)})"


@dataclass(frozen=True, slots=True)
class TargetType:
    #: The name with its quotes, then types and integers.
    arguments: tuple["str | Type", ...]

    def __str__(self) -> str:
        return f"target({', '.join(map(str, self.arguments))})"


@dataclass(frozen=True, slots=True)
class UnknownType:
    """What an ill-typed or broken statement defines. It is the one type that is false."""

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return "?"


Type = (
    SimpleType
    | UnknownType
    | IntegerType
    | FloatType
    | PointerType
    | ArrayType
    | VectorType
    | StructType
    | NamedType
    | FunctionType
    | TargetType
)

VOID = SimpleType("void")
LABEL = SimpleType("label")
METADATA = SimpleType("metadata")
TOKEN = SimpleType("token")
I1, I8, I32, I64 = (IntegerType(bits) for bits in (1, 8, 32, 64))
PTR = PointerType()
UNKNOWN = UnknownType()


def signed(value: int, bits: int) -> int:
    """The value that the low bits stand for in two's complement."""
    half = 1 << max(bits - 1, 0)
    return (value + half) % (2 * half) - half


def scalar(type_: Type) -> Type:
    return type_.element if isinstance(type_, VectorType) else type_


def with_scalar(type_: Type, element: Type) -> Type:
    """A type of the same vector shape, if any, with other elements."""
    if isinstance(type_, VectorType):
        return VectorType(type_.length, element, type_.scalable)
    return element


class TypeTable:
    """A module's named types."""

    def __init__(self, definition: Callable[[str], Statement | None]) -> None:
        self._definition = definition
        self._bodies: dict[str, Type | None] = {}

    def body(self, name: str) -> Type | None:
        """None for a type that is opaque, undefined or unreadable."""
        if name not in self._bodies:
            statement = self._definition(name)
            node = statement.tree.child(*TYPE_RULES) if statement else None
            self._bodies[name] = read_type(statement, node) if statement and node else None
        return self._bodies[name]

    def resolve(self, type_: Type) -> Type:
        """The structure behind a name. A name with no body stays as it is."""
        seen = set()
        while isinstance(type_, NamedType) and type_.name not in seen:
            seen.add(type_.name)
            type_ = self.body(type_.name) or type_
        return type_

    def element(self, aggregate: Type, index: int | None) -> Type | None:
        """What an index selects. `index` is None when it is not a constant."""
        match self.resolve(aggregate):
            case ArrayType(_, element) | VectorType(_, element):
                return element
            case StructType(fields) if index is not None and 0 <= index < len(fields):
                return fields[index]
        return None

    def integer_bits(self, type_: Type) -> int | None:
        """The width of an integer, or of each lane of a vector of them."""
        lane = self.resolve(scalar(self.resolve(type_)))
        return lane.bits if isinstance(lane, IntegerType) else None

    def same(self, one: Type, other: Type) -> bool:
        """Equality that sees through `%T = type i32`, which only gives `i32` another name."""
        if one is other or one == other:
            return True
        one, other = self._unaliased(one), self._unaliased(other)
        match one, other:
            case PointerType(space), PointerType(other_space):
                return space == other_space or str in (type(space), type(other_space))
            case ArrayType(), ArrayType():
                return one.length == other.length and self.same(one.element, other.element)
            case VectorType(), VectorType():
                shaped_alike = (one.length, one.scalable) == (other.length, other.scalable)
                return shaped_alike and self.same(one.element, other.element)
            case StructType(), StructType():
                return one.packed == other.packed and self._all_same(one.fields, other.fields)
        return one == other

    def _all_same(self, ones: Sequence[Type], others: Sequence[Type]) -> bool:
        return len(ones) == len(others) and all(map(self.same, ones, others))

    def _unaliased(self, type_: Type) -> Type:
        seen = set()
        while isinstance(type_, NamedType) and type_.name not in seen:
            seen.add(type_.name)
            body = self.body(type_.name)
            if body is None or isinstance(body, StructType):
                break
            type_ = body
        return type_


TYPE_RULES = (
    "simple_type",
    "pointer_type",
    "named_type",
    "array_type",
    "vector_type",
    "struct_type",
    "typed_pointer",
    "function_type",
    "target_type",
)

_known: dict[str | tuple[str, ...], Type] = {}


def read_type(statement: Statement, node: Node) -> Type:
    tokens = statement.tokens
    if node.last - node.first > 100:
        return _read_type(statement, node)
    key = tokens[node.first] if node.first == node.last else (*tokens[node.first : node.last + 1],)
    if (known := _known.get(key)) is None:
        if len(_known) > 1 << 15:
            _known.clear()
        known = _known[key] = _read_type(statement, node)
    return known


def _read_type(statement: Statement, node: Node) -> Type:
    first = statement.token(node)
    parts = [read_type(statement, child) for child in node.each(*TYPE_RULES)]
    numbers = [read_integer(statement.token(child)) for child in node.each("INTEGER")]
    match node.rule:
        case "named_type":
            return NamedType(canonical(first))
        case "pointer_type" | "typed_pointer":
            return PointerType(read_address_space(statement, node), *parts)
        case "array_type":
            return ArrayType(numbers[0], parts[0])
        case "vector_type":
            return VectorType(numbers[0], parts[0], scalable=bool(node.child("VSCALE")))
        case "struct_type":
            return StructType(tuple(parts), packed=first == "<")
        case "function_type":
            return FunctionType(parts[0], tuple(parts[1:]), vararg=bool(node.child("ELLIPSIS")))
        case "target_type":
            name = statement.tokens[node.first + 2]
            return TargetType((name, *parts, *map(str, numbers)))
    if first == "void":
        return VOID  # So that hot loops can test for it by identity.
    if first in FLOAT_BITS:
        return FloatType(first)
    return IntegerType(read_integer(first[1:])) if first[0] == "i" else SimpleType(first)


def read_address_space(statement: Statement, parent: Node) -> int | str:
    if (node := parent.child("addrspace")) is None:
        return 0
    token = statement.tokens[node.first + 2]
    return token if token[0] == '"' else read_integer(token)


def read_integer(token: str) -> int:
    if token[0] in "us":
        value = int(token[3:], 16)
        # LLVM takes the highest set bit of `s0x...` for the sign.
        return value - (1 << value.bit_length()) if token[0] == "s" and value else value
    if len(token) < 4000:
        return int(token)
    from decimal import Decimal  # `int` refuses so many digits.

    return int(Decimal(token))
