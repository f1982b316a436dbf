from contextlib import closing

from irls.ir.module import Module
from irls.prover import pool
from irls.prover.pairs import pairs_in
from irls.prover.proof import Limits
from irls.prover.prover import Prover


def prove(count):
    """Every third pair is wrong. Gives the verdicts, and how many workers there were."""
    text = "".join(
        f"define i8 @{name}{n}(i8 noundef %x) {{\n  %r = {operation}\n  ret i8 %r\n}}\n"
        for n in range(count)
        for name, operation in (("src", "mul i8 %x, 2"), ("tgt", f"shl i8 %x, {1 + (n % 3 == 2)}"))
    )
    module = Module.of(text)
    with closing(Prover(jobs=2)) as prover:
        proofs = prover.prove(list(pairs_in(module)), module, module, Limits(1, 30))
        return [each.verdict for each in proofs], len(prover._pool._workers)


def test_many_pairs_are_shared_out_and_keep_their_order(monkeypatch):
    monkeypatch.setattr(pool, "_PATIENCE", 0)
    assert prove(12) == (["proved", "proved", "wrong"] * 4, 2)


def test_one_pair_needs_one_worker(monkeypatch):
    monkeypatch.setattr(pool, "_PATIENCE", 0)
    assert prove(1) == (["proved"], 1)
