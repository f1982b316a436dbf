"""The prover, in this process."""

import re
import time

from irls.ir.module import Module
from irls.prover.comparing.interfaces import why_incomparable
from irls.prover.pairs import Subject, pairs_in
from irls.prover.proof import Limits, Verdict
from irls.prover.simulation.simulate import Simulation
from irls.prover.solving.check import check


def proofs(text, unroll=8, seconds=30, no_undef=False, by=None):
    """`by` is the rung that decides. Without one, it is the bounded prover."""
    module, limits = Module.of(text), Limits(unroll, seconds, no_undef)
    pairs = (each for each in pairs_in(module) if each.target)
    subjects = [(Subject(each.source, module), Subject(each.target, module)) for each in pairs]
    return [(by or _cross_checked)(*each, limits) for each in subjects]


def _cross_checked(source, target, limits):
    """Each wrong pair of the tests is also a test of the simulation."""
    proof = check(source, target, limits)
    assert not (proof.verdict is Verdict.WRONG and is_simulated(source, target, limits))
    return proof


def is_simulated(source, target, limits):
    """Whether that rung proves the pair by itself."""
    deadline = time.monotonic() + limits.seconds
    return not why_incomparable(source, target) and Simulation(source, target, limits).proves(
        deadline
    )


def pair(header, source, target, above=""):
    """The header has `@f` for the name. In the bodies, `; ` ends a line."""
    bodies = {"@src": source, "@tgt": target}
    functions = (
        f"define {header.replace('@f', name)} {{; {body}; }}" for name, body in bodies.items()
    )
    return "; ".join([above, *functions]).replace("; ", "\n")


def sides(text):
    """The source's and the target's text, where `{source|target}` is how they differ."""
    return [re.sub(r"\{([^{}|]*)\|([^{}|]*)\}", rf"\{n}", text).replace("; ", "\n") for n in (1, 2)]


def pair_of(case, above=""):
    """A module with `@src` and `@tgt`, from one `header: body` that `sides` takes."""
    header, body = re.split(r"(?<!mem): ", case, maxsplit=1)
    source, target = sides(f"define {header} {{; {body}; }}")
    functions = source.replace("@f(", "@src("), target.replace("@f(", "@tgt(")
    return "\n".join([above.replace("; ", "\n"), *functions])
