"""`--against` of the benchmarks, with given figures in place of timings."""

import pytest

from benchmarks.comparison import Comparison
from benchmarks.trees import Tree, exported


def compare(new, old):
    figures, order = {"new": iter(new), "old": iter(old)}, []

    def take(tree):
        order.append(tree.name)
        return [next(figures[tree.name])]

    bench = Comparison(Tree("new", None), Tree("old", None))
    return bench, bench.measure(take, seconds=3600)[0], order


def test_the_trees_take_turns_until_the_best_runs_agree(capsys):
    bench, samples, order = compare([3, 2, 1.05, 1.06], [1, 1, 1, 1])
    assert order == ["new", "old", "old", "new"] * 2
    bench.row("a row", samples)
    assert capsys.readouterr().out == "| a row | 1,050.0 ms | 1,000.0 ms | 1.05 | 4 | 1% | ok |\n"


@pytest.mark.parametrize(("size", "worse"), [(109, []), (111, ["a row"])])
def test_more_than_a_tenth_is_flagged(size, worse):
    bench = Comparison(Tree("new", None), Tree("old", None))
    (samples,) = bench.measure_sizes(lambda tree: [size if tree.name == "new" else 100])
    bench.row("a row", samples, unit="MB")
    assert bench.worse == worse


def test_a_tree_runs_its_own_code_and_not_the_installed(tmp_path):
    (tmp_path / "irls").mkdir()
    (tmp_path / "irls" / "__init__.py").write_text("NAME = 'other'")
    (tmp_path / "irls" / "__main__.py").write_text("import irls; print(irls.NAME)")
    assert Tree.at("other", tmp_path).irls() == b"other\n"


def test_an_unknown_revision_is_named():
    with (
        pytest.raises(SystemExit, match="cannot export missing"),
        exported("missing"),
    ):
        pass
