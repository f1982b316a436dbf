"""Generates pairs of functions, and holds the prover's verdicts against oracles.

A seed gives a source and a few targets. Most seeds give a function with memory and calls:

- `functions.py` writes the source, `mutations.py` the targets, and `inputs.py` what they run on.
- `interpreted.py` and `compiled.py` run them, and `encoded.py` asks if the source is defined.

The others give arithmetic on two bits, from `narrow.py`. For those, `value_sets.py` tries every
input, with every way of being partly `undef`.

`judging.py` compares the verdicts with all of that, and `__main__.py` does so for many seeds.

Other pairs need no seed. `one_sided.py` puts each name from `llvm_names.py` into one copy of a
module from `templates.py`, and `excuses.py` says when such a pair may be proved.
"""
