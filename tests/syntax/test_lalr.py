"""Our parser reads lark's tables as lark's own does, and they are generated only once."""

from pathlib import Path

import platformdirs
import pytest
from lark import Lark, Token

import irls.syntax
from irls.syntax import table_generator
from irls.syntax.grammar import in_context, llvm_grammar
from irls.syntax.lalr import END
from irls.syntax.statements import parse_statements
from irls.syntax.tables import tables_for

SAMPLES = Path(__file__).parents[2] / "samples"


def ours(node):
    return (node.rule, [*map(ours, node.children)]) if node.children else (node.rule, node.first)


def theirs(tree):
    if isinstance(tree, Token):
        return tree.type, tree.value
    return tree.data, [*map(theirs, tree.children)]


def test_trees_and_expected_tokens_are_those_of_lark():
    path = Path(irls.syntax.__file__).with_name("llvm.lark")
    lark = Lark.open(
        str(path), parser="lalr", lexer="basic", keep_all_tokens=True, maybe_placeholders=False
    )
    grammar = llvm_grammar()
    texts = (each.read_text() for each in SAMPLES.glob("*.ll"))
    shapes = {grammar.shape(s.tokens) for t in texts for _, s in parse_statements(t) if not s.fault}
    assert len(shapes) > 100
    for shape in shapes:
        kinds, parser = list(in_context(shape)), lark.parse_interactive()
        for index, kind in enumerate(kinds):
            if index == len(kinds) // 2:
                assert grammar.read_on(kinds[:index]) == (index, parser.accepts())
            parser.feed_token(Token(kind, index))
        assert ours(grammar.parse(shape)) == theirs(parser.feed_token(Token(END, "")))


@pytest.fixture
def grammar(tmp_path, monkeypatch):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    path = tmp_path / "tiny.lark"
    path.write_text('start: "a"+\n')
    return path


def test_tables_are_kept(grammar, monkeypatch):
    first = tables_for(grammar)
    monkeypatch.delattr(table_generator, "generate")
    assert tables_for(grammar) == first


def test_a_changed_grammar_gets_new_tables(grammar):
    assert tables_for(grammar).tree_of(["A", "A"])
    grammar.write_text('start: "a"\n')
    assert tables_for(grammar).tree_of(["A", "A"]) is None


def test_a_damaged_cache_is_replaced(grammar, tmp_path):
    tables_for(grammar)
    (kept,) = (tmp_path / "cache").iterdir()
    kept.write_bytes(kept.read_bytes()[:40])
    assert tables_for(grammar).tree_of(["A"])
    assert kept.stat().st_size > 40


def test_the_cache_may_be_unwritable(grammar, tmp_path):
    (tmp_path / "cache").write_text("a file, so no folder")
    assert tables_for(grammar).tree_of(["A"])
