"""A generated pair, and the prover's verdict on it."""

import re
from typing import NamedTuple

from irls.ir.module import Module
from irls.prover.pairs import Subject
from irls.prover.solving.check import check
from tests.helpers.proving import is_simulated

DEFINITION = re.compile(r"^define [^\n]*@f\(.*?^}$", re.MULTILINE | re.DOTALL)


class Pair(NamedTuple):
    """Two modules, each of which defines `@f`."""

    source: str
    target: str
    #: The name of the mutation, or the passes.
    how: str
    #: Whether the target is meant to refine the source. If not, it still may by chance.
    is_right: bool = False
    #: Whether the prover gets both functions in one module. The rest must then be the same.
    is_one_module: bool = False

    @property
    def modules(self):
        """What the prover is given."""
        if not self.is_one_module:
            return [self.source, self.target]
        target = DEFINITION.search(self.target)[0].replace("@f(", "@tgt(")
        return [f"{self.source.replace('@f(', '@src(')}\n{target}\n"]

    @property
    def subjects(self):
        old, *others = map(Module.of, self.modules)
        (new,), names = others or [old], ("@src", "@tgt") if self.is_one_module else ("@f", "@f")
        source, target = old.function(names[0]), new.function(names[1])
        return Subject(source, old), Subject(target, new)

    def proof(self, limits, by=check):
        return by(*self.subjects, limits)

    def is_simulated(self, limits):
        """The ladder would try the bounded prover first on a small pair, and so hide a fault."""
        return is_simulated(*self.subjects, limits)
