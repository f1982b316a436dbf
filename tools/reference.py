"""Writes all that comes from the code, in the manual and the editors: `make docs`."""

import json
import re
from pathlib import Path
from textwrap import dedent, fill

from irls.cli.commands import COMMANDS
from irls.cli.help import meaning_of
from irls.execute.explanations import EXPLANATIONS
from irls.settings.editor import EXTENSION_OPTIONS, SERVER_OPTIONS, schema_of
from irls.settings.options import OPTIONS
from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.codes import CODES

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
MANIFEST = ROOT / "editors" / "vscode" / "package.json"
NVIM_HELP = ROOT / "editors" / "nvim" / "doc" / "irls.txt"
_NOTICE = "<!-- Written by `make docs` from {}. Edit that, not this. -->"

_COMMON_RULES = """\
`samples/NAME.ll` is a module to try each transformation on, and `irls --explain NAME` describes it.

```sh
irls --list --all samples/fold-phi.ll              # where each applies, or why it does not
irls --apply fold-phi --diff samples/fold-phi.ll   # what one would change
```

Every transformation keeps the program's behaviour, and refuses with a reason when in doubt. There
is no cost model: if a change is legal and you ask for it, it is made.

- Lines that need no change keep their bytes, and the comments of removed lines stay.
- Unnamed values in a changed function are renumbered without gaps, and `; preds =` comments follow.
- A debug record that named a removed value says `poison`.
- Code that is copied or moved to a new function keeps its [debug info](debugging.md).
- A `uselistorder` directive goes when the uses that it counts may have changed.
- A function with an error is left alone; an error in another function blocks nothing.
- LLVM verifies each result before you get it. If that fails, nothing changes.
"""


def _transformations() -> str:
    rows = [f"| [`{t.name}`](#{t.name}) | {t.summary} |" for t in TRANSFORMATIONS.values()]
    parts = ["# Transformations", _NOTICE.format("each transformation's docstring"), _COMMON_RULES]
    parts.append("\n".join(["| name | what it does |", "| --- | --- |", *rows]))
    for each in TRANSFORMATIONS.values():
        text, *examples = re.split(r"^(?:Before|After):\n\n", each.documentation or "", flags=re.M)
        summary, _, rules = text.partition("\n\n")
        parts += f"## {each.name}", summary
        for label, example in zip(("Before", "After"), examples, strict=True):
            parts.append(f"{label}:\n\n```llvm\n{dedent(example).rstrip()}\n```")
        parts.append(rules)
    return _page(parts)


def _diagnostics() -> str:
    parts = ["# Diagnostics", _NOTICE.format("irls/verify/codes.py")]
    parts.append(
        "Each diagnostic ends with one of these codes, such as `[undefined]`. Codes are stable.\n"
        "`irls --explain CODE` describes one, and `--ignore CODE` or the setting `irls.ignore`\n"
        "silences it."
    )
    for name, code in CODES.items():
        parts += f"## {name}", fill(code.explanation, 100)
        parts += [f"```llvm\n{code.example}```"] if code.example else []
    return _page(parts)


def _page(parts: list[str]) -> str:
    return "\n\n".join(part.rstrip() for part in parts) + "\n"


def _command_line(page: str) -> str:
    commands = [(f"`irls {each.usage}`", f"{each.help}.") for each in COMMANDS]
    options = []
    for name, option in OPTIONS.items():
        takers = ", ".join(f"`{each.flag}`" for each in COMMANDS if name in each.options)
        options.append((f"`{option.usage}`", takers, meaning_of(option)))
    page = _with_table(page, ("command", "does"), commands)
    return _with_table(page, ("option", "for", "meaning"), options)


def _running(page: str) -> str:
    rows = [(f"`{code}`", text) for code, text in EXPLANATIONS.items()]
    return _with_table(page, ("code", "meaning"), rows)


def _editors(page: str) -> str:
    rows = [
        (f"`irls.{each.about.editor}`", like, each.about.help)
        for each, like in (
            *((each, f"`{each.flag}`") for each in SERVER_OPTIONS),
            *((each, "VS Code only") for each in EXTENSION_OPTIONS),
        )
    ]
    return _with_table(page, ("setting", "like", "meaning"), rows)


def _with_table(page: str, heading: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    """The page with new rows in the table that has this heading."""
    lines = [
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |\n"
        for row in (heading, ["---"] * len(heading), *rows)
    ]
    return _replace(page, rf"{re.escape(lines[0])}(?:\|.*\n)*", "".join(lines))


def _manifest(text: str) -> str:
    manifest = json.loads(text)
    options = {f"irls.{each.about.editor}": each for each in (*EXTENSION_OPTIONS, *SERVER_OPTIONS)}
    programs = [key for key, each in options.items() if each.about.is_program]
    manifest["capabilities"]["untrustedWorkspaces"]["restrictedConfigurations"] = programs
    manifest["contributes"]["configuration"]["properties"] = {
        key: schema_of(each)
        | ({"scope": "machine-overridable"} if key in programs else {})
        | {"markdownDescription": each.about.help}
        for key, each in options.items()
    }
    return json.dumps(manifest, indent=2, ensure_ascii=False) + "\n"


def _nvim_help(text: str) -> str:
    indent, lines = "\t      ", []
    for each in SERVER_OPTIONS:
        comment = f"{indent}-- "
        lines.append(fill(each.about.help, 71, initial_indent=comment, subsequent_indent=comment))
        default = json.dumps(schema_of(each)["default"])
        in_lua = "nil" if default == "null" else default.translate(str.maketrans("[]", "{}"))
        lines.append(f"{indent}{each.about.editor} = {in_lua},")
    return _replace(text, rf"(?<=irls = {{\n)(?:{indent}.*\n)+", "\n".join(lines) + "\n")


def _replace(text: str, pattern: str, new: str) -> str:
    result, count = re.subn(pattern, lambda _: new, text)
    if count != 1:
        raise ValueError(f"{count} places match {pattern!r}, where one should")
    return result


def pages() -> dict[Path, str]:
    """Each file as it should be. Of those that are partly written by hand, that part is kept."""
    partly = {
        DOCS / "command-line.md": _command_line,
        DOCS / "editors.md": _editors,
        DOCS / "running.md": _running,
        MANIFEST: _manifest,
        NVIM_HELP: _nvim_help,
    }
    return {
        DOCS / "transformations.md": _transformations(),
        DOCS / "diagnostics.md": _diagnostics(),
        **{path: update(path.read_text()) for path, update in partly.items()},
    }


if __name__ == "__main__":
    for path, page in pages().items():
        path.write_text(page)
