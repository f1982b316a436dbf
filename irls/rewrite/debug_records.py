"""Keeps the source's variables in view on both sides of the call of an outlined function.

Debug info never adds a parameter, so the new function shows a variable only if it has the
variable's value or address anyway. These records still name the source's scopes when they are
written: `debug_info` then moves them to the new subprogram with all other lines.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from irls.analysis.cfg import control_flow
from irls.analysis.regions import Region
from irls.analysis.source_variables import (
    Binding,
    State,
    scopes_around,
    source_variables,
)
from irls.ir.constants import Metadata
from irls.ir.debug_records import read_record
from irls.ir.function import Block, Function
from irls.ir.instructions import Alloca, Computation, Instruction, Load
from irls.ir.types import METADATA, VOID, FunctionType
from irls.ir.values import Value
from irls.rewrite.builder import Callee
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.line import Line
from irls.rewrite.rewriter import Rewriter
from irls.syntax.text import Edit, apply_edits

_DBG_VALUE = Callee("@llvm.dbg.value", FunctionType(VOID, (METADATA,) * 3))


class Crossing:
    """The variables of a function that some code is taken from."""

    def __init__(self, source: Function, callee: FunctionDraft, rewriter: Rewriter) -> None:
        self._variables = source_variables(rewriter.module, source)
        self._source = source
        self._callee = callee
        self._rewriter = rewriter
        # A record that names a value of the caller's must not find a new one of that name.
        callee.reserve_names_of(rewriter.edit(source), self._variables.names)

    # In the new function

    def enter(
        self, region: Region | None, copies: Mapping[Instruction, Line], parameters: Sequence[Value]
    ) -> None:
        """Without a region, the new function has only copies from one block."""
        lines, entry = self._callee.lines, self._callee.blocks[0]
        start = entry.terminator if region else next(iter(copies.values()))
        given = {each.name for each in parameters}
        given.update(line.name for line in entry.lines[: entry.index_of(start)])
        defined = given | {line.name for line in lines}
        locations = (line.instruction.location for line in lines if line.is_instruction)
        scopes = scopes_around(locations, self._rewriter.module)

        def is_shown(binding: Binding, names: set[str | None]) -> bool:
            is_known = binding.value is not None and binding.names <= names
            return is_known and binding.scope in scopes and not binding.is_of_frame

        self._erase_unusable(lines, defined)
        state = self._on_entry(region) if region else self._variables.before(next(iter(copies)))
        declared = (
            binding
            for item, binding in self._variables.declarations
            if copies or not (region and item.block in region)
        )
        loaded = () if region else self._loaded(list(copies), parameters)
        first = [e for e in (*declared, *loaded, *_bindings(state)) if is_shown(e, given)]
        self._insert(first, start)

        passed = dict(self._passed_over(copies, from_start=region is not None))
        later = (
            each for bindings in passed.values() for each in bindings if is_shown(each, defined)
        )
        shown = {each.variable for each in (*first, *later)}
        for line, bindings in passed.items():
            kept = (each for each in bindings if each.variable in shown)
            self._insert((each if is_shown(each, defined) else each.lost for each in kept), line)

    def _on_entry(self, region: Region) -> State:
        sources = control_flow(self._source).predecessors[region.header]
        return self._variables.leaving(each for each in sources if each not in region)

    def _erase_unusable(self, lines: Iterable[Line], defined: set[str | None]) -> None:
        """Any other moved record of a value that stays behind will say `poison`."""
        for line in lines:
            binding = self._variables.read(r) if (r := read_record(line.statement)) else None
            if binding and (
                binding.is_of_frame or (binding.record.is_declaration and binding.names - defined)
            ):
                line.erase()

    def _passed_over(
        self, copies: Mapping[Instruction, Line], from_start: bool
    ) -> Iterator[tuple[Line, list[Binding]]]:
        """For each copy, what the records say between its original and that of the one before."""
        done: dict[Block, int] = {}
        for original, line in copies.items():
            since = done.get(original.block, 0 if from_start else original.offset)
            done[original.block] = original.offset
            steps = self._variables.steps[original.block]
            yield (
                line,
                _latest(e.binding for e in steps if since <= e.item.offset < original.offset),
            )

    def _loaded(self, copied: list[Instruction], inputs: Sequence[Value]) -> Iterator[Binding]:
        """Unoptimized code passes what it has just loaded from a variable, and not its address."""
        last, loads = copied[-1], dict[str | None, Load]()
        for each in reversed(last.block.instructions[: last.index]):
            if not (isinstance(each, Load | Computation) or each.is_debug or each in copied):
                break
            match each:
                case Load(address=Alloca() as slot) if (
                    slot.allocated_type == each.type and each in inputs
                ):
                    loads[slot.name] = each
        for _, binding in self._variables.declarations if loads else ():
            for load in (loads[name] for name in binding.names if name in loads):
                if not binding.operations:
                    names = frozenset([str(load)])
                    yield replace(binding, value=Metadata(load.typed), names=names, kind="value")

    # In the caller

    def leave(self, region: Region, call: Line, outputs: Iterable[Value]) -> None:
        """The region's records have moved, so without these the caller would show old values."""
        assert call.block
        end, on_entry = call.block.terminator, self._on_entry(region)
        inside = {each.name for each in region.instructions}
        gone = inside - {each.name for each in outputs}
        for item, binding in self._variables.declarations:
            if item.block in region and binding.value and not binding.names & gone:
                self._insert([binding], end if binding.names & inside else call)

        steps = [step for block in region.blocks for step in self._variables.steps[block]]
        changed = [e for _, e in steps if e not in on_entry.get(e.variable, ())]
        blocks = set(region.blocks)
        outdated = (each for each in changed if not self._variables.blocks[each.variable] <= blocks)
        self._insert(_latest(each.lost for each in outdated), call)

        successors = control_flow(self._source).successors
        leaving = [e for e in region.blocks if any(each not in region for each in successors[e])]
        on_exit = self._variables.leaving([*leaving, *(each.block for each in region.returns)])
        variables = dict.fromkeys(each.variable for each in changed)
        final = (each for variable in variables for each in on_exit.get(variable, ()))
        self._insert((each for each in final if not each.names & gone), end, keep_links=True)

    # Text

    def _insert(self, bindings: Iterable[Binding], anchor: Line, keep_links: bool = False) -> None:
        """`keep_links` repeats an `assign` whose store is yet to come, for LLVM to pair them."""
        block = anchor.block
        assert block
        for binding in bindings:
            record = binding.record
            is_pending = record.assignment and binding.value == record.value.metadata
            text = record.statement.text if keep_links and is_pending else self._spell(binding)
            line = block.insert_text(block.index_of(anchor), text)
            line.lead += "" if record.is_call else "  "

    def _spell(self, binding: Binding) -> str:
        """In the form of its record, since a module cannot mix records and calls."""
        record, operations = binding.record, list(binding.operations)
        if fragment := binding.fragment:
            operations += "DW_OP_LLVM_fragment", str(fragment.start), str(fragment.size)
        value, expression = binding.value or "i1 poison", f"!DIExpression({', '.join(operations)})"
        if binding.kind == record.kind:
            edits = Edit(*record.value.span, str(value)), Edit(*record.expression.span, expression)
            return apply_edits(record.statement.text, edits)
        arguments, location = (value, record.subject.metadata, expression), record.location.metadata
        if not record.is_call:
            return f"#dbg_value({', '.join(map(str, arguments))}, {location})"
        self._rewriter.declare(_DBG_VALUE)
        listed = [f"metadata {each}" for each in arguments]
        declared = self._rewriter.module.function(_DBG_VALUE.name)
        if declared and len(declared.parameters) > len(listed):
            listed.insert(1, "i64 0")  # The offset, from before LLVM 6.
        return f"call void {_DBG_VALUE.name}({', '.join(listed)}), !dbg {location}"


def _bindings(state: State) -> Iterator[Binding]:
    return (each for bindings in state.values() for each in bindings)


def _latest(bindings: Iterable[Binding]) -> list[Binding]:
    """Without those that a later one replaces."""
    latest: dict[object, Binding] = {}
    for each in bindings:
        latest.pop(key := (each.variable, each.fragment), None)
        latest[key] = each
    return list(latest.values())
