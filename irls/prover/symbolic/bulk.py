"""Copies and fills of a symbolic number of bytes, for the models of intrinsics and of libc."""

import z3

from irls.ir.effects import Access
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane, of_number
from irls.prover.smt.logic import Term, both, simplified
from irls.prover.symbolic.frame import Frame


def byte_count(frame: Frame, size: Lane) -> Term:
    """Check an argument that gives a size, and convert it to the width of an address."""
    frame.require_well_defined((size,), "its size")
    width = frame.initial.width
    if size.bits.size() > width:
        frame.state.undefined_if(z3.LShR(size.bits, width) != 0, "is too large")
    return z3.simplify(logic.resized(size.bits, width))


def copy(
    frame: Frame,
    to: Lane,
    source: Lane,
    size: Term,
    alignments: tuple[int, int] = (1, 1),
    may_overlap: bool = False,
) -> None:
    """Even without `may_overlap`, the two ranges may be the very same."""
    read = frame.accesses.reader(source)
    frame.accesses.check(source, size, Access.READ, alignments[1])
    frame.accesses.check(to, size, Access.WRITE, alignments[0])
    if not may_overlap:
        overlap = z3.ULT(to.bits - source.bits, size), z3.ULT(source.bits - to.bits, size)
        is_bad = both(to.block == source.block, to.bits != source.bits, logic.any_of(overlap))
        frame.state.undefined_if(simplified(is_bad), "copies between ranges that overlap")
    frame.memory.write_range(to, size, lambda at: read(at, 1)[0])


def fill(frame: Frame, to: Lane, byte: Lane, size: Term, alignment: int = 1) -> None:
    frame.accesses.check(to, size, Access.WRITE, alignment)
    frame.memory.write_range(to, size, lambda _: byte._replace(extra=of_number()))
