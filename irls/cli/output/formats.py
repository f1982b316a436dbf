"""Findings in the formats that programs read."""

import json
import re
from collections.abc import Callable
from pathlib import PurePath
from urllib.parse import quote

from irls import __version__
from irls.verify.codes import CODES
from irls.verify.findings import Finding, Location, printable


def as_json(findings: list[Finding], **more: object) -> str:
    def span(location: Location) -> dict[str, object]:
        return dict(zip(Location._fields[:5], location, strict=False))

    records = [
        {**span(each.location), "severity": each.severity, "code": each.code}
        | {"message": each.message}
        | (
            {"notes": [{**span(at), "message": text} for at, text in each.notes]}
            if each.notes
            else {}
        )
        for each in findings
    ]
    return json.dumps({"diagnostics": records, **more}, indent=2) + "\n"


def _sarif(findings: list[Finding]) -> str:
    codes = {code: index for index, code in enumerate(sorted({each.code for each in findings}))}
    rules = [_sarif_rule(code) for code in codes]
    results = [
        {
            "ruleId": each.code,
            "ruleIndex": codes[each.code],
            "level": "note" if each.severity == "hint" else each.severity,
            "message": _sarif_message(each.message),
            "locations": [_sarif_location(each.location)],
            "relatedLocations": [
                {"id": index, **_sarif_location(at), "message": _sarif_message(text)}
                for index, (at, text) in enumerate(each.notes)
            ],
        }
        for each in findings
    ]
    run = {
        "tool": {"driver": {"name": "irls", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    schema = (
        "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
    )
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _sarif_rule(code: str) -> dict[str, object]:
    """GitHub requires all three texts."""
    explanation, example = CODES[code]
    first_sentence = re.split(r"(?<=\.) ", explanation, maxsplit=1)[0]
    help_text = f"{explanation}\n\nFor example:\n\n{example}" if example else explanation
    return {
        "id": code,
        "shortDescription": _sarif_message(first_sentence),
        "fullDescription": _sarif_message(explanation),
        "help": _sarif_text(help_text),
    }


def _sarif_message(text: str) -> dict[str, str]:
    return _sarif_text(printable(text))


def _sarif_text(text: str) -> dict[str, str]:
    """`[text](target)` would be a link, and `{0}` a placeholder."""
    return {"text": text.replace("](", "] (").replace("{", "{{").replace("}", "}}")}


def _sarif_location(location: Location) -> dict[str, object]:
    path = PurePath(location.file)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    region = dict(
        zip(("startLine", "startColumn", "endLine", "endColumn"), location[1:5], strict=True)
    )
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _github(findings: list[Finding]) -> str:
    """Workflow commands. Unescaped, a name in the file could end one and start another."""

    def escaped(text: str, also: str = "") -> str:
        special = "%\r\n" + also
        text = "".join(f"%{ord(each):02X}" if each in special else each for each in text)
        return printable(text).replace("##[", "## [")  # The old syntax for a command.

    lines = []
    for each in findings:
        at = each.location
        properties = {"file": at.file, "line": at.line, "endLine": at.end_line}
        if at.line == at.end_line:
            properties |= {"col": at.column, "endColumn": at.end_column}
        properties["title"] = each.code
        listed = ",".join(f"{key}={escaped(str(value), ':,')}" for key, value in properties.items())
        level = "notice" if each.severity == "hint" else each.severity
        lines.append(f"::{level} {listed}::{escaped(each.message)}\n")
    return "".join(lines)


FORMATS: dict[str, Callable[[list[Finding]], str]] = {
    "json": as_json,
    "sarif": _sarif,
    "github": _github,
}
