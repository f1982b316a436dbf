"""A set of blocks with one way in, and the values that cross its boundary."""

from collections.abc import Iterable, Sequence

from irls.analysis.cfg import control_flow
from irls.ir.function import Block, Parameter
from irls.ir.instructions import Instruction, LandingPad, Phi, Resume, Ret
from irls.ir.values import Value
from irls.support.caches import cached_property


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
            if isinstance(each, Ret) or (isinstance(each, Resume) and each.block not in unwinding)
        ]

    @cached_property
    def landing_pads(self) -> list[Block]:
        return [each.block for each in self.instructions if isinstance(each, LandingPad)]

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

    def from_outside(self, values: Iterable[Value]) -> list[Parameter | Instruction]:
        return [
            value
            for value in dict.fromkeys(values)
            if isinstance(value, Parameter)
            or (isinstance(value, Instruction) and value.block not in self)
        ]

    @cached_property
    def outputs(self) -> list[Instruction]:
        """The values that it defines and that are used or returned after it."""
        used = self.live_out.union(self.exit_values)
        return [each for each in self.instructions if each in used]

    @cached_property
    def live_out(self) -> set[Instruction]:
        """The outputs that are needed themselves, and not only as a choice of an exit's phi."""
        phis = [phi for block in (self.header, *self.exits) for phi in block.phis]
        needed = {operand for each in self.returns for operand in each.operands}
        for phi in phis:
            needed.update(value for value, source in phi.incoming if source not in self)
            if phi.block not in self and len(entries := self._entries(phi)) == 1:
                needed |= entries
        on_boundary = set[Instruction](phis)
        return {
            each
            for each in self.instructions
            if each in needed
            or any(user.block not in self and user not in on_boundary for user, _ in each.uses)
        }

    @cached_property
    def exit_values(self) -> list[Value]:
        """What the exits' phis take from its edges."""
        phis = (phi for block in self.exits for phi in block.phis)
        return [value for phi in phis for value, source in phi.incoming if source in self]

    def _entries(self, phi: Phi) -> set[Value]:
        return {value for value, source in phi.incoming if source in self}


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
