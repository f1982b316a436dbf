from hypothesis import given, settings
from hypothesis import strategies as st

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.ir.module import Module


@settings(max_examples=300)
@given(st.lists(st.lists(st.integers(1, 11), max_size=3), min_size=12, max_size=12))
def test_a_block_dominates_what_cannot_be_reached_without_it(successors):
    blocks = "".join(
        f"b{index}: indirectbr ptr null, [{', '.join(f'label %b{each}' for each in targets)}]\n"
        for index, targets in enumerate(successors)
    )
    function = Module.of(f"define void @f() {{\n{blocks}}}").function("@f")
    cfg, tree = control_flow(function), dominators(function)
    for above in function.blocks:
        for below in function.blocks:
            expected = above is below or not cfg.path_to(below, avoiding=(above, None))
            assert tree.dominates(above, below) == expected
