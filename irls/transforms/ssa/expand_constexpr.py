"""Turn the constant expressions in an instruction's operands into instructions.

The innermost comes first. Each keeps its flags and a GEP its source element type; `inrange` is
dropped. An aggregate that holds expressions is built with `insertvalue` or `insertelement`. For a
phi the instructions go before the predecessor's terminator, once for each predecessor.

What must be constant stays: case values, struct indices, shuffle masks, the sizes of static
allocas, the operands of exception pads and bundles, `immarg` arguments, those that an intrinsic
inspects, immediate assembly operands, also by way of an `alwaysinline` callee, and metadata.
Initializers and aliases are not sites.

Before:

    @table = global [4 x i32] zeroinitializer

    define i64 @address() {
      ret i64 ptrtoint (ptr getelementptr inbounds (i32, ptr @table, i64 2) to i64)
    }

After:

    @table = global [4 x i32] zeroinitializer

    define i64 @address() {
      %gep = getelementptr inbounds i32, ptr @table, i64 2
      %ptrtoint = ptrtoint ptr %gep to i64
      ret i64 %ptrtoint
    }
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from irls.analysis.inlining import need_for_constants
from irls.analysis.refusal import refusal_of, refuse, require, uphold
from irls.ir.assembly import argument_constraints
from irls.ir.constants import (
    Aggregate,
    Constant,
    Expression,
    Metadata,
    Poison,
    Splat,
    Wrapper,
    zero,
)
from irls.ir.function import Block
from irls.ir.instructions import (
    Alloca,
    CallBase,
    CatchSwitch,
    Division,
    Gep,
    Instruction,
    Pad,
    Phi,
    ShuffleVector,
    Switch,
    Use,
)
from irls.ir.module import Module
from irls.ir.types import I32, VectorType, with_scalar
from irls.ir.values import Value
from irls.rewrite.builder import Builder
from irls.rewrite.draft import FunctionDraft
from irls.rewrite.rewriter import Rewriter
from irls.transforms.base import Candidate, Query, Transformation

#: Says whether a value holds an expression that is to go.
Filter = Callable[[Value], bool]

# The compiler reads their arguments, and does not just pass them on.
_INSPECTING_INTRINSICS = (
    *("annotation", "call.preallocated", "coro.", "dbg.", "eh.", "experimental.gc."),
    *("experimental.patchpoint", "experimental.stackmap", "gcroot", "icall.branch.funnel"),
    *("instrprof.", "is.constant", "lifetime.", "local", "ptr.annotation", "ptrauth."),
    *("threadlocal.address", "var.annotation", "wasm.", "amdgcn.cs.chain", "init.trampoline"),
)
_RUN_TIME_CONSTRAINT = re.compile(r"[=*&%]*(?:[rm]+|[0-9]+|\{.*\})")


def find(query: Query) -> Iterator[Candidate]:
    for function in query.definitions():
        for instruction in query.instructions(function):
            if instruction.has_expression and not instruction.is_debug:
                title = f"Expand the constant expressions of {instruction.description}"
                yield Candidate(instruction.place, title, partial(_plan, instruction, query.module))


def _has_expression(value: Value) -> bool:
    return isinstance(value, Constant) and value.has_expression


def _plan(instruction: Instruction, module: Module) -> "Expand":
    refusals = {
        position: refusal_of(require_computable, instruction.use(position), module)
        for position, operand in enumerate(instruction.operands)
        if _has_expression(operand)
    }
    if all(refusals.values()):
        uphold(next(iter(refusals.values())))
    free = [position for position, refusal in refusals.items() if refusal is None]
    return Expand(instruction, free, _has_expression)


def require_computable(use: Use, module: Module) -> None:
    """Refuse an operand that cannot become the result of an instruction."""
    user, position = use
    match user, use.value:
        case _, Metadata():
            refuse(use, "metadata must stay constant")
        case _, Wrapper():
            refuse(use, "the operands of a ptrauth constant must be constants")
        case Pad(), _:
            refuse(use, f"the operands of a {user.opcode} must be constants")
        case Switch(), _ if position:
            refuse(use, "a case value must be a constant")
        case Alloca(), _ if user.block is user.function.blocks[0]:
            refuse(use, "the alloca would no longer be static")
        case Phi() as phi, Constant() as value:
            _require_room_on_edge(use, value, phi.function.block(phi.labels[position]))
        case CallBase() as call, _:
            _require_run_time_argument(use, call, module)
        case ShuffleVector(), _ if _is_structural(user, position):
            refuse(use, "a shuffle mask must be a constant")
        case Gep(), _ if _is_structural(user, position):
            refuse(use, "a struct index must be a constant")


def _is_structural(user: Instruction, position: int) -> bool:
    """Whether it is a shuffle's mask or a struct index."""
    if isinstance(user, Gep) and position:
        steps = user.steps  # They end at a struct index that is an expression.
        return position > len(steps) or steps[position - 1].is_field
    return isinstance(user, ShuffleVector) and position == 2


def _require_room_on_edge(use: Use, value: Constant, source: Block | None) -> None:
    if source is None or (branch := source.terminator) is None:
        refuse(use, "the phi names no block with a terminator")
    if isinstance(branch, CatchSwitch):
        refuse(use, f"no instruction can go before the catchswitch of {source}")
    if len(branch.labels) > 1 and any(isinstance(e.operation, Division) for e in value.walk()):
        refuse(use, f"the division could trap on the other ways out of {source}")


def _require_run_time_argument(use: Use, call: CallBase, module: Module) -> None:
    index, named = use.position - 1, use.value.globals
    if any(each.startswith("@llvm.") for each in named):
        refuse(use, "the address of an intrinsic cannot be a value")
    if use.is_callee:
        return
    require(index < len(call.arguments), use, "the operands of a bundle stay as they are")
    for constraint in (
        argument_constraints(call.assembly)[index : index + 1] if call.assembly else ()
    ):
        if not _RUN_TIME_CONSTRAINT.fullmatch(constraint):
            refuse(use, f"the assembly constraint '{constraint}' may need an immediate")
    if need := need_for_constants(call, module):
        refuse(use, f"{call.callee_name} is always inlined, and {need[1]}")
    require("immarg" not in module.argument_attributes(call, index), use, "the argument is immarg")
    if call.intrinsic.startswith(_INSPECTING_INTRINSICS):
        refuse(use, f"{call.callee_name} inspects its arguments")
    # LLVM folds such an expression to a number, and a declaration need not say `immarg`.
    is_plain = call.intrinsic.startswith("mem") and index < 3
    if call.intrinsic and not is_plain and not named:
        refuse(use, f"{call.callee_name} may need a plain number here")


@dataclass(frozen=True)
class Expand:
    instruction: Instruction
    #: Which of its operands.
    positions: Sequence[int]
    is_wanted: Filter

    def apply(self, rewriter: Rewriter) -> None:
        self.apply_to(rewriter.edit(self.instruction.function))

    def apply_to(self, draft: FunctionDraft) -> None:
        user = self.instruction
        if isinstance(user, Phi):
            values = self._on_edges(user, draft)
        else:
            expansion = _Expansion(draft.before(user), self.is_wanted)
            values = {at: expansion.value_of(user.operands[at]) for at in self.positions}
        draft.line(user).set_operands(values)

    def _on_edges(self, phi: Phi, draft: FunctionDraft) -> dict[int, Value]:
        """All entries for a block must agree, even one that is spelt as a number."""
        incoming, values = phi.incoming, dict[Block, Value]()
        for value, source in (incoming[position] for position in self.positions):
            if source not in values:
                build = draft.before(draft.block(source).terminator)
                values[source] = _Expansion(build, self.is_wanted).value_of(value)
        return {at: values[source] for at, (_, source) in enumerate(incoming) if source in values}


@dataclass(frozen=True)
class _Expansion:
    build: Builder
    is_wanted: Filter
    #: What has been computed there already.
    known: dict[Value, Value] = field(default_factory=dict)

    def value_of(self, value: Value) -> Value:
        if not self.is_wanted(value) or not isinstance(value, Expression | Aggregate | Splat):
            return value
        if value not in self.known:
            self.known[value] = (
                self._compute(value) if isinstance(value, Expression) else self._fill(value)
            )
        return self.known[value]

    def _compute(self, expression: Expression) -> Value:
        operation = expression.operation
        operands = [
            operand if _is_structural(operation, position) else self.value_of(operand)
            for position, operand in enumerate(operation.operands)
        ]
        name = "%gep" if isinstance(operation, Gep) else f"%{operation.opcode}"
        return self.build.named(name).like([operation], operands)

    def _fill(self, whole: Aggregate | Splat) -> Value:
        build, types = self.build, self.build.draft.function.types
        type_ = types.resolve(whole.type)
        wanted = {index: part for index, part in enumerate(whole.parts) if self.is_wanted(part)}
        value: Value = whole.without(wanted) if isinstance(whole, Aggregate) else Poison(whole.type)
        for index, part in wanted.items():
            if isinstance(type_, VectorType):
                value = build.named("%insertelement").insert_element(
                    value, self.value_of(part), index
                )
            else:
                value = build.named("%insertvalue").insert_value(value, self.value_of(part), index)
        if isinstance(whole, Splat):
            mask = zero(with_scalar(type_, I32), types)
            value = build.named("%shufflevector").shuffle(value, Poison(type_), mask)
        return value


TRANSFORMATION = Transformation("expand-constexpr", __doc__, find)
