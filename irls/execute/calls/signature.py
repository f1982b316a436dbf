"""What a call passes, and what it expects back."""

from collections.abc import Callable
from typing import NamedTuple

from irls.execute.faults import Remark
from irls.execute.values.datum import Datum, UndefOrPoison
from irls.execute.values.shapes import Shapes
from irls.ir.attributes import Attributes
from irls.ir.instructions import CallBase
from irls.ir.types import FunctionType, Type

Callee = Callable[..., Datum]


class Signature(NamedTuple):
    """The types that a call actually passes and expects.

    They are taken from the arguments, because old C calls any function through a variadic type.
    """

    result: Type
    arguments: tuple[Type, ...]
    #: None if the library makes the call.
    call: CallBase | None = None

    @classmethod
    def of(cls, call: CallBase) -> "Signature":
        return cls(call.type, tuple(each.type for each in call.arguments), call)

    def attributes(self, index: int) -> Attributes:
        return self.call.use(1 + index).attributes if self.call else Attributes()

    def __str__(self) -> str:
        return str(FunctionType(self.result, self.arguments))

    def no_result(self, callee: str, shapes: Shapes) -> Datum:
        """The undef that a call gets if it expects a result from a function that returns none."""
        origin = Remark(self.call, f"the bits come from {callee}, which returns nothing")
        return shapes[self.result].filled(UndefOrPoison(origin))
