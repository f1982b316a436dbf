"""Which variables bear on some values, and where: a walk backwards from their uses.

It only saves work. Whatever it leaves out is taken to be unknown.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, TypeVar

from irls.analysis.cfg import control_flow
from irls.analysis.index_ranges.conditions import Compared, comparisons, deciding_phi, tested_in
from irls.analysis.index_ranges.definitions import inputs_of
from irls.analysis.index_ranges.numbers import Range
from irls.analysis.index_ranges.zones import bits_of, is_integer
from irls.analysis.loops import loop_forest
from irls.analysis.slots import slots
from irls.ir.constants import Integer
from irls.ir.function import Block, Function
from irls.ir.instructions import Alloca, CallBase, Instruction, Load, Phi, Store
from irls.ir.module import Module, per_module
from irls.ir.values import Value
from irls.support.cancellation import checkpoint

_MAX_WALKS = 4
#: At any one point. A zone's cost grows with the square of its variables.
_MAX_VARIABLES = 24
#: Beyond so many, tests bring in no more, lest they crowd out what the values are computed from.
_ROOM_FOR_TESTS = 16
#: How many one expression may bring in.
_MAX_PARTS = 16
#: Up to so many, tests of other variables are followed too.
_FEW_VARIABLES = 10

#: A set that keeps its order, so that every run gives the same answer.
Variables = dict[Value, None]


class Question(NamedTuple):
    """What can a value be when an instruction, which is no phi, is about to run?"""

    instruction: Instruction
    value: Value


class Fact(NamedTuple):
    """The bounds that a value is known to have once an instruction has run."""

    instruction: Instruction
    value: Value
    bounds: Range


Given = TypeVar("Given", Question, Fact)


class Assignment(NamedTuple):
    instruction: Instruction
    #: The instruction itself, or a slot.
    variable: Value
    #: What is copied. None if the value is computed or unknown.
    source: Value | None


@per_module
def assignments(module: Module, block: Block) -> list[Assignment]:
    """All that change an integer or a slot that holds one, phis aside."""
    held = slots(module, block.function)
    found = []
    for each in block.instructions:
        match each:
            case Alloca() if each in held:
                found.append(Assignment(each, each, None))
            # A load that breaks its `!range` is poison, and no copy of what the slot holds.
            case Load(address=slot) if slot in held and "!range" not in each.attachments:
                found.append(Assignment(each, each, slot))
            case Store(address=slot, value=value) if slot in held:
                found.append(Assignment(each, slot, value))
            case CallBase() if each.intrinsic.startswith("lifetime."):
                found += [Assignment(each, slot, None) for slot in each.arguments if slot in held]
            case _ if is_integer(each) and not isinstance(each, Phi):
                found.append(Assignment(each, each, None))
    return [each for each in found if bits_of(each.variable)]


@per_module
def _parts(_: Module, value: Value) -> list[Value]:
    """It and what it is computed from, nearest first, constants included."""
    found = [value]
    for each in islice(found, _MAX_PARTS):
        found += [part for part in dict.fromkeys(inputs_of(each)) if part not in found]
    return found


class DemandPoint(NamedTuple):
    """An event that the analysis must process, with the variables that it needs there."""

    event: Question | Assignment | Fact
    #: What is needed just before it. Nothing has changed these since the last step.
    needed: tuple[Value, ...]


class Demand:
    def __init__(
        self,
        function: Function,
        questions: Iterable[Question],
        facts: Iterable[Fact],
        module: Module,
    ) -> None:
        self.function, self._module, self._cfg = function, module, control_flow(function)
        #: What is needed after each block's phis. The walk ends where that is nothing.
        self.at_start: dict[Block, Variables] = {}
        self.at_end: dict[Block, Variables] = {}
        self.steps: dict[Block, list[DemandPoint]] = {}
        #: The blocks whose terminators test something that is needed.
        self.tested: set[Block] = set()
        #: The numbers that each block computes or compares the variables with.
        self.constants: dict[Block, set[int]] = defaultdict(set)
        self._anywhere: set[Value] = set()
        self._questions, self._facts = _by_block(questions), _by_block(facts)
        self.at_end = {block: {} for block in self._questions if self._cfg.is_reachable(block)}
        # A test that was passed over may concern a variable that came in later.
        for _ in range(_MAX_WALKS):
            known, pending = len(self._anywhere), dict.fromkeys(self.at_end)
            while pending:
                checkpoint()
                pending.update(dict.fromkeys(self._visit(pending.popitem()[0])))
            if known == len(self._anywhere):
                break

    def _need(self, values: Iterable[Value], needed: Variables, block: Block) -> None:
        for value in values:
            for part in _parts(self._module, value):
                if isinstance(part, Integer):
                    self.constants[block].add(part.signed)
                elif part.is_local and (part is value or len(needed) < _MAX_VARIABLES):
                    needed[part] = None
                    self._anywhere.add(part)

    def _concerns_us(self, compared: Compared) -> bool:
        parts = (part for value in compared for part in _parts(self._module, value))
        return any(
            part in self._anywhere or (isinstance(part, Load) and part.address in self._anywhere)
            for part in parts
        )

    def _may_count_along(self, compared: Compared, block: Block) -> bool:
        """Whether it tests what may move in step with ours: at a loop's exit, or a phi by ours."""
        parts = (part for value in compared for part in _parts(self._module, value))
        beside = (phi for part in parts if isinstance(part, Phi) for phi in part.block.phis)
        return may_leave_loop(block) or any(phi in self._anywhere for phi in beside)

    def _visit(self, block: Block) -> Iterator[Block]:
        """Yields the predecessors of which more is needed now."""
        at_start = self.at_start.setdefault(block, {})
        at_start |= self._through(block)
        for source in self._cfg.predecessors[block] if at_start else ():
            if self._cfg.is_reachable(source):
                is_new, at_end = source not in self.at_end, self.at_end.setdefault(source, {})
                before = len(at_end)
                self._need_on_edge(source, block, at_end)
                if is_new or len(at_end) > before:
                    yield source

    def _through(self, block: Block) -> Variables:
        """Chooses its steps, and returns what is needed before the first."""
        needed, steps = self.at_end[block].copy(), []
        events: list[Question | Assignment | Fact] = [
            *self._questions.get(block, ()),
            *assignments(self._module, block),
            *self._facts.get(block, ()),
        ]
        events.sort(key=lambda each: each.instruction.index)
        for event in reversed(events):
            match event:
                case Assignment(_, variable, source) if variable in needed:
                    del needed[variable]
                    self._need([source] if source else inputs_of(variable), needed, block)
                case Question(_, value):
                    self._need([value], needed, block)
                case Fact(_, value) if self._concerns_us((value,)):
                    self._need([value], needed, block)
                case _:
                    continue
            while len(needed) > _MAX_VARIABLES:
                del needed[next(iter(needed))]
            steps.append(DemandPoint(event, tuple(needed)))
        self.steps[block] = steps[::-1]
        return needed

    def _need_on_edge(self, source: Block, target: Block, needed: Variables) -> None:
        inputs = phi_inputs(self._module, source, target)
        for variable in list(self.at_start[target]):
            if len(needed) >= _MAX_VARIABLES:
                return
            if variable in inputs:
                self._need([inputs[variable]], needed, source)
            else:
                needed[variable] = None
        tests = tested_in(source)
        if phi := deciding_phi(target):
            tests += comparisons(inputs[phi])
        for compared in tests:
            may_help = len(needed) < _FEW_VARIABLES and self._may_count_along(compared, source)
            if may_help or self._concerns_us(compared):
                has_room = len(needed) < _ROOM_FOR_TESTS
                wanted = (each for each in compared if has_room or not each.is_local)
                self._need(wanted, needed, source)
                self.tested.add(source)


def _by_block(events: Iterable[Given]) -> dict[Block, list[Given]]:
    found: dict[Block, list[Given]] = {}
    for each in dict.fromkeys(events):
        found.setdefault(each.instruction.block, []).append(each)
    return found


@per_module
def phi_inputs(_: Module, source: Block, target: Block) -> dict[Value, Value]:
    return {phi: value for phi in target.phis for value, block in phi.incoming if block is source}


def may_leave_loop(block: Block) -> bool:
    forest = loop_forest(block.function)
    loop = forest.innermost(block)
    return loop is not None and any(each not in loop for each in forest.cfg.successors[block])
