"""The copy of a module that LLVM sees, and the way back from its offsets to ours.

LLVM's parser stops at its first error, so known faults are replaced by stubs that keep the rest of
the module valid. Its verifier names no lines, so instructions can carry tags.
"""

import copy
from bisect import bisect_right
from itertools import accumulate

from irls.ir.function import Function
from irls.ir.instructions import CallBase, Instruction, Item, Terminator
from irls.ir.module import Module
from irls.ir.references import address_taken_blocks
from irls.ir.types import VOID
from irls.llvm.verdict import ParseError
from irls.support.patterns import regex
from irls.syntax.names import is_numbered
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.text import Edit, apply_edits, from_bytes
from irls.syntax.tokens import find_in_code

STUB = "irls.stub"
TAG = regex(r", !irls\.(\d+) ")

_UNSAFE = regex("[\0\ud800-\udfff]")
_LONE_CR = regex("\r(?!\n)")


class Copy:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._edits: dict[Entity, list[Edit]] = {}
        #: The names whose definitions were replaced. What LLVM says of them is our doing.
        self.replaced: set[str] = set()
        self.has_stubs = False
        #: Likewise, the statements that were replaced inside a body.
        self.replaced_items: set[Place] = set()
        self._tagged: list[Place] = []
        whole = module.source.text
        if "\0" in whole or (not whole.isascii() and _UNSAFE.search(whole)):
            for entity in module.entities:
                self._add(entity, _escapes(entity.text))
        #: Those that stand for white space, as between the pages of an Emacs buffer.
        self.form_feeds: list[Place] = []
        for entity in module.entities if "\f" in whole else ():
            found = [Place(entity, *match.span()) for match in find_in_code("\f", entity.text)]
            self._add(entity, [Edit(place.start, place.end, " ") for place in found])
            self.form_feeds += found
        for entity in module.entities:
            if entity.kind is Kind.SUMMARY:
                self._edits[entity] = [Edit(0, len(entity.text), "\n")]
        self._texts = [self._render(entity) for entity in module.entities]

    @property
    def text(self) -> str:
        text = "".join(self._texts)
        return _LONE_CR.sub("\n", text) if "\r" in text else text

    def _render(self, entity: Entity) -> str:
        edits = self._edits.get(entity)
        return apply_edits(entity.text, edits) if edits else entity.text

    def _add(self, entity: Entity, edits: list[Edit]) -> None:
        if edits:
            self._edits[entity] = sorted([*self._edits.get(entity, ()), *edits])

    def _replace(self, entity: Entity, start: int, end: int, text: str) -> None:
        edits = self._edits.get(entity, ())
        if any(edit.start < start and end <= edit.end for edit in edits):
            return
        kept = [edit for edit in edits if edit.start < start or edit.start > end]
        self._edits[entity] = sorted([*kept, Edit(start, end, text)])
        self._refresh(entity)

    def _refresh(self, entity: Entity) -> None:
        self._texts[self._module.source.index_of(entity)] = self._render(entity)

    def _covers(self, place: Place) -> bool:
        edits = self._edits.get(place.entity, ())
        return any(edit.start <= place.start < edit.end and "\n" in edit.text for edit in edits)

    def _overlaps(self, place: Place) -> bool:
        edits = self._edits.get(place.entity, ())
        return any(edit.start < place.end and place.start < edit.end for edit in edits)

    # Stubs

    def stub(self, place: Place) -> bool:
        """Hide the fault at a place. Returns False if nothing more can be hidden there."""
        entity = place.entity
        function = self._module.function_of(entity)
        before = self._edits.get(entity)
        self.has_stubs = True
        if entity.kind is Kind.METADATA:
            self._stub_node(place)
        elif function and function.is_definition and not self._is_in_header(function, place):
            self._replace(entity, function.place.end, len(entity.text), self._body(function))
        else:
            self._replace(entity, 0, len(entity.text), self._definition(entity) + "\n")
            self.replaced.add(entity.name or "")
        return self._edits.get(entity) != before

    def stub_item(self, item: Item) -> None:
        """Hide one statement of a body, and keep its value. A branch stays as it is."""
        if isinstance(item, CallBase) and item.intrinsic:
            place, stub = item.use(0).place, "poison"
        elif isinstance(item, Terminator):
            return
        elif isinstance(item, Instruction) and item.type is not VOID:
            place, stub = item.place, f"{item.name} = freeze {item.type} poison"
        else:
            place, stub = item.place, ""
        self.has_stubs = True
        self.replaced_items.add(item.place)
        self._replace(*place, stub)

    @staticmethod
    def _is_in_header(function: Function, place: Place) -> bool:
        # An unclosed body is reported at the header's brace.
        return bool(function.statement.fault) or place.start < function.place.end - 1

    def _body(self, function: Function) -> str:
        labels = address_taken_blocks(function, self._module)
        names = sorted(labels, key=lambda name: (is_numbered(name), len(name), name))
        return "".join(f"\n{name[1:]}: unreachable" for name in [f"%{STUB}", *names]) + "\n}\n"

    def _definition(self, entity: Entity) -> str:
        name = entity.name
        if name is None or name.startswith("@llvm.") or self._module.entity(name) is not entity:
            return ""
        function = self._module.function_of(entity)
        if function and function.is_definition:
            return f"define void {name}() {{{self._body(function)}"
        return {
            Kind.DECLARE: f"declare void {name}()",
            Kind.GLOBAL: f"{name} = global i8 0",
            Kind.TYPE: f"{name} = type {{}}",
            Kind.COMDAT: f"{name} = comdat any",
        }.get(entity.kind, "")

    def _stub_node(self, place: Place) -> None:
        entity = place.entity
        starts = [offset for _, offset in entity.definitions]
        index = max(bisect_right(starts, place.start) - 1, 0)
        name, start = entity.definitions[index]
        end = starts[index + 1] - 1 if index + 1 < len(starts) else len(entity.text)
        is_first = self._module.definition_place(name) == Place(entity, start, start + len(name))
        stub = f'{name} = !{{!"{STUB}"}}' if is_numbered(name) and is_first else ""
        self._replace(entity, start, end, stub + "\n")
        self.replaced.add(name)

    def respell(self, stand_ins: list[tuple[Place, str | None]]) -> None:
        """Put other text at each place. Where there is none, stub what holds the place."""
        edits: dict[Entity, list[Edit]] = {}
        for place, text in stand_ins:
            if text is not None and not self._overlaps(place):
                edits.setdefault(place.entity, []).append(Edit(place.start, place.end, text))
        for entity, each in edits.items():
            self._add(entity, each)
            self._refresh(entity)
        for place, text in stand_ins:
            if text is None:
                self.stub(place)

    # Tags

    def tag_instructions(self) -> None:
        """Give each instruction its own kind of metadata, whose name survives printing."""
        for function in map(Function.transient, self._module.definitions):
            if not function.blocks or self._covers(function.blocks[-1].name_place):
                continue
            edits = []
            for instruction in function.instructions:
                end = instruction.offset + len(instruction.statement.text)
                edits.append(Edit(end, end, f", !irls.{len(self._tagged)} !{{}}"))
                self._tagged.append(instruction.place)
            self._add(function.entity, edits)
            self._refresh(function.entity)

    def tagged(self, printed: str) -> Place | None:
        tag = TAG.search(printed)
        return self._tagged[int(tag[1])] if tag and int(tag[1]) < len(self._tagged) else None

    def fork(self) -> "Copy":
        """A copy to try further stubs on."""
        other = copy.copy(self)
        other._edits, other._texts = self._edits.copy(), self._texts.copy()
        other.replaced, other.replaced_items = self.replaced.copy(), self.replaced_items.copy()
        return other

    def text_without(self, functions: list[Function]) -> str:
        trial = self.fork()
        for function in functions:
            trial.stub(function.place._replace(start=function.place.end))
        return trial.text

    # The way back

    def place_of(self, error: ParseError) -> Place:
        text = self.text
        line_start = len(text) - len(text.split("\n", max(error.line - 1, 0))[-1])
        before = text[line_start : line_start + error.column].encode()[: max(error.column - 1, 0)]
        offset = line_start + len(from_bytes(before))
        starts = list(accumulate(map(len, self._texts), initial=0))
        index = min(bisect_right(starts, offset), len(self._texts)) - 1
        entity, offset = self._module.entities[index], offset - starts[index]
        for edit in self._edits.get(entity, ()):
            if offset < edit.start + len(edit.text):
                offset = min(offset, edit.start)
                break
            offset += edit.end - edit.start - len(edit.text)
        return Place(entity, offset, offset)


def _escapes(text: str) -> list[Edit]:
    """llvmlite stops at a NUL and takes only UTF-8. An escape means the same inside a string."""
    if not _UNSAFE.search(text):
        return []
    blanks = {match.start() for match in find_in_code("\0", text)}
    return [
        Edit(*match.span(), " " if match.start() in blanks else f"\\{ord(match[0]) & 0xFF:02X}")
        for match in _UNSAFE.finditer(text)
    ]
