"""Removes metadata: attachments, lists and flags, and then each node that only they kept alive."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from irls.ir.module import Module
from irls.support.caches import cached_property
from irls.syntax.names import canonical, is_numbered
from irls.syntax.outline import Kind, Place
from irls.syntax.statements import parse_statements
from irls.syntax.tokens import TRIVIA
from irls.syntax.tree import Node, Statement
from irls.transforms.cleanups.stripping.cuts import (
    references_in,
    references_outside,
    with_its_line,
    with_separators,
)

_UNITS, _MODULE_FLAGS = "!llvm.dbg.cu", "!llvm.module.flags"

_CODE = re.compile(rf'(?:{TRIVIA.pattern}(?:[^\s;"/]++|"[^"]*+"|"[^\r\n]*+))*+', re.ASCII)
_NODE_KIND = re.compile(r"[^=]*+=\s*+(?:distinct\s*+|metadata\s*+)?(!\w*+)")
_KEY = re.compile(r'!"([^"]*+)"')


class Unwanted(NamedTuple):
    """What is to go, as patterns for whole names. Source locations always leave a loop's node."""

    attachments: str
    lists: str
    flags: str
    #: Their calls and declarations go.
    intrinsics: frozenset[str]
    loop_hints: str = "(?!)"
    #: Whether nodes go that nothing used before either.
    unused_nodes: bool = False


class _Definition(NamedTuple):
    """A metadata node or list, read without the parser: a file can have a million."""

    name: str
    place: Place
    #: Such as `!DILocation`; `!` for a tuple.
    kind: str
    references: list[str]


class Sweep:
    """It is told of each statement that mentions metadata, and then gives its `cuts`."""

    def __init__(self, module: Module, unwanted: Unwanted) -> None:
        self._module = module
        self._unwanted = unwanted
        #: The nodes that the code referred to, and those that it still does.
        self._mentioned: set[str] = set()
        self._used: set[str] = set()
        #: The changes to each definition, which take effect only if it stays.
        self._trimmed: dict[Place, list[Place]] = {}
        self._loops: dict[str, bool] = {}

    @cached_property
    def _definitions(self) -> list[_Definition]:
        return list(_definitions(self._module))

    @cached_property
    def _nodes(self) -> dict[str, _Definition]:
        return {each.name: each for each in self._definitions}

    @cached_property
    def _edges(self) -> dict[str, list[str]]:
        """What each node refers to, once it is stripped."""
        return {name: each.references for name, each in self._nodes.items()}

    # Code

    def note_removed(self, statement: Statement) -> None:
        self._mentioned.update(references_in(statement.text))

    def detach(self, statement: Statement, attachments: list[Node]) -> list[Node]:
        """Those of a statement's attachments that go."""
        gone = [
            node
            for node in attachments
            if re.fullmatch(self._unwanted.attachments, statement.token(node))
            or (statement.token(node) == "!llvm.loop" and self._strip_loop(statement, node))
        ]
        self._mentioned.update(references_in(statement.text))
        self._used.update(references_outside(gone, statement))
        return gone

    def _strip_loop(self, statement: Statement, attachment: Node) -> bool:
        """Take the unwanted out of a loop's node. Returns whether it then says nothing."""
        if attachment.children[1].rule != "reference":
            return False  # A node in place cannot refer to itself, so it is no loop's identity.
        name = canonical(statement.tokens[attachment.last])
        pending = [name]
        while pending:  # A hint can hold the node of a follow-up loop.
            node = self._nodes.get(pending.pop())
            if node and node.kind == "!" and node.name not in self._loops:
                self._edges[node.name], left = self._trim(node, self._leaves_loops)
                self._loops[node.name] = left == 1 and self._edges[node.name] == [node.name]
                pending += self._edges[node.name]
        return self._loops.get(name, False)

    # Metadata

    def _leaves_loops(self, element: str) -> bool:
        node = self._nodes.get(element)
        is_location = (node.kind if node else element).startswith("!DILocation")
        return is_location or self._has_key(element, self._unwanted.loop_hints)

    def _is_unwanted_flag(self, element: str) -> bool:
        return self._has_key(element, self._unwanted.flags)

    def _has_key(self, element: str, pattern: str) -> bool:
        """A flag or a hint is known by the first string in its node."""
        node = self._nodes.get(element)
        key = _KEY.search(node.place.text if node else element)
        return bool(key and re.fullmatch(pattern, key[1]))

    def _trim(self, node: _Definition, goes: Callable[[str], bool]) -> tuple[list[str], int]:
        """Drop elements of a tuple. Returns the references and the number of elements left."""
        _, statement = next(parse_statements(node.place.text))
        listed = statement.tree.child("tuple")
        if listed is None:
            return node.references, len(node.references)
        elements = [each for each in listed.children if each.children]
        gone = [each for each in elements if goes(statement.text_of(each))]
        self._trimmed[node.place] = list(with_separators(gone, statement, node.place))
        return references_outside(gone, statement), len(elements) - len(gone)

    def cuts(self) -> Iterator[Place]:
        lists = [each for each in self._definitions if not is_numbered(each.name)]
        gone = [each for each in lists if re.fullmatch(self._unwanted.lists, each.name)]
        flags = [each for each in lists if each.name == _MODULE_FLAGS]
        others = [each for each in lists if each not in gone]
        live = self._reach([*self._used, *(name for each in others for name in each.references)])
        # LLVM wants a compile unit to be listed for as long as anything refers to it.
        if any(self._nodes[name].kind == "!DICompileUnit" for name in live):
            gone, flags = [each for each in gone if each.name != _UNITS], []
        dead = {each.place for each in gone}
        roots = [*self._used]
        for each in lists:
            if each in flags:
                references, left = self._trim(each, self._is_unwanted_flag)
                roots += references
                dead.update([each.place] if each.references and not left else [])
            elif each.place not in dead:
                roots += each.references
        live = self._reach(roots)
        if not self._unwanted.unused_nodes:
            everything = [*self._mentioned, *(name for each in lists for name in each.references)]
            live |= self._unrelated(self._reach(everything, stripped=False) - live, live)
        for each in self._definitions:
            if each.place in dead or (is_numbered(each.name) and each.name not in live):
                yield with_its_line(each.place)
            else:
                yield from self._trimmed.get(each.place, ())

    def _reach(self, roots: Iterable[str], stripped: bool = True) -> set[str]:
        reached: set[str] = set()
        pending = list(roots)
        while pending:
            name = pending.pop()
            if name not in reached and name in self._nodes:
                reached.add(name)
                pending += self._edges[name] if stripped else self._nodes[name].references
        return reached

    def _unrelated(self, freed: set[str], live: set[str]) -> set[str]:
        """The nodes that nothing used before either, and that lead to no debug info."""
        unused = self._nodes.keys() - freed - live
        users: dict[str, list[str]] = {}
        for name in unused:
            for reference in self._edges[name]:
                users.setdefault(reference, []).append(name)
        pending = [*freed, *(name for name in unused if self._nodes[name].kind != "!")]
        while pending:
            name = pending.pop()
            unused.discard(name)
            pending += users.pop(name, ())
        return unused


def _definitions(module: Module) -> Iterator[_Definition]:
    for entity in module.entities:
        if entity.kind is not Kind.METADATA:
            continue
        text = entity.text
        ends = [*(start for _, start in entity.definitions[1:]), len(text)]
        for (name, start), limit in zip(entity.definitions, ends, strict=False):
            code, kind = _CODE.match(text, start, limit), _NODE_KIND.match(text, start, limit)
            assert code
            references = references_in(code[0].partition("=")[2])
            place = Place(entity, *code.span())
            yield _Definition(name, place, kind[1] if kind else "!", references)
