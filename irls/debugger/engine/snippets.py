"""An instruction as an expression, such as `icmp ult i32 %i, 3` or `load [4 x i32], ptr %p`."""

from collections.abc import Sequence
from functools import partial

from irls.debugger.engine.terms import Context, Scope, Term, named
from irls.debugger.engine.variables import Held, Item, LookError, Stored
from irls.execute.faults import Fault
from irls.execute.memory.objects import located
from irls.execute.operations import operation
from irls.execute.values.datum import UndefOrPoison
from irls.ir.instructions import Computation, Instruction, Load
from irls.ir.layout import UnsizedError
from irls.ir.module import Module
from irls.ir.opcodes import FAMILIES
from irls.ir.operation import read_operation
from irls.ir.values import Value
from irls.syntax.names import is_numbered
from irls.syntax.outline import Kind
from irls.syntax.statements import parse_statements
from irls.syntax.tokens import split_tokens
from irls.verify.diagnose import diagnose


def is_instruction(text: str) -> bool:
    words = text.split(maxsplit=1)
    return len(words) > 1 and words[0] in FAMILIES


def read_instruction(text: str, scope: Scope) -> Term:
    text = " ".join(split_tokens(text))
    (_, statement), *others = parse_statements(text)
    if statement.fault:
        raise LookError(statement.fault.message)
    if others or statement.tree.rule != "instruction":
        raise LookError("expected just one instruction")
    op = Instruction.unplaced(read_operation(statement), scope.module.types)
    if not isinstance(op, Computation | Load):
        raise LookError(f"`{op.opcode}` cannot be evaluated: only what computes or loads can")
    operands = [_operand(each, scope) for each in op.operands]
    _verify(op, operands, scope)
    return Term(text, op.type, partial(_evaluate, op, operands))


def _operand(value: Value, scope: Scope) -> Term:
    if value.is_local:
        return named(str(value), scope)
    for name in value.globals:
        named(name, scope)
    return Term("", value.type, lambda at: at.viewer.constant(value))


def _verify(op: Instruction, operands: Sequence[Term], scope: Scope) -> None:
    """The interpreter takes only valid IR, so this is checked in a little module of its own."""

    def in_order(names: Sequence[str]) -> list[str]:
        return sorted(set(names), key=lambda name: int(name[1:]) if is_numbered(name) else -1)

    types = {each.text: each.type for each in operands if each.text}
    parameters = ", ".join(f"{types[name]} {name}" for name in in_order([*types]))
    globals_ = in_order([name for each in op.operands for name in each.globals])
    lines = [
        *(entity.text for entity in scope.module.entities if entity.kind is Kind.TYPE),
        *(f"{name} = external global i8" for name in globals_),
        f'define void @"the expression"({parameters}) {{\n"its block":',
        f'%"its value" = {op.statement.text}\nret void\n}}',
    ]
    for fault in diagnose(Module.of("\n".join(lines)), scope.verifier, lints=False):
        if fault.is_error:
            raise LookError(fault.message)


def _evaluate(op: Instruction, operands: Sequence[Term], at: Context) -> Item:
    viewer = at.viewer
    values = [viewer.read(each.evaluate(at)) for each in operands]
    try:
        if isinstance(op, Load):
            if type(values[0].datum) is UndefOrPoison:
                raise LookError(f"the address is {viewer.text(values[0])}")
            viewer.machine.layout.size(op.type)
            return Stored(op.type, *located(values[0].datum))
        with viewer.inspector.without_exposing():
            compute = operation(op, viewer.machine.concrete, None)
            return Held(op.type, compute(*(each.datum for each in values)))
    except Fault as fault:
        raise LookError(fault.message) from None
    except UnsizedError as error:
        raise LookError(str(error)) from None
