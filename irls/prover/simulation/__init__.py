"""Proves refinement by running source and target side by side, with loops cut by invariants.

Both functions compute on one value graph, so what is the same in both is one node and costs
nothing. The solver sees only the nodes around a difference. This rung can prove a pair, but never
refute one.

| part | files |
| --- | --- |
| The value graph | `graph`, `operations`, `addresses`, `memory`, `facts` |
| One function's steps | `side`, `variables`, `stepping`, `events` |
| Both together | `joint`, `product`, `alignment`, `invariants`, `guesses` |
| Deciding claims | `reasoner`, `backing`, `queries`, `lowering` |

Start reading at `product.py`. Two ideas recur. A node stands for a *set* of values, since it may
have `undef` bits. And the target's value may always be *weakened* to one that it refines, because
every instruction is monotone: if the weakened target refines the source, so does the real one.
"""
