"""Operands whose types do not suit their instruction: casts, other types and other opcodes."""

from collections.abc import Iterator
from copy import copy

from irls.ide.fixes.base import Fix, Problem, derived_name
from irls.ide.fixes.casts import cast_opcodes
from irls.ide.fixes.retyping import Retyped, Retyping
from irls.ir.instructions import Instruction
from irls.ir.opcodes import Family
from irls.ir.types import VOID, FunctionType, IntegerType, PointerType, SimpleType, Type, scalar
from irls.syntax.text import Span
from irls.verify.checks.opcodes import opcode_faults

_FOR_FLOATS = {
    "add": "fadd",
    "sub": "fsub",
    "mul": "fmul",
    "udiv": "fdiv",
    "sdiv": "fdiv",
    "urem": "frem",
    "srem": "frem",
    "icmp eq": "fcmp oeq",
    "icmp ne": "fcmp une",
    **{f"icmp {sign}{way}": f"fcmp o{way}" for sign in "us" for way in ("lt", "le", "gt", "ge")},
}
#: The same operation for the other kind of number. Of two for integers, it is the signed one.
_COUNTERPARTS = _FOR_FLOATS | {floats: integers for integers, floats in _FOR_FLOATS.items()}
#: With these families, a written type that is wrong may as well be a wrong opcode.
_ARITHMETIC = Family.INTEGER_BINARY, Family.FLOAT_BINARY, Family.UNARY, Family.COMPARE, Family.CAST


def wrong_operands(problem: Problem) -> Iterator[Fix]:
    user = problem.instruction
    if user is None or not user.syntax.operands or (problem.place == user.name_place and user.name):
        return
    retyping = Retyping(problem, user)
    required = retyping.required
    written = [required.get(index, each) for index, each in enumerate(retyping.written)]
    defined = written
    for index, actual in reversed(list(enumerate(retyping.actual))):
        if actual and index not in required and not isinstance(actual, SimpleType):
            defined = retyping.with_type(defined, index, actual)
    yield from _pointer_arithmetic(problem, user, retyping)
    yield from _swapped_store(problem, user, retyping)
    yield from _other_opcodes(problem, user, defined)
    yield from _with_written_types(user, retyping, written)
    if defined != written and (types := retyping.accepted(defined)):
        yield from (_fix(each) for each in retyping.results(types) if each.edits and not each.casts)


def _with_written_types(user: Instruction, retyping: Retyping, start: list[Type]) -> Iterator[Fix]:
    """Converts the values to the types that are written, or that the opcode takes instead."""
    op, types = user.syntax, retyping.accepted(start)
    if types is None or (op.opcode == "ret" and user.function.stated_type is VOID):
        return
    for result in retyping.results(types):
        if op.family is Family.CAST and result.casts and result.changes:
            continue  # Another opcode is better than a cast of a cast.
        if not result.casts and not result.changes:
            continue  # Only constants are wrong, and each has its own diagnostic and fix.
        is_dictated = op.family not in _ARITHMETIC and (
            not op.is_call or isinstance(op.stated_type, FunctionType)
        )
        names_only = all(
            operand.name or operand.type == type_
            for operand, type_ in zip(op.operands, types, strict=True)
        )
        is_reading = is_dictated and names_only and not result.casts and not result.respells
        yield _fix(result)._replace(is_reading=is_reading)


def _fix(result: Retyped) -> Fix:
    if not result.casts:
        return Fix(f"Change to {' and '.join(dict.fromkeys(result.changes))}", result.edits)
    values: dict[str, list[str]] = {}
    for value, opcode in dict.fromkeys(result.casts):
        values.setdefault(opcode, []).append(value)
    title = ", and ".join(_describe(op, " and ".join(names)) for op, names in values.items())
    return Fix(title[0].upper() + title[1:], result.edits)


def _describe(opcode: str, values: str) -> str:
    if opcode == "load":
        return f"load the value at {values}"
    return f"compare {values} with zero" if "cmp" in opcode else f"convert {values} with {opcode}"


def _other_opcodes(problem: Problem, user: Instruction, defined: list[Type]) -> Iterator[Fix]:
    """The opcode that does the same for the types that the values have."""
    op, types = user.syntax, problem.module.types
    own = f"{op.opcode} {op.predicate}" if op.predicate else op.opcode
    others = [_COUNTERPARTS[own]] if own in _COUNTERPARTS else []
    if op.family is Family.CAST and op.stated_type:
        others = cast_opcodes(types.resolve(defined[0]), types.resolve(op.stated_type))
    if op.opcode in others:
        return
    # The flags go too, since they belong to the old opcode.
    first = op.node.first
    words = Span(op.statement.starts[first], op.statement.token_span(first + len(op.flags)).end)
    for other in others:
        changed = copy(op)
        changed.opcode, changed.flags = other.split()[0], tuple(other.split()[1:])
        retyping = Retyping(problem, user, changed)
        if retyping.accepted(defined) != defined:
            continue
        for result in (each for each in retyping.results(defined) if not each.casts):
            edits = [problem.replace(user.at(words), other), *result.edits]
            is_reading = len(edits) == 1 and not op.flags and _is_same_operation(op.opcode, other)
            yield Fix(" ".join(["Change to", other, *result.changes]), edits, is_reading)


def _is_same_operation(opcode: str, other: str) -> bool:
    """Not so if we choose between signed and unsigned, or between casts."""
    return _FOR_FLOATS.get(opcode) == other or other in ("add", "sub", "mul")


def _pointer_arithmetic(problem: Problem, user: Instruction, retyping: Retyping) -> Iterator[Fix]:
    """Adding an integer to a pointer is a `getelementptr` of that many bytes."""
    op, module = user.syntax, problem.module
    if op.opcode not in ("add", "sub"):
        return
    at = 1 if op.opcode == "add" and _is_of(retyping.actual[1], PointerType) else 0
    pointer, pointer_type = op.operands[at], retyping.actual[at]
    offset, offset_type = op.operands[1 - at], retyping.actual[1 - at]
    if pointer_type is None or not isinstance(lane := scalar(pointer_type), PointerType):
        return
    edits = []
    if offset.kind == "integer" and offset.integer is not None:
        amount = -offset.integer if op.opcode == "sub" else offset.integer
        index = f"i{module.layout.index_bits(lane)} {amount}"
    elif not isinstance(offset_type, IntegerType):
        return
    elif op.opcode == "sub":
        name = derived_name(user.function, offset, "neg")
        negation = f"{name} = sub {offset_type} 0, {offset.text}"
        edits.append(problem.insert_before(user.place, negation))
        index = f"{offset_type} {name}"
    else:
        index = f"{offset_type} {offset.text}"
    text = f"getelementptr i8, {pointer_type} {pointer.text}, {index}"
    edits.append(problem.replace(user.at(op.statement.span(op.node)), text))
    yield Fix(f"Change to {text}", edits)


def _is_of(type_: Type | None, kind: type) -> bool:
    return type_ is not None and isinstance(scalar(type_), kind)


def _swapped_store(problem: Problem, user: Instruction, retyping: Retyping) -> Iterator[Fix]:
    """`store` has its address last, unlike an assignment in C."""
    op, types = user.syntax, problem.module.types
    if op.opcode != "store" or isinstance(op.operands[1].type, PointerType):
        return
    swapped = copy(op)
    swapped.operands = op.operands[::-1]
    unchanged = next(retyping.results(retyping.written), None)
    if unchanged and not unchanged.edits and not any(opcode_faults(swapped, types)):
        first, second = (user.at(op.statement.span(each.whole)) for each in op.operands)
        edits = [problem.replace(first, second.text), problem.replace(second, first.text)]
        yield Fix("Swap the value and the address", edits)
