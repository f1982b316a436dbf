"""Short explanations of opcodes, flags, attributes and intrinsics, from `glossary.toml`."""

import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from irls.ide.reading.cursor import Token
from irls.ide.reading.roles import Role, roles

_REFERENCE = "https://llvm.org/docs/LangRef.html"

_ATTRIBUTES = ("parameter_attributes", "function_attributes", "modifiers")
# A word can mean several things: `weak` is a flag of `cmpxchg`, and a linkage.
_TOPICS = {
    Role.KEYWORD: ("opcodes", "keywords", "metadata", "modifiers", "flags"),
    Role.FLAG: ("flags",),
    Role.ATTRIBUTE: (*_ATTRIBUTES, "flags"),
    Role.CONSTANT: ("keywords",),
    Role.ATTACHMENT: ("metadata",),
    Role.METADATA: ("metadata",),
    Role.NODE_KIND: ("metadata",),
}


class Entry(NamedTuple):
    anchor: str
    text: str

    @property
    def markdown(self) -> str:
        return f"{self.text} [Reference]({_REFERENCE}#{self.anchor})"


@cache
def glossary() -> dict[str, dict[str, Entry]]:
    """By topic, and then by word."""
    topics = tomllib.loads(Path(__file__).with_name("glossary.toml").read_text("utf-8"))
    return {
        topic: {word: Entry(*entry) for words, entry in entries.items() for word in words.split()}
        for topic, entries in topics.items()
    }


def explain(token: Token) -> Entry | None:
    role = roles(token.statement.tree)[token.at]
    if role is Role.GLOBAL:
        return explain_intrinsic(token.text)
    topics = _TOPICS.get(role, ())
    if role in (Role.FLAG, Role.ATTRIBUTE):
        topics = (*_comparison_before(token), *topics)
    return next((found for t in topics if (found := glossary()[t].get(token.text))), None)


def _comparison_before(token: Token) -> Iterator[str]:
    before = reversed(token.statement.tokens[: token.at])
    return (word for word in before if word in ("icmp", "fcmp"))


def explain_intrinsic(name: str) -> Entry | None:
    family = name.removeprefix("@llvm.") if name.startswith("@llvm.") else ""
    while family and family not in glossary()["intrinsics"]:
        family = family.rpartition(".")[0]
    return glossary()["intrinsics"].get(family)
