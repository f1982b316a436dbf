"""Collects a transformation's changes to a module, and turns them into the smallest edits."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import accumulate, count, groupby
from typing import TypeVar, TypeVarTuple

from irls.ir.constants import Metadata
from irls.ir.function import Function
from irls.ir.instructions import Item
from irls.ir.module import Module
from irls.ir.references import blockaddress_edits, entities_with, named_in_assembly
from irls.rewrite.builder import Builder, Callee
from irls.rewrite.cloning import make_internal_clone
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.line import Line
from irls.rewrite.render import RewriteError, render
from irls.support.caches import Cache, kept
from irls.syntax.names import bare_name, is_numbered, spell
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.source import Source
from irls.syntax.statements import parse_statements
from irls.syntax.text import LINE_BREAK, Edit, apply_edits, split_lines
from irls.syntax.tokens import split_tokens

_DIFFED_LINES = 1000  # Beyond this, finding the least edits takes longer than it is worth.

T = TypeVar("T")
Keys = TypeVarTuple("Keys")


class Rewriter:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.cache = Cache()
        #: By function, the numbers of locals that `edits` has changed.
        self.renumbered: dict[str | None, dict[str, str]] = {}
        self._newline = module.source.newline
        self._drafts: dict[Entity, FunctionDraft] = {}
        self._edits: dict[Entity, list[Edit]] = defaultdict(list)
        self._additions: dict[Entity, list[FunctionDraft | str]] = defaultdict(list)
        self._new_names: set[str] = set()
        self._suffixes: dict[str, int] = {}
        self._metadata_numbers: Iterator[int] | None = None

    # Functions

    def edit(self, function: Function) -> FunctionDraft:
        """The one draft of a definition or declaration, which all sites in it share."""
        if function.entity not in self._drafts:
            self._drafts[function.entity] = FunctionDraft(function, self._newline)
        return self._drafts[function.entity]

    def line(self, item: Item) -> Line:
        return self.edit(item.function).line(item)

    def before(self, item: Item) -> Builder:
        return self.edit(item.function).before(item)

    def erase(self, *items: Item) -> None:
        for item in items:
            self.line(item).erase()

    def clone(self, function: Function, name: str) -> FunctionDraft:
        """An internal copy of the function as it is in the text. `clones.clone` completes it."""
        draft = FunctionDraft(function, self._newline)
        make_internal_clone(draft, name)
        self._additions[function.entity].append(draft)
        return draft

    def clones_of(self, function: Function) -> list[FunctionDraft]:
        added = self._additions.get(function.entity, ())
        return [e for e in added if isinstance(e, FunctionDraft) and e.function is function]

    def add_function(self, name: str, after: Function) -> FunctionDraft:
        """An internal definition without parameters, a result or blocks."""
        model, header = self.edit(after), f"define internal void {name}() {{"
        entity = Source.of(f"{model.margin}{header}{self._newline}{model.margin}}}").entities[0]
        draft = FunctionDraft(Function(entity, self.module.types), self._newline)
        draft.indent = model.indent
        self._additions[after.entity].append(draft)
        return draft

    # The top level

    def fresh_global(self, base: str, suffix: str = "") -> str:
        """An unused name for a global or a type: `base`, with its sigil, and a suffix."""
        stem = bare_name(base) + suffix
        if base[0] == "@" and stem.startswith("llvm."):  # Such names are the intrinsics'.
            stem = stem.replace(".", "_", 1)
        name = spell(base[0], stem)
        in_assembly = named_in_assembly(self.module)
        while name in self._new_names or self.module.entity(name) or name in in_assembly:
            self._suffixes[stem] = self._suffixes.get(stem, 0) + 1
            name = spell(base[0], f"{stem}.{self._suffixes[stem]}")
        self._new_names.add(name)
        return name

    def add_text(self, text: str, after: Entity) -> None:
        """Add a top-level definition."""
        self._additions[after].append(text)

    def declare(self, callee: Callee) -> None:
        """Add a declaration after the last function, unless the module has that name."""
        self.add_declaration_text(callee.name, callee.declaration)

    def add_declaration_text(self, name: str, text: str) -> None:
        if name not in self._new_names and not self.module.entity(name):
            self.add_function_text(name, text)

    def add_function_text(self, name: str, text: str) -> None:
        """It goes after the last function."""
        self._new_names.add(name)
        kinds = (Kind.DEFINE, Kind.DECLARE)
        self.add_text(text, next(e for e in reversed(self.module.entities) if e.kind in kinds))

    def fresh_metadata(self) -> Metadata:
        """The number of a node that is to be defined later."""
        if self._metadata_numbers is None:
            numbers = (int(name[1:]) for name in self.module.names.metadata if is_numbered(name))
            self._metadata_numbers = count(max(numbers, default=-1) + 1)
        return Metadata(f"!{next(self._metadata_numbers)}")

    def define_metadata_text(self, name: Metadata, node: str) -> None:
        self.add_text(f"{name} = {node}", self.module.entities[-1])

    def add_metadata_text(self, node: str) -> Metadata:
        """In `node`, `!self` stands for the new node."""
        name = self.fresh_metadata()
        self.define_metadata_text(name, node.replace("!self", str(name)))
        return name

    def replace_text(self, place: Place, text: str) -> None:
        """Replace text in an entity that has no draft."""
        self._edits[place.entity].append(Edit(place.start, place.end, text))

    def remove_text(self, place: Place) -> None:
        """Remove a statement from an entity that has no draft, and its line if then empty."""
        self._edits[place.entity].append(removal(place.entity.text, place.start, place.end))

    # The result

    def edits(self) -> list[Edit]:
        texts = self._changed_texts()
        self._mend_blockaddresses(texts)
        self._drop_stale_use_orders(texts)
        source = self.module.source
        return [
            edit
            for entity in sorted(texts, key=source.index_of)
            for edit in line_edits(entity.text, texts[entity], source.start_of(entity))
        ]

    def _changed_texts(self) -> dict[Entity, str]:
        texts = {entity: apply_edits(entity.text, edits) for entity, edits in self._edits.items()}
        for entity, draft in self._drafts.items():
            if entity in texts:
                raise RewriteError(f"{entity.name} has both a draft and plain edits")
            texts[entity], self.renumbered[entity.name] = render(draft)
        for entity, additions in self._additions.items():
            text = texts.get(entity, entity.text)
            end = _end_of_code(text)
            added = "".join(self._set_off(each, entity) for each in additions)
            following = text[end:] if text[end:] or entity is self.module.entities[-1] else " "
            texts[entity] = text[:end] + added + following
        return texts

    def _set_off(self, addition: FunctionDraft | str, after: Entity) -> str:
        if isinstance(addition, FunctionDraft):
            return self._newline * 2 + render(addition).text
        margin = after.text[: len(after.text) - len(after.text.lstrip(" \t"))]
        return self._newline * (2 if after.kind is Kind.DEFINE else 1) + margin + addition

    def _mend_blockaddresses(self, texts: dict[Entity, str]) -> None:
        if not any(self.renumbered.values()):
            return
        for entity in self.module.entities:
            text = texts.get(entity, entity.text)
            if edits := blockaddress_edits(text, self.renumbered):
                texts[entity] = apply_edits(text, edits)

    def _drop_stale_use_orders(self, texts: dict[Entity, str]) -> None:
        """A `uselistorder` counts a value's uses, and is an error once they change."""
        ordered = entities_with(self.module, "uselistorder")
        if not ordered:
            return
        changed = {entity for entity, text in texts.items() if text != entity.text}
        touched = {
            token for entity in changed for token in split_tokens(entity.text + texts[entity])
        }
        for entity in ordered:
            text = texts.get(entity, entity.text)
            edits = []
            for offset, statement in parse_statements(text):
                if statement.rule != "use_order":
                    continue
                named = statement.tree.children[1]
                value = named.children[-1] if named.rule == "operand" else named
                if value.rule == "local" and entity not in changed:
                    continue
                if touched.issuperset(statement.tokens[value.first : value.last + 1]):
                    edits.append(removal(text, offset, offset + len(statement.text)))
            texts[entity] = apply_edits(text, edits)


def per_rewrite(make: Callable[[Rewriter, *Keys], T]) -> Callable[[Rewriter, *Keys], T]:
    """Do it once, so that the sites which are applied together share the result."""
    return kept(make)


def removal(text: str, start: int, end: int) -> Edit:
    """Removes a span, and with it the line if nothing else is on it."""
    line_start = start
    while line_start and text[line_start - 1] in " \t":
        line_start -= 1
    while text[end : end + 1] in (" ", "\t"):
        end += 1
    line_break = LINE_BREAK.match(text, end)
    if line_break and text[line_start - 1 : line_start] in ("", "\r", "\n"):
        return Edit(line_start, line_break.end(), "")
    return Edit(start, end, "")


def _end_of_code(text: str) -> int:
    """The end of the line on which an entity's last statement ends."""
    end = max((offset + len(each.text) for offset, each in parse_statements(text)), default=0)
    line_break = LINE_BREAK.search(text, end)
    if "/*" in text[end : line_break.start() if line_break else None]:
        return end
    return line_break.start() if line_break else len(text)


def line_edits(old: str, new: str, base: int) -> Iterator[Edit]:
    """Whole-line edits, so that an editor keeps its cursor and marks on the other lines."""
    before, after = split_lines(old), split_lines(new)
    while before and after and before[-1] == after[-1]:
        del before[-1], after[-1]
    same = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None)
    same = min(len(before), len(after)) if same is None else same
    starts = list(accumulate(map(len, before), initial=base))[same:]
    before, after = before[same:], after[same:]
    if len(before) == len(after):  # Nearly always, each line has then stayed where it was.
        for is_changed, run in groupby(range(len(before)), lambda i: before[i] != after[i]):
            if is_changed and (lines := list(run)):
                first, end = lines[0], lines[-1] + 1
                yield Edit(starts[first], starts[end], "".join(after[first:end]))
        return
    if max(len(before), len(after)) > _DIFFED_LINES:
        yield Edit(starts[0], starts[-1], "".join(after))
        return
    for tag, i, j, k, m in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if tag != "equal":
            yield Edit(starts[i], starts[j], "".join(after[k:m]))
