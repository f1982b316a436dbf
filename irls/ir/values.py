"""What an operand can be."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irls.ir.types import Type

if TYPE_CHECKING:
    from irls.ir.instructions import Instruction


class Value:
    """A parameter, instruction, block or constant. `str` spells it as an operand."""

    __slots__ = ()

    type: Type
    #: With its sigil. Of the constants, only a global has one.
    name: str | None

    def __str__(self) -> str:
        return self.name or ""

    @property
    def typed(self) -> str:
        return f"{self.type} {self}"

    @property
    def is_local(self) -> bool:
        return True

    @property
    def unsigned(self) -> int | None:
        """Its number, if it is an integer constant or a vector with one such in every lane."""
        return None

    @property
    def signed(self) -> int | None:
        """Likewise, read as two's complement."""
        return None

    @property
    def operation(self) -> "Instruction | None":
        """What computes it, be that an instruction or a constant expression."""
        return None

    @property
    def globals(self) -> Sequence[str]:
        """The globals that a constant names, at any depth."""
        return ()


class Local(Value):
    """A value of which only the name is known: a new one, or one that nothing defines."""

    __slots__ = ("name", "type")

    name: str

    def __init__(self, type_: Type, name: str) -> None:
        self.type = type_
        self.name = name

    def __repr__(self) -> str:
        return f"<{self.typed}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Local) and self.name == other.name

    def __hash__(self) -> int:
        return hash(self.name)
