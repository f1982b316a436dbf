"""The checks that `update_test_checks.py` and `update_analyze_test_checks.py` write."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from irls.lit.checks.blocks import END_OF_BLOCK, GLOBALS, TRAILER, Blocks, Check, Slot
from irls.lit.running import Recording
from irls.lit.utc.captures import Captures, Variables, tbaa_stems
from irls.lit.utc.options import Options
from irls.lit.utc.outputs import (
    Functions,
    Printed,
    agreed_functions,
    functions_in_analysis,
    functions_in_ir,
)
from irls.lit.utc.sections import AFTER_FUNCTIONS, BEFORE_FUNCTIONS, Entries, section

_COMMENT = re.compile(r"\s*;.*")
_PREDECESSORS = re.compile(r"\s*; preds = .*")
_ATTACHMENTS = re.compile(r"(?:!(?!dbg\b)[a-zA-Z_]\w*(?:\s+![0-9]+)?\s*)+")
#: The address by which an analysis names a group of accesses.
_ADDRESS = re.compile(r"0x[0-9a-f]+(?=\)?:)")


def ir_checks(
    runs: Sequence[Recording], options: Options, names: Sequence[str], old: dict[str, list[Check]]
) -> Blocks:
    """`names` has the functions of the test that get checks, and `old` their present ones."""
    return _IrWriter(runs, options, old).blocks(names)


def analysis_checks(runs: Sequence[Recording], options: Options, names: Sequence[str]) -> Blocks:
    split = partial(functions_in_analysis, options=options)
    functions = agreed_functions(runs, split, version=1)
    numbers: dict[str, int] = {}
    blocks: Blocks = {}
    for name in names:
        for prefix, _, function in _prefixes_for(name, [run.prefixes for run in runs], functions):
            lines = blocks.setdefault(Slot(name), [])
            lines.append(f"; {prefix}-LABEL: '{name[1:]}'")
            if function.body:
                for pattern in _analysis_patterns(function.body, numbers):
                    suffix = _usual_suffix(options) if pattern else "-EMPTY"
                    lines.append(f"; {prefix}{suffix}:  {pattern}".rstrip())
                lines.append(END_OF_BLOCK)
    return blocks


def _analysis_patterns(body: str, numbers: dict[str, int]) -> Iterator[str]:
    """`numbers` counts the addresses of the whole test."""
    defined: set[str] = set()

    def capture(match: re.Match[str]) -> str:
        pattern = "" if match[0] in defined else ":0x[0-9a-f]+"
        defined.add(match[0])
        return f"[[GRP{numbers.setdefault(match[0], len(numbers) + 1)}{pattern}]]"

    for line in body.splitlines():
        line = _ADDRESS.sub(capture, line)
        yield re.sub(r"\{\{+|\}\}+", lambda braces: "{{" + re.escape(braces[0]) + "}}", line)


def _usual_suffix(options: Options) -> str:
    """A filter may have dropped the line before."""
    return "" if any(each.flag != "--filter-out-after" for each in options.filters) else "-NEXT"


def _prefixes_for(
    name: str, runs: Sequence[Sequence[str]], functions: Functions
) -> Iterator[tuple[str, Sequence[str], Printed]]:
    """The prefixes under which a function is checked, each with those that its run lists up to it.

    A run takes the first of its prefixes on which all the runs that have that prefix agree.
    """
    lacking = [run for run in runs if any(name not in functions[prefix] for prefix in run)]
    excluded = {prefix for run in lacking for prefix in run}
    done = set()
    for run in runs:
        for index, prefix in enumerate(run):
            if prefix in done:
                break
            if prefix not in excluded and (function := functions[prefix][name]):
                done.add(prefix)
                yield prefix, run[: index + 1], function
                break


class _IrWriter:
    def __init__(
        self, runs: Sequence[Recording], options: Options, old: dict[str, list[Check]]
    ) -> None:
        self._runs, self._options, self._old = runs, options, old
        self._own_options = {name: options.covering(checks) for name, checks in old.items()}
        split = partial(functions_in_ir, options_of=self._options_of)
        self._functions = agreed_functions(runs, split, options.version)
        #: The module-level variables that the checks of each prefix have defined so far.
        self._variables: dict[str, Variables] = {prefix: {} for prefix in self._functions}
        self._tbaa_stems: dict[str, dict[str, str]] = {}
        for run in reversed(runs) if options.version >= 6 else ():
            self._tbaa_stems |= dict.fromkeys(run.prefixes, tbaa_stems(run.output))

    def blocks(self, names: Sequence[str]) -> Blocks:
        is_at_end = self._options.includes_generated
        blocks: Blocks = {}
        if names or is_at_end:
            blocks[Slot(GLOBALS, is_at_end)] = self._section(BEFORE_FUNCTIONS)
        if is_at_end:
            blocks |= self._blocks_at_end()
        else:
            runs = [run.prefixes for run in self._runs]
            blocks |= {Slot(name): self._function(name, runs) for name in names}
        blocks[Slot(TRAILER, True)] = self._section(AFTER_FUNCTIONS)
        return {slot: lines for slot, lines in blocks.items() if lines}

    def _blocks_at_end(self) -> Blocks:
        """Prefix by prefix, in the order of the output. A further `;` sets each function off."""
        blocks: Blocks = {}
        last: list[str] = []
        for prefix in (prefix for run in self._runs for prefix in run.prefixes):
            for name in self._functions[prefix]:
                if Slot(name, True, prefix) not in blocks:
                    last.append(END_OF_BLOCK)
                    if lines := self._function(name, [[prefix]]):
                        blocks[Slot(name, True, prefix)] = last = lines
        return blocks

    def _options_of(self, name: str) -> Options:
        return self._own_options.get(name, self._options)

    def _captures(self, prefix: str, visible: Variables) -> Captures:
        return Captures(self._options, visible, self._tbaa_stems.get(prefix, {}))

    def _section(self, kinds: Sequence[Entries]) -> list[str]:
        return section(kinds, self._runs, self._options, self._variables, self._captures)

    def _function(self, name: str, runs: Sequence[Sequence[str]]) -> list[str]:
        lines: list[str] = []
        for prefix, listed, function in _prefixes_for(name, runs, self._functions):
            known = {key: e for each in listed for key, e in self._variables[each].items()}
            visible = dict(known)
            captures = self._captures(prefix, visible)
            lines += self._header(name, prefix, function, captures)
            if function.body:
                lines += [*self._body(name, prefix, function, captures), END_OF_BLOCK]
                self._variables[prefix] |= {k: e for k, e in visible.items() if k not in known}
        return lines

    def _header(self, name: str, prefix: str, function: Printed, captures: Captures) -> list[str]:
        options = self._options_of(name)
        signature = _COMMENT.sub("", function.signature)
        if not options.checks_header_metadata:
            signature = _ATTACHMENTS.sub("{{.*}}", signature)
        (signature,) = captures.in_code([signature])
        label = name
        if options.checks_signature:
            label = f"define {function.result if options.version >= 2 else '{{[^@]+}}'}{name}"
        # A label may hold no variable. From version 3 it ends in `(`, so `@f` is not `@f.cold`.
        cut = len(signature) if "[[" not in signature else 1 if options.version >= 3 else 0
        lines = [f"; {prefix}-LABEL: {label}{signature[:cut]}"]
        if signature[cut:]:
            lines.append(f"; {prefix}-SAME: {signature[cut:]}")
        if function.attributes:
            lines.insert(0, f"; {prefix}: Function Attrs: {function.attributes}")
        return lines

    def _old_patterns(self, name: str, prefix: str) -> list[str]:
        """The scripts know a function's old checks only by a label that ends its name with `(`."""
        checks = [each for each in self._old.get(name, ()) if each.prefix == prefix]
        labels = (each.pattern for each in checks if each.suffix == "LABEL")
        if not any(re.match(r"[^@]*@[-\w.$]+\(", label) for label in labels):
            return []
        return [each.pattern for each in checks if each.suffix not in ("LABEL", "SAME")]

    def _body(self, name: str, prefix: str, function: Printed, captures: Captures) -> Iterator[str]:
        options = self._options
        old = [] if options.resets_names else self._old_patterns(name, prefix)
        printed = function.body.splitlines()
        ignored = _PREDECESSORS if options.checks_comments else _COMMENT
        patterns = captures.in_code([ignored.sub("", line) for line in printed], old)
        follows_a_gap = False
        for line, pattern in zip(printed, patterns, strict=True):
            if not line.strip() and options.version >= 7:
                yield f"; {prefix}-EMPTY:"
            elif not pattern.strip():
                follows_a_gap = True
            else:
                lead = ":       " if follows_a_gap else f"{_usual_suffix(options)}:  "
                yield f"; {prefix}{lead}{pattern}"
                follows_a_gap = False
