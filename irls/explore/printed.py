"""Excerpts of a module that LLVM has printed, without debug info and with numbers of their own.

Unlike `extraction.py`, this relies on LLVM's layout. So it is quick enough to use at each step of
a pipeline, and two excerpts have the same text if they differ only in LLVM's numbering.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import count

from irls.explore.extraction import REFERENCE
from irls.explore.linkage import declaration_of
from irls.ir.function import Function
from irls.ir.module import Module
from irls.support.caches import cached_property
from irls.syntax.names import NAME

#: The code of entities and metadata nodes, by their names.
Parts = dict[str, str]

_DEFINITION = re.compile(
    r'\n(?:de(?:fine|clare) (?:[^@"\n]++|"[^"\n]*+")*+|attributes )?'
    rf"([@%$!#]{NAME})(?! = (?:distinct )?!(?:DI|GenericDI))"
)
_PROPERTY = re.compile(r"\n((?:target|module asm) .*)")
_IGNORED = re.compile(
    r'("[^"]*+")|,? !(?:dbg|DIAssignID) ![0-9]++| ++; .*'
    r"|\n ++(?:#dbg_|(?:tail )?call void @llvm\.dbg\.).*"
)
_NUMBERED = re.compile(r'"[^"]*+"|[!#][0-9]++')
_GLOBAL = re.compile(rf'(@{NAME})|"[^"]*+"')
#: Each of these is valid only with the body of the function that it names.
_ALIAS = re.compile(rf"@{NAME} = (?:[\w()]+ )*?(?:alias|ifunc) ")
_FOREIGN_BLOCK = re.compile(rf"blockaddress\((@{NAME})")
#: These bear on the code of every function.
_LISTS = "!llvm.module.flags", "!llvm.errno.tbaa"
#: The name of the part with the triple, the layout and the module's assembly.
PROPERTIES = "target"


class Printed:
    def __init__(self, text: str) -> None:
        self.text = text
        self._lines = f"\n{text}\n"
        self._starts = {each[1]: each.start() + 1 for each in _DEFINITION.finditer(self._lines)}
        self._codes: Parts = {}

    def __contains__(self, name: str) -> bool:
        return name in self._starts

    def defines(self, name: str) -> bool:
        """Whether it is a function with a body."""
        return name in self._starts and self._lines.startswith("define ", self._starts[name])

    @property
    def globals(self) -> list[str]:
        return [name for name in self._starts if name[0] == "@"]

    def first_line(self, name: str) -> str:
        start = self._starts[name]
        return _cleaned(self._lines[start : self._lines.index("\n", start)])

    def header(self, name: str) -> str:
        """Its first line with the attribute group written out, and no numbers that may shift."""

        def spelt(match: re.Match[str]) -> str:
            if match[0][0] == "#":
                return self.code(match[0]).partition(" = ")[2].strip("{ }")
            return "!{}" if match[0][0] == "!" else match[0]

        return _NUMBERED.sub(spelt, self.first_line(name))

    def code(self, name: str) -> str:
        if name not in self._codes:
            start = self._starts[name]
            if self.defines(name):
                code = _cleaned(self._lines[start : self._lines.index("\n}\n", start) + 2])
            else:
                code = self.first_line(name)
            self._codes[name] = code
        return self._codes[name]

    @cached_property
    def users(self) -> Mapping[str, list[str]]:
        """For each global, those whose code names it, itself included."""
        found = defaultdict(list)
        for user in self.globals:
            for name in dict.fromkeys(globals_in(self.code(user))):
                found[name].append(user)
        return found

    def excerpt(self, roots: Iterable[str], bodies: Iterable[str]) -> tuple[Parts, list[str]]:
        """All that the roots reach, and the functions among that whose bodies are left out."""
        parts: Parts = {PROPERTIES: self._properties}
        kept, left_out = set(bodies), dict[str, None]()
        pending = [*roots, *_LISTS]
        for name in pending:
            if name in parts or name not in self._starts:
                continue
            if self.defines(name) and name not in kept:
                left_out[name] = None
                continue
            parts[name] = code = self._list(name) if name in _LISTS else self.code(name)
            kept.update(_FOREIGN_BLOCK.findall(code))
            if _ALIAS.match(code):
                kept.update(globals_in(code))
            pending += dict.fromkeys(filter(None, REFERENCE.findall(code)))
            if name[0] == "@" and " comdat" in code:
                pending.append(f"${name[1:]}")
        return parts, [name for name in left_out if name not in parts]

    def headers(
        self, functions: Iterable[str], line_of: Callable[[str], str] | None = None
    ) -> Parts:
        """Defined functions as declarations, with their attribute groups and types."""
        parts = {name: _declared((line_of or self.first_line)(name)) for name in functions}
        pending = list(parts.values())
        for code in pending:
            for name in REFERENCE.findall(code):
                if name[:1] in ("#", "%") and name in self._starts and name not in parts:
                    parts[name] = self.code(name)
                    pending.append(parts[name])
        return parts

    @cached_property
    def _properties(self) -> str:
        end = next(iter(self._starts.values()), len(self._lines))
        return "\n".join(_PROPERTY.findall(self._lines, 0, end))

    def _list(self, name: str) -> str:
        """The profile of calls is left out, since it names functions from all over the module."""
        elements = (each for each in _NUMBERED.findall(self.code(name)) if each in self)
        kept = (each for each in elements if '!"CG Profile"' not in self.code(each))
        return f"{name} = !{{{', '.join(kept)}}}"


def as_module(*excerpts: Parts) -> str:
    """Each excerpt has its own numbers. Where two define a name, the first counts."""
    counters = {"!": count(), "#": count()}
    lines: dict[str, str] = {}
    for parts in excerpts:
        numbers = {e: f"{e[0]}{next(counters[e[0]])}" for e in parts if _is_numbered(e)}
        for name, code in parts.items():
            lines.setdefault(numbers.get(name, name), _renumbered(code, numbers))
    return "".join(f"{lines[name]}\n" for name in sorted(lines, key=_rank))


def _rank(name: str) -> tuple[bool, bool, int]:
    """LLVM must meet the layout first, a type before its use, and unnamed globals in order."""
    number = int(name[1:]) if name[0] == "@" and name[1:].isdigit() else -1
    return name != PROPERTIES, name[0] != "%", number


def own_text(name: str, parts: Parts) -> str:
    """One global's code with its groups and metadata, and nothing of the globals that it names."""
    own, pending = {}, [name]
    for each in pending:
        if each in parts and each not in own:
            own[each] = parts[each]
            pending += filter(_is_numbered, _NUMBERED.findall(parts[each]))
    return as_module(own)


def globals_in(code: str) -> Iterator[str]:
    return filter(None, _GLOBAL.findall(code))


def _is_numbered(name: str) -> bool:
    return name[0] in "!#" and name[1:].isdigit()


def _renumbered(code: str, numbers: Mapping[str, str]) -> str:
    """A node that has no number is debug info."""
    return _NUMBERED.sub(lambda e: e[0] if e[0][0] == '"' else numbers.get(e[0], "!{}"), code)


def _cleaned(code: str) -> str:
    return _IGNORED.sub(r"\1", code)


@lru_cache(4096)
def header_of(line: str) -> Function:
    """The first line of a definition, parsed."""
    return next(iter(Module.of(f"{line}\n  unreachable\n}}\n").definitions))


def _declared(line: str) -> str:
    return declaration_of(header_of(line))
