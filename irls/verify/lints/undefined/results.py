"""Divisions, shifts, lanes and branches that a constant operand makes undefined."""

from collections.abc import Iterator

from irls.execute.faults import Code, Fault
from irls.execute.values.datum import Datum, UndefOrPoison, undef_or_poison_parts
from irls.ir.constants import Undef
from irls.ir.instructions import (
    Br,
    Division,
    ExtractElement,
    InsertElement,
    Instruction,
    RightShift,
    Shl,
    Sub,
    Switch,
    Use,
    Xor,
)
from irls.verify.diagnostic import Diagnostic, Note, warning
from irls.verify.lints.undefined.known import Known


def result_faults(op: Instruction, known: Known) -> Iterator[Diagnostic]:
    match op:
        case Division():
            yield from _division(op, known)
        case Shl() | RightShift() | ExtractElement() | InsertElement():
            yield from _out_of_range(op, known)
        case Sub() | Xor() if all(isinstance(each, Undef) for each in op.operands):
            message = f"each `undef` may be another value, so this {op.opcode} is undefined, not 0"
            yield warning(op.use(1).place, "undefined-result", message)
        case Br() | Switch() if op.operands:
            if type(condition := known.value(op.operands[0], op)) is UndefOrPoison:
                yield indefinite(op.use(0), condition, "undefined-branch", "the condition")


def indefinite(use: Use, value: UndefOrPoison, code: str, subject: str) -> Diagnostic:
    at, text, _ = value.origin
    notes = [Note(at.place, text)] if at and at is not use.user else []
    message = f"{subject} of this {use.user.opcode} is {value}, so the behaviour is undefined"
    return warning(use.place, code, message, *notes)


def _division(op: Division, known: Known) -> Iterator[Diagnostic]:
    dividend, divisor = (known.value(each, op) for each in op.operands)
    if divisor is None:
        return
    for lane in undef_or_poison_parts(divisor):
        if not lane.known:
            yield indefinite(op.use(1), lane, "division", "the divisor")
            return
    # An unknown dividend is replaced by zero, which faults only if every dividend would.
    is_sure = dividend is not None and not any(True for _ in undef_or_poison_parts(dividend))
    fault = known.outcome(op, dividend if is_sure else known.zero(op), divisor)
    if isinstance(fault, Fault) and fault.code is Code.DIVISION:
        message = fault.message if is_sure else f"this {op.opcode} divides by zero"
        yield warning(op.use(1).place, "division", message)


def _out_of_range(op: Instruction, known: Known) -> Iterator[Diagnostic]:
    """Report a shift count or a lane index that is out of range.

    The other operands are replaced by zeros. No flag turns those into poison, so if the result is
    poison, the last operand is the cause.
    """
    *others, last = op.operands
    if (number := known.value(last, op)) is None or any(
        True for _ in undef_or_poison_parts(number)
    ):
        return
    if _is_all_poison(known.outcome(op, *map(known.zero, others), number)):
        if isinstance(op, ExtractElement | InsertElement):
            what = f"{op.vector.type} has no lane {number}"
        else:
            what = f"the count is not less than the width of {op.type}"
        message = f"{what}, so this {op.opcode} gives poison"
        yield warning(op.use(len(others)).place, "undefined-result", message)


def _is_all_poison(value: Datum) -> bool:
    """A few poison lanes are not enough, since vectorized code may never use them."""
    lanes = value if type(value) is tuple else [value]
    return all(type(each) is UndefOrPoison and each.is_poison for each in lanes)
