"""Dominators, by the Semi-NCA algorithm and without recursion."""

from irls.analysis.cfg import ControlFlow, control_flow
from irls.ir.function import Block, Function, per_function
from irls.ir.instructions import Invoke, Item
from irls.ir.values import Value


class Dominators:
    """As in LLVM, everything dominates an unreachable block, which dominates nothing reachable."""

    def __init__(self, cfg: ControlFlow) -> None:
        self._cfg = cfg
        #: The immediate dominator of each reachable block but the entry.
        self.immediate = _immediate_dominators(cfg)
        # Number the tree so that a block's subtree is the range from its number on, of its size.
        order = list(cfg.depth_first[0])
        self._size = dict.fromkeys(order, 1)
        for block in reversed(order[1:]):
            self._size[self.immediate[block]] += self._size[block]
        self._number = dict.fromkeys(order[:1], 0)
        free = dict.fromkeys(order[:1], 1)
        for block in order[1:]:
            parent = self.immediate[block]
            self._number[block] = free[parent]
            free[block] = free[parent] + 1
            free[parent] += self._size[block]

    def dominates(self, above: Block, below: Block) -> bool:
        if (number := self._number.get(below)) is None:
            return True
        first = self._number.get(above)
        return first is not None and first <= number < first + self._size[above]

    def is_available(self, value: Value, user: Item) -> bool:
        """Whether a value is defined on every path to a statement that is not a phi."""
        if not isinstance(value, Item):
            return True
        if (normal := normal_successor(value)) is not None:
            return self._edge_dominates(value.block, normal, user.block)
        if value.block is user.block:
            return value.offset < user.offset or user.block not in self._number
        return self.dominates(value.block, user.block)

    def is_available_on_edge(self, value: Value, source: Block, target: Block) -> bool:
        """Whether a phi in `target` may take a value from `source`."""
        if not isinstance(value, Item):
            return True
        if (normal := normal_successor(value)) is not None:
            on_that_edge = source is value.block and target is normal
            return on_that_edge or self._edge_dominates(value.block, normal, source)
        return self.dominates(value.block, source)

    def _edge_dominates(self, source: Block, target: Block, block: Block) -> bool:
        if block not in self._number:
            return True
        predecessors = self._cfg.predecessors[target]
        return (
            self.dominates(target, block)
            and predecessors.count(source) == 1
            and all(each is source or self.dominates(target, each) for each in predecessors)
        )


def normal_successor(item: Item) -> Block | None:
    """For an `invoke`, the block on the way to which its result is defined."""
    return item.function.block(item.labels[0]) if isinstance(item, Invoke) else None


def _immediate_dominators(cfg: ControlFlow) -> dict[Block, Block]:
    parents = cfg.depth_first[0]
    blocks = list(parents)
    number = {block: index for index, block in enumerate(blocks)}
    dominator = [number[parent] if parent else 0 for parent in parents.values()]
    ancestor = dominator.copy()
    semi = list(range(len(blocks)))
    lowest = semi.copy()  # The least semidominator on the compressed path to a block's ancestor.

    for current in range(len(blocks) - 1, 0, -1):
        for predecessor in cfg.predecessors[blocks[current]]:
            if (start := number.get(predecessor)) is None:
                continue
            path = []
            step = start
            while step > current and ancestor[step] > current:
                path.append(step)
                step = ancestor[step]
            for step in reversed(path):
                lowest[step] = min(lowest[step], lowest[ancestor[step]])
                ancestor[step] = ancestor[ancestor[step]]
            semi[current] = min(semi[current], lowest[start])
        lowest[current] = semi[current]

    for current in range(1, len(blocks)):
        while dominator[current] > semi[current]:
            dominator[current] = dominator[dominator[current]]
    return {blocks[index]: blocks[dominator[index]] for index in range(1, len(blocks))}


@per_function
def dominators(function: Function) -> Dominators:
    return Dominators(control_flow(function))
