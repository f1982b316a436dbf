"""Turns the names and numbers in IR into FileCheck variables, as LLVM's scripts do."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from irls.lit.utc.names import Shape, shape_of_check, stable_names
from irls.lit.utc.options import Options

LOCAL, ATTRIBUTES, GLOBAL, NODE = "%", "#", "@", "!"

_LOCAL_NAME = r"[\w$.-]+?"
_NUMBER, _NODE = "[0-9]+", "![0-9]+"
#: It appears in the checks, so its spelling is part of the format.
GLOBAL_NAME = r"[a-zA-Z0-9_$\"\\.-]*[a-zA-Z_$\"\\.-][a-zA-Z0-9_$\"\\.-]*"
#: A name counts only before one of these, which is consumed with it.
_DELIMITER = r"[,\s()}\]]|\Z"
_ATTACHMENTS = {
    "dbg": "DBG",
    "DIAssignID": "DIASSIGNID",
    "prof": "PROF",
    "tbaa": "TBAA",
    "tbaa.struct": "TBAA_STRUCT",
    "range": "RNG",
    "llvm.loop": "LOOP",
    "llvm.access.group": "ACC_GRP",
}


class Kind(NamedTuple):
    """One way in which IR spells something that is captured."""

    #: What the variable for a number is called, as `TMP` in `TMP1`.
    stem: str
    namespace: str
    #: Regular expressions for what comes before the name, and for the name.
    before: str
    name: str
    after: str = ""


class Reference(NamedTuple):
    kind: Kind
    before: str
    name: str

    @property
    def key(self) -> tuple[str, str]:
        return self.kind.namespace, self.name


@dataclass
class Variable:
    kind: Kind
    #: What all references have before and after the name. The variable captures that too.
    before: str
    after: str


#: By namespace and name.
Variables = dict[tuple[str, str], Variable]


@cache
def _kinds_in_code(version: int) -> tuple[Kind, ...]:
    """Where two match at one place, the first wins."""
    blocks = Kind("BB", LOCAL, "label %", _LOCAL_NAME), Kind("BB", LOCAL, "^", _LOCAL_NAME, ":")
    return (
        *(blocks if version >= 5 else ()),
        Kind("TMP", LOCAL, "%", _LOCAL_NAME),
        Kind("ATTR", ATTRIBUTES, "#", _NUMBER),
        Kind("GLOB", GLOBAL, "@", _NUMBER),
        Kind("GLOBNAMED", GLOBAL, "^@", GLOBAL_NAME),
        *(Kind(stem, NODE, f"!{name} ", _NODE) for name, stem in _ATTACHMENTS.items()),
        Kind("META", NODE, "^", _NODE),
        Kind("META", NODE, "![a-z.]+ ", _NODE),
        Kind("META", NODE, "[, (]", _NODE),
    )


#: Outside functions, only numbers are captured.
_KINDS_IN_SECTIONS = (
    Kind("ATTR", ATTRIBUTES, "attributes #", _NUMBER),
    Kind("GLOB", GLOBAL, "@", _NUMBER),
    Kind("META", NODE, "", _NODE),
)


@cache
def _pattern(kinds: tuple[Kind, ...]) -> re.Pattern[str]:
    spellings = "|".join(f"({each.before})({each.name}){each.after}" for each in kinds)
    return re.compile(rf"(?P<space>\s*)(?:{spellings})(?P<delimiter>{_DELIMITER})")


def _reference(match: re.Match[str], kinds: tuple[Kind, ...]) -> Reference:
    spelt = zip(kinds, match.groups()[1::2], match.groups()[2::2], strict=False)
    return next(Reference(kind, before, name) for kind, before, name in spelt if name is not None)


def _split(line: str, kinds: tuple[Kind, ...]) -> Iterator[str | Reference]:
    """Text and references by turns.

    Each search starts on a new string, so `^` also matches right after a reference. That is why the
    scripts capture `@f` in `call %T @f()`, and leave it alone in `call i32 @f()`.
    """
    text = ""
    while match := _pattern(kinds).search(line):
        yield text + line[: match.end("space")]
        yield _reference(match, kinds)
        text, line = match["delimiter"], line[match.end() :]
    yield text + line


def without_locals(text: str, version: int, names: set[str], collects: bool = False) -> str:
    """Drop the locals with those names. With `collects`, drop all, and add their names."""
    kinds = _kinds_in_code(version)

    def drop(match: re.Match[str]) -> str:
        reference = _reference(match, kinds)
        if reference.kind.namespace != LOCAL or not (collects or reference.name in names):
            return match[0]
        names.add(reference.name)
        return match["space"] + match["delimiter"]

    return _pattern(kinds).sub(drop, text)


class Captures:
    """The variables of one function or section. Each is defined where it first appears."""

    def __init__(self, options: Options, shared: Variables, tbaa_stems: dict[str, str]) -> None:
        """`shared` has the module-level variables that earlier checks define, and gets new ones."""
        self._options = options
        self._variables = {LOCAL: Variables(), GLOBAL: shared, ATTRIBUTES: shared, NODE: shared}
        self._tbaa_stems = tbaa_stems

    def in_code(self, lines: Sequence[str], old_patterns: Sequence[str] = ()) -> list[str]:
        """Where a line is like one of the old patterns, its variables keep their old names."""
        return self._captured(lines, _kinds_in_code(self._options.version), old_patterns)

    def in_section(self, line: str) -> str:
        return self._captured([line], _KINDS_IN_SECTIONS, ())[0]

    def _captured(
        self, lines: Sequence[str], kinds: tuple[Kind, ...], old_patterns: Sequence[str]
    ) -> list[str]:
        lines = [line.replace("%.", "%dot") for line in lines]
        if self._options.preserves_names:
            return lines
        parameters = list(self._variables[LOCAL])
        parts = [list(_split(line, kinds)) for line in lines]
        references = [[each for each in line if isinstance(each, Reference)] for line in parts]
        undefined = {each.key for line in references for each in line if self._is_first(each)}
        renaming = {}
        if old_patterns:
            shapes = [
                Shape.of(
                    [e for e in line if isinstance(e, str)], [self._name(e.key) for e in named]
                )
                for line, named in zip(parts, references, strict=True)
            ]
            fixed = {self._name(key) for key in (*parameters, *self._variables[NODE])}
            renaming = stable_names([shape_of_check(e) for e in old_patterns], shapes, fixed)
        return [
            "".join(e if isinstance(e, str) else self._spelt(e, renaming, undefined) for e in line)
            for line in parts
        ]

    def _is_first(self, reference: Reference) -> bool:
        """Take note of a reference, and say whether it is the first to its variable."""
        kind, variables = reference.kind, self._variables[reference.kind.namespace]
        before = reference.before if kind.namespace == LOCAL else ""
        if variable := variables.get(reference.key):
            variable.before = before if variable.before == before else ""
            variable.after = kind.after if variable.after == kind.after else ""
        else:
            variables[reference.key] = Variable(kind, before, kind.after)
        return variable is None

    def _name(self, key: tuple[str, str]) -> str:
        namespace, name = key
        stem, name = self._variables[namespace][key].kind.stem, name.removeprefix("!")
        if name.isdigit():
            name = stem + name
        elif re.fullmatch(rf"{stem}[0-9]+", name, re.IGNORECASE):
            name = self._options.name_prefix + name
        return re.sub("[-.]", "_", name).upper()

    def _spelt(
        self, reference: Reference, renaming: dict[str, str], undefined: set[tuple[str, str]]
    ) -> str:
        variable = self._variables[reference.kind.namespace][reference.key]
        name = self._name(reference.key)
        name = renaming.get(name, name)
        if variable.kind.stem == "TBAA":
            name = self._tbaa_stems.get(reference.name, "") + name
        if reference.key in undefined:
            undefined.remove(reference.key)
            pattern = ".*" if variable.kind.namespace == LOCAL else variable.kind.name
            name += f":{variable.before}{pattern}{variable.after}"
        before = "" if variable.before else reference.before
        return f"{before}[[{name}]]{'' if variable.after else reference.kind.after}"


def tbaa_stems(output: str) -> dict[str, str]:
    """From version 6, the variable for `!tbaa !3` is named after its type, as in `INT_TBAA3`."""
    nodes = {
        name: [operand.strip() for operand in operands.split(",")]
        for name, operands in re.findall(r"(?m)^(![0-9]+) = !\{(.*)\}", output)
    }
    stems = {}
    for tag in set(re.findall(r"!tbaa (![0-9]+)", output)):
        access_type = nodes.get("".join(nodes.get(tag, [])[1:2]), [""])[0]
        if not (match := re.fullmatch(r'!"(.*)"', access_type)):
            return {}  # The scripts do not read the newer form of type nodes.
        stems[tag] = _type_word(match[1]).replace(" ", "_").upper() + "_"
    return stems


def _type_word(name: str) -> str:
    if name.startswith("p") and " " in name:  # Such as `p1 int`, for `int *`.
        pointee = name.partition(" ")[2]
        return "charptr" if pointee.startswith("omnipotent") else f"{pointee}ptr"
    if name.startswith("any"):
        return "anyptr"
    return "char" if name.startswith("omnipotent") else name
