"""Proves a small change to a function of any size, even one with loops.

This is a simulation proof. Its invariant is that each value of the new version refines the
*matching value* of the old one. An unchanged instruction keeps the invariant if its operands do, so
it needs no model. What remains are a few *regions*: straight-line code, proved for all values of
its inputs. The matching is only a guess. A bad one makes a region fail, and never gives a false
proof.

- `context.py` checks that nothing outside the function bodies has changed.
- `alignment.py` matches the blocks and values of the two versions.
- `obligations.py` lists what must be proved for that matching to hold.
- `region_pairs.py` writes each region as two small functions, which `solving/changes.py` proves.
"""
