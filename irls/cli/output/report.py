"""Diagnostics as text for a person."""

import os
from typing import TextIO

from irls.verify.findings import Finding, printable

_COLOURS = {"error": "1;31", "warning": "1;35", "hint": "1;36", "note": "1;34"}


def print_finding(finding: Finding, stream: TextIO) -> None:
    coloured = stream.isatty() and not os.environ.get("NO_COLOR")

    def paint(text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if coloured else text

    main = finding.location, finding.severity, f"{finding.message} [{finding.code}]"
    for location, label, message in (
        main,
        *((where, "note", text) for where, text in finding.notes),
    ):
        heading = paint(f"{location}:", "1"), paint(f"{label}:", _COLOURS[label])
        print(*heading, printable(message), file=stream)
        print(location.excerpt, paint(location.underline, "1;32"), sep="\n", file=stream)
