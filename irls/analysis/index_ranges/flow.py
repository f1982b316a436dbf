"""Carries zones forwards through the blocks that bear on a value, until they stay the same."""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from heapq import heappop, heappush

from irls.analysis.cfg import control_flow
from irls.analysis.index_ranges.conditions import assuming, deciding_phi, on_edge
from irls.analysis.index_ranges.definitions import learn_definition
from irls.analysis.index_ranges.demand import Assignment, Demand, Fact, assignments, phi_inputs
from irls.analysis.index_ranges.zones import Zone
from irls.ir.function import Block, Function, per_function
from irls.ir.instructions import Br, Instruction
from irls.ir.module import Module
from irls.support.cancellation import checkpoint

# After so many rounds, a loop's bounds no longer stop at constants, and then are given up.
_PATIENT_ROUNDS = 40
_MAX_ROUNDS = 60


@per_function
def _ranks(function: Function) -> dict[Block, int]:
    return {block: rank for rank, block in enumerate(control_flow(function).reverse_postorder)}


class Flow:
    """A zone that is stored is never changed, and None stands for one that is empty."""

    def __init__(self, demand: Demand, function: Function, module: Module) -> None:
        self._demand, self._module = demand, module
        self._cfg, self._ranks = control_flow(function), _ranks(function)
        self._stops = sorted({each + by for each in (0, *demand.constants) for by in (-1, 0, 1)})
        self._steps = {block: self._steps_of(block) for block in demand.at_start}
        #: After each block's phis, and on each edge before them.
        self._starts: dict[Block, Zone | None] = {}
        self._edges: dict[tuple[Block, Block], Zone | None] = {}
        self._rounds = Counter[Block]()

        blocks = sorted(demand.at_start, key=self._ranks.__getitem__)
        self._grow(blocks)
        # Widening overshoots. What comes around a loop now is still true, and may be narrower.
        for block in blocks if self._rounds else ():
            self._leave(block, self._arriving(block, self._sources(block)))

    def before(self, instruction: Instruction) -> Zone | None:
        start = self._starts[instruction.block]
        return start and self._through(instruction.block, start, instruction.index)

    def _grow(self, blocks: list[Block]) -> None:
        places = {block: place for place, block in enumerate(blocks)}
        pending = list(places.values())
        while pending:
            checkpoint()
            block = blocks[heappop(pending)]
            for target in self._leave(block, self._widened_start(block)):
                if places[target] not in pending:
                    heappush(pending, places[target])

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
        return known.widened(grown, self._stops if self._rounds[block] <= _PATIENT_ROUNDS else ())

    def _arriving(
        self, block: Block, sources: list[Block], outcome: bool | None = None
    ) -> Zone | None:
        """From some of its sources. With an outcome, only the runs whose deciding phi has it."""
        needed = self._demand.at_start[block]
        is_cut_off = any(each not in self._steps for each in sources)
        if not needed or is_cut_off or self._ranks[block] == 0:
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

    def _steps_of(self, block: Block) -> list[Assignment | Fact]:
        needed = self._demand.within[block]
        steps: list[Assignment | Fact] = [
            *(each for each in assignments(self._module, block) if each.variable in needed),
            *(each for each in self._demand.facts.get(block, ()) if each.value in needed),
        ]
        return sorted(steps, key=lambda step: step.instruction.index)

    def _through(self, block: Block, zone: Zone, end: int) -> Zone | None:
        for step in self._steps[block]:
            if step.instruction.index >= end:
                break
            if isinstance(step, Fact):
                zone = zone.copy()
                zone.confine(step.value, step.bounds)
                self._settled(zone)
            else:
                zone = zone.assigned(step.variable, step.source)
                if step.source is None:
                    learn_definition(zone, step.variable, self._module)
        return None if zone.is_empty else zone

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
        self._starts[block], changed, length = start, [], len(block.instructions)
        end = start and self._through(block, start, length)
        branch = block.terminator
        is_threaded = deciding_phi(block) and not self._latches(block)
        for target in dict.fromkeys(self._cfg.successors[block]):
            if not self._demand.at_start.get(target):
                continue
            zone = end
            if is_threaded and isinstance(branch, Br):
                zone = self._arriving(block, self._sources(block), target is branch.if_true)
                zone = zone and self._through(block, zone, length)
            elif zone and block in self._demand.tested:
                zone = self._settled(on_edge(zone.copy(), block, target))
            if zone != self._edges.get((block, target)):
                self._edges[block, target] = zone
                changed.append(target)
        return changed


def _join(zones: Iterable[Zone | None]) -> Zone | None:
    reached = [each for each in zones if each]
    return reduce(Zone.joined, reached) if reached else None
