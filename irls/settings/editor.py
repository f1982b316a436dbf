"""The settings under `irls` in an editor."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from irls.settings.declaration import About, Option
from irls.settings.options import OPTIONS

SERVER_OPTIONS = tuple(each for each in OPTIONS.values() if each.about.editor)

#: What the VS Code extension reads for itself. These have no flag, and the server ignores them.
EXTENSION_OPTIONS = (
    Option(
        "path",
        str | None,
        None,
        About(
            "The `irls` program. If empty, it is the one on the PATH, or else one that the"
            " extension installs.",
            editor="path",
            is_program=True,
        ),
    ),
    Option(
        "trace",
        str,
        "off",
        About(
            "Log the messages between the editor and the server.",
            editor="trace.server",
            choices=("off", "messages", "verbose"),
        ),
    ),
)


def read_section(section: object, options: Iterable[Option] = SERVER_OPTIONS) -> dict[str, Any]:
    """What an editor has set, by the options' names. An empty or wrong value counts as not set."""
    given = section if isinstance(section, dict) else {}
    given = given["irls"] if isinstance(given.get("irls"), dict) else given
    values = {}
    for option in options:
        with suppress(ValueError):
            values[option.name] = value_of(option, given.get(option.about.editor))
    return values


def value_of(option: Option, given: object) -> object:
    """From JSON or TOML. Raises ValueError."""
    if option.is_switch:
        if isinstance(given, bool):
            return given
    elif option.is_list:
        if isinstance(given, list):
            return option.items(map(str, given))
    elif isinstance(given, int | float if option.is_number else str) and given != "":
        return option.parse(str(given))
    wanted = "true or false" if option.is_switch else "a list" if option.is_list else None
    raise ValueError(f"it takes {wanted or ('a number' if option.is_number else 'a string')}")


def schema_of(option: Option) -> dict[str, object]:
    """The JSON Schema of what `read_section` takes for an option, with its default."""
    if option.is_switch:
        return {"type": "boolean", "default": option.default}
    if option.is_number:
        kind = "number" if option.type == float | None else "integer"
        return {
            "type": [kind, "null"] if option.default is None else kind,
            "default": option.default,
        }
    text: dict[str, object] = {"type": "string"}
    if option.about.choices:
        text["enum"] = list(option.about.choices)
    if option.is_list:
        return {"type": "array", "items": text, "default": option.default}
    return {**text, "default": option.default or ""}
