"""Looks for flags to drop from a wrong target, or values to freeze, that make it right."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from irls.ir.function import Function, Parameter
from irls.ir.instructions import CallBase, Instruction, Phi, Terminator
from irls.ir.module import Module
from irls.ir.opcodes import FAST_MATH_FLAGS
from irls.ir.types import FloatType, IntegerType, PointerType, scalar
from irls.llvm.verifier import Verifier
from irls.prover.pairs import Pair
from irls.prover.proof import Limits, Verdict
from irls.prover.prover import Prover
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.rewriter import Rewriter
from irls.semantics.flags import GEP_FLAGS, POISON_FLAGS
from irls.support.cancellation import checkpoint
from irls.syntax.outline import Place
from irls.syntax.text import Edit, apply_edits
from irls.verify.diagnostic import Diagnostic
from irls.verify.gate import GateError, pass_gate

#: The flags to try dropping, in order. A `getelementptr` loses `nuw` before it loses `inbounds`.
_DROPPABLE = (*sorted(POISON_FLAGS, key=lambda flag: flag in GEP_FLAGS), "fast", *FAST_MATH_FLAGS)
_MOST_CURES = 3
#: The share of the search's time that one attempt may take.
_SHARE = 1 / 3


class Drop(NamedTuple):
    #: The value whose instruction has the flag.
    name: str
    flag: str

    def __str__(self) -> str:
        return f"drop `{self.flag}` from {self.name}"

    def apply(self, draft: FunctionDraft) -> None:
        instruction = draft.function.body.values[self.name]
        assert isinstance(instruction, Instruction)
        draft.line(instruction).drop_flag(self.flag)


class Freeze(NamedTuple):
    name: str

    def __str__(self) -> str:
        return f"freeze {self.name}"

    def apply(self, draft: FunctionDraft) -> None:
        function = draft.function
        value = function.body.values[self.name]
        if not isinstance(value, Instruction):
            build = draft.after_phis(function.blocks[0])
        else:
            build = draft.after_phis(value.block) if isinstance(value, Phi) else draft.after(value)
        frozen = build.named(value, ".fr").freeze(value)
        for use in function.uses(value):
            draft.line(use.user).set_operand(use.position, frozen)


class Cure(NamedTuple):
    steps: Sequence[Drop | Freeze]

    def __str__(self) -> str:
        *others, last = map(str, self.steps)
        return f"{', '.join(others)} and {last}" if others else last

    def place(self, target: Function) -> Place:
        return target.body.values[self.steps[0].name].name_place

    def edits(self, target: Function, module: Module) -> list[Edit]:
        rewriter = Rewriter(module)
        for step in self.steps:
            step.apply(rewriter.edit(target))
        return rewriter.edits()


class Search(NamedTuple):
    module: Module
    #: Those of the module, from this verifier.
    diagnostics: Sequence[Diagnostic]
    verifier: Verifier | None
    prover: Prover
    limits: Limits

    def cures(self, source: Function, target: Function) -> list[Cure]:
        """Each is proved, for any number of rounds. All of it gets the time of one proof."""
        deadline = time.monotonic() + self.limits.seconds

        def works(cure: Cure) -> bool:
            checkpoint()
            seconds = min(deadline - time.monotonic(), self.limits.seconds * _SHARE)
            return seconds > 0 and self._is_proved(cure, source, target, seconds)

        steps: list[Drop | Freeze] = [*_drops(target), *_freezes(target)]
        single = list(islice(filter(works, (Cure([step]) for step in steps)), _MOST_CURES))
        if single or len(steps) < 2 or not works(Cure(steps)):
            return single
        return [_pared_down(steps, works)]

    def _is_proved(self, cure: Cure, source: Function, target: Function, seconds: float) -> bool:
        after = Module.of(apply_edits(self.module.source.text, cure.edits(target, self.module)))
        try:
            pass_gate(self.module, self.diagnostics, after, self.verifier)
        except GateError:  # Such as a `freeze` between a `musttail` call and its `ret`.
            return False
        pair = Pair(source, after.function(target.name), target.name)
        (proof,) = self.prover.prove([pair], after, after, self.limits._replace(seconds=seconds))
        return proof.verdict is Verdict.PROVED


def _pared_down(steps: list[Drop | Freeze], works: Callable[[Cure], bool]) -> Cure:
    """Freezes go first, since dropping a flag adds no instruction."""
    for step in steps[::-1]:
        rest = [each for each in steps if each != step]
        if len(rest) > 1 and works(Cure(rest)):
            steps = rest
    return Cure(steps)


def _drops(target: Function) -> Iterator[Drop]:
    for each in target.instructions:
        written = (
            each.syntax.leading_attributes if isinstance(each, CallBase) else each.syntax.flags
        )
        for flag in _DROPPABLE:
            if each.name and flag in written:
                yield Drop(each.name, flag)


def _freezes(target: Function) -> Iterator[Freeze]:
    values: list[Parameter | Instruction] = [*target.parameters, *target.instructions]
    for each in values:
        is_plain = isinstance(scalar(each.type), IntegerType | FloatType | PointerType)
        if each.name and is_plain and each.uses and not isinstance(each, Terminator):
            yield Freeze(each.name)
