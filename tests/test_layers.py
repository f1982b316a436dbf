"""Analyses and transformations know what IR means, and leave its text to `ir` and `rewrite`."""

import ast

import pytest

from irls.ir.opcodes import FAMILIES
from tests.helpers.tools import ROOT

TRANSFORMS = ROOT / "irls" / "transforms"
#: Their subject is the text. The engine's is too: it applies the edits.
TEXTUAL = [TRANSFORMS / name for name in ("upgrade", "cleanups", "engine.py", "base.py")]
TYPED = [
    path
    for folder in (ROOT / "irls" / "analysis", TRANSFORMS)
    for path in sorted(folder.rglob("*.py"))
    if not any(path.is_relative_to(each) for each in TEXTUAL)
]

MODULES_OF_TEXT = {
    *(f"irls.syntax.{name}" for name in ("grammar", "statements", "text", "tokens", "tree")),
    *(f"irls.ir.{name}" for name in ("opcodes", "operation", "uses")),
}
FIELDS_OF_TEXT = {"statement", "syntax", "tokens", "tree", "words", "text", "typed"}


def breaches(source):
    tree = ast.parse(source)
    messages = (node for node in ast.walk(tree) if isinstance(node, ast.FormattedValue))
    printed = {id(message.value) for message in messages}
    # A word that a function must hold to be worth parsing says nothing about an instruction.
    keywords = (node for node in ast.walk(tree) if isinstance(node, ast.keyword))
    screens = {id(each.value) for each in keywords if each.arg == "mentioning"}
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module=module) if module in MODULES_OF_TEXT:
                yield f"imports {module}"
            case ast.Attribute(attr="opcode") if id(node) not in printed:
                yield "uses an opcode other than in a message"
            case ast.Attribute(attr=name) if name in FIELDS_OF_TEXT or name.endswith(
                ("_text", "_syntax")
            ):
                yield f"uses .{name}"
            case ast.Constant(value=str(word)) if word in FAMILIES and id(node) not in screens:
                yield f"spells the opcode {word}"


@pytest.mark.parametrize("path", TYPED, ids=lambda path: str(path.relative_to(ROOT)))
def test_it_keeps_to_the_typed_layer(path):
    assert list(breaches(path.read_text())) == []


@pytest.mark.parametrize(
    "source",
    [
        "from irls.syntax.tokens import scan",
        "load.statement.tokens[0]",
        "load.syntax.flags",
        "'inbounds' in function.entity.text",
        "each.opcode == name",
        "name in ('load', 'store')",
        "block.insert_text(0, f'{name} = add i8 1, 1')",
        "line.replace_text(f'ret {value.typed}')",
    ],
)
def test_a_breach_is_seen(source):
    assert list(breaches(source))
