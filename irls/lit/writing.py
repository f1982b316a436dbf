"""Puts new checks into a test, in place of those that a program wrote before."""

from collections.abc import Sequence
from typing import NamedTuple

from irls.ir.module import Module
from irls.lit.layout import NOTE, TAIL, Layout
from irls.lit.patterns import GLOBALS, TEXT, has_functions, sections_of
from irls.lit.prefixes import Run, assign, order_of
from irls.lit.running import LitError, Recording


class HandWrittenError(LitError):
    """Nothing can be done without replacing checks that a person wrote."""


class Written(NamedTuple):
    text: str
    notes: list[str]
    #: The functions whose hand-written checks have stayed, and `None` for those outside any.
    spared: list[str | None]


class Writer:
    def __init__(
        self, module: Module, recordings: Sequence[Recording], only: str | None, replaces: bool
    ) -> None:
        self._module, self._only = module, only
        self._prefixes = list(dict.fromkeys(p for each in recordings for p in each.prefixes))
        self._layout = layout = Layout(module, self._prefixes)
        # LLVM's script skips a RUN line that prints no IR, so a note does not speak for its checks.
        of_ir = {p for each in recordings if has_functions(each.output) for p in each.prefixes}
        self._by_hand = [
            each
            for each in layout.checks
            if not (each.is_generated and (each.prefix in of_ir or each.line in layout.tail))
            and not (replaces and only in (None, each.owner))
        ]
        #: The prefixes that get no new checks.
        self._frozen = {each.prefix for each in self._by_hand if each.prefix not in of_ir}
        self._runs = [
            Run(each.prefixes, sections_of(each.output, layout.checks_globals))
            if self._frozen.isdisjoint(each.prefixes)
            else Run(each.prefixes, {})
            for each in recordings
        ]
        self._notes: list[str] = []

    def write(self) -> Written:
        """Raises LitError."""
        layout, order = self._layout, order_of(self._runs)
        if self._only and self._only not in order:
            raise LitError(f"no RUN line prints {self._only}")
        spared = dict.fromkeys(e.owner for e in self._by_hand if e.prefix not in self._frozen)
        is_inline = self._keeps_the_order()
        only = self._only if is_inline else None
        chosen = [name for name in order if name not in spared and only in (None, name)]
        if self._by_hand and not (
            any(name[0] == "@" or name == TEXT for name in chosen) and (is_inline or not spared)
        ):
            raise HandWrittenError("the checks are hand-written")

        by_hand = set(self._by_hand)
        stale = {
            each.line: each.lead
            for each in layout.checks
            if each not in by_hand
            and only in (None, each.owner)
            and (each.owner is None or each.owner not in spared)
        }
        added: dict[int, list[str]] = {}
        tail = [] if only is None else self._kept_tail()
        for name in chosen:
            function = self._module.function(name) if name[0] == "@" else None
            lines = self._section(name)
            if is_inline and function:
                added[layout.body_start(function)] = lines
            elif is_inline and name == GLOBALS:
                added[self._first_definition()] = lines
            else:
                tail += lines
        return Written(self._spliced(stale, added, tail), self._notes, [*spared])

    def _keeps_the_order(self) -> bool:
        """If each run prints functions of the file in their order, each can hold its own checks."""
        own = {each.name: index for index, each in enumerate(self._module.definitions)}
        for run in self._runs:
            places = [own.get(name, -1) for name in run.sections if name[0] == "@"]
            if -1 in places or places != sorted(places):
                return False
        # A body on the header's line has no room for them.
        return all(
            each.entity.text[each.place.end :].partition("\n")[0].strip()[:1] in ";"
            for each in self._module.definitions
        )

    def _section(self, name: str) -> list[str]:
        blocks, unserved = assign(name, self._runs, self._frozen)
        for run in unserved:
            what = name if name[0] == "@" else f"the {name}"
            self._notes.append(
                f"the RUN lines with {','.join(run.prefixes)} differ on {what}, so it goes "
                "unchecked there: give each a prefix of its own"
            )
        if name[0] == "@" or name == TEXT:
            return [line for block in blocks for line in (*block, ";")]
        return [";.", *(line for block in blocks for line in (*block, ";."))] if blocks else []

    def _kept_tail(self) -> list[str]:
        lines = (self._layout.lines[index].rstrip() for index in sorted(self._layout.tail)[1:])
        return [line for line in lines if not line.endswith(": {{.*}}")]

    def _first_definition(self) -> int:
        source = self._module.source
        return source.position_of(next(self._module.definitions).place).line

    def _spliced(self, stale: dict[int, str], added: dict[int, list[str]], tail: list[str]) -> str:
        """`stale` has the lines whose checks go, each with what stays of it."""
        layout, newline = self._layout, self._module.source.newline
        kept = {
            each.prefix
            for each in layout.checks
            if each.line not in stale and each.line not in layout.tail
        }
        new = "\n".join(line for lines in (*added.values(), tail) for line in lines)
        # FileCheck insists that each prefix is used.
        tail = tail + [
            f"; {prefix}: {{{{.*}}}}"
            for prefix in self._prefixes
            if prefix not in kept and f"; {prefix}-LABEL:" not in new and f"; {prefix}:" not in new
        ]
        gone = layout.with_rules(set(stale)) | layout.tail
        parts = [f"{NOTE}{newline}"] * (not layout.has_note and not self._by_hand)
        for index, line in enumerate(layout.lines):
            parts += (each + newline for each in added.get(index, ()))
            if index not in gone:
                parts.append(line)
            elif lead := stale.get(index):
                parts.append(lead + newline)
        text = "".join(parts)
        if tail:
            text += newline * (not text.endswith(("\n", "\r"))) + newline.join([TAIL, *tail, ""])
        return text
