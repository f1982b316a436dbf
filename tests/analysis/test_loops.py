from random import Random

from irls.analysis.cfg import control_flow
from irls.analysis.dominators import dominators
from irls.analysis.loops import loop_forest
from irls.ir.module import Module


def function_of(edges):
    """Block `n` branches to the blocks `edges[n]`."""
    blocks = (
        f"b{n}:\nindirectbr ptr null, [{', '.join(f'label %b{to}' for to in targets)}]\n"
        for n, targets in enumerate(edges)
    )
    return Module.of(f"define void @f() {{\n{''.join(blocks)}}}").function("@f")


def numbers(blocks):
    return [int(block.name[2:]) for block in blocks]


def test_a_nest():
    outer, inner = loop_forest(function_of([[1], [2, 5], [2, 3], [1, 4], [1], []])).loops
    assert (numbers(outer.blocks), numbers(outer.latches)) == ([1, 2, 3, 4], [3, 4])
    assert (numbers(outer.exits), outer.preheader.name, outer.depth) == ([5], "%b0", 1)
    assert (numbers(inner.blocks), numbers(inner.exits), inner.depth) == ([2], [3], 2)
    assert (inner.parent, outer.children, inner.preheader) == (outer, [inner], None)


def test_a_cycle_with_two_entries_is_no_loop():
    forest = loop_forest(function_of([[1, 2], [2], [3], [1, 4], []]))
    (cycle,) = forest.irreducible
    assert (forest.loops, numbers(cycle.entries), numbers(cycle.blocks)) == ([], [1, 2], [1, 2, 3])


def test_an_unreachable_cycle_is_nothing():
    forest = loop_forest(function_of([[], [2], [1]]))
    assert (forest.loops, forest.irreducible) == ([], [])


def test_random_graphs_agree_with_the_definition():
    random = Random(0)
    for _ in range(300):
        size = random.randint(2, 10)
        edges = [random.choices(range(1, size), k=random.randint(1, 2)) for _ in range(size)]
        function = function_of(edges)
        cfg, dominates = control_flow(function), dominators(function).dominates
        expected = {}
        for header in cfg.reverse_postorder:
            pending = [each for each in cfg.predecessors[header] if dominates(header, each)]
            while pending:
                if cfg.is_reachable(block := pending.pop()):
                    body = expected.setdefault(header, {header})
                    pending += cfg.predecessors[block] if block not in body else []
                    body.add(block)
        loops = loop_forest(function).loops
        assert {loop.header: set(loop.blocks) for loop in loops} == expected
        for loop in loops:
            assert {block for block in function.blocks if block in loop} == expected[loop.header]
            assert loop.depth == sum(loop.header in body for body in expected.values())


def test_a_nest_deeper_than_the_stack():
    depth = 11_000
    edges = [[n + 1] for n in range(depth + 1)]
    edges += [[depth - n, depth + n + 2] for n in range(depth)]
    assert loop_forest(function_of([*edges, []])).loops[-1].depth == depth
