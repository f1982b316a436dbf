"""Gives a new function a subprogram of its own.

A subprogram describes one function, and so do the scopes, variables, labels and locations in it.
The new function's lines come from another, so they get copies of those. What an inlined function
brought along stays shared, as among all its callers: only the chain of calls is copied.
"""

from collections import deque
from collections.abc import Callable, Iterator, Mapping

from irls.ir.constants import Metadata
from irls.ir.debug_info import (
    DIAssignID,
    DICompositeType,
    DIGlobalVariable,
    DIImportedEntity,
    DILabel,
    DILexicalBlock,
    DILexicalBlockFile,
    DILocalVariable,
    DILocation,
    DINode,
    DISubprogram,
)
from irls.ir.debug_records import is_record, read_record
from irls.ir.function import Function
from irls.ir.instructions import CallBase
from irls.ir.metadata import MetadataNode
from irls.ir.module import Module, per_module
from irls.ir.operation import read_attachments
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.line import Line
from irls.rewrite.rewriter import Rewriter
from irls.rewrite.statics import add_static, statics_named
from irls.syntax.names import bare_name, quote
from irls.syntax.text import Edit

#: New values for a node's fields, by label. None removes a field.
_Fields = Mapping[str, object]
_LOCAL = DILexicalBlock | DILexicalBlockFile | DILocalVariable | DILabel | DIImportedEntity
#: The fields through which a type such as `int[n]` leads to the variable that holds its size.
_SIZING = (
    *("baseType", "elements", "count", "lowerBound", "upperBound", "stride", "stringLength"),
    *("dataLocation", "associated", "allocated"),
)


def subprogram_of(function: Function, module: Module) -> DISubprogram | None:
    node = module.node(function.attachments.get("!dbg"))
    return node if isinstance(node, DISubprogram) else None


def describe_clone(draft: FunctionDraft, rewriter: Rewriter) -> None:
    """It is the same function of the source, so a breakpoint by name stops in both."""
    if (original := subprogram_of(draft.function, rewriter.module)) is None:
        return drop_debug_info(draft, rewriter.module)
    copier = _Copier(original, rewriter, is_whole=True)
    old = read_attachments(draft.header.statement)["!dbg"].node.children[1]
    draft.header.edit_text([Edit(*draft.header.statement.span(old), str(copier.subprogram))])
    copier.adopt(draft)
    copier.finish(_spell(original, {"retainedNodes": copier.retained_nodes()}))


def describe_part(draft: FunctionDraft, source: Function, rewriter: Rewriter) -> None:
    """For a function that holds some of another's code. The source has no name or type for it."""
    if (original := subprogram_of(source, rewriter.module)) is None:
        return drop_debug_info(draft, rewriter.module)
    copier = _Copier(original, rewriter, is_whole=False)
    brace = draft.header.statement.starts[-1]
    draft.header.edit_text([Edit(brace, brace, f"!dbg {copier.subprogram} ")])
    line = _first_line(draft, original) or original.line
    copier.adopt(draft)
    # It is no member of a class, but the names of its namespace are still in reach.
    outer = (each for each in original.scopes if each.kind in ("!DINamespace", "!DIModule"))
    fields = {
        **_names(draft, source, original),
        "scope": next((each.reference for each in outer), original.fields.get("file")),
        "file": original.fields.get("file"),
        "line": line or None,
        "type": "!DISubroutineType(types: !{null})",
        "scopeLine": line or None,
        "flags": "DIFlagAllCallsDescribed" if original.describes_calls else None,
        "spFlags": "DISPFlagLocalToUnit | DISPFlagDefinition"
        + (" | DISPFlagOptimized" if original.is_optimized else ""),
        "unit": original.fields.get("unit"),
        "retainedNodes": copier.retained_nodes(),
        "keyInstructions": original.fields.get("keyInstructions"),
    }
    copier.finish(f"distinct !DISubprogram({_listed(fields)})")


def _names(draft: FunctionDraft, source: Function, original: DISubprogram) -> _Fields:
    """A part of `_Z3addv` is `add.loop` to the user, and `_Z3addv.loop` to the linker."""
    symbol, stem = bare_name(draft.name), bare_name(source.name)
    if original.linkage_name and symbol.startswith(stem):
        return {"name": quote(original.name + symbol[len(stem) :]), "linkageName": quote(symbol)}
    return {"name": quote(symbol)}


def _first_line(draft: FunctionDraft, original: DISubprogram) -> int:
    """That of its first instruction from the subprogram's own file."""
    for line in draft.lines:
        is_code = line.is_instruction and not line.instruction.is_debug
        location = original.module.node(line.instruction.location) if is_code else None
        if isinstance(location, DILocation):
            *_, call = location.frames
            if call.line and call.scope and call.scope.file is original.file:
                return call.line
    return 0


class _Copier:
    """A copy gets its number first and its text later, so cycles and depth do no harm."""

    def __init__(self, original: DISubprogram, rewriter: Rewriter, is_whole: bool) -> None:
        self.subprogram = rewriter.fresh_metadata()
        self._original = original
        self._rewriter = rewriter
        self._module = rewriter.module
        self._is_whole = is_whole
        self._copies = {original.reference: self.subprogram}
        self._pending: deque[MetadataNode] = deque()
        self._texts: dict[Metadata, str] = {}
        self._nowhere: Metadata | None = None

    def adopt(self, draft: FunctionDraft) -> None:
        for line in draft.lines:
            if is_record(line.statement):
                self._adopt_record(line)
            elif line.is_instruction:
                self._adopt_instruction(line)
        for static in statics_named(draft, self._original):
            add_static(static, self._copy(static.described), self._rewriter, self._add)
        self._write_pending()

    def retained_nodes(self) -> str | None:
        """A part keeps only its own variables. The others are in its caller's frame."""
        listed = self._original.field("retainedNodes")
        kept = [
            self._copy(each)
            for each in (listed.elements if isinstance(listed, MetadataNode) else ())
            if isinstance(each, _LOCAL) and (self._is_whole or self._is_in_use(each))
        ]
        return f"!{{{', '.join(map(str, kept))}}}" if kept else None

    def finish(self, subprogram: str) -> None:
        self._write_pending()
        self._texts[self.subprogram] = subprogram
        for name in sorted(self._texts, key=lambda each: int(str(each)[1:])):
            self._rewriter.define_metadata_text(name, self._texts[name])

    def _is_in_use(self, node: DINode) -> bool:
        needed = node.scope if isinstance(node, DIImportedEntity) else node
        return needed is not None and needed.reference in self._copies

    # Lines

    def _adopt_instruction(self, line: Line) -> None:
        statement = line.statement
        line.edit_text(
            Edit(*statement.span(each.node.children[1]), str(self._mapped(node)))
            for kind, each in read_attachments(statement).items()
            if kind in ("!dbg", "!DIAssignID", "!llvm.loop")
            and (node := self._module.node(Metadata(each.value)))
        )
        call = line.instruction
        # LLVM wants a location on a call that it could inline, which an indirect one may become.
        if isinstance(call, CallBase) and not (call.location or call.intrinsic or call.assembly):
            unknown = f"!DILocation(line: 0, scope: {self.subprogram})"
            self._nowhere = self._nowhere or self._add(unknown)
            line.attach("!dbg", self._nowhere)

    def _adopt_record(self, line: Line) -> None:
        record = read_record(line.statement)
        location = self._module.node(record.location.metadata) if record else None
        if record is None or not isinstance(location, DILocation):
            return line.erase()
        own = [None if location.inlined_at else record.subject, record.assignment, record.location]
        line.edit_text(
            Edit(*each.span, str(self._mapped(node)))
            for each in own
            if each and (node := self._module.node(each.metadata))
        )

    # Nodes

    def _mapped(self, node: MetadataNode) -> Metadata:
        is_ours = isinstance(node, _LOCAL | DILocation | DIAssignID) or _holds_location(node)
        if is_ours or node.reference in self._copies:
            return self._copy(node)
        return node.reference

    def _copy(self, node: MetadataNode) -> Metadata:
        if node.reference not in self._copies:
            self._copies[node.reference] = self._rewriter.fresh_metadata()
            self._pending.append(node)
        return self._copies[node.reference]

    def _add(self, text: str) -> Metadata:
        self._texts[name := self._rewriter.fresh_metadata()] = text
        return name

    def _write_pending(self) -> None:
        while self._pending:
            node = self._pending.popleft()
            if isinstance(node, DINode):
                text = _spell(node, self._changes(node))
            else:
                text = _spell_tuple(node, self._element)
            self._texts[self._copies[node.reference]] = text

    def _element(self, node: MetadataNode) -> Metadata:
        return self._copy(node) if self._is_sized_here(node) else self._mapped(node)

    def _changes(self, node: DINode) -> _Fields:
        changes: dict[str, object] = {}
        if isinstance(node, DILocation) and (call := node.inlined_at):
            # Its scope is the callee's, even if the function was inlined into itself.
            return {"inlinedAt": self._copy(call)}
        if isinstance(node, _LOCAL | DILocation | DIGlobalVariable) and node.scope:
            changes["scope"] = self._mapped(node.scope)
        if isinstance(node, DILocalVariable) and not self._is_whole:
            changes["arg"] = None
        for label in ("type", *_SIZING):
            if isinstance(part := node.field(label), MetadataNode) and self._is_sized_here(part):
                changes[label] = self._copy(part)
        return changes

    def _is_sized_here(self, node: MetadataNode) -> bool:
        sizes = _sizes(self._module, node) if node.is_named else _sizes_of(node)
        return any(each.subprogram is self._original for each in sizes)


@per_module
def _sizes(_: Module, node: MetadataNode) -> list[DILocalVariable]:
    return _sizes_of(node)


def _sizes_of(type_: MetadataNode) -> list[DILocalVariable]:
    def parts(node: MetadataNode) -> list[object]:
        if not isinstance(node, DINode):
            return [*node.elements]
        is_record_type = isinstance(node, DICompositeType) and not node.is_array
        return [] if is_record_type else [node.field(label) for label in _SIZING]

    return [each for each in _reached(type_, parts) if isinstance(each, DILocalVariable)]


def _holds_location(node: MetadataNode) -> bool:
    """A loop's properties may, and so may those for the loops that follow from it."""
    return any(isinstance(each, DILocation) for each in _reached(node, lambda e: [*e.elements]))


def _reached(
    start: MetadataNode, following: Callable[[MetadataNode], list[object]]
) -> Iterator[MetadataNode]:
    pending, seen = [start], {start}
    while pending:
        yield (node := pending.pop())
        new = [e for e in following(node) if isinstance(e, MetadataNode) and e not in seen]
        seen.update(new)
        pending += new


# Text


def _spell(node: DINode, changes: _Fields) -> str:
    spelt = f"{node.kind}({_listed({**node.fields, **changes})})"
    return f"distinct {spelt}" if node.is_distinct else spelt


def _listed(fields: _Fields) -> str:
    return ", ".join(f"{label}: {value}" for label, value in fields.items() if value is not None)


def _spell_tuple(node: MetadataNode, mapped: Callable[[MetadataNode], Metadata]) -> str:
    elements = (
        str(mapped(each)) if isinstance(each, MetadataNode) else written
        for each, written in zip(node.elements, node.spellings, strict=True)
    )
    return f"{'distinct ' if node.is_distinct else ''}!{{{', '.join(elements)}}}"


def drop_debug_info(draft: FunctionDraft, module: Module) -> None:
    """A function without a subprogram may still hold the locations of code inlined into it."""
    draft.header.detach("!dbg")
    for line in draft.lines:
        if not line.is_instruction or line.instruction.is_debug:
            line.erase()
        elif "!" in line.text:
            # A loop's properties are all hints or permissions, so it is safe to drop them together.
            loop = module.node(line.instruction.attachments.get("!llvm.loop"))
            line.detach(
                "!dbg", "!DIAssignID", *(["!llvm.loop"] if loop and _holds_location(loop) else [])
            )
