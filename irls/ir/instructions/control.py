"""Branches, phis and exception handling."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from irls.ir.instructions.base import FlagField, Instruction, OperandField
from irls.ir.values import Value

if TYPE_CHECKING:
    from irls.ir.function import Block


class NamesBlocks(Instruction):
    __slots__ = ()

    @property
    def labels(self) -> list[str]:
        """In the order of the text, one for each edge."""
        return [each.name or "" for each in self.syntax.targets]

    def _block(self, index: int) -> "Block":
        """Only a function without errors is sure to have it."""
        block = self.function.block(self.syntax.targets[index].name)
        assert block
        return block


class Phi(NamesBlocks, opcode="phi"):
    __slots__ = ()

    @property
    def inputs(self) -> Sequence[Value]:
        return self.operands

    @property
    def incoming(self) -> list[tuple[Value, "Block"]]:
        """Each input with its block, but for those whose block does not exist."""
        blocks = map(self.function.block, self.labels)
        return [(value, block) for value, block in zip(self.inputs, blocks, strict=True) if block]


class Terminator(NamesBlocks):
    __slots__ = ()

    @property
    def successors(self) -> list["Block"]:
        """One for each edge to a block that exists."""
        function = self.block.function
        return [block for each in self.syntax.targets if (block := function.block(each.name))]


class Ret(Terminator, opcode="ret"):
    __slots__ = ()

    @property
    def value(self) -> Value | None:
        return self.operands[0] if self.syntax.operands else None


class Br(Terminator, opcode="br"):
    __slots__ = ()

    @property
    def condition(self) -> Value | None:
        return self.operands[0] if self.syntax.operands else None

    @property
    def if_true(self) -> "Block":
        return self._block(0)

    @property
    def if_false(self) -> "Block":
        """Without a condition, both are the one target."""
        return self._block(-1)


class Switch(Terminator, opcode="switch"):
    __slots__ = ()

    condition = OperandField(0)

    @property
    def default(self) -> "Block":
        return self._block(0)

    @property
    def cases(self) -> list[tuple[Value, "Block"]]:
        return [(value, self._block(index)) for index, value in enumerate(self.operands[1:], 1)]


class IndirectBr(Terminator, opcode="indirectbr"):
    __slots__ = ()

    destination = OperandField(0)


class Unreachable(Terminator, opcode="unreachable"):
    __slots__ = ()


# Exceptions


class Resume(Terminator, opcode="resume"):
    __slots__ = ()

    exception = OperandField(0)


class Pad(Instruction):
    """It stands first in a block that only unwinding leads to."""

    __slots__ = ()


class LandingPad(Pad, opcode="landingpad"):
    __slots__ = ()

    is_cleanup = FlagField("cleanup")

    @property
    def clauses(self) -> Sequence[Value]:
        """An array is a filter, and anything else a type to catch."""
        return self.operands


class CatchSwitch(Pad, Terminator, opcode="catchswitch"):
    __slots__ = ()

    parent = OperandField(0)


class FuncletPad(Pad):
    __slots__ = ()

    parent = OperandField(0)

    @property
    def arguments(self) -> Sequence[Value]:
        return self.operands[1:]


class CatchPad(FuncletPad, opcode="catchpad"):
    __slots__ = ()


class CleanupPad(FuncletPad, opcode="cleanuppad"):
    __slots__ = ()


class CatchRet(Terminator, opcode="catchret"):
    __slots__ = ()

    pad = OperandField(0)


class CleanupRet(Terminator, opcode="cleanupret"):
    __slots__ = ()

    pad = OperandField(0)
