"""Constants and operands of the wrong type, and calls that disagree with their callee."""

from collections.abc import Iterator

from irls.ide.fixes.base import Fix, Problem, derived_name, zero_of
from irls.ir.constants import spelt_zero
from irls.ir.floats import nearest_literal
from irls.ir.instructions import Instruction
from irls.ir.opcodes import FAST_MATH_FLAGS, Family
from irls.ir.operation import Operand
from irls.ir.types import (
    I1,
    I8,
    TYPE_RULES,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    Type,
)
from irls.syntax.names import unescape
from irls.syntax.outline import Place
from irls.syntax.text import Edit, Span

_FAST_MATH = ("fast", *FAST_MATH_FLAGS)
_FOR_FLOATS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "sdiv": "fdiv", "srem": "frem"}
_TWINS = _FOR_FLOATS | {twin: opcode for opcode, twin in _FOR_FLOATS.items()}


def wrong_constant(problem: Problem) -> Iterator[Fix]:
    operand = problem.operand
    if operand is None or (problem.at(operand.span) != problem.place and operand.kind != "string"):
        return
    wanted = problem.module.types.resolve(operand.type)
    if isinstance(wanted, ArrayType):
        yield from _wrong_length(problem, operand, wanted)
    elif isinstance(wanted, FloatType) and (literal := nearest_literal(operand.text, wanted)):
        fix = problem.change_to(literal, is_reading="x" not in operand.text)
        is_rounded = literal.startswith("0x")
        yield fix._replace(title=f"{fix.title}, the nearest {wanted}") if is_rounded else fix
    elif isinstance(wanted, PointerType) and operand.integer == 0:
        yield problem.change_to("null", is_reading=True)
    elif isinstance(wanted, IntegerType) and operand.text in ("true", "false", "null"):
        yield problem.change_to(str(int(operand.text == "true")))
    elif isinstance(wanted, IntegerType) and operand.text.rstrip("0").endswith("."):
        yield problem.change_to(operand.text.partition(".")[0].lstrip("+"))


def _wrong_length(problem: Problem, operand: Operand, stated: ArrayType) -> Iterator[Fix]:
    if operand.kind == "string":
        actual = ArrayType(len(unescape(operand.text[2:-1])), I8)
    elif operand.kind == "aggregate":
        actual = ArrayType(len(operand.elements), stated.element)
    else:
        return
    is_ended = operand.text.endswith('\\00"')
    if actual.length + 1 == stated.length and operand.kind == "string":
        quote = problem.at(Span(operand.span.end - 1, operand.span.end - 1))
        ending = [Fix("End the string with \\00", [problem.replace(quote, "\\00")], not is_ended)]
    else:
        ending = []
    fixes = []
    typed = operand.whole if operand.whole.rule == "operand" else operand.statement.tree
    if actual != stated and (node := typed.child("array_type")):
        place = problem.at(operand.statement.span(node))
        may_be_padded = actual.length < stated.length and _is_used_as(stated, problem)
        is_reading = actual.element == stated.element and not may_be_padded
        fixes.append(problem.change_to(str(actual), place, is_reading))
    # A C string that lacks its terminator is the likelier slip.
    yield from (*fixes, *ending) if is_ended else (*ending, *fixes)


def _is_used_as(stated: ArrayType, problem: Problem) -> bool:
    """Whether other code may count on the stated length: it may write there, or spells the type."""
    entity, module = problem.place.entity, problem.module
    if (variable := module.variable(entity.name)) is None:
        return False
    users = (each for each in module.mentions(variable.name) if each is not entity)
    return any(not variable.is_constant or str(stated) in each.text for each in users)


def wrong_operand(problem: Problem) -> Iterator[Fix]:
    """The operand's definition, or the type written at it, is not what its instruction needs."""
    user, operand = problem.instruction, problem.operand
    if user is None or operand not in user.syntax.operands:
        return
    assert operand
    types = problem.module.types
    wanted = types.resolve(_needed_type(user, operand))
    value = user.function.body.values.get(operand.name or "")
    actual = types.resolve(value.type if value and value.type else operand.type)
    stated = _type_place(user, operand)
    retyped = [problem.replace(stated, str(wanted))] if stated and operand.type != wanted else []
    if not operand.is_local:
        yield from _retype_constant(problem, operand, wanted, retyped)
    elif actual == wanted and retyped:
        yield Fix(f"Change to {wanted}", retyped, is_reading=True)
    elif value:
        for opcode, text in _conversions(actual, wanted, operand, user):
            yield from _convert(problem, user, operand, opcode, text, retyped)
        if stated and not retyped and user.opcode not in ("br", "ret") and _is_scalar(actual):
            yield problem.change_to(str(actual), stated)


def _is_scalar(type_: Type) -> bool:
    return isinstance(type_, IntegerType | FloatType | PointerType)


def _is_condition(user: Instruction, operand: Operand) -> bool:
    return user.opcode in ("br", "select") and operand is user.syntax.operands[0]


def _needed_type(user: Instruction, operand: Operand) -> Type:
    op = user.syntax
    if _is_condition(user, operand):
        return I1 if _is_scalar(operand.type) else operand.type
    if op.opcode == "ret":
        return user.function.stated_type or operand.type
    if op.opcode in ("switch", "select"):
        return op.operands[op.opcode == "select"].type
    if op.is_call and isinstance(op.stated_type, FunctionType):
        pairs = zip(op.arguments, op.stated_type.parameters, strict=False)
        return next((type_ for each, type_ in pairs if each is operand), operand.type)
    return operand.type


def _type_place(user: Instruction, operand: Operand) -> Place | None:
    typed = operand.whole.rule == "operand"
    return user.at(user.statement.span(operand.whole.children[0])) if typed else None


def _retype_constant(
    problem: Problem, operand: Operand, wanted: Type, retyped: list[Edit]
) -> Iterator[Fix]:
    if not retyped or not _is_scalar(wanted):
        return
    text = None
    if isinstance(wanted, FloatType):
        text = nearest_literal(operand.text, wanted)
    elif isinstance(wanted, IntegerType) and (number := operand.integer) is not None:
        text = str(bool(number)).lower() if wanted == I1 else str(number)
    elif operand.integer == 0:
        text = zero_of(wanted, problem.module)
    if text:
        edits = [*retyped, problem.replace(problem.at(operand.span), text)]
        yield Fix(f"Change to {wanted} {text}", edits)


def _conversions(
    actual: Type, wanted: Type, operand: Operand, user: Instruction
) -> Iterator[tuple[str, str]]:
    """The opcodes that turn one type into the other, each with its instruction."""
    typed = f"{actual} {operand.text}"
    if wanted == I1 and actual != I1 and _is_scalar(actual):
        compare = "fcmp une" if isinstance(actual, FloatType) else "icmp ne"
        yield compare, f"{compare} {typed}, {spelt_zero(actual, user.types)}"
        if _is_condition(user, operand):
            return
    casts: tuple[str, ...] = ()
    match actual, wanted:
        case IntegerType(bits), IntegerType(goal) if bits != goal:
            casts = ("trunc",) if bits > goal else ("zext",) if bits == 1 else ("sext", "zext")
        case FloatType(), FloatType() if actual.bits != wanted.bits:
            casts = ("fptrunc",) if actual.bits > wanted.bits else ("fpext",)
        case IntegerType(), FloatType():
            casts = ("sitofp", "uitofp")
        case FloatType(), IntegerType():
            casts = ("fptosi", "fptoui")
    yield from ((cast, f"{cast} {typed} to {wanted}") for cast in casts)


def _convert(
    problem: Problem, user: Instruction, operand: Operand, opcode: str, text: str, more: list[Edit]
) -> Iterator[Fix]:
    anchor: Instruction | None = user
    if user.opcode == "phi":
        source = user.function.block(user.syntax.targets[user.syntax.operands.index(operand)].name)
        anchor = source.terminator if source else None
    if anchor is None or anchor is user.function.body.values.get(operand.name or ""):
        return
    is_test = "cmp" in opcode
    name = derived_name(user.function, operand, "bool" if is_test else opcode)
    edits = [
        problem.insert_before(anchor.place, f"{name} = {text}"),
        *more,
        problem.replace(user.at(operand.span), name),
    ]
    title = "Compare {} with zero" if is_test else f"Convert {{}} with {opcode}"
    yield Fix(title.format(operand.text), edits)


def missing_result(problem: Problem) -> Iterator[Fix]:
    ret = problem.instruction
    result = ret.function.stated_type if ret else None
    if (
        ret
        and result
        and VOID in (result, ret.syntax.operands[0].type if ret.syntax.operands else VOID)
    ):
        returned = ret.at(Span(ret.statement.starts[1], ret.statement.span(ret.syntax.node).end))
        yield problem.change_to(
            "void" if result == VOID else f"{result} {zero_of(result, problem.module)}", returned
        )


def wrong_opcode(problem: Problem) -> Iterator[Fix]:
    user = problem.instruction
    if user is None:
        return
    op = user.syntax
    opcode = user.at(user.statement.token_span(op.node.first))
    if user.type == VOID and user.name and problem.place == user.name_place:
        assignment = problem.replace(opcode._replace(start=user.offset, end=opcode.start), "")
        yield Fix(f"Remove '{user.name} ='", [assignment], is_reading=not op.is_call)
    elif op.opcode in _TWINS and not op.flags:
        other = FloatType if op.family is Family.INTEGER_BINARY else IntegerType
        if isinstance(op.operands[0].type, other):
            twin = _TWINS[op.opcode]
            yield problem.change_to(twin, opcode, is_reading=twin not in ("sdiv", "srem"))


def wrong_call(problem: Problem) -> Iterator[Fix]:
    call = problem.instruction
    callee = problem.module.function(call.syntax.callee_name) if call else None
    if call is None or callee is None or (wanted := callee.function_type) is None:
        return
    op = call.syntax
    stated = call.at(call.statement.span(op.node.each(*TYPE_RULES)[0]))
    if problem.diagnostic.code == "call-convention":
        yield Fix(f"Use the convention of {callee.name}", [_convention(problem, call, stated)])
    elif wanted.result != op.function_type.result:
        if wanted.result != VOID or call.statement.text[0] != "%":
            yield problem.change_to(str(wanted if wanted.vararg else wanted.result), stated)
    elif wanted.vararg:
        is_omitted = not isinstance(op.stated_type, FunctionType)
        yield problem.change_to(str(wanted), stated, is_reading=is_omitted)
    elif not isinstance(op.stated_type, FunctionType):
        pairs = zip(op.arguments, wanted.parameters, strict=False)
        for operand, type_ in [pair for pair in pairs if pair[0].type != pair[1]][:1]:
            retyped = [problem.replace(_type_place(call, operand) or stated, str(type_))]
            if not operand.is_local:
                yield from _retype_constant(problem, operand, type_, retyped)
                continue
            for opcode, text in _conversions(operand.type, type_, operand, call):
                yield from _convert(problem, call, operand, opcode, text, retyped)


def _convention(problem: Problem, call: Instruction, stated: Place) -> Edit:
    callee = problem.module.function(call.syntax.callee_name)
    assert callee
    wanted = callee.attributes.calling_convention
    # The convention follows the fast-math flags, and precedes the result's attributes.
    rest = [each for each in call.syntax.leading_attributes.values() if each.name not in _FAST_MATH]
    start = call.at(rest[0].span).start if rest else stated.start
    end = start
    if (
        call.syntax.leading_attributes.calling_convention != "ccc"
        or "ccc" in call.syntax.leading_attributes
    ):
        end = call.at(rest[1].span).start if len(rest) > 1 else stated.start
    return problem.replace(
        Place(stated.entity, start, end), "" if wanted == "ccc" else f"{wanted} "
    )
