"""Natural loops and their nesting, and the cycles that are not natural loops."""

from collections.abc import Iterator
from typing import NamedTuple

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ir.function import Block, Function, per_function
from irls.support.caches import cached_property


class Loop:
    """A header, and the reachable blocks that lead back to it without passing through it."""

    def __init__(self, forest: "LoopForest", header: Block, latches: list[Block]) -> None:
        self.header = header
        #: The blocks that branch back to the header.
        self.latches = latches
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        #: 1 for an outermost loop.
        self.depth = 1
        self._forest = forest
        self._own_blocks = [header]
        # Loops are numbered in preorder, so those nested in this one are a range.
        self._numbers = range(0)

    def __repr__(self) -> str:
        return f"<loop {self.header.name}>"

    def __contains__(self, block: Block) -> bool:
        innermost = self._forest.innermost(block)
        return innermost is not None and innermost._numbers.start in self._numbers

    @cached_property
    def blocks(self) -> list[Block]:
        """The header, then the others in the order of the text. Inner loops' blocks count."""
        nest = self._forest.loops[self._numbers.start : self._numbers.stop]
        blocks = (block for loop in nest for block in loop._own_blocks)
        return sorted(blocks, key=lambda block: (block is not self.header, block.offset))

    @cached_property
    def exits(self) -> list[Block]:
        """The blocks outside that it branches to."""
        successors = self._forest.cfg.successors
        targets = (target for block in self.blocks for target in successors[block])
        return list(dict.fromkeys(target for target in targets if target not in self))

    @cached_property
    def entering(self) -> list[Block]:
        """The blocks outside that branch to the header."""
        predecessors = self._forest.cfg.predecessors[self.header]
        return list(dict.fromkeys(block for block in predecessors if block not in self))

    @property
    def preheader(self) -> Block | None:
        """The only entering block, if the header is its only successor."""
        first, *others = self.entering or [self.header]
        alone = not others and self._forest.cfg.successors[first] == [self.header]
        return first if alone and first is not self.header else None


class IrreducibleCycle(NamedTuple):
    """Blocks that form a cycle with several ways in, so that none of them is a header."""

    entries: list[Block]
    blocks: list[Block]


class LoopForest:
    def __init__(self, function: Function) -> None:
        self.cfg = control_flow(function)
        #: Every natural loop, each before those inside it, and otherwise in the order of the text.
        self.loops: list[Loop] = []
        self._dominators = dominators(function)
        self._innermost: dict[Block, Loop] = {}
        found = list(self._discover())
        self.outermost = [loop for loop in found if loop.parent is None]
        self._number(found)

    def innermost(self, block: Block) -> Loop | None:
        return self._innermost.get(block)

    def headed_by(self, block: Block) -> Loop | None:
        loop = self._innermost.get(block)
        return loop if loop and loop.header is block else None

    def _reachable_predecessors(self, block: Block) -> Iterator[Block]:
        return filter(self.cfg.is_reachable, self.cfg.predecessors[block])

    def _discover(self) -> Iterator[Loop]:
        """Inner loops come first, and the walk of an outer one steps over each at its header."""
        merged: dict[Block, Block] = {}
        for header in self.cfg.depth_first[1]:
            sources = dict.fromkeys(self._reachable_predecessors(header))
            latches = [each for each in sources if self._dominators.dominates(header, each)]
            if not latches:
                continue
            loop = self._innermost[header] = Loop(self, header, latches)
            pending = latches.copy()
            while pending:
                if (block := _representative(merged, pending.pop())) is header:
                    continue
                merged[block] = header
                if inner := self._innermost.get(block):
                    inner.parent = loop
                    loop.children.append(inner)
                else:
                    self._innermost[block] = loop
                    loop._own_blocks.append(block)
                pending += self._reachable_predecessors(block)
            yield loop

    def _number(self, inner_first: list[Loop]) -> None:
        sizes: dict[Loop, int] = {}
        for loop in inner_first:
            loop.children.sort(key=_position)
            sizes[loop] = 1 + sum(sizes[child] for child in loop.children)
        self.outermost.sort(key=_position)
        pending = self.outermost[::-1]
        while pending:
            loop = pending.pop()
            loop.depth = loop.parent.depth + 1 if loop.parent else 1
            loop._numbers = range(len(self.loops), len(self.loops) + sizes[loop])
            self.loops.append(loop)
            pending += reversed(loop.children)

    @cached_property
    def irreducible(self) -> list[IrreducibleCycle]:
        """The strongly connected components that remain once the back edges are gone."""
        cycles = []
        seen: set[Block] = set()
        for root in self.cfg.reverse_postorder:
            if root in seen:
                continue
            seen.add(root)
            component = [root]
            for block in component:  # It grows as we go.
                for source in self._forward_predecessors(block):
                    if source not in seen:
                        seen.add(source)
                        component.append(source)
            if len(component) > 1:
                cycles.append(self._cycle(set(component)))
        return cycles

    def _forward_predecessors(self, block: Block) -> Iterator[Block]:
        sources = self._reachable_predecessors(block)
        return (source for source in sources if not self._dominators.dominates(block, source))

    def _cycle(self, members: set[Block]) -> IrreducibleCycle:
        blocks = sorted(members, key=lambda block: block.offset)
        entries = [b for b in blocks if not members.issuperset(self._forward_predecessors(b))]
        return IrreducibleCycle(entries, blocks)


def _position(loop: Loop) -> int:
    return loop.header.offset


def _representative(merged: dict[Block, Block], block: Block) -> Block:
    """The header of the outermost loop found so far around a block, or else the block."""
    path = []
    while block in merged:
        path.append(block)
        block = merged[block]
    merged.update(dict.fromkeys(path, block))
    return block


@per_function
def loop_forest(function: Function) -> LoopForest:
    return LoopForest(function)
