"""A copy whose debug locations are the lines of the IR itself, in place of any that it had.

So LLVM's remarks and `.loc` directives name the user's own lines, with or without `-g`.
"""

import re
from itertools import count

from irls.explore.extraction import Revision
from irls.explore.nodes import nodes_of
from irls.ir.function import Function
from irls.ir.instructions import Instruction
from irls.ir.module import Module
from irls.syntax.text import Edit, apply_edits
from irls.syntax.tokens import COMMENT

#: The name of the source file in those locations.
FILE = "irls.lines"

_NODE = r"(?:![0-9]++|(?:distinct\s++)?!\w++\((?:[^()]|\([^()]*\))*+\))"
_ATTACHMENT = re.compile(
    rf'("[^"]*+"|{COMMENT})|,?\s*+!(?:dbg|DIAssignID|heapallocsite)\s++{_NODE}', re.ASCII
)
_ELEMENT = re.compile(rf",\s*+({_NODE})")
_FLAG = re.compile(r'!"(?:Debug Info Version|Dwarf Version|DWARF64|CodeView\w*|debug-info-[-\w]+)"')
#: Far above any number that a file uses.
_FIRST_NUMBER = 4_000_000_000


class Locator:
    """Give `revise` to an extraction, and `complete` its result."""

    def __init__(self, module: Module, emission: str) -> None:
        """`emission` is the `emissionKind` of the compile unit."""
        self._module = module
        self._strip = without_debug_info(module)
        self._numbers = (f"!{number}" for number in count(_FIRST_NUMBER))
        self._unit, self._file, self._type, flag = (next(self._numbers) for _ in range(4))
        self._added = [
            f"!llvm.dbg.cu = !{{{self._unit}}}",
            f"!llvm.module.flags = !{{{flag}}}",
            f'{flag} = !{{i32 2, !"Debug Info Version", i32 3}}',
            f'{self._file} = !DIFile(filename: "{FILE}", directory: "")',
            f"{self._type} = !DISubroutineType(types: !{{}})",
            f"{self._unit} = distinct !DICompileUnit(language: DW_LANG_C, file: {self._file}, "
            f"isOptimized: true, emissionKind: {emission}, nameTableKind: None)",
        ]
        #: The first instruction on each line, which counts from 1.
        self.instructions: dict[int, Instruction] = {}

    def revise(self, name: str, code: str) -> str:
        function = self._module.function(name) if name[0] == "@" else None
        if function and function.is_definition and code.lstrip().startswith("define"):
            return self._located(function)
        return self._strip(name, code)

    def complete(self, extract: str) -> str:
        return "\n".join([extract, *self._added, ""])

    def _located(self, function: Function) -> str:
        scope, text = next(self._numbers), function.entity.text
        line = self._module.source.position_of(function.place).line + 1
        self._added.append(
            f'{scope} = distinct !DISubprogram(name: "f{scope[1:]}", file: {self._file}, '
            f"line: {line}, scopeLine: {line}, type: {self._type}, unit: {self._unit}, "
            "spFlags: DISPFlagDefinition | DISPFlagOptimized)"
        )
        _, start, end = function.place
        edits = [Edit(start, end, f"{_without_attachments(text[start : end - 1])} !dbg {scope} {{")]
        for item in (item for block in function.blocks for item in block.items):
            _, start, end = item.place
            if item.is_debug:
                edits.append(Edit(start, end, ""))
            elif isinstance(item, Instruction):
                line = self._module.source.position_of(item.place).line + 1
                self.instructions.setdefault(line, item)
                location = f"!DILocation(line: {line}, column: 1, scope: {scope})"
                code = _without_attachments(item.statement.text)
                edits.append(Edit(start, end, f"{code}, !dbg {location}"))
        close = function.body.close
        return apply_edits(text if close is None else text[: close + 1], edits) + "\n"


def without_debug_info(module: Module) -> Revision:
    def unless_location(element: re.Match[str]) -> str:
        """The node of a loop has the places where it starts and ends."""
        code = nodes_of(module).passage(element[1]).code if element[1][1].isdigit() else element[1]
        return "" if "!DILocation" in code else element[0]

    def strip(name: str, code: str) -> str:
        if name[0] == "!":
            return "" if _FLAG.search(code) else _ELEMENT.sub(unless_location, code)
        function = module.function(name) if name[0] == "@" and "dbg" in code else None
        if function and code == function.entity.text[: len(code)]:
            debug = (item for block in function.blocks for item in block.items if item.is_debug)
            code = apply_edits(code, (Edit(*each.place[1:], "") for each in debug))
        return _without_attachments(code)

    return strip


def _without_attachments(code: str) -> str:
    return _ATTACHMENT.sub(r"\1", code) if "!" in code else code
