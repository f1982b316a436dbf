"""Bounds on integers at their uses, by abstract interpretation.

The variables are SSA values and the allocas that only stand for a local variable. `demand` finds
those that bear on the questions. `flow` carries what is known of them (`zones`) through the control
flow, learning from `definitions` and `conditions`, and widening at loops.
"""

from collections.abc import Iterable

from irls.analysis.index_ranges.demand import Demand, Fact, Question
from irls.analysis.index_ranges.flow import Flow
from irls.analysis.index_ranges.numbers import Range
from irls.analysis.index_ranges.zones import is_integer
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.module import Module
from irls.ir.types import IntegerType
from irls.ir.values import Value

__all__ = ["Fact", "Question", "Range", "Ranges"]


class Ranges:
    """The answers to some questions. Those about one function share one walk through it."""

    def __init__(
        self, questions: Iterable[Question], module: Module, facts: Iterable[Fact] = ()
    ) -> None:
        self._types = module.types
        asked: dict[Function, list[Question]] = {}
        for question in questions:
            if question.value.is_local and is_integer(question.value):
                asked.setdefault(question.instruction.function, []).append(question)
        known: dict[Function, list[Fact]] = {}
        for fact in facts:
            known.setdefault(fact.instruction.function, []).append(fact)
        self._answers: dict[Question, Range] = {}
        for function, each in asked.items():
            demand = Demand(function, each, known.get(function, ()), module)
            self._answers |= dict.fromkeys(each, Range(0, 0)) | Flow(demand, module).answers()

    def at(self, user: Instruction, value: Value) -> Range:
        """What a value can be whenever `user` is about to run.

        Nothing is said of a value that is poison or that depends on `undef`, as an address may not.
        Where nothing runs any answer is true, and it is zero.
        """
        if value.signed is not None:
            return Range(value.signed, value.signed)
        type_ = self._types.resolve(value.type)
        assert isinstance(type_, IntegerType)
        return self._answers.get(Question(user, value), Range.whole(type_.bits))
