"""Has the real script of a checkout write a test's checks."""

import os
import re
import shlex
import sys
from collections.abc import Collection
from pathlib import Path

from irls.ir.module import Module
from irls.lit.checks.blocks import checks_in
from irls.lit.checks.layout import Layout
from irls.lit.running import DEFAULT_SECONDS, Case, LitError, toolbox_for
from irls.settings.options import Settings
from irls.support.process import NoAnswerError, run
from irls.support.scratch import scratch_folder
from irls.syntax.text import abbreviate, from_bytes, to_bytes

_FUNCTION_FLAG = re.compile(r" --function(?: +|=)\S+")
_QUOTED_PREFIXES = re.compile(r"""(-check-prefix(?:es)?)(?:=| +)["']?([-\w,]+)["']?""")
_CLOSING_BRACE = re.compile(r"\}\s*(?:;.*)?$")
#: The one about names comes for each use of each value that is named like `%tmp1`.
_WARNING = re.compile("WARNING: (?!Change IR value name)")
_CAUSE = re.compile(r"error: |ERROR|Assertion|Unknown command line|unknown pass|not found")


def run_script(
    script: Path, test: Case, layout: Layout, prefixes: Collection[str], settings: Settings
) -> tuple[Layout, list[str]]:
    """The test as the script leaves it, and the script's warnings.

    It always gets the whole file: with `--function`, it would delete the other functions' checks.
    """
    assert test.path
    toolbox = toolbox_for(test, settings)
    with scratch_folder() as folder:
        # It changes a file in place, so it gets a copy.
        copy = folder / re.sub(r"[^-\w.]", "_", test.path.name)
        copy.write_bytes(to_bytes(_with_folder(_for_the_script(layout), test.path.parent)))
        try:
            done = run(
                [sys.executable, "-B", "-X", "utf8", str(script), str(copy)],
                seconds=settings.timeout or DEFAULT_SECONDS,
                environment=os.environ
                | {"PATH": toolbox.with_scripts(folder / ".irls-bin"), "TMPDIR": str(folder)},
            )
        except NoAnswerError as error:
            raise LitError(f"{script} {error}") from None
        said = done.errors.replace(str(copy), str(test.path)).strip().splitlines()
        if done.status:
            # The tool's own message comes before the script's traceback.
            cause = next(filter(_CAUSE.search, said), "".join(said[-1:]))
            failure = f"{script.name} failed: {abbreviate(cause.strip(), 300)}"
            program = toolbox.describe("llc" if "llc" in script.name else "opt")
            raise LitError(f"{failure} (with {program})" if program else failure)
        warnings = [each for each in dict.fromkeys(said) if _WARNING.match(each)]
        written = Module.of(from_bytes(copy.read_bytes()))
    return Layout(written, prefixes), warnings


def _with_folder(text: str, folder: Path) -> str:
    """In RUN lines, `%S` and `%p` must go on meaning the folder of the test, not of the copy."""
    quoted = f'"{folder}"' if sys.platform == "win32" else shlex.quote(str(folder))
    return re.sub("RUN:.*", lambda line: re.sub(r"%[Sp]\b", lambda _: quoted, line[0]), text)


def _for_the_script(layout: Layout) -> str:
    """The test with only those checks that the script replaces cleanly.

    It reads them for the names of their variables. Any others it would keep or delete line by line,
    and what it kept would pass for its own work. They become blank lines, so that the messages of
    `opt` have the right line numbers.
    """
    lines = [line.rstrip("\r\n") for line in layout.lines]
    for each in layout.hand_written:
        lines[each.line] = each.lead
    for line in (*layout.headings, *layout.unused.values()):
        lines[line] = ""  # The script would drop all that follows.
    for slot, numbers in layout.slots.items():
        function = layout.definitions.get(slot.subject)
        has_checks = bool(checks_in(lines[line] for line in numbers))
        for line in numbers:
            is_inside = function is not None and function.first < line < function.last
            if not (layout.is_llvms and has_checks and (is_inside or slot.prefix)):
                lines[line] = ""
    for *_, last in layout.definitions.values():
        # The script sees the end of a function only in a line with nothing but the brace.
        if lines[last].strip() != "}":
            lines[last] = _CLOSING_BRACE.sub("\n}", lines[last]).lstrip("\n")
    if note := layout.note:
        text, lines[note.line] = lines[note.line], lines[0]
        lines[0] = _FUNCTION_FLAG.sub("", text) if note.script else ""
    # The script would take quotes for a part of the prefix.
    return _QUOTED_PREFIXES.sub(r"\1=\2", "\n".join([*lines, ""]))
