"""Moves a region into a function of its own.

The header's block stays in the caller and holds the call, so no outside branch changes, and it is
the preheader that merges the outside edges. Each output is loaded there under its old name, so no
outside use changes either.
"""

from irls.analysis.passing import is_storable, is_swifterror
from irls.analysis.regions import Region
from irls.ir.attributes import Attribute
from irls.ir.constants import Integer
from irls.ir.instructions import CallBase, Invoke, Phi
from irls.ir.survival import Change
from irls.ir.types import I32, VOID, Type
from irls.ir.values import Value
from irls.rewrite.builder import Builder, Built, Passed
from irls.rewrite.draft import BlockDraft
from irls.rewrite.edges import merge_entries, replace_entries, split_edges
from irls.rewrite.line import Line
from irls.rewrite.outlining import Outline, Record, name_after, names_in
from irls.rewrite.rewriter import Rewriter
from irls.transforms.outlining.extraction.markers import drop_lifetime_markers, drop_parted_scopes


def extract(region: Region, noun: str, aggregate: bool, rewriter: Rewriter) -> None:
    """`noun` names the new function if the header has only a number."""
    drop_lifetime_markers(region, rewriter)
    drop_parted_scopes(region, rewriter)
    _Extractor(region, noun, rewriter).run(aggregate)


class _Extractor:
    """It reads phis from the draft, since a neighbouring region may have changed them."""

    def __init__(self, region: Region, noun: str, rewriter: Rewriter) -> None:
        name = rewriter.fresh_global(region.function.name, name_after(region.header, noun))
        self.region = region
        self.module = rewriter.module
        self.outline = Outline(rewriter, region.function, name, region)
        self.caller, self.callee = self.outline.caller, self.outline.callee
        self.call_block = self.caller.block(region.header)
        self.exits = [self.caller.block(block) for block in region.exits]
        #: The moved blocks by name, and the block of the new function that stands for each exit.
        self.moved: dict[str, BlockDraft] = {}
        self.stubs: dict[str, BlockDraft] = {}
        #: The definitions, in the new function, of the values that it hands back.
        self.outputs = [self.caller.line(e) for e in region.instructions if e in region.live_out]
        self.arguments: list[Value] = []
        self.parameters: list[Value] = []

    def run(self, aggregate: bool) -> None:
        self._leave_returns_behind()
        self._move_blocks()
        self._merge_entering_edges()
        self._add_stubs()
        self._connect(self._inputs(), aggregate)

    def _leave_returns_behind(self) -> None:
        for instruction in self.region.returns:
            block = self.caller.block(instruction.block)
            name = self.caller.fresh(block.name, f".{instruction.opcode}")
            self.exits.append(self.caller.add_block(name, after=block))
            self.exits[-1].adopt(self.caller.line(instruction))
            self.caller.at_end(block).br(name)

    def _move_blocks(self) -> None:
        blocks = [self.caller.block(block) for block in self.region.blocks]
        lines = [line for block in blocks for line in block.instructions]
        for line in lines:
            line.keep_metadata(Change.MOVED)
        lines += (phi for block in self.exits for phi in block.phis)
        self.outline.reserve([*self.region.labels, *(b.name for b in self.exits), *names_in(lines)])
        self.entry = self.callee.add_block(self.callee.fresh("%entry"))
        self.header = self.callee.add_block(self.call_block.name)
        self.header.adopt_all(self.call_block)
        for block in blocks[1:]:
            self.callee.adopt_block(block, self.caller)
        self.moved = {block.name: block for block in (self.header, *blocks[1:])}

    def _merge_entering_edges(self) -> None:
        for phi in self.header.phis:
            outside = set(phi.labels) - self.region.labels
            value = merge_entries(phi, outside, self.call_block, self.caller)
            self.outline.reserve([str(value)])
            replace_entries(phi, outside, value, self.entry.name)

    def _add_stubs(self) -> None:
        """An exit's stub takes its name, so the branches to it stay as they are."""
        labels = self.region.labels
        for block in self.exits:
            stub = self.stubs[block.name] = self.callee.add_block(block.name)
            for phi in block.phis:
                value = merge_entries(phi, labels, stub, self.caller)
                if isinstance(value, Built):
                    self.outline.reserve([value.name])
                    self.outputs.append(value.line)
                replace_entries(phi, labels, value, self.call_block.name)

    def _inputs(self) -> list[Value]:
        lines = [line for block in self.callee.blocks for line in block.instructions]
        defined = {line.name for line in lines}
        used = dict.fromkeys(
            each for line in lines for each in line.instruction.operands if each.is_local
        )
        return [each for each in used if each.name not in defined]

    def _connect(self, inputs: list[Value], aggregate: bool) -> None:
        """Write the parameters and the call, and move the values in and out."""
        in_caller, in_callee = self.caller.at_end(self.call_block), self.callee.at_end(self.entry)
        values = [*inputs, *(line.value for line in self.outputs)]
        record = Record([each for each in values if aggregate and self._fits_in_struct(each)])
        for value in (each for each in inputs if each not in record):
            attributes = [Attribute.of("swifterror")] if self._is_swifterror(value) else []
            self.arguments.append(Passed(value, attributes))
        self.parameters += self.arguments
        if record.fields:
            ours, theirs = self._pass_slot(record.type, "%args")
            for value in (each for each in inputs if each in record):
                record.store(in_caller, value, ours)
                record.load(in_callee, value, theirs)
        slots = {}
        for line in self.outputs:
            if (value := line.value) in record:
                address: Value = record.address(in_callee, value, theirs)
            else:
                slots[line], address = self._pass_slot(value.type, value, ".out")
            self._after_definition(line).store(value, address)
        in_callee.br(self.header.name)

        selector = self._call(in_caller)
        for line in self.outputs:
            if line in slots:
                in_caller.defining(line.value).load(line.value.type, slots[line])
            else:
                record.load(in_caller, line.value, ours)
        self._leave(selector, in_caller)
        self.outline.update_variables(selector.line, (line.value for line in self.outputs))

    def _is_swifterror(self, value: Value) -> bool:
        return is_swifterror(self.region.function.body.values.get(str(value), value))

    def _fits_in_struct(self, value: Value) -> bool:
        return not self._is_swifterror(value) and is_storable(value.type, self.module.types, True)

    def _pass_slot(self, type_: Type, like: Value | str, suffix: str = "") -> tuple[Value, Value]:
        """Memory of the caller's, as the caller and the new function know it."""
        self.arguments.append(ours := self.outline.slot(type_, like, suffix))
        self.parameters.append(theirs := self.callee.fresh_value(ours.type, like, suffix))
        return ours, theirs

    def _after_definition(self, line: Line) -> Builder:
        block = line.block
        assert block
        if isinstance(line.instruction, Invoke):
            normal = line.labels[0]
            between = self.callee.add_block(self.callee.fresh(block.name, ".normal"), after=block)
            split_edges(self.callee, [block], self.moved.get(normal) or self.stubs[normal], between)
            return self.callee.after_phis(between)
        is_phi = isinstance(line.instruction, Phi)
        return self.callee.after_phis(block) if is_phi else self.callee.after(line)

    def _call(self, build: Builder) -> Built:
        """With several exits, its result says which one was taken."""
        region, has_choice = self.region, len(self.stubs) > 1
        for number, stub in enumerate(self.stubs.values()):
            self.callee.at_end(stub).ret(Integer(I32, number) if has_choice else None)
        calls = (each for each in region.instructions if isinstance(each, CallBase))
        convergent = any("convergent" in self.module.call_attributes(call) for call in calls)
        result = I32 if has_choice else VOID
        callee = self.outline.finish(result, self.parameters, convergent, unwinds=True)
        build = self.outline.calling(build, region.instructions, region.header)
        return build.named(region.header, ".exit").call(callee, *self.arguments)

    def _leave(self, selector: Value, build: Builder) -> None:
        match list(self.stubs):
            case []:
                build.unreachable()
            case [only]:
                build.br(only)
            case [first, *others]:
                cases = [(Integer(I32, number), label) for number, label in enumerate(others, 1)]
                build.switch(selector, first, cases)
