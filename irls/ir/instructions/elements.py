"""The instructions that take apart or build a vector or an aggregate."""

from irls.ir.instructions.arithmetic import Computation
from irls.ir.instructions.base import OperandField


class ExtractElement(Computation, opcode="extractelement"):
    __slots__ = ()

    vector = OperandField(0)
    lane = OperandField(1)


class InsertElement(Computation, opcode="insertelement"):
    __slots__ = ()

    vector = OperandField(0)
    element = OperandField(1)
    lane = OperandField(2)


class ShuffleVector(Computation, opcode="shufflevector"):
    __slots__ = ()

    first = OperandField(0)
    second = OperandField(1)
    mask = OperandField(2)


class OnAggregate(Computation):
    __slots__ = ()

    aggregate = OperandField(0)

    @property
    def indices(self) -> list[int]:
        return self.syntax.indices


class ExtractValue(OnAggregate, opcode="extractvalue"):
    __slots__ = ()


class InsertValue(OnAggregate, opcode="insertvalue"):
    __slots__ = ()

    element = OperandField(1)
