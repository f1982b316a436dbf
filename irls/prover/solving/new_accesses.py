"""Finds accesses of the target that the source lacks, and that code outside it could notice.

A store of the value that is there already changes no byte, but it races with another thread. A load
that nothing uses can still break `noalias`, together with a store in a callee.
"""

from collections.abc import Iterator, Sequence

import z3

from irls.ir.effects import Access
from irls.prover.comparing.annotations import finer_effects
from irls.prover.smt import logic
from irls.prover.smt.lanes import BLOCK_BITS
from irls.prover.smt.logic import FALSE, TRUE, Term, any_of, both, equal, negated, simplified
from irls.prover.solving.failures import Failure, Kind
from irls.prover.symbolic.accesses import RecordedAccess
from irls.prover.symbolic.execution import Execution
from irls.prover.symbolic.memory import is_visible
from irls.prover.symbolic.state import Approximation


class NewAccesses:
    """It looks at the byte at `address` in `block`. The solver picks that, so this covers all."""

    def __init__(self, source: Execution, target: Execution, block: Term, address: Term) -> None:
        self._source, self._target, self._byte = source, target, (block, address)
        self.approximations: list[Approximation] = []

    def failures(self) -> Iterator[Failure]:
        old, new = (each.frame.accesses.recorded for each in (self._source, self._target))
        added = [each for each in new if not any(_is_same(each, other) for other in old)]
        races = any_of(self._races(each) for each in added if each.access is Access.WRITE)
        yield Failure(Kind.RACE, races)
        if races is not FALSE and (self._source.calls.events or any(self._may_own())):
            self.approximations.append(
                Approximation(races, "whether other threads see a new store")
            )
        yield Failure(Kind.UNCHECKED, self._may_be_too_early(added, old), "objects that grow")
        frame = self._target.frame
        is_restricted = any("noalias" in each.attributes for each in frame.accesses.parameters)
        if is_restricted and self._target.hides_accesses:
            subject = "whether a new access keeps to `noalias`"
            yield Failure(Kind.UNCHECKED, self._lacks_any(added, old), subject)
        if finer_effects(frame.attributes, frame.content, has_calls=False):
            subject = "whether a new access keeps to `memory`"
            yield Failure(Kind.UNCHECKED, self._lacks_any(added, old), subject)

    def _may_be_too_early(
        self, added: Sequence[RecordedAccess], old: Sequence[RecordedAccess]
    ) -> Term:
        """Whether the target accesses the byte before a call that may be what maps it."""
        frame, (block, _) = self._source.frame, self._byte
        if not self._source.calls.events or not added:
            return FALSE
        sized = [
            e.pointer.block for e in frame.accesses.parameters if "dereferenceable" in e.attributes
        ]
        sized += (logic.constant(each, BLOCK_BITS) for each in frame.initial.symbols)
        is_fixed = logic.either(logic.is_set(block, BLOCK_BITS - 1), *(block == e for e in sized))

        def is_early(new: RecordedAccess) -> Term:
            times = (
                both(e.covers(*self._byte), simplified(z3.ULE(e.epoch, new.epoch))) for e in old
            )
            return both(new.covers(*self._byte), negated(any_of(times)))

        is_later = any_of(each.covers(*self._byte) for each in old)
        return both(negated(is_fixed), is_later, any_of(map(is_early, added)))

    def _may_own(self) -> Iterator[bool]:
        """Whether each thing that could keep other threads away from some memory is there."""
        frame = self._source.frame
        yield bool(frame.memory.locals)
        yield any(e.attributes.first_of(("noalias", "sret")) for e in frame.accesses.parameters)
        yield any("thread_local" in each.attributes for each in frame.initial.symbols.values())

    def _races(self, write: RecordedAccess) -> Term:
        """Whether the source does not write the byte too, before another thread could own it."""
        frame, block = self._source.frame, write.pointer.block
        is_own = logic.is_set(block, BLOCK_BITS - 1)
        is_unseen = both(
            is_own, negated(self._synchronizes(logic.constant(0, write.epoch.size()), write.epoch))
        )
        if (is_shared := simplified(both(is_visible(block), negated(is_unseen)))) is FALSE:
            return FALSE
        excuses = (
            both(
                each.covers(*self._byte),
                logic.either(
                    frame.accesses.is_based_on(each.pointer, lambda e: "noalias" in e),
                    negated(self._synchronizes(each.epoch, write.epoch)),
                ),
            )
            for each in (*frame.writable, *frame.accesses.recorded)
            if each.access is Access.WRITE
        )
        return both(is_shared, write.covers(*self._byte), negated(any_of(excuses)))

    def _synchronizes(self, one: Term, other: Term) -> Term:
        """Whether the source makes a call between two epochs that may be a lock or an unlock."""
        return any_of(
            both(e.guard, simplified(z3.Xor(z3.ULT(e.epoch, one), z3.ULT(e.epoch, other))))
            for e in (self._source.calls.events if equal(one, other) is not TRUE else ())
            if e.footprint.may_synchronize
        )

    def _lacks_any(self, added: Sequence[RecordedAccess], old: Sequence[RecordedAccess]) -> Term:
        """Whether only the target accesses the byte in that way, through that parameter."""

        def lacks(new: RecordedAccess) -> Term:
            block, tag = new.pointer.block, new.pointer.tag
            is_exempt = logic.either(
                negated(is_visible(block)), self._target.memory.is_constant(block)
            )
            excuses = (
                both(each.covers(*self._byte), equal(each.pointer.tag, tag))
                for each in old
                if each.access in (new.access, Access.WRITE)
            )
            return both(negated(is_exempt), new.covers(*self._byte), negated(any_of(excuses)))

        return any_of(map(lacks, added))


def _is_same(one: RecordedAccess, other: RecordedAccess) -> bool:
    """Whether two accesses are equal term for term, which spares the solver."""

    def terms(each: RecordedAccess) -> tuple[Term, ...]:
        return each.guard, each.pointer.bits, each.pointer.extra, each.size, each.epoch

    pairs = zip(terms(one), terms(other), strict=True)
    return one.access is other.access and all(a.eq(b) for a, b in pairs)
