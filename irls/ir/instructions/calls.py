"""The three kinds of call."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from irls.ir.attributes import Attributes
from irls.ir.constants import InlineAsm
from irls.ir.instructions.base import FlagField, Instruction, OperandField, Use
from irls.ir.instructions.control import Terminator
from irls.ir.types import FunctionType
from irls.ir.values import Value

if TYPE_CHECKING:
    from irls.ir.function import Block


class Bundle(NamedTuple):
    tag: str
    inputs: Sequence[Value]


class CallBase(Instruction):
    """Its operands are its callee, its arguments, and then the inputs of its bundles."""

    __slots__ = ()

    callee_position = 0
    callee = OperandField(0)
    is_tail = FlagField("tail")
    is_musttail = FlagField("musttail")
    is_notail = FlagField("notail")

    @property
    def is_unmarked(self) -> bool:
        """Whether it is left to LLVM to find out if this can be a tail call."""
        return not (self.is_tail or self.is_musttail or self.is_notail)

    @property
    def callee_name(self) -> str | None:
        """The global that it calls, if it is a direct call."""
        callee = self.syntax.operands[0]
        return callee.name if callee.node.rule == "global" else None

    @property
    def intrinsic(self) -> str:
        """The callee's name after `@llvm.`, such as `smax.i32`. Empty for any other callee."""
        name = self.callee_name or ""
        return name[6:] if name.startswith("@llvm.") else ""

    @property
    def assembly(self) -> InlineAsm | None:
        is_asm = self.syntax.operands[0].node.rule == "asm"
        return self.callee if is_asm and isinstance(self.callee, InlineAsm) else None

    @property
    def arguments(self) -> Sequence[Value]:
        return self.operands[1 : 1 + self.syntax.argument_count]

    @property
    def argument_uses(self) -> list[Use]:
        """For their attributes and places."""
        return [Use(self, 1 + index) for index in range(self.syntax.argument_count)]

    @property
    def bundles(self) -> list[Bundle]:
        bundles, start = [], 1 + self.syntax.argument_count
        for tag, written, _ in self.syntax.bundles:
            bundles.append(Bundle(tag, self.operands[start : start + len(written)]))
            start += len(written)
        return bundles

    @property
    def function_type(self) -> FunctionType:
        return self.syntax.function_type

    @property
    def convention(self) -> str:
        return self.result_attributes.calling_convention

    @property
    def result_attributes(self) -> Attributes:
        """With them stand the convention and the fast-math flags."""
        return self.syntax.leading_attributes

    @property
    def attributes(self) -> Attributes:
        """Its own function attributes. `Module.call_attributes` adds the callee's."""
        return self.syntax.attributes

    @property
    def is_debug(self) -> bool:
        return (self.syntax.operands[0].name or "").startswith("@llvm.dbg.")

    @property
    def description(self) -> str:
        callee = self.callee_name
        return f"the {self.opcode} of {callee}" if callee else f"the indirect {self.opcode}"

    @property
    def _flag_words(self) -> Sequence[str]:
        return list(self.result_attributes)


class Call(CallBase, opcode="call"):
    __slots__ = ()


class Invoke(CallBase, Terminator, opcode="invoke"):
    __slots__ = ()

    @property
    def normal(self) -> "Block":
        return self._block(0)

    @property
    def unwind(self) -> "Block":
        return self._block(1)


class CallBr(CallBase, Terminator, opcode="callbr"):
    __slots__ = ()


def calls_intrinsic(value: Value | None, *stems: str) -> TypeGuard[CallBase]:
    """Whether it calls an intrinsic whose name goes on, after `@llvm.`, with one of the stems."""
    return isinstance(value, CallBase) and value.intrinsic.startswith(stems)
