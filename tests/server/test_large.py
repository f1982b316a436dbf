"""What the server does differently so that a large file stays quick."""

import re

import pytest

from irls.ide.hover.sections import hover
from irls.ide.navigation import structure
from irls.ir.module import Module
from irls.syntax import statements
from irls.syntax.text import Span
from irls.transforms.base import Query
from tests.helpers.client import Client, span
from tests.helpers.tools import clang_ir, corpus, read


def test_hover_on_a_large_constant_parses_none_of_it(monkeypatch):
    table = f"@table = constant [9001 x ptr] [{'ptr null, ' * 9000}ptr @f]\n"
    module = Module.of(table + "define ptr @f() {\n  ret ptr @table\n}\n")
    split_tokens, lengths = statements.split_tokens, []
    monkeypatch.setattr(
        statements, "split_tokens", lambda t: lengths.append(len(t)) or split_tokens(t)
    )

    def at(offset):
        found = hover(Query(module, focus=Span(offset, offset)))
        return found and found.markdown

    assert "@table = constant [9001 x ptr] [ptr null, " in at(len(module.source) - 5)
    assert at(2) == at(len(module.source) - 5)
    assert "define ptr @f()" in at(len(table) - 3)
    assert at(50_000) is None
    assert max(lengths, default=0) < 1000


@pytest.mark.slow
def test_blocks_found_without_the_parser_are_the_parsers(monkeypatch):
    printed = clang_ir("containers.cpp", "-O2", "-g")
    texts = [printed, printed.replace("\n", "\r\n"), *map(read, corpus("valid", "invalid"))]

    def blocks():
        functions = (each for text in texts for each in Module.of(text).definitions)
        return [[(b.name, b.whole[1:]) for b in structure.blocks(f.entity)] for f in functions]

    quick = blocks()
    bodies = [each.entity.text for each in Module.of(printed).definitions]
    # Only a colon or a semicolon inside an instruction sends a function to the parser.
    plain = [each for each in bodies if not re.search("^  .*[:;]", each, re.MULTILINE)]
    assert plain
    assert [each for each in plain if structure._printed_blocks(each) is None] == []
    monkeypatch.setattr(structure, "_printed_blocks", lambda _: None)
    assert quick == blocks()


def test_a_long_list_is_the_same_json_as_a_short_one():
    text = "".join(f'declare void @"é{n}"()\n' for n in range(300))
    with Client() as client:
        client.open(text)
        many = client.ask("documentSymbol")
        client.open(text[: text.index('declare void @"é3"')])
        assert (len(many), many[:3]) == (300, client.ask("documentSymbol"))


@pytest.mark.slow
def test_in_a_very_large_file_only_a_range_has_the_tokens_of_metadata():
    code = "define void @f() {\n  ret void\n}\n"
    with Client() as client:
        client.open(code)
        expected = client.ask("semanticTokens/full")["data"]
        client.open(code + "".join(f'!{n} = !{{!"{"x" * 5000}"}}\n' for n in range(1000)))
        assert client.ask("semanticTokens/full")["data"] == expected
        assert client.ask("semanticTokens/range", range=span((3, 0), (4, 0)))["data"]
