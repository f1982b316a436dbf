"""A program's output as FileCheck patterns, in the style of LLVM's own tests."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from irls.lit.checks.blocks import GLOBALS, TEXT, TRAILER
from irls.syntax.names import NAME, bare_name
from irls.syntax.outline import Kind
from irls.syntax.source import Source

_TOKEN = re.compile(rf'(?P<name>%{NAME}|(?<![-\w$.])[!#][0-9]++)|"[^"]*+"|(?P<comment>\s*+;.*)')
_LABEL = re.compile(rf"({NAME}):(?:\s*+;.*)?")
_RESULT = re.compile(rf"\s+(%{NAME}) = ")
_SPECIAL = re.compile(r"\[\[+|\{\{+")
_ATTACHMENT = re.compile(r"!([\w.]+) $")
_NODE_NAMES = {"dbg": "DBG", "tbaa": "TBAA", "prof": "PROF", "range": "RNG", "llvm.loop": "LOOP"}
#: FileCheck's regular expressions can refer back to no later group.
_GROUPS = 9
#: FileCheck matches a part of a line, so `1` would also match `10`, and `@g` `@g2`.
#: Of the alignments, only 1 is the start of another that is common.
_OPEN_END = re.compile(rf"(?:(?<!align) -?[1-9][0-9]*| 1|@{NAME})$")
_START, _END = "{{^}}", "{{$}}"
_UNSTEADY = re.compile(
    r"(?<![\w.])/(?:[-\w.]+/)+|\b0x[0-9a-f]{9,}\b|(?:(?<=<stdin>:)|(?<=\.ll:))[0-9]+"
)


class Check(NamedTuple):
    #: Such as `-NEXT`.
    suffix: str
    pattern: str

    def written(self, prefix: str) -> str:
        """Instructions line up, whatever the suffix."""
        is_header = self.suffix in ("-LABEL", "-SAME")
        directive = f"; {prefix}{self.suffix}:".ljust(0 if is_header else len(prefix) + 9)
        return f"{directive} {self.pattern}".rstrip()


def has_functions(output: str) -> bool:
    return bool(re.search(r"^define .*\{\r?$", output, re.MULTILINE))


def sections_of(output: str, with_globals: bool) -> dict[str, list[Check]]:
    """In the order of the output. Each function's checks stand without those of the others."""
    if not has_functions(output):
        return {TEXT: checks} if (checks := list(_text(output))) else {}
    source, numbered = Source.of(output), dict[str, str]()
    types = {entity.name for entity in source.entities if entity.kind is Kind.TYPE}
    sections: dict[str, list[Check]] = {}
    if with_globals and (lines := _lines_of(source, Kind.GLOBAL)):
        sections[GLOBALS] = [Check("", _Captures(types, numbered).line(each)) for each in lines]
    for entity in source.entities:
        if entity.kind is Kind.DEFINE and entity.name and entity.name not in sections:
            lines = entity.text.partition("\n}")[0].split("\n")
            sections[entity.name] = list(_function(lines, _Captures(types, numbered)))
    if with_globals and (lines := _lines_of(source, Kind.ATTRIBUTES, Kind.METADATA)):
        captures = _Captures(types, numbered, known=set(numbered))
        sections[TRAILER] = [Check("", captures.line(each)) for each in lines]
    return sections


def _lines_of(source: Source, *kinds: Kind) -> list[str]:
    lines = (line for e in source.entities if e.kind in kinds for line in e.text.split("\n"))
    return [line for line in lines if line.strip() and not line.startswith(";")]


def _function(lines: list[str], captures: "_Captures") -> Iterator[Check]:
    header, *body = lines
    name = re.search(rf"@{NAME}\(", header)
    cut = name.end() if name else len(header)
    captures.learn_names(header, body)
    yield Check("-LABEL", _escaped(header if header[cut:] == ") {" else header[:cut]))
    if header[cut:] != ") {":
        yield Check("-SAME", captures.line(header[cut:]))
    suffix = "-NEXT"
    for line in body:
        if not line.strip() or line.lstrip().startswith(";"):
            suffix = ""
            continue
        label = _LABEL.fullmatch(line)
        yield Check(suffix, captures.label(label[1]) if label else captures.line(line))
        suffix = "-NEXT"


def _text(output: str) -> Iterator[Check]:
    """Paths and addresses differ from run to run, and new checks move the lines of the file."""
    suffix = ""
    for line in output.split("\n"):
        is_text = line.strip() and line.replace("\t", "").isprintable()
        if not is_text or line.startswith(("; ModuleID", 'source_filename = "<stdin>"')):
            suffix = ""
            continue
        pattern = "{{.*}}".join(map(_escaped, _UNSTEADY.split(line.rstrip())))
        yield Check(
            suffix, pattern + (_END if line[-1] == pattern[-1] and line[-1].isdigit() else "")
        )
        suffix = "-NEXT"


def _escaped(text: str) -> str:
    """Escape FileCheck's own brackets. lit's keywords are left to `checks/escaping.py`."""
    return _SPECIAL.sub(lambda run: "{{" + "".join(f"\\{c}" for c in run[0]) + "}}", text)


class _Captures:
    """A value is captured where the checks first meet it, and is that variable from then on."""

    def __init__(
        self, types: set[str | None], numbered: dict[str, str], known: set[str] | None = None
    ):
        self._blocks: set[str] = set()
        self._values: set[str] = set()
        #: The names that are the start of another.
        self._stems: set[str] = set()
        self._types = types
        #: The variable of each node and group, which is the same all over the module.
        self._numbered = numbered
        self._variables: dict[str, str] = {}
        self._known = known or set()
        #: What this line has captured, with the number of its group.
        self._groups: dict[str, int] = {}

    def learn_names(self, header: str, body: list[str]) -> None:
        self._blocks = {f"%{match[1]}" for match in map(_LABEL.fullmatch, body) if match}
        self._values = {match[1] for match in map(_RESULT.match, body) if match}
        names = sorted({*self._blocks, *self._values, *re.findall(rf"%{NAME}", header)})
        self._stems = {name for name, following in pairwise(names) if following.startswith(name)}

    def label(self, bare: str) -> str:
        self._groups = {}
        return f"{self._variable(f'%{bare}', '.*')}:"

    def line(self, text: str) -> str:
        self._groups, parts, done = {}, list[str](), 0
        for match in _TOKEN.finditer(text):
            name = match["name"]
            is_type = name in self._types and name not in self._values and name not in self._blocks
            if match["comment"] or (name and not is_type):
                parts.append(_escaped(text[done : match.start()]))
                parts.append(self._use(name, text[: match.start()][-30:]) if name else "")
                done = match.end()
        pattern = "".join(parts) + _escaped(text[done:])
        is_open = _OPEN_END.search(text[done:]) or self._ends_in_a_stem(text, pattern)
        # Nor may `call` match `tail call`.
        return (
            (_START if text.lstrip().startswith("call ") else "")
            + pattern
            + (_END if is_open else "")
        )

    def _ends_in_a_stem(self, text: str, pattern: str) -> bool:
        """Such as `%1`, where there is also a `%10`."""
        name = text.rpartition(" ")[2]
        return name in self._stems and pattern.endswith(f"[[{self._variables.get(name)}]]")

    def _use(self, name: str, before: str) -> str:
        if name[0] == "#":
            self._numbered.setdefault(name, f"ATTR{name[1:]}")
            return f"#{self._variable(name, '[0-9]+')}"
        if name[0] == "!":
            kind = _ATTACHMENT.search(before)
            self._numbered.setdefault(
                name, _NODE_NAMES.get(kind[1] if kind else "", "META") + name[1:]
            )
            return self._variable(name, "![0-9]+")
        return (
            f"%{self._variable(name, '.*')}"
            if name in self._blocks
            else self._variable(name, "%.*")
        )

    def _variable(self, name: str, pattern: str) -> str:
        variable = self._numbered.get(name) or self._variables.get(name) or self._fresh(name)
        if name not in self._known:
            self._known.add(name)
            self._groups[name] = len(self._groups) + 1
            return f"[[{variable}:{pattern}]]"
        return f"{{{{{pattern}}}}}" if self._groups.get(name, 0) > _GROUPS else f"[[{variable}]]"

    def _fresh(self, name: str) -> str:
        stem = re.sub(r"[^A-Z0-9]", "_", re.sub(r"^\.", "DOT", bare_name(name)).upper())
        stem = stem if stem[:1].isalpha() else f"{'BB' if name in self._blocks else 'TMP'}{stem}"
        taken = {*self._variables.values(), *self._numbered.values()}
        while stem in taken or re.fullmatch(
            rf"(?:ATTR|META|{'|'.join(_NODE_NAMES.values())})\d+", stem
        ):
            stem += "_"
        self._variables[name] = stem
        return stem
