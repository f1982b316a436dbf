"""Remove debug info, and keep all other metadata.

What goes: `!dbg` and the other debug attachments, debug records, calls and declarations of the
`llvm.dbg` intrinsics, the source locations in `!llvm.loop`, the list of compile units, the module
flags about debug info, and each node that only these kept alive. `!tbaa`, `!prof`, loop hints and
the like stay, with their numbers. A debug node that other metadata refers to stays too. The debug
info may be broken, or too old for today's LLVM.

Before:

    define i32 @get(ptr %p) !dbg !4 {
        #dbg_value(ptr %p, !5, !DIExpression(), !6)
      %x = load i32, ptr %p, !dbg !6, !range !7
      ret i32 %x, !dbg !6
    }

    !llvm.dbg.cu = !{!0}
    !llvm.module.flags = !{!2, !3}
    !0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1)
    !1 = !DIFile(filename: "get.c", directory: "/")
    !2 = !{i32 2, !"Debug Info Version", i32 3}
    !3 = !{i32 1, !"wchar_size", i32 4}
    !4 = distinct !DISubprogram(name: "get", spFlags: DISPFlagDefinition, unit: !0)
    !5 = !DILocalVariable(name: "p", scope: !4)
    !6 = !DILocation(line: 1, scope: !4)
    !7 = !{i32 0, i32 10}

After:

    define i32 @get(ptr %p) {
      %x = load i32, ptr %p, !range !7
      ret i32 %x
    }

    !llvm.module.flags = !{!3}
    !3 = !{i32 1, !"wchar_size", i32 4}
    !7 = !{i32 0, i32 10}
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from irls.analysis.refusal import refuse
from irls.ir.module import Module
from irls.ir.old_forms import old_grammar
from irls.ir.operation import read_operation
from irls.ir.parts import parts_of
from irls.rewrite.rewriter import Rewriter
from irls.syntax.names import canonical, is_numbered
from irls.syntax.outline import Entity, Kind, Place
from irls.syntax.statements import Located, parse_statements
from irls.syntax.text import Span
from irls.syntax.tokens import COMMENT, TRIVIA, find_in_code
from irls.syntax.tree import Node, Statement
from irls.transforms.base import Candidate, Query, Transformation
from irls.verify.lints.intrinsics import DEBUG_INTRINSICS

_ATTACHMENTS = ("!dbg", "!DIAssignID", "!heapallocsite")
_FLAGS = re.compile(
    r'!"(?:Debug Info Version|Dwarf Version|DWARF64|CodeView\w*|debug-info-[-\w]+)"'
)
_DEBUG_INFO = "|".join(
    [
        r"!dbg\b(?!\.)",
        "#dbg_",
        *map(re.escape, ["!llvm.dbg.cu", *_ATTACHMENTS[1:], *DEBUG_INTRINSICS]),
    ]
)
_UNITS, _MODULE_FLAGS = "!llvm.dbg.cu", "!llvm.module.flags"

_CODE = re.compile(rf'(?:{TRIVIA.pattern}(?:[^\s;"/]++|"[^"]*+"|"[^\r\n]*+))*+', re.ASCII)
_REFERENCE = re.compile(rf'(![0-9]++)|"[^"]*+"|{COMMENT}')
_NODE_KIND = re.compile(r"[^=]*+=\s*+(?:distinct\s*+|metadata\s*+)?(!\w*+)")
_ATTRIBUTES_COMMENT = re.compile(r"(?:^\r?\n)?^; Function Attrs:.*\n\Z", re.MULTILINE)


class _Definition(NamedTuple):
    """A metadata node or list, read without the parser: a file can have a million."""

    name: str
    place: Place
    #: Such as `!DILocation`; `!` for a tuple.
    kind: str
    references: list[str]


class Stripping:
    def apply(self, rewriter: Rewriter) -> None:
        _Stripper(rewriter).run()


def find(query: Query) -> Iterator[Candidate]:
    for entity in query.module.entities:
        if "dbg" in entity.text and (match := next(find_in_code(_DEBUG_INFO, entity.text), None)):
            place = Place(entity, *match.span())
            yield Candidate(place, "Strip the debug info", partial(_plan, query, place))
            return


def _plan(query: Query, place: Place) -> Stripping:
    if parts_of(query.module):
        refuse(place, "split-file cuts this file into several modules")
    return Stripping()


class _Stripper:
    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._module = rewriter.module
        self._definitions = list(_definitions(self._module))
        self._nodes = {each.name: each for each in self._definitions}
        #: What each node refers to, once it is stripped.
        self._edges = {name: each.references for name, each in self._nodes.items()}
        #: The nodes that the code still refers to.
        self._used: set[str] = set()
        #: The changes to each definition, which take effect only if it stays.
        self._trimmed: dict[Place, list[Place]] = {}
        self._loops: dict[str, bool] = {}

    def run(self) -> None:
        before = None
        mentioned: set[str] = set()
        for entity in self._module.entities:
            if entity.kind is Kind.DECLARE and entity.name in DEBUG_INTRINSICS:
                self._remove_declaration(entity, before)
            elif entity.kind is not Kind.METADATA and re.search("!|#dbg_", entity.text):
                mentioned.update(_references(entity.text))
                for offset, statement in _statements(entity):
                    self._strip_statement(Place(entity, offset, offset), statement)
            before = entity
        self._sweep(mentioned)

    # Code

    def _remove_declaration(self, entity: Entity, before: Entity | None) -> None:
        offset, statement = next(parse_statements(entity.text))
        self._rewriter.remove_text(Place(entity, offset, offset + len(statement.text)))
        if before and (comment := _ATTRIBUTES_COMMENT.search(before.text)):
            self._rewriter.replace_text(Place(before, *comment.span()), "")

    def _strip_statement(self, start: Place, statement: Statement) -> None:
        whole = start._replace(end=start.start + len(statement.text))
        if _is_debug_statement(statement):
            self._rewriter.remove_text(whole)
            return
        gone = [
            node
            for node in _attachments(statement)
            if statement.token(node) in _ATTACHMENTS
            or (statement.token(node) == "!llvm.loop" and self._strip_loop(statement, node))
        ]
        for place in _with_separators(gone, statement, start):
            self._rewriter.replace_text(place, "")
        self._used.update(_references_outside(gone, statement))

    def _strip_loop(self, statement: Statement, attachment: Node) -> bool:
        """Take the locations out of a loop's node. Returns whether it then says nothing."""
        if attachment.children[1].rule != "reference":
            return False  # A node in place cannot refer to itself, so it is no loop's identity.
        name = canonical(statement.tokens[attachment.last])
        pending = [name]
        while pending:  # A hint can hold the node of a follow-up loop.
            node = self._nodes.get(pending.pop())
            if node and node.kind == "!" and node.name not in self._loops:
                self._edges[node.name], left = self._trim(node, self._is_location)
                self._loops[node.name] = left == 1 and self._edges[node.name] == [node.name]
                pending += self._edges[node.name]
        return self._loops.get(name, False)

    # Metadata

    def _is_location(self, element: str) -> bool:
        node = self._nodes.get(element)
        return (node.kind if node else element).startswith("!DILocation")

    def _is_debug_flag(self, element: str) -> bool:
        node = self._nodes.get(element)
        return bool(node and _FLAGS.search(node.place.text))

    def _trim(self, node: _Definition, goes: Callable[[str], bool]) -> tuple[list[str], int]:
        """Drop elements of a tuple. Returns the references and the number of elements left."""
        _, statement = next(parse_statements(node.place.text))
        listed = statement.tree.child("tuple")
        if listed is None:
            return node.references, len(node.references)
        elements = [each for each in listed.children if each.children]
        gone = [each for each in elements if goes(statement.text_of(each))]
        self._trimmed[node.place] = list(_with_separators(gone, statement, node.place))
        return _references_outside(gone, statement), len(elements) - len(gone)

    def _sweep(self, mentioned: set[str]) -> None:
        lists = [each for each in self._definitions if not is_numbered(each.name)]
        debug = [each for each in lists if each.name.startswith(("!llvm.dbg.", "!llvm.gcov"))]
        flags = [each for each in lists if each.name == _MODULE_FLAGS]
        others = [each for each in lists if each not in debug]
        live = self._reach([*self._used, *(name for each in others for name in each.references)])
        # LLVM wants a compile unit to be listed for as long as anything refers to it.
        if any(self._nodes[name].kind == "!DICompileUnit" for name in live):
            debug, flags = [each for each in debug if each.name != _UNITS], []
        dead = {each.place for each in debug}
        roots = [*self._used]
        for each in lists:
            if each in flags:
                references, left = self._trim(each, self._is_debug_flag)
                roots += references
                dead.update([each.place] if each.references and not left else [])
            elif each.place not in dead:
                roots += each.references
        live = self._reach(roots)
        everything = [*mentioned, *(name for each in lists for name in each.references)]
        live |= self._unrelated(self._reach(everything, stripped=False) - live, live)
        for each in self._definitions:
            if each.place in dead or (is_numbered(each.name) and each.name not in live):
                self._rewriter.remove_text(each.place)
            else:
                for place in self._trimmed.get(each.place, ()):
                    self._rewriter.replace_text(place, "")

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
            references = _references(code[0].partition("=")[2])
            place = Place(entity, *code.span())
            yield _Definition(name, place, kind[1] if kind else "!", references)


def _references(text: str) -> list[str]:
    return [canonical(name) for name in _REFERENCE.findall(text) if name]


def _references_outside(gone: list[Node], statement: Statement) -> list[str]:
    return [
        canonical(statement.token(node))
        for node in statement.tree.descendants("META_ID" if statement.fault else "reference")
        if not any(each.first <= node.first <= each.last for each in gone)
    ]


def _statements(entity: Entity) -> list[Located]:
    statements = list(parse_statements(entity.text))
    if any(statement.fault for _, statement in statements):
        old = list(parse_statements(entity.text, old_grammar()))
        return statements if any(statement.fault for _, statement in old) else old
    return statements


def _attachments(statement: Statement) -> list[Node]:
    """In a statement that does not parse, those that are at most a name and a number."""
    if not statement.fault:
        return statement.tree.each("attachment")
    leaves = [*statement.tree.children, Node("end", 0, 0)]
    return [
        Node("attachment", name.first, name.first + (value.rule == "META_ID"), [name, value])
        for name, value in pairwise(leaves)
        if name.rule == "META_NAME" and value.rule in ("META_ID", "ATTACH", "LBRACE", "end")
    ]


def _is_debug_statement(statement: Statement) -> bool:
    if statement.fault:
        first, *others = statement.tokens
        is_call = first in ("call", "tail") and not DEBUG_INTRINSICS.isdisjoint(others)
        return is_call or first.startswith("#dbg_")
    if statement.rule != "instruction" or "llvm.dbg." not in statement.text:
        return statement.rule == "record"
    return read_operation(statement).callee_name in DEBUG_INTRINSICS


def _with_separators(gone: list[Node], statement: Statement, start: Place) -> Iterator[Place]:
    """The text of each node, with the comma or space that sets it off, but without comments."""
    opening = None  # The index of the first token that is left after a tuple's brace.
    for node in gone:
        before = node.first - 1
        if statement.tokens[before] == "{" or node.first == opening:
            opening = node.last + 1 + (statement.tokens[node.last + 1] == ",")
            tokens = range(node.first, opening)
            whole = Span(statement.starts[node.first], statement.starts[opening])
        else:
            before -= statement.tokens[before] == ","
            tokens = range(before + 1, node.last + 1)
            whole = Span(statement.token_span(before).end, statement.span(node).end)
        has_comment = re.search(COMMENT, statement.text[whole.start : whole.end])
        for begin, end in map(statement.token_span, tokens) if has_comment else [whole]:
            yield Place(start.entity, start.start + begin, start.start + end)


TRANSFORMATION = Transformation(
    "strip-debug-info",
    __doc__,
    find,
    category="source",
    takes_errors=True,
    reads_old_ir=True,
    is_local=True,
)
