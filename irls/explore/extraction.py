"""Some functions as a module of their own, with what they reach and in the author's own text.

References are found with regular expressions, and only in what is kept, so the cost is that of the
extract and not of the file.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from irls.explore.linkage import declaration_of, implicit_numbers, stand_in_for
from irls.explore.nodes import nodes_of
from irls.ir.function import Function
from irls.ir.module import Module
from irls.ir.references import find_blockaddresses
from irls.ir.symbol import Variable
from irls.support.cancellation import checkpoint
from irls.syntax.names import NAME, UNNAMED, canonical, is_numbered
from irls.syntax.outline import Entity, Kind
from irls.syntax.passages import Passage, passage_of, passage_of_node
from irls.syntax.tokens import COMMENT

REFERENCE = re.compile(
    rf'([@%]{NAME}|[!#][0-9]++|\$(?<![-\w$.]\$){NAME})|"[^"]*+"|{COMMENT}', re.ASCII
)
_OWN_COMDAT = re.compile(r"\bcomdat\b(?!\s*\()")
#: Like a `blockaddress`, it needs the body of the function that it names.
_RECOVERS = re.compile(rf"@llvm\.localrecover\(ptr[^@,]*(?P<function>@{NAME})")
_ASSEMBLY = re.compile(r"\s*module")
_ALIAS = re.compile(r'=[^"]*?\b(?:alias|ifunc)\s')
#: What a compile unit lists does not depend on any one function.
_LIST_OF_UNIT = re.compile(
    r",\s*(enums|retainedTypes|globals|imports|macros):\s*(![0-9]+|!\{[^{}]*\})"
)
#: The order of a global's uses is a list of all of them.
_USE_ORDER = re.compile(rf"^[ \t]*uselistorder(?![^,\n]*%{NAME},).*\n?", re.MULTILINE)
_ATTRIBUTES_COMMENT = re.compile(r"^; Function Attrs:.*\n", re.MULTILINE)
#: These bear on the code of every function.
_LISTS_FOR_ALL = "!llvm.module.flags", "!llvm.errno.tbaa"
_UNITS = "!llvm.dbg.cu"

#: Gives the code to use for an entity or a node, from its name and its code.
Revision = Callable[[str, str], str]


def extract(
    module: Module,
    functions: Iterable[Function],
    revise: Revision = lambda _, code: code,
    with_variables: bool = False,
) -> str:
    """It is valid if the module is. `revise` is applied before references are followed."""
    bodies = {each.name for each in functions}
    others = [each.name for each in module.variables] if with_variables else []
    return _Extract(module, bodies, revise).text([*bodies, *others])


def references(code: str) -> Iterator[str]:
    """The globals, types, comdats, groups and nodes that it names, and its own values."""
    return map(canonical, filter(None, set(REFERENCE.findall(code))))


class _Extract:
    def __init__(self, module: Module, bodies: set[str], revise: Revision) -> None:
        self._module = module
        self._bodies = bodies
        self._revise = revise
        #: Each passage by its name, after its place in the file.
        self._kept: dict[str, tuple[tuple[int, int], Passage]] = {}
        self._nodes = nodes_of(module)
        self._unnamed = implicit_numbers(module)
        self._units: list[str] = []

    def text(self, roots: Iterable[str]) -> str:
        self._reach(roots)
        for index, entity in enumerate(self._module.entities):
            if self._goes_without_saying(entity):
                passage = passage_of(entity, self._module.source)
                self._kept[f";{index}"] = (index, 0), passage
        self._keep_lists()
        for name in self._units:
            place, unit = self._kept[name]
            self._kept[name] = place, unit._replace(code=_LIST_OF_UNIT.sub(self._trim, unit.code))
        return self._joined()

    def _goes_without_saying(self, entity: Entity) -> bool:
        """What no name leads to. A group's further definitions add to its first."""
        if entity.kind is Kind.ATTRIBUTES and entity.name in self._kept:
            return self._module.entity(entity.name) is not entity
        return entity.kind in (Kind.PREAMBLE, Kind.PROPERTY) and not _ASSEMBLY.match(entity.text)

    def _reach(self, roots: Iterable[str]) -> None:
        pending = list(roots)
        while pending:
            name = pending.pop()
            if name in self._kept or (found := self._look_up(name)) is None:
                continue
            checkpoint()
            place, passage = found
            code = self._revise(name, passage.code)
            self._kept[name] = place, passage._replace(code=code)
            if "!DICompileUnit" in code:
                self._units.append(name)
                code = _LIST_OF_UNIT.sub("", code)
            pending += references(code)
            if name[0] == "@":
                pending += self._implied_by(name, code)

    def _implied_by(self, name: str, code: str) -> Iterator[str]:
        if "comdat" in code and _OWN_COMDAT.search(code):
            symbol = self._module.symbol(name)
            yield from filter(None, [symbol and symbol.comdat])
        for match in (*find_blockaddresses(code), *_RECOVERS.finditer(code)):
            if (owner := canonical(match["function"])) not in self._bodies:
                self._bodies.add(owner)
                self._kept.pop(owner, None)
                yield owner

    def _look_up(self, name: str) -> tuple[tuple[int, int], Passage] | None:
        source = self._module.source
        if name[0] == "!":
            node = self._nodes.find(name)
            return node and ((source.index_of(node[0]), node[1]), passage_of_node(*node, source))
        if (entity := self._module.entity(name) or self._unnamed.get(name)) is None:
            return None
        passage = self._passage(name, entity)
        if name in self._unnamed:
            passage = passage._replace(code=passage.code.replace(UNNAMED, name, 1))
        return (source.index_of(entity), 0), passage

    def _passage(self, name: str, entity: Entity) -> Passage:
        source = self._module.source
        passage = passage_of(entity, source)
        if "uselistorder" in (text := str(passage)):
            passage = Passage(*map(partial(_USE_ORDER.sub, ""), passage))
        symbol = self._module.symbol_of(entity)
        if isinstance(symbol, Function) and symbol.is_definition and name not in self._bodies:
            # Its other comments are about the body, and may well be CHECK lines.
            above = source.newline + "".join(_ATTRIBUTES_COMMENT.findall(passage.above))
            passage = Passage(above, declaration_of(symbol) + source.newline, "")
        elif isinstance(symbol, Variable) and _ALIAS.search(text) and not self._has_target(symbol):
            passage = Passage("", stand_in_for(symbol, self._module) + source.newline, "")
        return passage

    def _has_target(self, alias: Variable, depth: int = 0) -> bool:
        if not alias.is_alias:
            return True
        named = (self._module.symbol(each) for each in references(alias.statement.text))
        return depth < 100 and all(
            self._has_target(each, depth + 1)
            if isinstance(each, Variable)
            else each.name in self._bodies
            for each in named
            if each and each is not alias
        )

    # Lists of metadata

    def _keep_lists(self) -> None:
        """Named metadata keeps the elements that are about what is kept."""
        for name in sorted(self._nodes.lists, key=_UNITS.__eq__):  # Others may yet reach a unit.
            found = self._look_up(name)
            assert found
            place, passage = found
            elements = list(filter(None, REFERENCE.findall(passage.code)))
            kept = self._units if name == _UNITS else [e for e in elements if self._stays(name, e)]
            if kept:
                self._reach(kept)
                if sorted(kept) != sorted(elements):
                    code = f"{name} = !{{{', '.join(kept)}}}{self._module.source.newline}"
                    passage = passage._replace(code=code)
                self._kept[name] = place, passage

    def _stays(self, list_name: str, element: str) -> bool:
        code = self._revise(element, self._nodes.passage(element).code)
        if list_name in _LISTS_FOR_ALL:
            return bool(code) and '!"CG Profile"' not in code
        return any(each in self._bodies for each in references(code))

    def _trim(self, field: re.Match[str]) -> str:
        """Of its lists, a unit keeps just the variables that are still there."""
        code = self._nodes.passage(field[2]).code if is_numbered(field[2]) else field[2]
        kept = [each for each in REFERENCE.findall(code.rpartition("=")[2]) if each in self._kept]
        return f", globals: !{{{', '.join(kept)}}}" if field[1] == "globals" and kept else ""

    def _joined(self) -> str:
        """With a blank line wherever the kind of definition changes."""
        newline, entities = self._module.source.newline, self._module.entities
        parts: list[str] = []
        last = None
        for (index, _), (above, code, below) in sorted(self._kept.values()):
            kind = entities[index].kind
            body = above.lstrip("\r\n") + code + below
            is_apart = kind is not last or (above[:1].isspace() and kind is not Kind.GLOBAL)
            if parts and last is not Kind.PREAMBLE and is_apart:
                parts.append(newline)
            parts.append(body if body.endswith(("\n", "\r")) or not body else body + newline)
            last = kind
        return "".join(parts)
