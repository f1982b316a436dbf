"""Move a block's run-time safety checks, with what feeds them, into an internal function.

The checks are those that `duplicate-loop-checks` moves. They take with them the pure instructions
of the block that compute their arguments; one that has other users also stays. The phis, loads,
arguments and outside values that they need become parameters. The function is called where the last
check stood, on the same thread.

No check passes a side effect, a memory access or a division that could trap: the checks on either
side of one get a function each.

Before:

    declare void @poolcheck(ptr, ptr)

    define i32 @second(ptr %pool, ptr %a) {
    body:
      %p = getelementptr i32, ptr %a, i64 1
      call void @poolcheck(ptr %pool, ptr %p)
      %last = getelementptr i8, ptr %p, i64 3
      call void @poolcheck(ptr %pool, ptr %last)
      %v = load i32, ptr %p
      ret i32 %v
    }

After:

    declare void @poolcheck(ptr, ptr)

    define i32 @second(ptr %pool, ptr %a) {
    body:
      %p = getelementptr i32, ptr %a, i64 1
      call void @body.dup(ptr %a, ptr %pool)
      %v = load i32, ptr %p
      ret i32 %v
    }

    define internal void @body.dup(ptr %a, ptr %pool) {
    entry:
      %p = getelementptr i32, ptr %a, i64 1
      call void @poolcheck(ptr %pool, ptr %p)
      %last = getelementptr i8, ptr %p, i64 3
      call void @poolcheck(ptr %pool, ptr %last)
      ret void
    }
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.passing import is_passable, is_swifterror
from irls.analysis.refusal import refuse
from irls.analysis.slices import backward_slice, data_operands
from irls.analysis.ties import Act, ties
from irls.ir.function import Block, Parameter
from irls.ir.instructions import CallBase, Division, Instruction, Phi
from irls.ir.types import VOID
from irls.rewrite.outlining import Outline
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import bare_name, is_numbered, spell
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.outlining.duplication.checks import (
    is_check,
    is_movable,
    is_pure,
    may_differ,
    require_some_movable,
    was_made_with,
)

_MOST_REPEATS = 8  # Beyond this a feeder is passed, or long chains would be copied quadratically.


class Run(NamedTuple):
    """Checks that can be made together, after their feeders, in the order of the text."""

    instructions: list[Instruction]
    checks: list[Instruction]
    inputs: list[Parameter | Instruction]


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions(mentioning="" if query.options.check_functions else "check"):
        for block in function.blocks:
            checks = [each for each in block.instructions if is_check(each, query)]
            if checks and (
                place := query.first_in_focus(block.head, *(each.place for each in checks))
            ):
                title = f"Move the checks of {block.name} into a function"
                yield Candidate(place, title, partial(_plan, block, checks, query))


def _plan(block: Block, checks: list[CallBase], query: Query) -> "Duplicate":
    function = block.function
    require_some_movable(checks, "block")
    if was_made_with(function, ".dup"):
        refuse(function.name_place, f"{function.name} holds moved checks already")
    ties(query.module, function).allow(Act.OUTLINE)
    if not control_flow(function).is_reachable(block):
        refuse(block.head, f"{block.name} is unreachable")
    repeats: dict[Instruction, int] = {}
    runs = [_run(each, repeats, query) for each in _adjacent_checks(block, query)]
    for value in (value for run in runs for value in run.inputs):
        if is_swifterror(value) or not is_passable(value.type, function.types):
            refuse(value, f"the checks need {value.name}, which cannot be passed")
    return Duplicate(block, runs)


def _adjacent_checks(block: Block, query: Query) -> Iterator[list[Instruction]]:
    checks: list[Instruction] = []
    for each in block.instructions:  # The terminator ends the last run.
        if is_movable(each, query):
            checks.append(each)
        elif checks and not each.is_debug and (_may_trap(each) or not _is_inert(each, query)):
            yield checks
            checks = []


def _is_inert(instruction: Instruction, query: Query) -> bool:
    return not is_check(instruction, query) and is_pure(instruction, query.module)


def _may_trap(instruction: Instruction) -> bool:
    if isinstance(instruction, CallBase):  # It may divide, or need what a check has tested.
        return not instruction.intrinsic
    return isinstance(instruction, Division) and instruction.rhs.signed in (None, 0, -1)


def _run(checks: list[Instruction], repeats: dict[Instruction, int], query: Query) -> Run:
    block = checks[0].block

    def feeds(each: Instruction) -> bool:
        is_repeatable = (
            not isinstance(each, Phi) and _is_inert(each, query) and not may_differ(each)
        )
        return each.block is block and is_repeatable and repeats.get(each, 0) < _MOST_REPEATS

    instructions = backward_slice(checks, feeds)
    repeats.update({each: repeats.get(each, 0) + 1 for each in instructions})
    inside = set(instructions)
    used = (value for each in instructions for value in data_operands(each))
    inputs = [v for v in used if isinstance(v, Parameter | Instruction) and v not in inside]
    return Run(instructions, checks, list(dict.fromkeys(inputs)))


@dataclass(frozen=True)
class Duplicate:
    block: Block
    runs: list[Run]

    def apply(self, rewriter: Rewriter) -> None:
        function = self.block.function
        draft = rewriter.edit(function)
        for run in self.runs:
            outline = Outline(rewriter, function, rewriter.fresh_global(self._stem(), ".dup"))
            outline.reserve(each.name or "" for each in (*run.inputs, *run.instructions))
            body = outline.callee.add_block(outline.callee.fresh("%entry"))
            for each in run.instructions:
                outline.copy(each, body)
            outline.callee.at_end(body).ret()
            callee = outline.finish(VOID, run.inputs)
            build = outline.calling(
                draft.instead_of(run.checks[-1]), reversed(run.checks), self.block
            )
            build.call(callee, *run.inputs)
        rewriter.erase(*self._left_unused() - {run.checks[-1] for run in self.runs})

    def _stem(self) -> str:
        name = self.block.name
        is_unusable = is_numbered(name) or f"{bare_name(name)}.".startswith("llvm.")
        return self.block.function.name if is_unusable else spell("@", bare_name(name))

    def _left_unused(self) -> set[Instruction]:
        copied = {each for run in self.runs for each in run.instructions}
        copied -= {each for run in self.runs for each in run.inputs}
        unused: set[Instruction] = set()
        for each in reversed(self.block.instructions):
            if each in copied and all(user in unused for user, _ in each.uses):
                unused.add(each)
        return unused


TRANSFORMATION = Transformation("duplicate-block-checks", __doc__, find)
