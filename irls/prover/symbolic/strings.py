"""Models of libc's string functions, for calls where a constant bounds how far they can read."""

from collections.abc import Callable, Sequence
from functools import partial

import z3

from irls.analysis.libc.entry import CType
from irls.analysis.libc.table import TABLE
from irls.ir.effects import Access
from irls.ir.instructions import CallBase, Gep, Select
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.values import Value
from irls.prover.comparing.globals import has_final_definition
from irls.prover.smt import logic
from irls.prover.smt.lanes import NO_PROVENANCE, Lane, Lanes, selected
from irls.prover.smt.logic import FALSE, Term, both, constant, ite, negated, simplified
from irls.prover.symbolic.bulk import byte_count, copy, fill
from irls.prover.symbolic.frame import Frame

_LONGEST = 48
_SCANS = "strlen", "strnlen", "strchr", "strrchr", "memchr", "memrchr", "strcmp", "strncmp"


def _shape(name: str) -> tuple[int, bool]:
    """How many strings it takes, and whether its last argument limits the bytes that it reads."""
    signature = TABLE[name].signature
    assert signature
    return signature.parameters.count(CType.POINTER), signature.parameters[-1] is CType.SIZE


def string_model(
    name: str, op: CallBase, module: Module
) -> Callable[[Frame, CallBase, Sequence[Lane]], Lanes] | None:
    if name in ("strcpy", "stpcpy", "strncpy", "stpncpy"):
        most = _constant_size_bound(op.arguments[1], module)
        return partial(_copy_string, name, most) if most is not None and most <= _LONGEST else None
    if name not in _SCANS:
        return None
    count, is_limited = _shape(name)
    bounds = [_constant_size_bound(each, module) for each in op.arguments[:count]]
    # `memrchr` is modelled by a forward scan, which would trip over undef before the last match.
    if is_limited and name != "memrchr":
        bounds.append(op.arguments[-1].unsigned)
    most = min((each for each in bounds if each is not None), default=_LONGEST + 1)
    if most > _LONGEST:
        return None
    return lambda frame, op, given: _scan(name, most, frame, frame.layout.bits(op.type), given)


def _copy_string(name: str, most: int, frame: Frame, op: CallBase, given: Sequence[Lane]) -> Lanes:
    """With a count, the copy is cut short or padded with zeros to that many bytes."""
    to, source, *limit = given
    width = frame.initial.width
    (length,) = _scan("strnlen" if limit else "strlen", most, frame, width, [source, *limit])
    count = z3.simplify(length.bits)
    size = byte_count(frame, limit[0]) if limit else z3.simplify(count + 1)
    copy(frame, to, source, count)
    end = to._replace(bits=to.bits + count)
    fill(frame, end, Lane(constant(0, 8)), z3.simplify(size - count))
    return (end if name.startswith("stp") else to,)


def _constant_size_bound(pointer: Value, module: Module, depth: int = 8) -> int | None:
    """The size of the largest constant that `pointer` may point into, or None if it is unknown."""
    match pointer.operation:
        case Gep(base=base) if depth:
            return _constant_size_bound(base, module, depth - 1)
        case Select(operands=(_, *arms)) if depth:
            sizes = [_constant_size_bound(each, module, depth - 1) for each in arms]
            return None if None in sizes else max(filter(None, sizes), default=0)
    variable = None if pointer.is_local else module.variable(pointer.name)
    if variable and variable.is_constant and has_final_definition(variable, module):
        assert variable.initializer
        try:
            return module.layout.size(variable.initializer.type)
        except UnsizedError:
            pass
    return None


def _scan(name: str, most: int, frame: Frame, width: int, arguments: Sequence[Lane]) -> Lanes:
    """Unroll the function byte by byte. After `most` bytes it has ended or gone out of bounds."""
    (count, is_limited), state = _shape(name), frame.state
    guard = state.guard
    frame.require_well_defined(tuple(arguments[count:]), "its arguments")
    state.approximate(f"what LLVM takes @{name} to do")
    #: `result` is returned if the scan ends here. `endings` has the earlier exits and their
    #: results.
    result = Lane(constant(0, width), FALSE, NO_PROVENANCE if "chr" in name else None)
    endings: list[tuple[Term, Lane]] = []
    sign = state.choose("order", width) if "cmp" in name else None

    def end_if(condition: Term, value: Lane) -> None:
        endings.append((condition := simplified(condition), value))
        state.guard = both(state.guard, negated(condition))

    for index in range(most + 1):
        if "len" in name:
            result = Lane(constant(index, width))
        if is_limited:
            end_if(z3.ULE(arguments[-1].bits, index), result)
        if state.guard is FALSE:
            break
        places = [each._replace(bits=each.bits + index) for each in arguments[:count]]
        byte, *others = (_byte(frame, each) for each in places)
        if sign is not None:
            end_if(byte != others[0], Lane(signed_by(z3.ULT(byte, others[0]), sign)))
        elif "chr" in name:
            is_hit = simplified(byte == logic.resized(arguments[1].bits, 8))
            if name in ("strchr", "memchr"):
                end_if(is_hit, places[0])
            else:
                result = selected(is_hit, places[0], result)
        if name.startswith("str"):
            end_if(byte == 0, result)
    state.guard = guard
    for condition, value in reversed(endings):
        result = selected(condition, value, result)
    return (result,)


def _byte(frame: Frame, pointer: Lane) -> Term:
    frame.accesses.check(pointer, constant(1, frame.initial.width), Access.READ, 1)
    (byte,) = frame.accesses.reader(pointer)(0, 1)
    frame.require_well_defined((byte,), "each byte of its string")
    return byte.bits


def signed_by(is_below: Term, pick: Term) -> Term:
    """The nonzero result of a comparison. C fixes only the sign, so `pick` gives the rest."""
    width = pick.size()
    below = ite(pick < 0, pick, constant(-1, width))
    return ite(is_below, below, ite(pick > 0, pick, constant(1, width)))
