"""Notes how each comparison and branch of a run came out, and how often."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import NamedTuple

from irls.execute.machine import Probe
from irls.execute.memory.objects import address_of
from irls.execute.values.datum import Datum
from irls.ir.instructions import Br, CallBase, FCmp, ICmp, Instruction, Select, Switch
from irls.ir.types import I1, PTR, FloatType, IntegerType
from irls.prover.pairs import Subject
from irls.prover.running.stage import Outside, Stage
from irls.prover.running.variables import Directory
from irls.prover.running.world import Token, World

#: The operands of each comparison are kept for this many of its executions, and for its last.
_KEPT = 3
_COMPARES = re.compile(r"@(memcmp|bcmp|strn?(case)?cmp|strstr)")
_MOST_TEXTS, _LONGEST_TEXT = 16, 24
_STEPS_PER_CALL = 12
#: Counts from each of these up to the next are alike.
_BUCKETS = 1, 2, 3, 5, 9, 18, 36, 130, 270, 1030


class Compared(NamedTuple):
    """The operands of a comparison. Pointers are given by their addresses."""

    op: Instruction
    one: int
    other: int


class Texts(NamedTuple):
    """Two pointers whose bytes the library has compared."""

    op: Instruction
    #: The region and offset of one, which is an input.
    region: int
    offset: int
    #: The bytes at the other.
    other: Sequence[int]


class Feature(NamedTuple):
    #: An instruction, and how it came out.
    outcome: tuple[Instruction, Hashable]
    #: The higher, the more often.
    bucket: int
    #: Whether the source ran to its end.
    is_whole: bool


class Covered(Stage):
    def __init__(self, subject: Subject, directory: Directory) -> None:
        super().__init__(subject, directory)
        self.counts = defaultdict[tuple[Instruction, Hashable], int](int)
        self.texts: list[Texts] = []
        self._operands: dict[tuple[Instruction, Hashable, int], tuple[int, int]] = {}

    def begin(self, world: World, outside: Outside, steps: int) -> None:
        super().begin(world, outside, steps)
        self.forget()

    def forget(self) -> None:
        self.counts.clear()
        self._operands.clear()
        self.texts = []

    def features(self, is_whole: bool) -> list[Feature]:
        return [Feature(key, bisect(_BUCKETS, n), is_whole) for key, n in self.counts.items()]

    @property
    def compared(self) -> list[Compared]:
        return [Compared(key[0], *pair) for key, pair in self._operands.items()]

    def probe(self, instruction: Instruction) -> Probe | None:
        match instruction:
            case ICmp(lhs=lhs) if isinstance(lhs.type, IntegerType):
                return Probe(self._of_integers(instruction), instruction.operands)
            case ICmp(lhs=lhs) if lhs.type == PTR:
                return Probe(self._of_pointers(instruction), instruction.operands)
            case FCmp(lhs=lhs) if isinstance(lhs.type, FloatType):
                return Probe(self._of_floats(instruction), instruction.operands)
            case Switch():
                cases = {value.signed for value, _ in instruction.cases}
                return Probe(self._of_choice(instruction, cases), [instruction.condition])
            case Br(condition=condition) | Select(condition=condition) if condition:
                if condition.type == I1 and not isinstance(condition, ICmp | FCmp):
                    return Probe(self._of_choice(instruction, {0, 1}), [condition])
            case CallBase(callee_name=str(name)) if _COMPARES.fullmatch(name):
                if [each.type for each in instruction.arguments[:2]] == [PTR, PTR]:
                    return Probe(partial(self._see_texts, instruction), instruction.arguments[:2])
            case CallBase() if not instruction.intrinsic:
                return Probe(self._see_call, ())
        return None

    def _see_call(self) -> None:
        """Translated code tests the limit only at jumps and returns, so a recursion could go on."""
        self.spend(_STEPS_PER_CALL)
        if self.steps_taken > self.max_steps:
            self.out_of_steps()

    def _see_texts(self, op: Instruction, *pointers: Datum) -> None:
        if len(self.texts) > _MOST_TEXTS or not all(isinstance(e, tuple) for e in pointers):
            return
        for (home, offset), other in (pointers, pointers[::-1]):
            if offset < len(home.kinds) and type(token := home.slots[offset]) is Token:
                text = self.memory.peek_string(other, _LONGEST_TEXT)
                self.texts.append(Texts(op, token.region.key, offset - token.shift, text))

    def _of_integers(self, op: Instruction) -> Callable[[Datum, Datum], None]:
        counts, operands = self.counts, self._operands

        def see(one: Datum, other: Datum) -> None:
            if isinstance(one, int) and isinstance(other, int):
                # A bound that is off by one shows only where the operands are next to each other.
                gap = one - other
                outcome = gap if -2 < gap < 2 else (2 if gap > 0 else -2) * (1 + (one ^ other < 0))
                counts[op, outcome] = count = counts[op, outcome] + 1
                operands[op, outcome, count if count < _KEPT else 0] = one, other

        return see

    def _of_pointers(self, op: Instruction) -> Callable[[Datum, Datum], None]:
        of_integers = self._of_integers(op)

        def see(one: Datum, other: Datum) -> None:
            if isinstance(one, tuple) and isinstance(other, tuple):
                of_integers(address_of(one), address_of(other))

        return see

    def _of_floats(self, op: Instruction) -> Callable[[Datum, Datum], None]:
        def see(one: Datum, other: Datum) -> None:
            if isinstance(one, float) and isinstance(other, float):
                self.counts[op, (one < other, one > other, one == other)] += 1

        return see

    def _of_choice(self, op: Instruction, cases: set[int | None]) -> Callable[[Datum], None]:
        def see(value: Datum) -> None:
            if isinstance(value, int):
                outcome = value if value in cases else None
                self.counts[op, outcome] += 1
                if isinstance(op, Switch):
                    self._operands[op, outcome, 0] = value, value

        return see
