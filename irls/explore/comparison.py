"""Two versions of some IR, set side by side so that only the change differs.

The old side is renumbered to agree with the new one, which keeps its true text. Lines are first
aligned without their numbers, and each old number takes the new one that it most often faces. That
is only a renaming, so a poor guess can make a diff longer, but cannot hide a change to the code.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import dropwhile, groupby
from typing import NamedTuple

from rapidfuzz.distance import Indel

from irls.support.caches import cached_property
from irls.support.cancellation import checkpoint
from irls.syntax.outline import Kind
from irls.syntax.passages import passage_of
from irls.syntax.source import Source

_CONTEXT = 3
#: Each step starts from the lines that the one before has left.
_CACHED_LINES = 1 << 14
_NUMBER = re.compile(r'(?<![-\w$.])([%!#][0-9]++)(?![-\w$.])|^\s*+([0-9]++):|"[^"]*+"|;.*')
_DEFINITION = re.compile(r"\s*+(?:([0-9]++):|(?:attributes )?([%#][0-9]++) = )(\w*+)")
_PREDECESSORS = re.compile(r"\s*+; (?:preds = .*|No predecessors!)")
_GROUP = re.compile(r" (#(?:old\.)?[0-9]++)")
_DEBUG_LINE = re.compile(r"\s*+(?:#dbg_|(?:tail )?call void @llvm\.dbg\.)")
_DEBUG_ATTACHMENT = re.compile(r",? !(?:dbg|DIAssignID) ![0-9]++")


class Row(NamedTuple):
    """A line of either side, or of both. Then `old` is the same as `new`."""

    old: str | None
    new: str | None

    @property
    def is_change(self) -> bool:
        return self.old != self.new


class Section(NamedTuple):
    """A function, or all else that stands between two functions."""

    function: str | None
    rows: list[Row]

    @property
    def is_changed(self) -> bool:
        return any(row.is_change for row in self.rows)


class Comparison:
    """Debug info shows only if nothing else differs."""

    def __init__(self, before: Source, after: Source, function: str | None = None) -> None:
        """With a function, all else is left out."""
        self._sides = before, after
        self._function = function

    @classmethod
    def of(cls, before: str, after: str, function: str | None = None) -> "Comparison":
        return cls(Source.of(before), Source.of(after), function)

    @cached_property
    def sections(self) -> list[Section]:
        old, new = (_parts(side, with_nodes=False) for side in self._sides)
        return _differences(old, new, self._function)


def edit_between(before: Source, after: Source, is_about_text: bool = False) -> list[Section]:
    """What an edit has changed, at little cost for the rest of the file.

    Numbers, metadata and debug info show if the edit is about the text, or changes nothing else.
    """
    old, new = (_parts(side, with_nodes=True) for side in (before, after))
    for name in [name for name, text in old.items() if new.get(name) == text]:
        del old[name], new[name]
    code = [{k: v for k, v in side.items() if k != Kind.METADATA.value} for side in (old, new)]
    return ([] if is_about_text else _differences(code[0], code[1])) or [
        _to_the_letter(name, _lines(old.get(name, "")), _lines(new.get(name, "")))
        for name in _merged(old, new)
    ]


def _to_the_letter(name: str, old: list[str], new: list[str]) -> Section:
    if name[0] == "@":
        return Section(name, _rows(old, new, key=str))
    # To align a million metadata nodes would take gigabytes.
    shared = set(old) & set(new)
    rows = [Row(line, None) for line in old if line not in shared]
    return Section(None, rows + [Row(None, line) for line in new if line not in shared])


def sides(sections: Iterable[Section]) -> tuple[str, str]:
    """The two texts for an editor's diff: each function that changed, and little else."""
    rows: list[Row] = []
    for section in filter(lambda each: each.is_changed, sections):
        shown = section.rows if section.function else [r for r in section.rows if r.is_change]
        if rows:
            rows.append(Row("", ""))
        rows += dropwhile(lambda row: not any(row), shown)
    old, new = ("".join(f"{row[i]}\n" for row in rows if row[i] is not None) for i in (0, 1))
    return old, new


def counts(sections: Iterable[Section]) -> tuple[int, int]:
    """The lines added, and those removed."""
    rows = [row for section in sections for row in section.rows]
    return sum(row.old is None for row in rows), sum(row.new is None for row in rows)


def unified(sections: Iterable[Section], old_name: str, new_name: str) -> str:
    """Print the rows as hunks. This is for reading, and leaves out too much to be a patch.

    `difflib.unified_diff` cannot be given rows that are already aligned, and its own alignment is
    quadratic. With every other one of 10,000 instructions changed, it takes 3 s and ours 0.1 s.
    """
    rows = [row for section in sections for row in section.rows]
    hunks: list[list[int]] = []
    for index in (index for index, row in enumerate(rows) if row.is_change):
        if not hunks or hunks[-1][1] < index - _CONTEXT:
            hunks.append([max(index - _CONTEXT, 0), 0])
        hunks[-1][1] = index + _CONTEXT + 1
    lines = [f"--- {old_name}", f"+++ {new_name}"] if hunks else []
    starts, done, header = [0, 0], 0, ""
    for start, end in hunks:
        ranges = []
        for side in (0, 1):
            starts[side] += sum(row[side] is not None for row in rows[done:start])
            size = sum(row[side] is not None for row in rows[start:end])
            ranges.append(f"{starts[side] + bool(size)},{size}".removesuffix(",1"))
        header, done = _enclosing(rows[done:start], header), start
        lines.append(f"@@ -{ranges[0]} +{ranges[1]} @@ {header}".rstrip())
        lines += map(_marked, rows[start:end])
    return "".join(f"{line}\n" for line in lines)


def _marked(row: Row) -> str:
    return f"-{row.old}" if row.new is None else f"+{row.new}" if row.old is None else f" {row.new}"


def _enclosing(rows: Sequence[Row], earlier: str) -> str:
    """The name of the function that these rows end in."""
    for row in reversed(rows):
        line = row.new or row.old or ""
        if line.startswith(("define", "}")):
            return line[line.find("@") :].partition("(")[0] if "@" in line else ""
    return earlier


# Cutting a module up


def _parts(source: Source, with_nodes: bool) -> dict[str, str]:
    """Each function by its name, and what lies between them by its kind."""
    parts: dict[str, list[str]] = {}
    for entity in source.entities:
        if with_nodes or entity.kind is not Kind.METADATA:
            name = entity.name if entity.kind is Kind.DEFINE else None
            parts.setdefault(name or entity.kind.value, []).append(str(passage_of(entity, source)))
    return {name: "".join(texts) for name, texts in parts.items()}


def _merged(old: Iterable[str], new: Iterable[str]) -> list[str]:
    rows = _rows(list(old), list(new), key=str)
    return list(dict.fromkeys(row.new or row.old or "" for row in rows))


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []


def without_debug_info(lines: Iterable[str]) -> list[str]:
    return [_DEBUG_ATTACHMENT.sub("", line) for line in lines if not _DEBUG_LINE.match(line)]


def _differences(
    old: dict[str, str], new: dict[str, str], only: str | None = None
) -> list[Section]:
    for show in (without_debug_info, list):
        sections = list(_compare(old, new, show, only))
        if any(each.is_changed for each in sections):
            return sections
    return []


def _compare(
    old: dict[str, str],
    new: dict[str, str],
    show: Callable[[list[str]], list[str]],
    only: str | None,
) -> Iterator[Section]:
    old_groups, new_groups = _groups_in(old), _groups_in(new)
    groups = _equal_groups(old_groups, new_groups)
    if only and new_groups:  # The groups are out of sight, so their users must show a change.
        groups = {number: f"#old.{number[1:]}" for number in old_groups} | groups
    for name in [only] if only else _merged(old, new):
        checkpoint()
        before, after = old.get(name, ""), new.get(name, "")
        if before and after:  # Blank lines above a definition depend on what else is there.
            before = after[: len(after) - len(after.lstrip())] + before.lstrip()
        lines = show(_lines(after))
        if before == after and all(one == other for one, other in groups.items()):
            rows = [Row(line, line) for line in lines]
        else:
            rows = aligned(show(_lines(before)), lines, groups)
        yield Section(name if name[0] == "@" else None, rows)
        if only and (exchanged := _exchanged_groups(rows, old_groups, new_groups, groups)):
            yield Section(None, exchanged)


def _groups_in(parts: dict[str, str]) -> dict[str, str]:
    """The members of each group of attributes, by its number."""
    return dict(re.findall(r"attributes (#\d+) = (.*)", parts.get(Kind.ATTRIBUTES.value, "")))


def _equal_groups(old: dict[str, str], new: dict[str, str]) -> dict[str, str]:
    old_numbers = {members: number for number, members in old.items()}
    new_numbers = {members: number for number, members in new.items()}
    return {old_numbers[each]: new_numbers[each] for each in new_numbers if each in old_numbers}


def _exchanged_groups(
    rows: list[Row], old: dict[str, str], new: dict[str, str], successors: dict[str, str]
) -> list[Row]:
    """The groups of the calls that differ in nothing else. A header has a comment for that."""
    calls = [row for row in rows if row.is_change and (row.old or row.new or "")[:1] == " "]
    gone, added = ([row[side] or "" for row in calls] for side in (0, 1))
    shared = {_GROUP.sub("", e) for e in gone} & {_GROUP.sub("", e) for e in added}

    def definitions(lines: list[str], groups: dict[str, str]) -> list[str]:
        used = {n for e in lines if _GROUP.sub("", e) in shared for n in _GROUP.findall(e)}
        return [f"attributes {n} = {members}" for n, members in groups.items() if n in used]

    respelt = {successors.get(number, number): members for number, members in old.items()}
    found = _rows(definitions(gone, respelt), definitions(added, new), key=str)
    return [row for row in found if row.is_change]


# Aligning lines


def aligned(old: list[str], new: list[str], known: dict[str, str] | None = None) -> list[Row]:
    """`known` has the numbers whose successors need no guessing."""
    numbers = _successors(old, new, known or {})
    taken = {number for line in new for number in _numbers(line)} | set(numbers.values())

    def respell(number: str) -> str:
        return numbers.get(number) or (
            f"{number[0]}old.{number[1:]}" if number in taken else number
        )

    moved = {each for line in old for each in _numbers(line) if respell(each) != each}
    lines = [
        line if moved.isdisjoint(_numbers(line)) else _renumbered(line, respell) for line in old
    ]
    return _rows(lines, new, key=_without_predecessors)


def _successors(old: list[str], new: list[str], known: dict[str, str]) -> dict[str, str]:
    shapes = [[_shape(line) for line in side] for side in (old, new)]
    votes: Counter[tuple[str, str]] = Counter()
    replaced: list[tuple[str, str]] = []
    for is_equal, run in groupby(_opcodes(*shapes), key=lambda each: each[0] == "equal"):
        spans = list(run)
        ones, others = old[spans[0][1] : spans[-1][2]], new[spans[0][3] : spans[-1][4]]
        if not is_equal:
            replaced += _replacements(ones, others)
        for one, other in zip(ones, others, strict=True) if is_equal else ():
            votes.update(zip(_numbers(one), _numbers(other), strict=True))
    old_shapes, new_shapes = _defining_shapes(old, shapes[0]), _defining_shapes(new, shapes[1])

    def rank(pair: tuple[str, str]) -> tuple[bool, int]:
        return old_shapes.get(pair[0]) != new_shapes.get(pair[1]), -votes[pair]

    parameters = [_parameters(side) for side in (old, new)]
    in_order = zip(*parameters, strict=True) if len(parameters[0]) == len(parameters[1]) else ()
    found, taken = dict(known), set(known.values())
    for one, other in (*in_order, *sorted(votes, key=rank), *replaced):
        if one not in found and other not in taken:
            found[one] = other
            taken.add(other)
    return found


def _replacements(old: list[str], new: list[str]) -> Iterator[tuple[str, str]]:
    """Among lines that gave way to others: the values that kept their opcode or their number."""
    ones, others = ([*filter(None, map(_DEFINITION.match, side))] for side in (old, new))
    opcodes = ([each[3] for each in side] for side in (ones, others))
    for tag, start, end, new_start, new_end in _opcodes(*opcodes):
        pairs = zip(ones[start:end], others[new_start:new_end], strict=False)
        yield from ((_defined(one), _defined(other)) for one, other in pairs if tag == "equal")
    yield from ((each, each) for each in sorted({*map(_defined, ones)} & {*map(_defined, others)}))


def _defined(definition: re.Match[str]) -> str:
    return definition[2] or f"%{definition[1]}"


def _parameters(lines: list[str]) -> list[str]:
    header = next((line for line in lines if line.startswith("define")), "")
    return [number for number in _numbers(header) if number[0] == "%"]


def _defining_shapes(lines: list[str], shapes: list[str]) -> dict[str, str]:
    matches = zip(map(_DEFINITION.match, lines), shapes, strict=True)
    return {_defined(match): shape for match, shape in matches if match}


@lru_cache(_CACHED_LINES)
def _numbers(line: str) -> list[str]:
    return [name or f"%{label}" for name, label in _NUMBER.findall(line) if name or label]


def _renumbered(line: str, respell: Callable[[str], str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        if match[2]:
            return f"{match[0][: match.start(2)]}{respell(f'%{match[2]}')[1:]}:"
        return respell(match[1]) if match[1] else match[0]

    return _NUMBER.sub(replacement, line)


@lru_cache(_CACHED_LINES)
def _shape(line: str) -> str:
    return _renumbered(_without_predecessors(line), lambda number: f"{number[0]}_")


def _without_predecessors(line: str) -> str:
    """That comment only repeats what the branches say."""
    return _PREDECESSORS.sub("", line) if "; " in line else line


def _rows(old: list[str], new: list[str], key: Callable[[str], str]) -> list[Row]:
    rows: list[Row] = []
    added: list[Row] = []  # They wait, so that a change shows its old lines first.
    for tag, start, end, new_start, new_end in _opcodes(map(key, old), map(key, new)):
        if tag == "equal":
            rows += added + [Row(line, line) for line in new[new_start:new_end]]
            added = []
        else:
            rows += (Row(line, None) for line in old[start:end])
            added += (Row(None, line) for line in new[new_start:new_end])
    return rows + added


def _opcodes(old: Iterable[str], new: Iterable[str]) -> list[tuple[str, int, int, int, int]]:
    codes: dict[str, int] = {}
    one, other = ([codes.setdefault(line, len(codes)) for line in side] for side in (old, new))
    return Indel.opcodes(one, other).as_list()
