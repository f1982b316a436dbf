"""Where a test has its checks, and which of them a program wrote."""

import re
from collections.abc import Collection, Iterator
from itertools import groupby, takewhile
from typing import NamedTuple

from irls.ir.module import Module
from irls.lit.checks.blocks import (
    END_OF_BLOCK,
    GLOBALS,
    SECTION_RULE,
    TEXT,
    TRAILER,
    Blocks,
    Check,
    Slot,
    checks_in,
    entry_kind,
    parse_check,
)
from irls.lit.checks.note import OWN_TAIL, UNUSED_NOTE, find_note
from irls.syntax.filecheck import Directive, LitTest, directives
from irls.syntax.names import NAME, canonical
from irls.syntax.outline import Kind
from irls.syntax.passages import divide, owner_at
from irls.syntax.text import count_line_breaks, split_lines

#: No program writes `-NOT`, `-DAG` or `-COUNT`.
_GENERATED_SUFFIXES = "", "LABEL", "SAME", "NEXT", "EMPTY"
_MATCHES_ANYTHING = "{{.*}}"
#: The function that a label names: in IR, in the output of an analysis, in MIR or in assembly.
_LABELLED = re.compile(
    rf"(?:^|[ }}])@((?:{NAME}|\{{\{{.*?\}}\}})+)|^'(.+)'$|^name: +(\S+)$|^({NAME}):$"
)
#: It keeps LLVM's scripts away from a part of a file.
_SWITCH = re.compile(r";\s*UTC_ARGS:.*--(disable|enable)\b")


class Definition(NamedTuple):
    """The lines of a function, from 0."""

    first: int
    #: The line after its header.
    body: int
    #: The first line of its body that has code.
    code: int
    last: int


class HandWritten(NamedTuple):
    line: int
    #: What the line holds before the directive, such as code. Empty if that is just a `;`.
    lead: str
    check: Check
    #: The function that it is about, if any.
    owner: str | None


class Layout:
    def __init__(self, module: Module, prefixes: Collection[str]) -> None:
        """Checks with other prefixes count as plain comments."""
        self.module = module
        self.lines = split_lines(module.source.text)
        self.note = find_note(self.lines)
        self.is_llvms = bool(self.note and self.note.script)
        self.definitions = dict(self._definitions())
        self.disabled = self._disabled_lines()
        #: The lines of each generated block, with its separators.
        self.slots: dict[Slot, list[int]] = {}
        #: For each prefix that is listed as unused, the line that lists it.
        self.unused: dict[str, int] = {}
        #: The lines that announce generated checks at the end of the file.
        self.headings: list[int] = []
        self._function_at = {
            line: name
            for name, lines in self.definitions.items()
            for line in range(lines.first, lines.last + 1)
        }
        self._directives = dict(self._find_directives(prefixes))
        for is_comment, lines in groupby(range(len(self.lines)), self.is_comment):
            if is_comment:
                self._read_paragraph(list(lines))
        classified = {line for lines in self.slots.values() for line in lines}
        classified.update(self.unused.values())
        self.hand_written = [
            HandWritten(
                line, self._lead(line), Check(e.prefix, e.suffix, e.pattern.text), self._owner(line)
            )
            for line, e in self._directives.items()
            if line not in classified
        ]

    @property
    def blocks(self) -> Blocks:
        return {
            slot: [self.lines[line].rstrip("\r\n") for line in lines]
            for slot, lines in self.slots.items()
        }

    def text(self, line: int) -> str:
        return self.lines[line].strip() if 0 <= line < len(self.lines) else ""

    def is_comment(self, line: int) -> bool:
        return self.text(line).startswith(";")

    def has_code(self, line: int) -> bool:
        return bool(self.text(line)) and not self.is_comment(line)

    def _definitions(self) -> Iterator[tuple[str, Definition]]:
        source = self.module.source
        for function in self.module.definitions:
            entity = function.entity
            top = source.position(source.start_of(entity)).line
            last = top + count_line_breaks(divide(entity.text)[0].rstrip())
            body = source.position(source.span_of(function.place).end).line + 1
            code = next((line for line in range(body, last) if self.has_code(line)), last)
            yield (
                function.name,
                Definition(source.position_of(function.place).line, body, code, last),
            )

    def _disabled_lines(self) -> set[int]:
        lines, is_disabled = set[int](), False
        for line, text in enumerate(self.lines):
            if switch := _SWITCH.match(text):
                is_disabled = switch[1] == "disable"
            if is_disabled:
                lines.add(line)
        return lines

    def _find_directives(self, prefixes: Collection[str]) -> Iterator[tuple[int, Directive]]:
        source = self.module.source
        test = LitTest(("",), frozenset(prefixes), frozenset({"COM", "RUN"}), True)
        for entity in source.entities if prefixes else ():
            for each in directives(entity, test):
                yield source.position_of(each.keyword).line, each

    def _read_paragraph(self, lines: list[int]) -> None:
        """Find the generated blocks in a run of comment lines."""
        heading = next((e for e in lines if self.text(e) in (OWN_TAIL, UNUSED_NOTE)), None)
        above = [line for line in lines if heading is None or line < heading]
        if self.note:
            self._read_blocks(above, is_tail=False)
        else:
            self._read_blocks(self._block_without_a_note(above), is_tail=False)
        if heading is not None:
            self.headings.append(heading)
            self._read_blocks([line for line in lines if line > heading], is_tail=True)

    def _block_without_a_note(self, lines: list[int]) -> list[int]:
        """Then only a block that opens a body with a label, and ends with a lone `;`, counts."""
        function = self.definitions.get(self._function_at.get(lines[0], "")) if lines else None
        if not function or lines[0] != function.body or "-LABEL:" not in self.text(lines[0]):
            return []
        block = list(takewhile(lambda e: e in self._directives or self._is_separator(e), lines))
        while block and block[-1] in self._directives:
            block.pop()
        return block

    def _read_blocks(self, lines: list[int], is_tail: bool) -> None:
        rules = [line for line in lines if self.text(line) == SECTION_RULE]
        #: The block that the last label has opened, and the one that the last check has joined.
        labelled: Slot | None = None
        previous: Slot | None = None
        for line in lines:
            slot = None
            if line in self.disabled and not is_tail:
                continue
            if self._is_separator(line):
                slot = self._slot_of_separator(line, lines, previous, is_tail)
                labelled = None
            elif check := self._generated_check(line, is_tail):
                prefix, pattern = check
                if is_tail and pattern == _MATCHES_ANYTHING and not labelled:
                    self.unused[prefix] = line
                    continue
                labelled = self._slot_of_label(line, is_tail) or labelled
                if labelled:
                    slot = labelled
                elif name := self._function_with_top_at(line):
                    slot = None if self._has_label_below(line, prefix, name) else Slot(name)
                elif rules and rules[0] < line < rules[-1]:
                    slot = self._section(pattern, is_tail)
                elif is_tail:
                    slot = Slot(TEXT, True, prefix)
            if slot:
                self.slots.setdefault(slot, []).append(line)
            previous = slot

    def _has_label_below(self, line: int, prefix: str, function: str) -> bool:
        """A program's checks open with the label, so a person has added any that come before it."""
        below = map(self.text, range(line + 1, self.definitions[function].code))
        return any(each.prefix == prefix and each.suffix == "LABEL" for each in checks_in(below))

    def _generated_check(self, line: int, is_tail: bool) -> tuple[str, str] | None:
        """The prefix and pattern of a check of the kind that programs write."""
        check = parse_check(self.lines[line])
        if check is None or check.suffix not in _GENERATED_SUFFIXES:
            return None
        if line in self._directives:
            return check.prefix, check.pattern
        # In a tail, checks remain ours after their prefix has left the RUN lines.
        opens = check.suffix == "LABEL" or check.pattern == _MATCHES_ANYTHING
        is_known = opens or any(slot.prefix == check.prefix for slot in self.slots)
        return (check.prefix, check.pattern) if is_tail and is_known else None

    def _slot_of_label(self, line: int, is_tail: bool) -> Slot | None:
        check = parse_check(self.lines[line])
        if check and check.pattern.startswith("Function Attrs:"):
            check = parse_check(self.text(line + 1))
        if check is None:
            return None
        # At the end of a file, people have opened a function's checks without `-LABEL`.
        opens = self._has_checks_at_end and check.pattern.startswith("define ")
        if check.suffix != "LABEL" and not opens:
            return None
        if name := self._function_at.get(line):
            is_placed = self.is_llvms or self._function_with_top_at(line)
            return Slot(name) if is_placed else None
        if not (match := _LABELLED.search(check.pattern)):
            return None
        name = canonical("@" + next(filter(None, match.groups())))
        if is_tail or self._has_checks_at_end:
            return Slot(name, True, check.prefix)
        # Early versions of the scripts wrote the checks above the function.
        return Slot(name) if self.is_llvms and name in self.definitions else None

    @property
    def _has_checks_at_end(self) -> bool:
        return self.note is not None and "--include-generated-funcs" in self.note.flags

    def _section(self, pattern: str, is_tail: bool) -> Slot:
        if entry_kind(pattern) != "global":
            return Slot(TRAILER, True)
        return Slot(GLOBALS, is_tail or self._has_checks_at_end)

    def _slot_of_separator(
        self, line: int, paragraph: list[int], above: Slot | None, is_tail: bool
    ) -> Slot | None:
        is_rule = self.text(line) == SECTION_RULE
        if above and is_rule == (above.subject in (GLOBALS, TRAILER)):
            return above
        below = parse_check(self.text(line + 1)) if line + 1 in self._directives else None
        if is_rule and below:
            return self._section(below.pattern, is_tail)
        if not self.is_llvms:
            return None
        # What remains when somebody deletes the checks to have them written anew.
        if is_rule:
            first = min((each.first for each in self.definitions.values()), default=0)
            return Slot(GLOBALS) if line < first else Slot(TRAILER, True)
        before, after = paragraph[: paragraph.index(line)], paragraph[paragraph.index(line) :]
        name = self._function_with_top_at(line)
        if name and (all(map(self._is_separator, before)) or all(map(self._is_separator, after))):
            return Slot(name)
        if self._has_checks_at_end and all(map(self._is_separator, paragraph)):
            return Slot(TRAILER, True)
        return None

    def _is_separator(self, line: int) -> bool:
        return self.text(line) in (END_OF_BLOCK, SECTION_RULE)

    def _function_with_top_at(self, line: int) -> str | None:
        """The function in which that line comes before any instruction."""
        name = self._function_at.get(line)
        return name if name and line < self.definitions[name].code else None

    def _owner(self, line: int) -> str | None:
        """In a generated test, the checks between functions are about globals and declarations."""
        if self.is_llvms:
            return self._function_at.get(line)
        source = self.module.source
        owner = owner_at(source.line_start(line), source)
        return owner.name if owner.kind is Kind.DEFINE else None

    def _lead(self, line: int) -> str:
        source = self.module.source
        column = source.span_of(self._directives[line].keyword).start - source.line_start(line)
        return self.lines[line][:column].rstrip(" \t;")
