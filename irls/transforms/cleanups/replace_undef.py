"""Replace `undef` by `poison` where that is proved to change nothing, and otherwise by a zero.

A zero is one of the values that `undef` may take, so it is always right. `poison` is written if the
function with it is [proved](proving.md) to refine the function without, within five seconds for a
query. It also goes into a shuffle's mask and a debug record, where LLVM reads the two alike.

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
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, compress
from typing import NamedTuple

from irls.analysis.refusal import refusal_of, require
from irls.ir.constants import Constant, Undef, spelt_zero
from irls.ir.function import Function, per_function
from irls.ir.instructions import Instruction, Item, Phi, ShuffleVector
from irls.ir.symbol import Variable
from irls.ir.types import PTR, TypeTable
from irls.rewrite.rewriter import Rewriter, per_rewrite
from irls.settings.options import Settings
from irls.syntax.outline import Kind, Place
from irls.syntax.text import Edit
from irls.transforms.base import Candidate, Query, Transformation

_WORD = re.compile(r"\bundef\b")
_SECONDS = 5


class Hole(NamedTuple):
    """One `undef`."""

    place: Place
    #: None if its type has none.
    zero: str | None
    #: Whether LLVM takes it for `poison` already.
    is_poison: bool = False


def find(query: Query) -> Iterator[Candidate]:
    entities = [e for e in query.entities if "undef" in e.text and _WORD.search(e.text)]
    functions = tuple(filter(None, map(query.module.function_of, entities)))
    sound = tuple(each for each in functions if not refusal_of(query.require_sound, each.entity))
    for function in functions:
        for item, groups in _holes_in(function).items():
            title = "Replace undef by poison or a zero"
            yield Candidate(item.place, title, partial(_plan, groups, sound))
    for entity in (each for each in entities if each.kind is Kind.GLOBAL):
        variable = query.module.variable(entity.name)
        if variable and (holes := [*_holes(variable.initializer, variable, query.module.types)]):
            title = f"Replace undef by a zero in {variable.name}"
            yield Candidate(variable.place, title, partial(_plan_variable, variable, holes))


def _holes(value: object, owner: Item | Variable, types: TypeTable) -> Iterator[Hole]:
    for each in value.walk() if isinstance(value, Constant) else ():
        if isinstance(each, Undef) and each.syntax:
            yield Hole(owner.at(each.syntax.span), spelt_zero(each.type, types))


@per_function
def _holes_in(function: Function) -> dict[Item, list[list[Hole]]]:
    """In groups that get the same word: an operand, or a phi's entries for one block."""
    found = {}
    items = (e for block in function.blocks for e in block.items if "undef" in e.statement.tokens)
    for item in items:
        groups: dict[object, list[Hole]] = defaultdict(list)
        if item.is_debug:
            spans = (item.statement.token_span(n) for n in _positions(item))
            groups[0] = [Hole(item.at(span), None, is_poison=True) for span in spans]
        elif isinstance(item, Instruction):
            for position, operand in enumerate(item.operands):
                key = item.labels[position] if isinstance(item, Phi) else position
                is_mask = isinstance(item, ShuffleVector) and position == 2
                for hole in _holes(operand, item, function.types):
                    groups[key].append(hole._replace(is_poison=is_mask))
        if groups:
            found[item] = list(groups.values())
    return found


def _positions(item: Item) -> list[int]:
    return [index for index, word in enumerate(item.statement.tokens) if word == "undef"]


def _plan(groups: Sequence[Sequence[Hole]], functions: tuple[Function, ...]) -> "Fill":
    return Fill(_require_zeros([*chain(*groups)]), functions)


def _plan_variable(variable: Variable, holes: Sequence[Hole]) -> "Fill":
    reason = f"{variable.name} is in another address space, where a target may allow no value"
    require(variable.type == PTR, variable.name_place, reason)
    return Fill(_require_zeros(holes), ())


def _require_zeros(holes: Sequence[Hole]) -> Sequence[Hole]:
    for hole in holes:
        require(hole.zero or hole.is_poison, hole.place, "its type has no zero")
    return holes


@dataclass(frozen=True)
class Fill:
    holes: Sequence[Hole]
    #: All that one solver is asked about.
    functions: tuple[Function, ...]

    def apply(self, rewriter: Rewriter) -> None:
        for hole in self.holes:
            is_poison = hole.is_poison or hole in _harmless(rewriter, self.functions)
            rewriter.replace_text(hole.place, "poison" if is_poison else hole.zero or "")


@per_rewrite
def _harmless(rewriter: Rewriter, functions: tuple[Function, ...]) -> set[Hole]:
    """Those that may all be poison at once. So may any of them, and the rest may be zero."""
    from irls.prove.proof import Limits, Offer
    from irls.prove.prover import Prover

    groups = {
        function: listed
        for function in functions
        if (listed := [e for e in chain(*_holes_in(function).values()) if not e[0].is_poison])
    }
    if not groups:
        return set()
    offers = [
        Offer(function.name, [[Edit(*e.place[1:], "poison") for e in each] for each in listed])
        for function, listed in groups.items()
    ]
    limits = Limits.of(Settings(timeout=_SECONDS))
    with closing(Prover()) as prover:
        answers = [*prover.find_harmless(offers, rewriter.module, limits)]
    return {*chain(*chain(*map(compress, groups.values(), answers)))}


TRANSFORMATION = Transformation("replace-undef", __doc__, find, is_local=True)
