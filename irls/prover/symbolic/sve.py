"""Models of the predicated intrinsics of Arm's SVE.

The predicate says which lanes are *active*, and that part is modelled exactly. What an active lane
computes is an uninterpreted function of that lane, unless the operation is one of the simplest.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import z3

from irls.ir.constants import Zeros
from irls.ir.instructions import CallBase, Instruction
from irls.ir.operation import read_operation
from irls.ir.types import I1, VectorType, scalar
from irls.prover.comparing.annotations import Unchecked
from irls.prover.smt import logic
from irls.prover.smt.lanes import Lane, Lanes, plain, scalars_of, undef, undefs_of
from irls.prover.smt.logic import FALSE, TRUE, Term, constant
from irls.prover.symbolic.calls import as_keys
from irls.prover.symbolic.instructions import Instructions
from irls.prover.symbolic.moves import select
from irls.semantics.annotations import fast_math_annotations
from irls.support.patterns import regex
from irls.syntax.statements import parse_statement

SveModel = Callable[[Instructions, CallBase, Sequence[Lanes]], Lanes]

_PREFIX = "aarch64.sve."
#: What follows the operation's name, such as `.nxv4i32` or `.f16f32`.
_TYPES = r"(?:\.(?:(?:nx)?v\d\w+|(?:bf|f|i)\d+(?:bf|f|i)\d+|v2))*"
#: An inactive lane keeps the first operand, or with `.u` is undefined.
_MERGING = regex(
    r"(add|subr?|mul|and|orr|eor|bic|ls[lr]|asr|ml[as]|mad|msb"
    r"|[su](?:mulh|divr?|max|min|abd|r?hadd|hsubr?|qadd|qsubr?|q?rshl|qshl)"
    rf"|f(?:add|subr?|mulx?|divr?|abd|m(?:ax|in)(?:nm)?|n?m(?:la|ls|ad|sb)))(\.u)?{_TYPES}"
)
#: An inactive lane keeps what comes before the predicate.
_UNARY = regex(
    r"((?:f|sq)?(?:abs|neg)|c?not|cl[sz]|cnt|rbit|[su]xt[bhw]|fsqrt|frint[aimnpxz]|[su]cvtf"
    rf"|fcvt(?:x|z[su]|lt|x?nt)?){_TYPES}"
)
#: An inactive lane is false.
_ZEROING = regex(
    r"(cmp(?:eq|ne|g[et]|h[is]|l[eost])(?:\.wide)?|fcmp(?:eq|ne|g[et]|uo)|facg[et]"
    rf"|(?:n?and|orr|eor|bic|nor|orn)\.z){_TYPES}"
)
#: With no active lane, these do nothing and give zero.
_IDLE = regex(
    r"(?:ld[1-4]|ld[fn]f1|ldnt1|st[1-4]|stnt1|prf).*"
    rf"|(?:(?:eor|or|umax)q?v|[su]addv|addqv|cntp|pnext|n?match|(?:brk\w+|rdffr)\.z){_TYPES}"
)
_CONVERSION = regex(rf"convert\.(?:to|from)\.svbool{_TYPES}")
#: The pattern of `ptrue` that selects every lane.
_ALL = 31
#: As in Z3, a shift by the width or more shifts every bit out.
_EXACT: dict[str, Callable[..., Term]] = {
    "add": operator.add,
    "sub": operator.sub,
    "subr": lambda a, b: b - a,
    "mul": operator.mul,
    "and": operator.and_,
    "orr": operator.or_,
    "eor": operator.xor,
    "bic": lambda a, b: a & ~b,
    "lsl": operator.lshift,
    "lsr": z3.LShR,
    "asr": operator.rshift,
    "uxtb": lambda a: a & 0xFF,
    "uxth": lambda a: a & 0xFFFF,
    "uxtw": lambda a: a & 0xFFFFFFFF,
}
_AS_INSTRUCTIONS = "fadd", "fsub", "fmul", "fdiv"


def sve_model(op: CallBase) -> SveModel | None:
    if op.bundles or (name := op.intrinsic.removeprefix(_PREFIX)) == op.intrinsic:
        return None
    predicates = [each for each in op.arguments if _is_predicate(each.type)]
    if _IDLE.fullmatch(name):
        return partial(_filled, 0) if predicates and isinstance(predicates[0], Zeros) else None
    if not isinstance(op.type, VectorType):
        return None
    if name.partition(".")[0] == "ptrue" and op.arguments:
        return partial(_filled, 1) if op.arguments[0].unsigned == _ALL else None
    if not predicates:
        return None
    if _CONVERSION.fullmatch(name):
        return _converted
    if match := _MERGING.fullmatch(name):
        return partial(_merging, match[1], bool(match[2]))
    if match := _ZEROING.fullmatch(name):
        return partial(_zeroing, match[1].removesuffix(".z"))
    # Some older conversions have a predicate with more lanes than the instruction reads.
    types = (each.type for each in op.arguments)
    lengths = [each.length for each in types if isinstance(each, VectorType)]
    if (match := _UNARY.fullmatch(name)) and len(lengths) == 3 and lengths[1] == min(lengths):
        return partial(_unary, match[1])
    return None


def _is_predicate(type_: object) -> bool:
    return isinstance(type_, VectorType) and type_.element == I1


def _filled(number: int, run: Instructions, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    return tuple(plain(e, constant(number, e.width)) for e in scalars_of(op.type, run.layout))


def _converted(run: Instructions, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    """A predicate has a bit for each byte. One for wider lanes uses only the first of each."""
    (given,), lanes = arguments, list(_filled(0, run, op, arguments))
    lanes[:: max(len(lanes) // len(given), 1)] = given[:: max(len(given) // len(lanes), 1)]
    return tuple(lanes)


def _merging(
    name: str, is_open: bool, run: Instructions, op: CallBase, arguments: Sequence[Lanes]
) -> Lanes:
    predicate, *operands = arguments
    if not is_open:
        return _predicated(name, run, op, predicate, operands, operands[0])
    inactive = tuple(undef(each, run.state) for each in scalars_of(op.type, run.layout))
    return _predicated(name, run, op, predicate, operands, inactive)


def _zeroing(name: str, run: Instructions, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    return _predicated(name, run, op, arguments[0], arguments[1:], _filled(0, run, op, arguments))


def _unary(name: str, run: Instructions, op: CallBase, arguments: Sequence[Lanes]) -> Lanes:
    """A conversion to the top halves, such as `fcvtnt`, keeps the bottom ones."""
    kept, predicate, operand = arguments
    is_top = name in ("fcvtnt", "fcvtxnt")
    return _predicated(name, run, op, predicate, [operand, kept] if is_top else [operand], kept)


def _predicated(
    name: str,
    run: Instructions,
    op: CallBase,
    predicate: Lanes,
    operands: Sequence[Lanes],
    inactive: Lanes,
) -> Lanes:
    """Where the types differ in width, one lane of the predicate governs several of a vector."""
    run.state.approximate(f"what {op.callee_name} does")
    count = len(inactive)
    governing = tuple(predicate[n * len(predicate) // count] for n in range(count))
    states = [logic.simplified(logic.is_set(each.bits)) for each in predicate]
    if all(each is FALSE for each in states):
        active = inactive
    elif name in _AS_INSTRUCTIONS:
        active = _as_instruction(name, run, op, operands)
    else:
        active = run.with_fast_math(op, tuple(_active(name, run, op, len(predicate), operands)))
    if not all(each is TRUE for each in states):
        inactive = run.with_fast_math(op, inactive)
        # The reference does not say whether these flags are about inactive lanes of the operands.
        lanes = [predicate, *operands]
        run.claim(op, lanes, {Unchecked(str(e)) for e in fast_math_annotations(op.fast_math)})
    return select(governing, active, inactive)


def _active(
    name: str, run: Instructions, op: CallBase, groups: int, operands: Sequence[Lanes]
) -> Iterator[Lane]:
    slots = scalars_of(op.type, run.layout)
    types = [scalar(each.type) for each in op.arguments]
    for index, slot in enumerate(slots):
        group, rank = divmod(index, len(slots) // groups)
        lanes = [
            lane
            for value in operands
            for start in [group * len(value) // groups]
            for lane in value[start : start + max(len(value) // groups, 1)]
        ]
        if name in _EXACT:
            bits = _EXACT[name](*(each.bits for each in lanes))
            poison = logic.any_of(each.poison for each in lanes)
        else:
            keys = [key for each in lanes for key in as_keys(each)]
            packed = run.state.apply(
                f"sve {name} {op.fast_math} {types} {rank}", keys, slot.width + 1
            )
            bits, poison = logic.part(packed, 0, slot.width), logic.is_set(packed, slot.width)
        yield Lane(bits, poison, None, undefs_of(lanes))


def _as_instruction(name: str, run: Instructions, op: CallBase, operands: Sequence[Lanes]) -> Lanes:
    flags = " ".join(each.name or "" for each in op.fast_math)
    statement = parse_statement(f"{name} {flags} {op.type} poison, poison")
    run.state.at = same = Instruction.unplaced(read_operation(statement), op.types)
    try:
        return run.compute(same, operands)
    finally:
        run.state.at = op
