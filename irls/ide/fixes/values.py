"""Constants and results of the wrong type, and calls that disagree with their callee."""

from collections.abc import Iterator

from irls.ide.fixes.base import Fix, Problem, zero_of
from irls.ide.fixes.casts import constant_as
from irls.ide.fixes.retyping import Retyping, keeps_attributes
from irls.ir.floats import nearest_literal
from irls.ir.instructions import Instruction
from irls.ir.opcodes import FAST_MATH_FLAGS
from irls.ir.operation import Operand
from irls.ir.types import (
    I8,
    TYPE_RULES,
    VOID,
    ArrayType,
    FloatType,
    FunctionType,
    IntegerType,
    PointerType,
    VectorType,
)
from irls.syntax.names import unescape
from irls.syntax.outline import Place
from irls.syntax.text import Edit, Span

_FAST_MATH = ("fast", *FAST_MATH_FLAGS)


def wrong_constant(problem: Problem) -> Iterator[Fix]:
    operand = problem.operand
    if operand is None or (problem.at(operand.span) != problem.place and operand.kind != "string"):
        return
    if problem.instruction and not Retyping(problem, problem.instruction).has_right_types:
        return  # The written type may be what is wrong, and `wrong_operands` mends both.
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
    elif isinstance(wanted, PointerType | VectorType):
        text = constant_as(operand, wanted, problem.module.types)
        if text and text != operand.text:
            yield problem.change_to(text)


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


def void_result(problem: Problem) -> Iterator[Fix]:
    user = problem.instruction
    if user is None:
        return
    op = user.syntax
    opcode = user.at(user.statement.token_span(op.node.first))
    if user.type == VOID and user.name and problem.place == user.name_place:
        assignment = problem.replace(opcode._replace(start=user.offset, end=opcode.start), "")
        yield Fix(f"Remove '{user.name} ='", [assignment], is_reading=not op.is_call)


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
        has_room = wanted.result != VOID or call.statement.text[0] != "%"
        keeps = keeps_attributes(op.leading_attributes, op.function_type.result, wanted.result)
        if has_room and keeps and (not wanted.vararg or _passes(op.arguments, wanted, problem)):
            yield problem.change_to(str(wanted if wanted.vararg else wanted.result), stated)
    elif wanted.vararg and _passes(op.arguments, wanted, problem):
        is_omitted = not isinstance(op.stated_type, FunctionType)
        yield problem.change_to(str(wanted), stated, is_reading=is_omitted)


def _passes(arguments: list[Operand], variadic: FunctionType, problem: Problem) -> bool:
    """A call that states a variadic type is an error unless its first arguments have that type."""
    given = [each.type for each in arguments]
    fixed = variadic.parameters
    return len(given) >= len(fixed) and all(map(problem.module.types.same, given, fixed))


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
