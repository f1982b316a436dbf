"""The control-flow graph."""

from collections import deque
from collections.abc import Iterator

from irls.ir.function import Block, Function, per_function
from irls.ir.instructions import Instruction
from irls.support.caches import cached_property


class ControlFlow:
    """Successors and predecessors, one for each edge: a block can be listed twice."""

    def __init__(self, function: Function) -> None:
        self.blocks = function.blocks
        self.successors: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            if terminator := block.terminator:
                self.successors[block] = terminator.successors
                for target in self.successors[block]:
                    self.predecessors[target].append(block)

    @cached_property
    def depth_first(self) -> tuple[dict[Block, Block | None], list[Block]]:
        """The reachable blocks in preorder, each with its parent in the search, and postorder."""
        parents: dict[Block, Block | None] = dict.fromkeys(self.blocks[:1])
        postorder = []
        stack = [(block, iter(self.successors[block])) for block in parents]
        while stack:
            block, successors = stack[-1]
            for successor in successors:
                if successor not in parents:
                    parents[successor] = block
                    stack.append((successor, iter(self.successors[successor])))
                    break
            else:
                postorder.append(block)
                stack.pop()
        return parents, postorder

    @property
    def reverse_postorder(self) -> list[Block]:
        return self.depth_first[1][::-1]

    def is_reachable(self, block: Block) -> bool:
        return block in self.depth_first[0]

    def path_to(self, goal: Block, avoiding: tuple[Block, Block | None]) -> list[Block]:
        """A shortest path from the entry that avoids an edge, or with None all of a block's edges.

        Empty if there is none.
        """
        previous: dict[Block, Block | None] = {self.blocks[0]: None}
        queue = deque(previous)
        while queue and goal not in previous:
            block = queue.popleft()
            for successor in self.successors[block]:
                if successor not in previous and avoiding not in (
                    (block, None),
                    (block, successor),
                ):
                    previous[successor] = block
                    queue.append(successor)
        path: list[Block] = []
        step = goal if goal in previous else None
        while step:
            path.append(step)
            step = previous[step]
        return path[::-1]


@per_function
def control_flow(function: Function) -> ControlFlow:
    return ControlFlow(function)


def instructions_after(function: Function, starts: set[Instruction]) -> Iterator[Instruction]:
    """Those that may run after one of `starts`. Some may come twice."""
    successors, pending, seen = control_flow(function).successors, [], set[Block]()
    for op in starts:
        yield from op.block.instructions[op.index + 1 :]
        pending += successors[op.block]
    while pending:
        if (block := pending.pop()) not in seen:
            seen.add(block)
            pending += successors[block]
            yield from block.instructions
