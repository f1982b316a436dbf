"""Putting blocks on edges: preheaders, dedicated exits and latches."""

from collections.abc import Collection, Container, Sequence

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Function
from irls.ir.instructions import Br
from irls.ir.values import Value
from irls.rewrite.draft import BlockDraft, FunctionDraft
from irls.rewrite.line import Line
from irls.rewrite.rewriter import Rewriter, per_rewrite


def inputs_from(phi: Line, labels: Container[str]) -> list[Value]:
    """A phi's distinct values from these blocks."""
    return list(dict.fromkeys(value for value, label in phi.incoming if label in labels))


def merge_entries(
    phi: Line, labels: Container[str], into: BlockDraft, draft: FunctionDraft
) -> Value:
    """The one value that stands for a phi's entries from these blocks, once they lead to `into`.

    If they differ, it is a new phi there.
    """
    if len(values := inputs_from(phi, labels)) == 1:
        return values[0]
    entries = [(value, label) for value, label in phi.incoming if label in labels]
    return draft.among_phis(into).named(phi.name, ".merge").phi(phi.value.type, entries)


def replace_entries(phi: Line, labels: Container[str], value: Value, source: str) -> None:
    """Make one entry of those from these blocks, where the first of them stood."""
    first = next(index for index, label in enumerate(phi.labels) if label in labels)
    entries = [(other, label) for other, label in phi.incoming if label not in labels]
    entries.insert(first, (value, source))
    phi.set_incoming(entries)


def split_edges(
    draft: FunctionDraft, sources: Sequence[BlockDraft], target: BlockDraft, between: BlockDraft
) -> None:
    """Lead every edge from the sources to the target through an empty block."""
    labels = {source.name for source in sources}
    for phi in target.phis:
        replace_entries(phi, labels, merge_entries(phi, labels, between, draft), between.name)
    draft.at_end(between).br(target.name)
    for source in sources:
        source.terminator.retarget({target.name: between.name})


class LoopShaper:
    """Gives loops a preheader and dedicated exits. It follows the edges that it has split."""

    def __init__(self, draft: FunctionDraft) -> None:
        self._draft = draft
        self._predecessors: dict[BlockDraft, dict[BlockDraft, None]] = {}
        self._blocks = {block.name: block for block in draft.blocks}
        for block, sources in control_flow(draft.function).predecessors.items():
            self._predecessors[draft.block(block)] = dict.fromkeys(map(draft.block, sources))

    def preheader(self, header: Block, labels: Container[str]) -> BlockDraft:
        target = self._draft.block(header)
        entering = [each for each in self._predecessors[target] if each.name not in labels]
        branch = entering[0].terminator.instruction
        if len(entering) == 1 and isinstance(branch, Br) and not branch.condition:
            return entering[0]
        return self._split(entering, target, ".preheader")

    def dedicated_exits(self, blocks: Collection[Block]) -> list[BlockDraft]:
        """Exit blocks that nothing but the loop branches to."""
        leaving: dict[BlockDraft, dict[BlockDraft, None]] = {}
        members = dict.fromkeys(map(self._draft.block, blocks))
        for source in members:
            for label in source.terminator.labels:
                if (target := self._blocks[label]) not in members:
                    leaving.setdefault(target, {})[source] = None
        return [
            target
            if len(sources) == len(self._predecessors[target])
            else self._split(list(sources), target, ".loopexit")
            for target, sources in leaving.items()
        ]

    def _split(self, sources: list[BlockDraft], target: BlockDraft, suffix: str) -> BlockDraft:
        between = self._draft.add_block(self._draft.fresh(target.name, suffix), before=target)
        split_edges(self._draft, sources, target, between)
        self._blocks[between.name] = between
        self._predecessors[between] = dict.fromkeys(sources)
        for source in sources:
            del self._predecessors[target][source]
        self._predecessors[target][between] = None
        return between


@per_rewrite
def loop_shaper(rewriter: Rewriter, function: Function) -> LoopShaper:
    return LoopShaper(rewriter.edit(function))
