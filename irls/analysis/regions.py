"""A set of blocks with one way in, and the values that cross its boundary."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Instruction, Parameter
from irls.ir.operation import Operand


class Region:
    def __init__(self, blocks: Sequence[Block]) -> None:
        #: The header comes first.
        self.blocks = blocks
        self.header = blocks[0]
        self.function = self.header.function
        self.labels = frozenset(block.name for block in blocks)

    def __contains__(self, block: Block) -> bool:
        return block.name in self.labels

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [each for block in self.blocks for each in block.instructions if not each.is_debug]

    @cached_property
    def exits(self) -> list[Block]:
        successors = control_flow(self.function).successors
        targets = (target for block in self.blocks for target in successors[block])
        return list(dict.fromkeys(target for target in targets if target not in self))

    @cached_property
    def returns(self) -> list[Instruction]:
        """Each `ret`, and each `resume` of an exception that landed outside."""
        unwinding = self.reached_from(self.landing_pads)
        return [
            each
            for each in self.instructions
            if each.opcode == "ret" or (each.opcode == "resume" and each.block not in unwinding)
        ]

    @cached_property
    def landing_pads(self) -> list[Block]:
        return [each.block for each in self.instructions if each.opcode == "landingpad"]

    def reached_from(self, starts: Iterable[Block]) -> dict[Block, None]:
        """Its blocks and exits that control can go on to without leaving it or unwinding."""
        successors = control_flow(self.function).successors
        found = dict.fromkeys(starts)
        pending = list(found)
        while pending:
            if (block := pending.pop()) in self:
                new = [each for each in successors[block] if each not in found and not each.pad]
                found.update(dict.fromkeys(new))
                pending += new
        return found

    @cached_property
    def inputs(self) -> list[Parameter | Instruction]:
        """The values from outside that it uses."""
        return self.from_outside(o for each in self.instructions for o in each.operands)

    def from_outside(self, operands: Iterable[Operand]) -> list[Parameter | Instruction]:
        values = dict.fromkeys(self.function.value(operand) for operand in operands)
        return [
            value
            for value in values
            if isinstance(value, Parameter)
            or (isinstance(value, Instruction) and value.block not in self)
        ]

    @cached_property
    def outputs(self) -> list[Instruction]:
        """The values that it defines and that are used or returned after it."""
        return [each for each in self.instructions if each in self.live_out or each in self._chosen]

    @cached_property
    def live_out(self) -> set[Instruction]:
        """The outputs that are needed themselves, and not only as a choice of an exit's phi."""
        function = self.function
        phis = [phi for block in (self.header, *self.exits) for phi in block.phis]
        needed = [operand for each in self.returns for operand in each.operands]
        for phi in phis:
            needed += (value for value, label in phi.op.incoming if label.name not in self.labels)
            if phi.block not in self and len({each.key for each in self._entries(phi)}) == 1:
                needed += self._entries(phi)
        named, on_boundary = {operand.name for operand in needed}, set(phis)
        return {
            each
            for each in self.instructions
            if (each.name and each.name in named)
            or any(u.block not in self and u not in on_boundary for u, _ in function.uses(each))
        }

    @cached_property
    def exit_operands(self) -> list[Operand]:
        """What the exits' phis take from its edges."""
        return [each for block in self.exits for phi in block.phis for each in self._entries(phi)]

    @cached_property
    def _chosen(self) -> set[Instruction | None]:
        return {self.function.instruction(operand) for operand in self.exit_operands}

    def _entries(self, phi: Instruction) -> Iterator[Operand]:
        return (value for value, label in phi.op.incoming if label.name in self.labels)


def entrances(blocks: Sequence[Block]) -> list[tuple[Block, Block | None]]:
    """The blocks that control can enter from outside, each with one block that it comes from."""
    function, members = blocks[0].function, set(blocks)
    predecessors = control_flow(function).predecessors
    found = []
    for block in blocks:
        source = next((each for each in predecessors[block] if each not in members), None)
        if source or block is function.blocks[0]:
            found.append((block, source))
    return found
