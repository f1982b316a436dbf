"""Represents IR values as Z3 terms, and evaluates the rules of `irls.semantics` on them.

- `logic.py` builds Boolean and bit-vector terms.
- `lanes.py` represents a value as a list of scalars, each with its poison flag.
- `encoding.py` converts values to and from bytes, and between types.
- `numbers.py` and `reals.py` implement the integers and floats that the rules compute with.
- `float_identities.py` and `products.py` spare the solver its slowest circuits.
- `rules.py` applies a rule to lanes.
"""
