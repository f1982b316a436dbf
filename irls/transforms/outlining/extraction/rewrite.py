"""Moves a region into a function of its own.

The header's block stays in the caller and holds the call, so no outside branch changes, and it is
the preheader that merges the outside edges. Each output is loaded there under its old name, so no
outside use changes either.
"""

import re
from collections.abc import Iterable
from typing import cast

from irls.analysis.aliasing import stack_object
from irls.analysis.dominators import normal_successor
from irls.analysis.regions import Region
from irls.ir.function import Function, Instruction, per_function
from irls.ir.module import Module
from irls.ir.types import Type
from irls.rewrite.draft import BlockDraft, Line
from irls.rewrite.edges import entries_of, merge_entries, replace_entries, split_edges
from irls.rewrite.outlining import (
    Outline,
    Record,
    is_storable,
    is_swifterror,
    name_after,
    names_in,
)
from irls.rewrite.rewriter import Rewriter

_SCOPE_LISTS = ("!alias.scope", "!noalias")


def extract(region: Region, noun: str, aggregate: bool, rewriter: Rewriter) -> None:
    """`noun` names the new function if the header has only a number."""
    _drop_lifetime_markers(region, rewriter)
    _drop_parted_scopes(region, rewriter)
    _Extractor(region, noun, rewriter).run(aggregate)


def _drop_lifetime_markers(region: Region, rewriter: Rewriter) -> None:
    """A marker must name its alloca, which stays behind. The others of it would be unpaired."""
    function = region.function
    markers = _lifetime_markers(function)
    moving = {_marked(each) for each in region.instructions if _is_marker(each)}
    if moving and None in markers:  # A marker on an unknown object may pair with any other.
        moving = set(markers)
    for alloca in moving:
        if (key := (_lifetime_markers, function, alloca)) not in rewriter.shared:
            rewriter.shared[key] = None
            for marker in markers[alloca]:
                rewriter.edit(function).line(marker).erase()


def _is_marker(instruction: Instruction) -> bool:
    return (instruction.op.callee_name or "").startswith("@llvm.lifetime.")


def _marked(marker: Instruction) -> Instruction | None:
    return stack_object(marker.op.arguments[-1], marker.function)


@per_function
def _lifetime_markers(function: Function) -> dict[Instruction | None, list[Instruction]]:
    markers: dict[Instruction | None, list[Instruction]] = {}
    for marker in filter(_is_marker, function.instructions):
        markers.setdefault(_marked(marker), []).append(marker)
    return markers


def _drop_parted_scopes(region: Region, rewriter: Rewriter) -> None:
    """A noalias scope starts anew at its declaration. Without it, it would span the whole call."""
    function, module = region.function, rewriter.module
    for each in region.instructions:
        if each.op.callee_name != "@llvm.experimental.noalias.scope.decl":
            continue
        for scope in _scopes(each.op.arguments[0].text.removeprefix("metadata").strip(), module):
            for access in _scoped_accesses(function, module).get(scope, ()):
                if access.block not in region:
                    rewriter.edit(function).line(access).detach(*_SCOPE_LISTS)


def _scoped_accesses(function: Function, module: Module) -> dict[str, list[Instruction]]:
    if (key := (_scoped_accesses, function)) not in module.memo:
        accesses: dict[str, list[Instruction]] = {}
        for each in function.instructions:
            for name, attachment in each.op.attachments.items():
                for scope in _scopes(attachment.value, module) if name in _SCOPE_LISTS else ():
                    accesses.setdefault(scope, []).append(each)
        module.memo[key] = accesses
    return cast(dict[str, list[Instruction]], module.memo[key])


def _scopes(listed: str, module: Module) -> list[str]:
    """The members of a list that is named, or written in place."""
    node = module.metadata(listed) if listed[1:].isdigit() else None
    return node.references if node else re.findall(r"!\d+", listed)


class _Extractor:
    """It reads phis from the draft, since a neighbouring region may have changed them."""

    def __init__(self, region: Region, noun: str, rewriter: Rewriter) -> None:
        name = rewriter.fresh_global(region.function.name, name_after(region.header, noun))
        self.region = region
        self.module = rewriter.module
        self.outline = Outline(rewriter, region.function, name)
        self.caller, self.callee = self.outline.caller, self.outline.callee
        self.call_block = self.caller.block(region.header)
        self.exits = [self.caller.block(block) for block in region.exits]
        #: The moved blocks by name, and the block of the new function that stands for each exit.
        self.moved: dict[str, BlockDraft] = {}
        self.stubs: dict[str, BlockDraft] = {}
        #: Each output's definition in the new function, and its type.
        self.outputs: dict[str, tuple[Line, Type]] = {}

    def run(self, aggregate: bool) -> None:
        self._leave_returns_behind()
        self._move_blocks()
        for each in self.region.instructions:
            if each in self.region.live_out and each.name and each.type:
                self.outputs[each.name] = self.caller.line(each), each.type
        self._merge_entering_edges()
        self._add_stubs()
        self._connect(self._inputs(), aggregate)

    def _leave_returns_behind(self) -> None:
        for instruction in self.region.returns:
            block = self.caller.block(instruction.block)
            name = self.caller.fresh(block.name, f".{instruction.opcode}")
            self.exits.append(self.caller.add_block(name, after=block))
            self.exits[-1].adopt(self.caller.line(instruction))
            block.append(f"br label {name}")

    def _move_blocks(self) -> None:
        blocks = [self.caller.block(block) for block in self.region.blocks]
        lines = [line for block in blocks for line in block.instructions]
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
            outside = {label.name or "" for label in phi.op.targets} - self.region.labels
            value = merge_entries(phi, outside, phi.name, self.call_block, self.caller)
            self.outline.reserve([value])
            replace_entries(phi, outside, value, self.entry.name)

    def _add_stubs(self) -> None:
        """An exit's stub takes its name, so the branches to it stay as they are."""
        labels = self.region.labels
        for block in self.exits:
            stub = self.stubs[block.name] = self.callee.add_block(block.name)
            for phi in block.phis:
                value = merge_entries(phi, labels, phi.name, stub, self.caller)
                if len({each.key for each in entries_of(phi, labels)[0]}) > 1:
                    assert phi.op.stated_type
                    self.outline.reserve([value])
                    self.outputs[value] = stub.lines[-1], phi.op.stated_type
                replace_entries(phi, labels, value, self.call_block.name)

    def _inputs(self) -> dict[str, Type]:
        lines = [line for block in self.callee.blocks for line in block.instructions]
        defined = {line.name for line in lines}
        return {
            operand.name: operand.type
            for line in lines
            for operand in line.op.operands
            if operand.is_local and operand.name and operand.name not in defined
        }

    def _connect(self, inputs: dict[str, Type], aggregate: bool) -> None:
        """Write the parameters and the call, and move the values in and out."""
        caller, callee, function = self.caller, self.callee, self.region.function
        values = {**inputs, **{name: type_ for name, (_, type_) in self.outputs.items()}}
        swifterror = {name for name in inputs if is_swifterror(function.body.values.get(name))}
        fields = {
            name: type_
            for name, type_ in values.items()
            if aggregate and name not in swifterror and is_storable(type_, function.types, True)
        }
        arguments = [
            f"{type_}{' swifterror' * (name in swifterror)} {name}"
            for name, type_ in inputs.items()
            if name not in fields
        ]
        parameters = arguments.copy()

        def pass_slot(stem: str, suffix: str, type_: Type) -> tuple[str, str]:
            ours, theirs = caller.fresh(stem, suffix), callee.fresh(stem, suffix)
            arguments.append(self.outline.slot(ours, type_))
            parameters.append(arguments[-1].removesuffix(ours) + theirs)
            return arguments[-1], parameters[-1]

        record = Record(fields)
        ours, theirs = pass_slot("%args", "", record.type) if fields else ("", "")
        for name in (each for each in inputs if each in fields):
            _append(self.call_block, record.store(name, ours, caller))
            _append(self.entry, record.load(name, theirs, callee))
        loads: list[str] = []
        for name, (definition, type_) in self.outputs.items():
            if name in fields:
                line, address = record.address(name, theirs, callee)
                self.entry.append(line)
                loads += record.load(name, ours, caller)
            else:
                slot, address = pass_slot(name, ".out", type_)
                loads.append(f"{name} = load {type_}, {slot}")
            self._store_after(definition, f"store {type_} {name}, {address}")
        self.entry.append(f"br label {self.header.name}")
        self._call(parameters, arguments, loads)

    def _store_after(self, definition: Line, store: str) -> None:
        block = definition.block
        assert block
        if definition.op.opcode == "phi":
            block.insert_first(store)
        elif definition.op.opcode == "invoke":
            invoke = self.region.function.body.values[definition.name or ""]
            assert isinstance(invoke, Instruction)
            normal = normal_successor(invoke)
            assert normal
            target = self.moved.get(normal.name) or self.stubs[normal.name]
            between = self.callee.add_block(self.callee.fresh(block.name, ".normal"), after=block)
            split_edges(self.callee, [block], target, between)
            between.insert_first(store)
        else:
            block.insert_after(definition, store)

    def _call(self, parameters: list[str], arguments: list[str], loads: list[str]) -> None:
        region, names = self.region, list(self.stubs)
        result = "i32" if len(names) > 1 else "void"
        for number, stub in enumerate(self.stubs.values()):
            stub.append(f"ret i32 {number}" if len(names) > 1 else "ret void")
        calls = (each for each in region.instructions if each.op.is_call)
        convergent = any("convergent" in self.module.call_attributes(call) for call in calls)
        self.outline.finish(result, parameters, convergent, unwinds=True)

        call = f"call {result} {self.outline.name}({', '.join(arguments)})"
        call += self.outline.call_ending(region.instructions, region.header)
        if len(names) > 1:
            selector = self.caller.fresh(region.header.name, ".exit")
            call, branch = f"{selector} = {call}", self._switch(selector, names)
        else:
            branch = f"br label {names[0]}" if names else "unreachable"
        _append(self.call_block, [call, *loads, branch])

    def _switch(self, selector: str, labels: list[str]) -> str:
        lead = self.caller.newline + self.caller.indent
        cases = [f"{lead}  i32 {number}, label {label}" for number, label in enumerate(labels)]
        return f"switch i32 {selector}, label {labels[0]} [{''.join(cases[1:])}{lead}]"


def _append(block: BlockDraft, texts: Iterable[str]) -> None:
    for text in texts:
        block.append(text)
