"""Writes the two pages of the manual that come from the code: `python -m tools.reference`."""

import re
from pathlib import Path
from textwrap import dedent, fill

from irls.transforms.registry import TRANSFORMATIONS
from irls.verify.codes import CODES

DOCS = Path(__file__).parents[1] / "docs"
_NOTICE = "<!-- Written by `make docs` from {}. Edit that, not this. -->"

_COMMON_RULES = """\
Every transformation keeps the program's behaviour, and refuses with a reason when in doubt. There
is no cost model: you asked for the change. `irls --explain NAME` prints a section of this page, and
`samples/NAME.ll` is a module to try it on.

- Lines that need no change keep their bytes, and the comments of removed lines stay.
- Unnamed values in a changed function are renumbered without gaps, and `; preds =` comments follow.
- A debug record that named a removed value says `poison`. A new function has no debug info.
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
        parts += f"## {each.name}", text
        for label, example in zip(("Before", "After"), examples, strict=True):
            parts.append(f"{label}:\n\n```llvm\n{dedent(example).rstrip()}\n```")
    return _page(parts)


def _diagnostics() -> str:
    parts = ["# Diagnostics", _NOTICE.format("irls/verify/codes.py")]
    parts.append("A code is stable. `--ignore CODE` and the setting `irls.ignore` silence one.")
    for name, code in CODES.items():
        parts += f"## {name}", fill(code.explanation, 100)
        parts += [f"```llvm\n{code.example}```"] if code.example else []
    return _page(parts)


def _page(parts: list[str]) -> str:
    return "\n\n".join(part.rstrip() for part in parts) + "\n"


def pages() -> dict[Path, str]:
    return {
        DOCS / "transformations.md": _transformations(),
        DOCS / "diagnostics.md": _diagnostics(),
    }


if __name__ == "__main__":
    for path, page in pages().items():
        path.write_text(page)
