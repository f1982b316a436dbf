"""Proves refinement by running source and target side by side, with loops cut by invariants.

Both functions compute on one value graph, so what is the same in both is one node and costs
nothing. The solver sees only the nodes around a difference. This rung can prove a pair, but never
refute one.

- `values` has the graph.
- `threads` executes one function on it.
- `deciding` answers whether one node refines another, or a fact holds.
- `lockstep` explores the two functions together. `simulate.py` sets that going.

Two ideas recur. A node stands for a *set* of values, since it may
have `undef` bits. And the target's value may always be *weakened* to one that it refines, because
every instruction is monotone: if the weakened target refines the source, so does the real one.
"""
