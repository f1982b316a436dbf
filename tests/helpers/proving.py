"""The prover, in this process."""

from irls.ir.module import Module
from irls.prover.pairs import pairs_in
from irls.prover.proof import Limits
from irls.prover.solving.check import check
from irls.prover.symbolic.initial_state import Subject


def proofs(text, unroll=8, seconds=30):
    module = Module.of(text)
    return [
        check(Subject(pair.source, module), Subject(pair.target, module), Limits(unroll, seconds))
        for pair in pairs_in(module)
        if pair.target
    ]


def pair(header, source, target, above=""):
    """The header has `@f` for the name. In the bodies, `; ` ends a line."""
    bodies = {"@src": source, "@tgt": target}
    functions = (
        f"define {header.replace('@f', name)} {{; {body}; }}" for name, body in bodies.items()
    )
    return "; ".join([above, *functions]).replace("; ", "\n")
