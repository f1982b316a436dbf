"""Which variables bear on a value, and where: a walk backwards from its use.

It only saves work. Whatever it leaves out is taken to be unknown.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.index_ranges.conditions import Compared, comparisons, deciding_phi, tested_in
from irls.analysis.index_ranges.definitions import inputs_of
from irls.analysis.index_ranges.numbers import Range
from irls.analysis.index_ranges.zones import bits_of, is_integer
from irls.analysis.loops import loop_forest
from irls.analysis.slots import slots
from irls.ir.constants import Integer
from irls.ir.function import Block
from irls.ir.instructions import Alloca, CallBase, Instruction, Load, Phi, Store
from irls.ir.module import Module, per_module
from irls.ir.values import Value

_MAX_BLOCKS = 1024
_MAX_VARIABLES = 96
#: How many one expression may bring in.
_MAX_PARTS = 24
#: Up to so many, tests of other variables are followed too.
_FEW_VARIABLES = 24

#: A set that keeps its order, so that every run gives the same answer.
Variables = dict[Value, None]


class Fact(NamedTuple):
    """The bounds that a value is known to have once an instruction has run."""

    instruction: Instruction
    value: Value
    bounds: Range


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


class Demand:
    def __init__(self, value: Value, block: Block, facts: Iterable[Fact], module: Module) -> None:
        self._module = module
        self.facts: dict[Block, list[Fact]] = {}
        for fact in facts:
            self.facts.setdefault(fact.instruction.block, []).append(fact)
        self._cfg = control_flow(block.function)
        #: What is needed after each block's phis. The walk ends where that is nothing.
        self.at_start: dict[Block, Variables] = {}
        self.anywhere: Variables = {}
        #: The numbers that these are computed from or compared with.
        self.constants: set[int] = set()
        #: What is needed at any point of each block.
        self.within: dict[Block, Variables] = {}
        #: The blocks whose terminators test something that is needed.
        self.tested: set[Block] = set()
        self._at_end: dict[Block, Variables] = {block: {}}
        self._need([value], self._at_end[block])
        # A test that was passed over may concern a variable that came in later.
        known = 0
        while known < len(self.anywhere):
            known, pending = len(self.anywhere), dict.fromkeys(self._at_end)
            while pending:
                del pending[first := next(iter(pending))]
                pending.update(dict.fromkeys(self._visit(first)))

    def _need(self, values: Iterable[Value], needed: Variables) -> None:
        for value in values:
            for part in _parts(self._module, value):
                if isinstance(part, Integer):
                    self.constants.add(part.signed)
                elif part in self.anywhere or (
                    part.is_local and len(self.anywhere) < _MAX_VARIABLES
                ):
                    needed[part] = self.anywhere[part] = None

    def _concerns_us(self, compared: Compared) -> bool:
        parts = (part for value in compared for part in _parts(self._module, value))
        return any(
            part in self.anywhere or (isinstance(part, Load) and part.address in self.anywhere)
            for part in parts
        )

    def _may_count_along(self, compared: Compared, block: Block) -> bool:
        """Whether it tests what may move in step with ours: at a loop's exit, or a phi by ours."""
        if len(self.anywhere) >= _FEW_VARIABLES:
            return False
        parts = (part for value in compared for part in _parts(self._module, value))
        beside = (phi for part in parts if isinstance(part, Phi) for phi in part.block.phis)
        return _may_leave_loop(block) or any(phi in self.anywhere for phi in beside)

    def _visit(self, block: Block) -> Iterator[Block]:
        """Yields the predecessors of which more is needed now."""
        needed, within = self._at_end[block].copy(), self.within.setdefault(block, {})
        for fact in self.facts.get(block, ()):
            if self._concerns_us((fact.value,)):
                self._need([fact.value], needed)
        for _, variable, source in reversed(assignments(self._module, block)):
            if variable in needed:
                within[variable] = needed.pop(variable)
                self._need([source] if source else inputs_of(variable), needed)
        at_start = self.at_start.setdefault(block, {})
        at_start |= needed
        within |= needed
        for source in self._cfg.predecessors[block] if at_start else ():
            is_new = source not in self._at_end
            if not self._cfg.is_reachable(source) or (is_new and len(self._at_end) >= _MAX_BLOCKS):
                continue
            at_end = self._at_end.setdefault(source, {})
            before = len(at_end)
            self._need_on_edge(source, block, at_end)
            if is_new or len(at_end) > before:
                yield source

    def _need_on_edge(self, source: Block, target: Block, needed: Variables) -> None:
        inputs = phi_inputs(self._module, source, target)
        for variable in list(self.at_start[target]):
            if variable in inputs:
                self._need([inputs[variable]], needed)
            else:
                needed[variable] = None
        tests = tested_in(source)
        if phi := deciding_phi(target):
            tests += comparisons(inputs[phi])
        for compared in tests:
            if self._concerns_us(compared) or self._may_count_along(compared, source):
                self._need(compared, needed)
                self.tested.add(source)


@per_module
def phi_inputs(_: Module, source: Block, target: Block) -> dict[Value, Value]:
    return {phi: value for phi in target.phis for value, block in phi.incoming if block is source}


def _may_leave_loop(block: Block) -> bool:
    forest = loop_forest(block.function)
    loop = forest.innermost(block)
    return loop is not None and any(each not in loop for each in forest.cfg.successors[block])
