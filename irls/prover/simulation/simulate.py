"""The entry to this rung."""

from collections import Counter
from collections.abc import Iterator

from irls.ir.layout import UnsizedError
from irls.ir.types import PTR
from irls.prover.comparing.globals import Globals
from irls.prover.pairs import Subject
from irls.prover.promises.headers import unkept_promise
from irls.prover.proof import Limits, NotModelled, OutOfTime
from irls.prover.simulation.deciding.lowering import Lowering
from irls.prover.simulation.deciding.reasoner import Reasoner
from irls.prover.simulation.lockstep.guesses import Effort
from irls.prover.simulation.lockstep.product import Product, Tactic
from irls.prover.simulation.threads.joint import Stuck
from irls.prover.simulation.threads.side import Side, match_objects
from irls.prover.simulation.values.graph import By, Graph
from irls.prover.simulation.values.memory import Memories
from irls.prover.simulation.values.operations import Operations
from irls.prover.symbolic.initial_state import InitialState
from irls.prover.symbolic.loops import loop_properties

#: The share of all the time that one query may take.
_QUERY_SHARE = 0.2


class Simulation:
    """The search for a proof, which can be taken up again when there is more time.

    The two functions must be comparable, as `why_incomparable` checks.
    """

    def __init__(self, source: Subject, target: Subject, limits: Limits) -> None:
        self._source, self._target, self._limits = source, target, limits
        #: What could not be shown. It completes "irls could not show that".
        self.obstacle = ""
        self._tactics: list[Tactic] | None = None

    def proves(self, deadline: float) -> bool:
        try:
            return self._search(deadline)
        except Stuck as stuck:
            self.obstacle, self._tactics = str(stuck), []
        except (NotModelled, UnsizedError):
            self._tactics = []
        except OutOfTime:
            self.obstacle = self.obstacle or "the two keep in step"
        return False

    def _set_up(self) -> None:
        source, target = self._source, self._target
        globals_ = Globals(source, target)
        initial = InitialState(source, target, globals_)
        if globals_.differences() or initial.null_is_valid:
            raise NotModelled("changed globals, or an object at null")
        lowering, graph = Lowering(source, initial), Graph(self._limits.no_undef)
        memories = Memories(Operations(graph, source.module.layout, lowering.folded))
        old = Side(source, By.SOURCE, memories, initial, globals_)
        new = Side(target, By.TARGET, memories, initial, globals_)
        if any(each.function.body.broken or each.loops.irreducible for each in (old, new)):
            raise NotModelled("a cycle with several entries")
        ends = (each.instructions[-1] for each in target.function.blocks)
        if any("llvm.loop.parallel_accesses" in loop_properties(e, target.module) for e in ends):
            raise NotModelled("`llvm.loop.parallel_accesses`")
        if found := unkept_promise(old.frame, new.frame):
            raise Stuck(f"the target may {found}")
        match_objects(old, new)
        self._sides = old, new
        self._reasoner = Reasoner(memories, lowering, self._limits.seconds * _QUERY_SHARE)
        self._tactics = [Tactic(_likely_effort(old, new))]

    def _search(self, deadline: float) -> bool:
        if self._tactics is None:
            self._set_up()
        while self._tactics:
            self._reasoner.ledger.deadline, tactic = deadline, self._tactics[0]
            product = Product(*self._sides, self._reasoner, tactic)
            try:
                product.prove()
            except Stuck as stuck:
                self.obstacle = str(stuck)
                self._tactics = [*self._tactics[1:], *self._after(tactic, product)]
            else:
                self._require_meaning(product)
                return True
        return False

    def _after(self, failed: Tactic, product: Product) -> Iterator[Tactic]:
        """What else is worth trying."""
        if self._sides[1].loops.loops and failed.may_be_rotated:
            if product.has_rotation:
                yield failed._replace(may_be_rotated=False)
            if failed.effort is not Effort.BOUNDS:
                yield Tactic(Effort.BOUNDS)

    def _require_meaning(self, product: Product) -> None:
        reasoner = self._reasoner
        if not self._sides[1].choices.isdisjoint(reasoner.partners):
            raise Stuck("two evaluations of one operation agree")
        outcomes = sorted(product.outcomes, key=lambda each: len(each.known))
        if all(map(reasoner.is_impossible, outcomes)):
            raise Stuck("the source has a run that is defined")


def _likely_effort(source: Side, target: Side) -> Effort:
    """A wider counter usually comes with a new exit test, and a new flag rests on a sign."""
    old, new = (
        Counter(e.type for loop in side.loops.loops for e in loop.header.phis if e.type != PTR)
        for side in (source, target)
    )
    is_unrolled = len(target.loops.loops) > len(source.loops.loops)
    if new - old and (old - new or is_unrolled):
        return Effort.BOUNDS
    return Effort.SIGNS if _signs_in(target) > _signs_in(source) else Effort.EQUATIONS


def _signs_in(side: Side) -> int:
    tokens = (token for each in side.function.instructions for token in each.statement.tokens)
    return sum(each in ("nuw", "nneg", "samesign", "zext") for each in tokens)
