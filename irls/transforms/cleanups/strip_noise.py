"""Remove the attributes, flags and metadata that a reviewer would ask to be cut from a test.

It removes:

- Debug info, `source_filename`, and the comments `ModuleID` and `Function Attrs`.
- `dso_local` and `unnamed_addr`.
- The attributes that front ends add and passes infer, such as `nounwind`, `noundef`, `memory`,
  `captures`, and `optnone` with its `noinline`. Also the attributes of intrinsics.
- `!tbaa`, alias scopes, `!prof` and the marks that passes leave on loops.
- `!llvm.ident` and the harmless module flags.
- Each attribute group and metadata node that is then empty or unused.

All else stays: what bears on the ABI or on behaviour, what irls does not know, facts such as
`noalias`, `nonnull` and `range`, and your comments. So does noise that the module could observe,
such as `"frame-pointer"` beside `llvm.frameaddress` or `-pg`, `uwtable` beside `backtrace`, and
`dso_local` in a shared library. The processor and its features go only on x86-64 and AArch64, and
only if no call, intrinsic, assembly or rounding may depend on them.

Before:

    ; ModuleID = 'get.c'
    source_filename = "get.c"

    ; Function Attrs: nounwind memory(argmem: read) uwtable
    define dso_local signext i8 @get(ptr noundef nonnull captures(none) %p) #0 {
      %x = load i8, ptr %p, !tbaa !1
      ret i8 %x
    }

    attributes #0 = { nounwind memory(argmem: read) uwtable "frame-pointer"="all" }

    !llvm.ident = !{!0}
    !0 = !{!"clang"}
    !1 = !{!2, !2, i64 0}
    !2 = !{!"omnipotent char", !3, i64 0}
    !3 = !{!"Simple C/C++ TBAA"}

After:

    define signext i8 @get(ptr nonnull %p) {
      %x = load i8, ptr %p
      ret i8 %x
    }
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial

from irls.analysis.refusal import refuse
from irls.ir.attributes import Attribute, read_attributes
from irls.ir.implied import intrinsic_attributes
from irls.ir.module import Module
from irls.ir.parts import parts_of
from irls.ir.survival import is_known_of_parameters
from irls.rewrite.rewriter import Rewriter
from irls.syntax.filecheck import comments
from irls.syntax.names import canonical
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.source import Source
from irls.syntax.statements import parse_statements
from irls.syntax.text import Span
from irls.syntax.tree import Node, Statement
from irls.transforms.base import Candidate, Query, Transformation
from irls.transforms.cleanups.stripping.cuts import with_its_line, with_separators
from irls.transforms.cleanups.stripping.noise import SCREEN, Noise
from irls.transforms.cleanups.stripping.walk import find_cuts

_PRINTED_COMMENT = re.compile("; (?:ModuleID = '|Function Attrs: )")
_BLANK_LINES = re.compile(r"(?:[ \t]*+(?:\r\n?|\n))*+")
_AFTER_BLANK_LINE = re.compile(r"(?:\n\r?\n|\r\r)\Z")
#: The grammar reads these as attributes, but LLVM does not.
_NO_ATTRIBUTES = ("section", "partition", "gc", "comdat", "align", "prefalign")


class Stripping:
    def apply(self, rewriter: Rewriter) -> None:
        source = rewriter.module.source
        for start, end in _without_gaps(_Stripper(rewriter.module).cuts(), source):
            while start < end:
                place = source.place_at(start, end)
                rewriter.replace_text(place, "")
                start += place.end - place.start


def find(query: Query) -> Iterator[Candidate]:
    if cut := next(_Stripper(query.module).cuts(), None):
        start = cut.end - len(cut.text.lstrip(", \t\r\n"))
        place = cut._replace(start=start, end=max(start, cut.start + len(cut.text.rstrip())))
        yield Candidate(place, "Strip what a test does not need", partial(_plan, query, place))


def _plan(query: Query, place: Place) -> Stripping:
    if parts_of(query.module):
        refuse(place, "split-file cuts this file into several modules")
    for fault in query.diagnostics:
        if fault.is_error:  # What it was meant to say may be a reason to keep something.
            query.require_sound(fault.place.entity)
    return Stripping()


class _Stripper:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._noise = Noise(module)
        self._noise_in = cache(self._noise_in_group)
        self._groups: dict[str | None, list[Entity]] = {}
        for entity in module.entities:
            if entity.kind is Kind.ATTRIBUTES:
                self._groups.setdefault(entity.name, []).append(entity)
        self._used_groups: set[str] = set()
        #: Those of statements that only LLVM can read. They stay as they are.
        self._pinned_groups: set[str] = set()

    def cuts(self) -> Iterator[Place]:
        """They may overlap."""
        for entity in self._module.entities:
            if "; ModuleID" in entity.text or "; Function Attrs" in entity.text:
                found = (e for e in comments(entity) if _PRINTED_COMMENT.match(entity.text, *e))
                yield from (with_its_line(entity.place(each)) for each in found)
            if entity.kind is Kind.PROPERTY and entity.text.lstrip().startswith("source_filename"):
                yield with_its_line(_first_statement(entity)[0])
        yield from find_cuts(self._module, self._noise.metadata, SCREEN, self._attributes)
        for entity in self._module.entities:
            if entity.kind is Kind.ATTRIBUTES and entity.name not in self._pinned_groups:
                yield from self._group_cuts(entity)

    def _attributes(self, entity: Entity, statement: Statement) -> list[Node]:
        if statement.fault:
            self._pinned_groups.update(each for each in statement.tokens if each[0] == "#")
            return []
        if not statement.tree.descendants("attribute"):
            return []
        is_implied = statement.rule == "declare" and self._is_intrinsic(entity)
        holders = ("operation", "parameter", "operand")
        gone = []
        for holder in (
            statement.tree,
            *(e for r in holders for e in statement.tree.descendants(r)),
        ):
            attributes = read_attributes(statement, holder.children)
            others = self._module.expand(attributes)
            for each in attributes.values():
                if (is_implied and _is_replaced(each, holder)) or (
                    self._is_emptied(each.name) if each.is_group else self._noise.has(each, others)
                ):
                    gone.append(each.node)
                elif each.is_group:
                    self._used_groups.add(canonical(each.name))
        return gone

    def _is_intrinsic(self, entity: Entity) -> bool:
        """LLVM gives one that it knows its own attributes, whatever the declaration says."""
        function = self._module.function_of(entity)
        if not (function and function.name.startswith("@llvm.") and function.function_type):
            return False
        return intrinsic_attributes(function.name, function.function_type) is not None

    # Groups

    def _noise_in_group(self, entity: Entity) -> tuple[list[Node], bool]:
        """Its attributes that go, and whether those are all."""
        _, statement = _first_statement(entity)
        attributes = read_attributes(statement, statement.tree.children)
        gone = [each.node for each in attributes.values() if self._noise.has(each, attributes)]
        in_order = sorted(gone, key=lambda node: node.first)
        return in_order, not statement.fault and len(gone) == len(attributes)

    def _is_emptied(self, name: str) -> bool:
        """LLVM adds up the definitions of a group."""
        return all(self._noise_in(each)[1] for each in self._groups.get(canonical(name), ()))

    def _group_cuts(self, entity: Entity) -> Iterator[Place]:
        whole, statement = _first_statement(entity)
        gone, is_emptied = self._noise_in(entity)
        if is_emptied or entity.name not in self._used_groups:
            yield with_its_line(whole)
        else:
            yield from with_separators(gone, statement, whole)


def _first_statement(entity: Entity) -> tuple[Place, Statement]:
    offset, statement = next(parse_statements(entity.text))
    return Place(entity, offset, offset + len(statement.text)), statement


def _is_replaced(attribute: Attribute, holder: Node) -> bool:
    """Of an intrinsic's declaration. Its linkage and convention stand before the parameters."""
    parameters = holder.child("parameters")
    if parameters and attribute.node.first < parameters.first:
        return is_known_of_parameters(attribute.name)
    return parameters is None or attribute.name not in _NO_ATTRIBUTES


def _without_gaps(cuts: Iterable[Place], source: Source) -> list[Span]:
    """The cuts, joined, and with the blank lines that would pile up where paragraphs have gone."""
    text = source.text
    joined: list[Span] = []
    for start, end in sorted(map(source.span_of, cuts)):
        if joined and start <= joined[-1].end:
            start, end = joined[-1].start, max(end, joined.pop().end)
        is_after_gap = not start or _AFTER_BLANK_LINE.search(text[max(start - 3, 0) : start])
        if is_after_gap and (blank := _BLANK_LINES.match(text, end)) and text[end - 1] in "\r\n":
            end = blank.end()
        joined.append(Span(start, end))
    if joined and joined[-1].end == len(text):
        floor = joined[-2].end if joined[1:] else 0
        start = joined[-1].start
        while start > floor and _AFTER_BLANK_LINE.search(text[max(start - 3, 0) : start]):
            start -= len(source.newline)
        joined[-1] = Span(max(start, floor), len(text))
    return joined


TRANSFORMATION = Transformation("strip-noise", __doc__, find, category="source")
