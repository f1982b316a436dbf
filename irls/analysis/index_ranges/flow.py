"""Carries zones through the blocks that bear on the questions, until they stay the same."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from heapq import heappop, heappush

from irls.analysis.cfg import control_flow
from irls.analysis.index_ranges.conditions import assuming, deciding_phi, on_edge
from irls.analysis.index_ranges.definitions import learn_definition
from irls.analysis.index_ranges.demand import (
    Assignment,
    Demand,
    Fact,
    Question,
    may_leave_loop,
    phi_inputs,
)
from irls.analysis.index_ranges.numbers import Range
from irls.analysis.index_ranges.zones import Zone
from irls.analysis.loops import loop_forest
from irls.ir.function import Block, Function, per_function
from irls.ir.instructions import Br, Instruction
from irls.ir.module import Module
from irls.ir.values import Value
from irls.support.cancellation import checkpoint

# A loop's bounds stop at any of its constants, then at those of its exits, then are given up.
_ROUNDS_AT_ANY_CONSTANT = 16
_ROUNDS_AT_EXITS = 40
_MAX_ROUNDS = 60


@per_function
def _ranks(function: Function) -> dict[Block, int]:
    return {block: rank for rank, block in enumerate(control_flow(function).reverse_postorder)}


class Flow:
    """A zone that is stored is never changed, and None stands for one that is empty."""

    def __init__(self, demand: Demand, module: Module) -> None:
        self._demand, self._module = demand, module
        self._cfg, self._ranks = control_flow(demand.function), _ranks(demand.function)
        self._forest = loop_forest(demand.function)
        #: After each block's phis, and on each edge before them.
        self._starts: dict[Block, Zone | None] = {}
        self._edges: dict[tuple[Block, Block], Zone | None] = {}
        self._rounds = Counter[Block]()
        self._answers: dict[Question, Range] = {}

    def answers(self) -> dict[Question, Range]:
        """To the questions that some run may get to."""
        blocks = sorted(self._demand.at_start, key=self._ranks.__getitem__)
        self._grow(blocks)
        # Widening overshoots. What comes around a loop now is still true, and may be narrower.
        self._answers.clear()
        for block in blocks:
            checkpoint()
            self._leave(block, self._arriving(block, self._sources(block)))
        return self._answers

    def _grow(self, blocks: list[Block]) -> None:
        # A loop settles before the code after it is looked at.
        blocks = sorted(blocks, key=lambda block: -self._depth(block))
        places = {block: place for place, block in enumerate(blocks)}
        pending, queued = list(places.values()), set(blocks)
        while pending:
            checkpoint()
            queued.remove(block := blocks[heappop(pending)])
            for target in self._leave(block, self._widened_start(block)):
                if target not in queued:
                    queued.add(target)
                    heappush(pending, places[target])

    def _depth(self, block: Block) -> int:
        loop = self._forest.innermost(block)
        return loop.depth if loop else 0

    # Into a block

    def _sources(self, block: Block) -> list[Block]:
        return [
            each for each in dict.fromkeys(self._cfg.predecessors[block]) if each in self._ranks
        ]

    def _latches(self, block: Block) -> list[Block]:
        """The sources of the edges that lead backwards. Every cycle has one such edge."""
        return [each for each in self._sources(block) if self._ranks[each] >= self._ranks[block]]

    def _widened_start(self, block: Block) -> Zone | None:
        sources, latches = self._sources(block), self._latches(block)
        entering = self._arriving(block, [each for each in sources if each not in latches])
        if not latches:
            return entering
        # Only what the loop itself changes is widened, and not an outer loop's counter.
        known = _join([self._starts.get(block), entering])
        grown = _join([known, self._arriving(block, latches)])
        if known is None or grown is None or grown == known:
            return grown
        self._rounds[block] += 1
        if self._rounds[block] > _MAX_ROUNDS:
            return Zone.unknown(known.variables)
        return known.widened(grown, self._stops(block))

    def _stops(self, header: Block) -> list[int]:
        """The numbers at which its bounds may settle. A loop that is slow to do so gets fewer."""
        loop, rounds = self._forest.headed_by(header), self._rounds[header]
        blocks = loop.blocks if loop else list(self._demand.constants)
        if rounds > _ROUNDS_AT_ANY_CONSTANT:
            blocks = list(filter(may_leave_loop, blocks)) if rounds <= _ROUNDS_AT_EXITS else []
        numbers = {0}.union(*(self._demand.constants.get(each, ()) for each in blocks))
        return sorted({each + by for each in numbers for by in (-1, 0, 1)})

    def _arriving(
        self, block: Block, sources: list[Block], outcome: bool | None = None
    ) -> Zone | None:
        """From some of its sources. With an outcome, only the runs whose deciding phi has it."""
        needed = self._demand.at_start[block]
        if not needed or self._ranks[block] == 0:
            return self._settled(Zone.unknown(needed))
        zones = []
        for source in sources:
            zone, inputs = self._edges.get((source, block)), phi_inputs(self._module, source, block)
            if zone and outcome is not None and (phi := deciding_phi(block)):
                zone = self._settled(assuming(zone, inputs[phi], outcome))
            if zone and (inputs or list(zone.variables) != list(needed)):
                zone = zone.renamed({each: inputs.get(each, each) for each in needed})
            zones.append(zone)
        return _join(zones)

    # Through it

    def _through(self, block: Block, zone: Zone, takes_answers: bool = False) -> Zone | None:
        for event, needed in self._demand.steps[block]:
            kept: dict[Value, Value | None] = {each: each for each in needed}
            match event:
                case Assignment(_, variable, source):
                    # A slot that is not needed may have missed a store.
                    is_stale = source and source.is_local and source not in kept
                    zone = zone.renamed(kept | {variable: None if is_stale else source})
                    if source is None:
                        learn_definition(zone, variable, self._module)
                case Fact(_, value, bounds):
                    zone = zone.renamed(kept)
                    zone.confine(value, bounds)
                    self._settled(zone)
                case Question(_, value):
                    zone = zone.renamed(kept)
                    if takes_answers:
                        self._answers[event] = zone.bounds(value)
            if zone.is_empty:
                return None
        return zone.renamed({each: each for each in self._demand.at_end[block]})

    def _settled(self, zone: Zone) -> Zone | None:
        """Pass what a new zone knows of a value on to its operands, and then to their users."""
        values = sorted(zone.variables, key=self._position)
        for value in (*reversed(values), *values[1:]):
            if not zone.is_empty:
                learn_definition(zone, value, self._module)
        return None if zone.is_empty else zone

    def _position(self, value: object) -> tuple[int, int]:
        return (
            (self._ranks[value.block], value.index) if isinstance(value, Instruction) else (-1, 0)
        )

    # Out of it

    def _leave(self, block: Block, start: Zone | None) -> list[Block]:
        """Returns the successors whose edges have changed."""
        self._starts[block], changed = start, []
        end = start and self._through(block, start, takes_answers=True)
        branch = block.terminator
        is_threaded = deciding_phi(block) and not self._latches(block)
        for target in dict.fromkeys(self._cfg.successors[block]):
            if not self._demand.at_start.get(target):
                continue
            zone = end
            if is_threaded and isinstance(branch, Br):
                zone = self._arriving(block, self._sources(block), target is branch.if_true)
                zone = zone and self._through(block, zone)
            elif zone and block in self._demand.tested:
                zone = self._settled(on_edge(zone.copy(), block, target))
            if zone != self._edges.get((block, target)):
                self._edges[block, target] = zone
                changed.append(target)
        return changed


def _join(zones: Iterable[Zone | None]) -> Zone | None:
    reached = [each for each in zones if each]
    return reduce(Zone.joined, reached) if reached else None
