"""The facts that the table states about one function."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    """A type without its width, which differs from target to target."""

    VOID = auto()
    POINTER = auto()
    INTEGER = auto()
    FLOAT = auto()
    OTHER = auto()


class CType(Enum):
    """The type of a parameter or a result, by the word that stands for it in a signature."""

    VOID = "void"
    POINTER = "ptr"
    #: A pointer to the format string of a `printf` or `scanf`.
    FORMAT = "format"
    #: A pointer to a function that is called on two elements, before the call returns.
    COMPARATOR = "comparator"
    #: A pointer to a function that is kept, and called later with the next argument.
    HANDLER = "handler"
    VA_LIST = "va_list"
    INT = "int"
    LONG = "long"
    LONG_LONG = "long long"
    SIZE = "size_t"
    #: An integer of a width that the target does not tell us, such as `off_t`.
    ANY_INTEGER = "integer"
    FLOAT = "float"
    DOUBLE = "double"
    #: Likewise a floating-point type, such as `long double`.
    ANY_FLOAT = "real"
    STRUCT = "struct"

    @property
    def kind(self) -> Kind:
        return _KINDS[self]


_KINDS = {
    CType.VOID: Kind.VOID,
    **dict.fromkeys((CType.POINTER, CType.FORMAT, CType.VA_LIST), Kind.POINTER),
    **dict.fromkeys((CType.COMPARATOR, CType.HANDLER), Kind.POINTER),
    **dict.fromkeys(
        (CType.INT, CType.LONG, CType.LONG_LONG, CType.SIZE, CType.ANY_INTEGER), Kind.INTEGER
    ),
    **dict.fromkeys((CType.FLOAT, CType.DOUBLE, CType.ANY_FLOAT), Kind.FLOAT),
    CType.STRUCT: Kind.OTHER,
}


class Signature(NamedTuple):
    result: CType
    parameters: Sequence[CType]
    is_variadic: bool

    @classmethod
    def of(cls, text: str) -> "Signature":
        """Read one such as `int(ptr, format, ...)`."""
        result, _, listed = text.removesuffix(")").partition("(")
        parameters = tuple(CType(each) for each in listed.split(", ") if each not in ("", "..."))
        return cls(CType(result), parameters, is_variadic=listed.endswith("..."))


class Behaviour(Enum):
    """What a function reads and writes. None of these keeps a pointer once it has returned."""

    #: Reads or writes text and numbers. A pointer that it returns is to the library's own memory.
    INSPECTS = auto()
    #: Prints into its first argument, as `sprintf` does.
    FORMATS = auto()
    #: Prints to its first argument, a `std::ostream`, and returns that.
    STREAMS = auto()
    #: Writes text into its first argument, and returns that.
    RETURNS_FIRST = auto()
    #: Fills its first argument with a byte, as `memset` does.
    FILLS = auto()
    #: Returns a pointer somewhere into its first argument.
    SEARCHES = auto()
    #: Copies bytes from its second argument to its first, as `memcpy` does.
    COPIES = auto()
    #: Reads text from its first argument, and stores a pointer into it through its second.
    PARSES = auto()
    #: Moves raw bytes, which may be pointers, to or from the outside.
    TRANSFERS = auto()
    #: Returns memory that `malloc` did not give to this module.
    ALLOCATES = auto()
    #: Takes such memory back.
    RELEASES = auto()
    #: Makes its result from the bits of its arguments.
    COMPUTES = auto()
    #: Does that too, and stores another part of the answer through its second argument.
    SPLITS = auto()
    #: Follows and changes the three links that come after the first word of a tree's node.
    LINKS_TREE = auto()
    #: Follows and changes the two links that a list's node starts with.
    LINKS_LIST = auto()


class Trait(Enum):
    #: It returns new heap memory.
    ALLOCATES = auto()
    #: It accesses a byte through each pointer parameter, unless its last is a size and is zero.
    ACCESSES_EACH = auto()
    #: It may access as many bytes as that size through each, whatever they hold.
    ACCESSES_ALL = auto()
    #: It copies the string in its second argument into its first.
    COPIES_STRING = auto()
    #: It prints its first argument as a character, or pushes that back onto a stream.
    PUTS_CHARACTER = auto()
    #: It prints its variable arguments by a format.
    PRINTS = auto()
    #: It scans into its variable arguments by a format.
    SCANS = auto()
    #: It fills its first pointer argument with raw bytes from a file.
    READS_FILE = auto()
    #: Its result is a number read from text.
    PARSES_NUMBER = auto()
    #: It is a form of `new` or `delete`, which a program may replace.
    REPLACEABLE = auto()
    #: Programs often give its name to a function of their own, so the result's type must fit too.
    COMMON_WORD = auto()
    #: A quick fix can declare it, but analyses take a call of it for unknown code.
    OPAQUE = auto()
    #: LLVM's passes do not know it by name.
    UNKNOWN_TO_LLVM = auto()


class Entry(NamedTuple):
    """Arguments are given by their positions, from 0."""

    #: None if all that we know is that LLVM knows the name.
    signature: Signature | None
    #: None if no `Behaviour` describes all that it does with its pointers.
    behaviour: Behaviour | None = None
    traits: frozenset[Trait] = frozenset()
    #: The arguments whose product is the number of bytes that it allocates or transfers.
    size: tuple[int, ...] = ()
    #: The argument that gives the alignment of what it allocates.
    alignment: int | None = None
    #: The argument that it frees.
    frees: int | None = None

    def takes(self, type_: CType) -> bool:
        return self.signature is not None and type_ in self.signature.parameters
