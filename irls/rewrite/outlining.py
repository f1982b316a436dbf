"""A new function that is made of another's code: its header, its lines, and the call of it."""

from collections.abc import Iterable, Sequence

from irls.analysis.funclets import funclet_of
from irls.analysis.passing import stack_pointer
from irls.analysis.regions import Region
from irls.analysis.ties import ties
from irls.ir.attributes import Attribute, Attributes
from irls.ir.constants import Integer
from irls.ir.function import Block, Function
from irls.ir.instructions import Bundle, Instruction
from irls.ir.survival import Change, function_survives
from irls.ir.types import (
    I32,
    FunctionType,
    StructType,
    Type,
)
from irls.ir.uses import local_uses
from irls.ir.values import Value
from irls.rewrite.attributes import attribute_group
from irls.rewrite.builder import Builder, Built, Callee, Surroundings
from irls.rewrite.debug_info import describe_part, subprogram_of
from irls.rewrite.debug_records import Crossing
from irls.rewrite.draft import BlockDraft
from irls.rewrite.line import Line
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import bare_name, is_numbered


def names_in(lines: Iterable[Line]) -> Iterable[str]:
    """The values that they define and use."""
    for line in lines:
        yield line.name or ""
        yield from (name for name, _, is_label in local_uses(line.statement) if not is_label)


def name_after(block: Block, fallback: str) -> str:
    """A suffix for a function's name that tells which of its blocks is meant."""
    return "." + (fallback if is_numbered(block.name) else bare_name(block.name))


class Outline:
    """Values keep their names in the new function, so its lines need no renaming."""

    def __init__(
        self, rewriter: Rewriter, source: Function, name: str, region: Region | None = None
    ) -> None:
        """Without a region, the code is to be copies from one block."""
        self.name = name
        self.caller = rewriter.edit(source)
        self.callee = rewriter.add_function(name, source)
        self._rewriter = rewriter
        self._source = source
        self._attributes = rewriter.module.expand(source.attributes)
        self._region = region
        self._copies: dict[Instruction, Line] = {}
        is_described = subprogram_of(source, rewriter.module) is not None
        self._variables = Crossing(source, self.callee, rewriter) if is_described else None

    def reserve(self, names: Iterable[str]) -> None:
        self.callee.reserve_names_of(self.caller, names)

    def copy(self, instruction: Instruction, into: BlockDraft) -> Line:
        """A copy of an instruction as it was, without what tied it to its surroundings."""
        line = into.insert_text(len(into.lines), instruction.statement.text)
        line.name = instruction.name
        line.keep_metadata(Change.REPEATED)
        line.drop_bundles()
        self._copies[instruction] = line
        return line

    def finish(
        self,
        result: Type,
        parameters: Sequence[Value],
        convergent: bool = False,
        unwinds: bool = False,
    ) -> Callee:
        """Write the header and the debug info. `unwinds` asks for the source's personality."""
        tied = ties(self._rewriter.module, self._source)
        inherited = (self._attributes | Attributes(tied.attributes)).values()
        kept = [each for each in inherited if function_survives(each.name, Change.OUTLINED)]
        if convergent:
            kept.append(Attribute.of("convergent"))
        words = list(map(str, kept))
        if kept and any(each.is_group for each in self._source.attributes.values()):
            words = [attribute_group(kept, self._rewriter)]
        if tied.section:
            words.append(str(tied.section))
        if tied.comdat_for(line.instruction for line in self.callee.lines if line.is_instruction):
            words.append(f"comdat({tied.comdat})")
        if unwinds and (personality := self._source.data.get("personality")):
            words.append(f"personality {personality.typed}")
        listed = ", ".join(each.typed for each in parameters)
        signature = f"define internal {result} {self.name}({listed})"
        self.callee.header.replace_text(" ".join([signature, *words, "{"]))
        if self._variables:
            self._variables.enter(self._region, self._copies, parameters)
        describe_part(self.callee, self._source, self._rewriter)
        return Callee(self.name, FunctionType(result, tuple(each.type for each in parameters)))

    # In the caller

    def slot(self, type_: Type, like: Value | str, suffix: str = "") -> Value:
        """Stack memory in the caller's entry block."""
        build = self.caller.after_phis(self._source.blocks[0]).named(like, suffix)
        return build.alloca(type_, stack_pointer(self._rewriter.module))

    def calling(self, build: Builder, near: Iterable[Instruction], block: Block) -> Builder:
        """A builder for calls that run in the same funclet as `block`, located like code `near`."""
        pad = funclet_of(block)
        bundles = [Bundle("funclet", [pad])] if pad else []
        location = None
        if subprogram := self._source.attachments.get("!dbg"):
            location = next(filter(None, (each.location for each in near)), None)
            unknown = f"!DILocation(line: 0, scope: {subprogram})"
            location = location or self._rewriter.add_metadata_text(unknown)
        return build.within(Surroundings("strictfp" in self._attributes, bundles)).located(location)

    def update_variables(self, call: Line, outputs: Iterable[Value]) -> None:
        """Say what became of the source's variables in a region that has moved."""
        if self._variables and self._region:
            self._variables.leave(self._region, call, outputs)


class Record:
    """A struct that carries values from one function to another, where they keep their names."""

    def __init__(self, fields: Sequence[Value]) -> None:
        self.fields = fields
        self.type = StructType(tuple(each.type for each in fields))
        self._indices = {each.name: index for index, each in enumerate(fields)}

    def __contains__(self, value: Value) -> bool:
        return value.name in self._indices

    def address(self, build: Builder, field: Value, base: Value) -> Built:
        indices = Integer(I32, 0), Integer(I32, self._indices[field.name])
        return build.named(field, ".field").gep(self.type, base, indices, inbounds=True)

    def store(self, build: Builder, field: Value, base: Value) -> None:
        build.store(field, self.address(build, field, base))

    def load(self, build: Builder, field: Value, base: Value) -> None:
        build.defining(field).load(field.type, self.address(build, field, base))
