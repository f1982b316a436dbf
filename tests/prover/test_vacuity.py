"""`--validate` takes no proof that holds only because the source looks undefined."""

from contextlib import closing

import pytest

from irls.ir.module import Module
from irls.prover.proof import Change, Limits
from irls.prover.prover import Prover
from tests.helpers.ir import ir

FUNCTION = ir("""
    define i8 @f(ptr noundef %p, i1 noundef %c) {{
      br i1 {condition}, label %then, label %else
    then:
      %x = load i8, ptr {address}
      %zero = and i8 {operand}, 0
      %r = or i8 %x, %zero
      ret i8 %r
    else:
      ret i8 1
    }}
""")


@pytest.mark.parametrize(
    ("condition", "address", "operand", "verdict", "reason"),
    [
        ("true", "null", "poison", "unknown", "undefined on every input"),
        ("%c", "null", "poison", "unknown", "undefined on every path through"),
        ("%c", "%p", "poison", "wrong", "poison"),
        ("%c", "%p", "7", "proved", ""),
        ("false", "null", "poison", "proved", ""),
    ],
)
def test_a_change_is_proved_only_where_the_source_runs(
    condition, address, operand, verdict, reason
):
    before, after = (
        Module.of(FUNCTION.format(condition=condition, address=address, operand=each))
        for each in ("undef", operand)
    )
    with closing(Prover()) as prover:
        (proof,) = prover.prove_changes([Change("@f", None)], before, after, Limits(8, 10))
    assert proof.verdict == verdict
    assert reason in proof.reason
