"""Replace `undef` by `poison` where nothing can observe it, and otherwise by a zero.

A zero is one of the values that `undef` may take, so it is always right. `poison` is written where
the value cannot reach a store, a call, a branch, a division or the result: each of its lanes is
overwritten, shuffled away or never used. It also goes into a shuffle's mask, a `freeze` and a debug
record, where LLVM reads the two alike.

A global's initializer gets a zero. Outside address space 0 it is refused, as a target may allow no
value there. A token, a target's own type and metadata have no zero, and are refused too.

Before:

    define <2 x i8> @twice(i8 %x, ptr %p) {
      store i8 undef, ptr %p
      %one = insertelement <2 x i8> undef, i8 %x, i32 0
      %both = shufflevector <2 x i8> %one, <2 x i8> undef, <2 x i32> zeroinitializer
      ret <2 x i8> %both
    }

After:

    define <2 x i8> @twice(i8 %x, ptr %p) {
      store i8 0, ptr %p
      %one = insertelement <2 x i8> poison, i8 %x, i32 0
      %both = shufflevector <2 x i8> %one, <2 x i8> poison, <2 x i32> zeroinitializer
      ret <2 x i8> %both
    }
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from irls.analysis.demanded_lanes import ALL_LANES, demanded_of_operand
from irls.analysis.refusal import require
from irls.ir.constants import Aggregate, Constant, Undef, spelt_zero
from irls.ir.instructions import Freeze, Instruction, Item, ShuffleVector
from irls.ir.symbol import Variable
from irls.ir.types import PTR, TypeTable, VectorType
from irls.ir.values import Value
from irls.rewrite.rewriter import Rewriter
from irls.syntax.outline import Kind, Place
from irls.transforms.base import Candidate, Query, Transformation

_WORD = re.compile(r"\bundef\b")


class Hole(NamedTuple):
    """One `undef`."""

    place: Place
    #: None if it must become a zero, and its type has none.
    replacement: str | None


def find(query: Query) -> Iterator[Candidate]:
    entities = [e for e in query.entities if "undef" in e.text and _WORD.search(e.text)]
    for function in filter(None, map(query.module.function_of, entities)):
        for item in (each for block in function.blocks for each in block.items):
            if "undef" in item.statement.tokens and _has_undef_operand(item):
                title = "Replace undef by poison or a zero"
                yield Candidate(item.place, title, partial(_plan, item))
    for entity in (each for each in entities if each.kind is Kind.GLOBAL):
        variable = query.module.variable(entity.name)
        if variable and (holes := [*_holes(variable.initializer, variable, query.module.types)]):
            title = f"Replace undef by a zero in {variable.name}"
            yield Candidate(variable.place, title, partial(_plan_variable, variable, holes))


def _has_undef_operand(item: Item) -> bool:
    operands = item.operands if isinstance(item, Instruction) else ()
    return item.is_debug or any(any(_holes(e, item, item.function.types)) for e in operands)


def _holes(value: object, owner: Item | Variable, types: TypeTable) -> Iterator[Hole]:
    """Each `undef` in a constant, with its zero."""
    for each in value.walk() if isinstance(value, Constant) else ():
        if isinstance(each, Undef) and each.syntax:
            yield Hole(owner.at(each.syntax.span), spelt_zero(each.type, types))


def _plan(item: Item) -> "Fill":
    if item.is_debug or not isinstance(item, Instruction):
        tokens = enumerate(item.statement.tokens)
        spans = (item.statement.token_span(index) for index, word in tokens if word == "undef")
        return Fill([Hole(item.at(span), "poison") for span in spans])
    holes: list[Hole] = []
    for position, operand in enumerate(item.operands):
        if zeros := _require_zeros([*_holes(operand, item, item.function.types)]):
            is_unseen = not demanded_of_operand(item, position) & _lanes_with_undef(operand)
            is_frozen = isinstance(item, Freeze) and isinstance(operand, Undef)
            if is_unseen or is_frozen or _is_mask(item, position):
                holes += (Hole(each.place, "poison") for each in zeros)
            else:
                holes += zeros
    return Fill(holes)


def _is_mask(user: Instruction, position: int) -> bool:
    return isinstance(user, ShuffleVector) and position == 2


def _lanes_with_undef(operand: Value) -> int:
    if not (isinstance(operand, Aggregate) and isinstance(operand.type, VectorType)):
        return ALL_LANES
    parts = enumerate(operand.parts)
    return sum(1 << lane for lane, part in parts if any(isinstance(e, Undef) for e in part.walk()))


def _plan_variable(variable: Variable, holes: Sequence[Hole]) -> "Fill":
    reason = f"{variable.name} is in another address space, where a target may allow no value"
    require(variable.type == PTR, variable.name_place, reason)
    return Fill(_require_zeros(holes))


def _require_zeros(holes: Sequence[Hole]) -> Sequence[Hole]:
    for hole in holes:
        require(hole.replacement, hole.place, "its type has no zero")
    return holes


@dataclass(frozen=True)
class Fill:
    holes: Sequence[Hole]

    def apply(self, rewriter: Rewriter) -> None:
        for place, replacement in self.holes:
            rewriter.replace_text(place, replacement or "")


TRANSFORMATION = Transformation("replace-undef", __doc__, find, is_local=True)
