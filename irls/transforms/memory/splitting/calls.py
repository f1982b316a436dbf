"""New calls that take the place of an old one."""

from irls.ir.instructions import Call
from irls.rewrite.builder import Builder, Surroundings
from irls.rewrite.rewriter import Rewriter


def calling_like(model: Call, rewriter: Rewriter) -> Builder:
    """For calls that stand where another does: in its funclet, and under `strictfp` if it is."""
    is_strictfp = "strictfp" in rewriter.module.expand(model.function.attributes)
    return rewriter.before(model).within(Surroundings(is_strictfp, model.bundles))
