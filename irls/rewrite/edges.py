"""Putting blocks on edges: preheaders, dedicated exits and latches."""

from collections.abc import Collection, Container, Sequence
from typing import cast

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Function
from irls.ir.operation import Operand
from irls.rewrite.draft import BlockDraft, FunctionDraft, Line, format_incoming
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import Edit


def entries_of(phi: Line, labels: Container[str]) -> tuple[list[Operand], list[tuple[str, str]]]:
    """A phi's values from these blocks, and its other entries."""
    incoming = list(phi.op.incoming)
    others = [(value.text, label.text) for value, label in incoming if label.name not in labels]
    return [value for value, label in incoming if label.name in labels], others


def merge_entries(
    phi: Line, labels: Container[str], name: str | None, into: BlockDraft, draft: FunctionDraft
) -> str:
    """The one value that stands for a phi's entries from these blocks, once they lead to `into`.

    If they differ, it is a new phi there, named after `name`.
    """
    merged = [(value, label) for value, label in phi.op.incoming if label.name in labels]
    if len({value.key for value, _ in merged}) == 1:
        return merged[0][0].text
    result = draft.fresh(name, ".merge")
    entries = format_incoming((value.text, label.text) for value, label in merged)
    into.add_phi(f"{result} = phi {phi.op.stated_type} {entries}")
    return result


def replace_entries(phi: Line, labels: Container[str], value: str, source: str) -> None:
    """Make one entry of those from these blocks, where the first of them stood."""
    first = next(index for index, label in enumerate(phi.op.targets) if label.name in labels)
    entries = entries_of(phi, labels)[1]
    entries.insert(first, (value, source))
    phi.set_incoming(entries)


def retarget(terminator: Line, targets: dict[str, str]) -> None:
    labels = terminator.op.targets
    terminator.edit(Edit(*each.span, targets[each.name]) for each in labels if each.name in targets)


def split_edges(
    draft: FunctionDraft, sources: Sequence[BlockDraft], target: BlockDraft, between: BlockDraft
) -> None:
    """Lead every edge from the sources to the target through an empty block."""
    labels = {source.name for source in sources}
    for phi in target.phis:
        value = merge_entries(phi, labels, phi.name, between, draft)
        replace_entries(phi, labels, value, between.name)
    between.append(f"br label {target.name}")
    for source in sources:
        retarget(source.terminator, {target.name: between.name})


class LoopShaper:
    """Gives loops a preheader and dedicated exits. It follows the edges that it has split."""

    def __init__(self, draft: FunctionDraft) -> None:
        self._draft = draft
        self._predecessors: dict[BlockDraft, dict[BlockDraft, None]] = {}
        self._blocks = {block.name: block for block in draft.blocks}
        for block, sources in control_flow(draft.function).predecessors.items():
            self._predecessors[draft.block(block)] = dict.fromkeys(map(draft.block, sources))

    @classmethod
    def of(cls, function: Function, rewriter: Rewriter) -> "LoopShaper":
        if (cls, function) not in rewriter.shared:
            rewriter.shared[cls, function] = cls(rewriter.edit(function))
        return cast(LoopShaper, rewriter.shared[cls, function])

    def preheader(self, header: Block, labels: Container[str]) -> BlockDraft:
        target = self._draft.block(header)
        entering = [each for each in self._predecessors[target] if each.name not in labels]
        branch = entering[0].terminator.op
        if len(entering) == 1 and branch.opcode == "br" and len(branch.targets) == 1:
            return entering[0]
        return self._split(entering, target, ".preheader")

    def dedicated_exits(self, blocks: Collection[Block]) -> list[BlockDraft]:
        """Exit blocks that nothing but the loop branches to."""
        leaving: dict[BlockDraft, dict[BlockDraft, None]] = {}
        members = dict.fromkeys(map(self._draft.block, blocks))
        for source in members:
            for label in source.terminator.op.targets:
                if (target := self._blocks[label.name or ""]) not in members:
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
