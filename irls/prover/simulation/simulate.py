"""The entry to this rung."""

from collections import Counter

from irls.ir.layout import UnsizedError
from irls.ir.types import PTR
from irls.prover.simulation.guesses import Effort
from irls.prover.comparing.globals import Globals
from irls.prover.pairs import Subject
from irls.prover.promises.headers import unkept_promise
from irls.prover.proof import NotModelled, OutOfTime
from irls.prover.simulation.graph import By, Graph, Node
from irls.prover.simulation.joint import Joint, Stuck
from irls.prover.simulation.lowering import Lowering
from irls.prover.simulation.memory import Memories
from irls.prover.simulation.operations import Operations
from irls.prover.simulation.product import Product, Tactic
from irls.prover.simulation.reasoner import Reasoner
from irls.prover.simulation.side import Side, match_objects
from irls.prover.symbolic.initial_state import InitialState


def why_not_simulated(source: Subject, target: Subject, deadline: float) -> str | None:
    """Return None if the target refines the source, and otherwise what stopped the proof.

    The two must be comparable, as `why_incomparable` checks.
    """
    try:
        _simulate(source, target, deadline)
    except Stuck as stuck:
        return f"irls could not show that {stuck}"
    except (NotModelled, UnsizedError) as missing:
        return f"irls has no model of {missing}"
    except OutOfTime:
        return "irls ran out of time"
    return None


def _simulate(source: Subject, target: Subject, deadline: float) -> None:
    globals_ = Globals(source, target)
    for each in globals_.differences():
        raise NotModelled(f"what follows from the change to {each.name}")
    initial = InitialState(source, target, globals_)
    if initial.null_is_valid:
        raise NotModelled("address spaces")
    lowering = Lowering(source, initial)
    memories = Memories(Operations(Graph(False), source.module.layout, lowering.folded))
    old = Side(source, By.SOURCE, memories, initial, globals_)
    new = Side(target, By.TARGET, memories, initial, globals_)
    for side in (old, new):
        if side.function.body.broken or side.loops.irreducible:
            raise NotModelled("a cycle with several entries")
    if found := unkept_promise(old.frame, new.frame):
        raise Stuck(f"the target may {found}")
    match_objects(old, new)
    reasoner = Reasoner(memories, lowering, deadline)
    product = _search(old, new, reasoner)
    if any(each.by & By.TARGET for each in reasoner.partners):
        raise Stuck("two evaluations of one operation agree")
    if not any(_says_something(reasoner, *each) for each in reversed(product.outcomes)):
        raise Stuck("the source has a run that is defined")


def _search(source: Side, target: Side, reasoner: Reasoner) -> Product:
    """Try the cheapest tactic first. The error of the last is reported."""
    tactics = [first := Tactic(_likely_effort(source, target))]
    while True:
        product = Product(source, target, reasoner, tactic := tactics.pop(0))
        try:
            product.prove()
        except Stuck:
            if tactic == first and target.loops.loops:
                tactics += [first._replace(may_be_rotated=False)] if product.has_rotation else []
                tactics += [] if first.effort is Effort.BOUNDS else [Tactic(Effort.BOUNDS)]
            if not tactics:
                raise
        else:
            return product


def _likely_effort(source: Side, target: Side) -> Effort:
    """A wider counter usually comes with a new exit test, and a new flag rests on a sign."""
    old, new = (
        Counter(e.type for loop in side.loops.loops for e in loop.header.phis if e.type != PTR)
        for side in (source, target)
    )
    if old - new and new - old:
        return Effort.BOUNDS
    was, now = (
        sum(each in ("nuw", "nneg", "samesign", "zext") for op in side.function.instructions for each in op.statement.tokens)
        for side in (source, target)
    )
    return Effort.SIGNS if now > was else Effort.EQUATIONS


def _says_something(reasoner: Reasoner, joint: Joint, results: list[Node]) -> bool:
    """Whether some run may come here, and return more than poison."""
    return not reasoner.is_impossible(joint.facts.assuming(map(reasoner.graph.defined, results)))
